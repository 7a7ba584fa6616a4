/* The runtime's calls that launch a kernel or ask about one. */
#include "capture/preload/admission.h"
#include "capture/preload/attributes.h"
#include "capture/preload/session.h"

/* cudaFuncAttribute */
enum {
    FUNCTION_DYNAMIC_SHARED = 8,
    FUNCTION_CARVEOUT,
    FUNCTION_NEEDS_CLUSTER,
    FUNCTION_CLUSTER_X,
    FUNCTION_CLUSTER_Y,
    FUNCTION_CLUSTER_Z,
    FUNCTION_LARGE_CLUSTER,
};
enum { MOST_NESTED_LAUNCHES = 64 };

typedef struct {
    size_t shared, constant, local;
    int most_threads, registers, ptx_arch, binary_arch, cache_mode, most_dynamic_shared, carveout, cluster_must_be_set;
    uint32_t cluster[3];
    int cluster_policy, allows_large_cluster, rest[16];
} FunctionAttributes;
_Static_assert(sizeof(FunctionAttributes) == 144, "the size of cudaFuncAttributes");

EXPORT CudaError cudaLaunchKernelExC(const LaunchConfig *config, const void *function, void **arguments) {
    LOCK_SESSION;
    Kernel *kernel = modules_kernel(function);
    return kernel ? issue_launch(kernel, config, arguments) : cuda_fail(CUDA_INVALID_FUNCTION);
}

EXPORT CudaError cudaLaunchKernelExC_ptsz(const LaunchConfig *config, const void *function, void **arguments) {
    LaunchConfig own = *config;
    own.stream = per_thread(config->stream);
    return cudaLaunchKernelExC(&own, function, arguments);
}

EXPORT CudaError cudaLaunchKernel(const void *function, Dim3 grid, Dim3 block, void **arguments, size_t shared,
                                  void *stream) {
    return cudaLaunchKernelExC(&(LaunchConfig){grid, block, shared, stream, NULL, 0}, function, arguments);
}
PER_THREAD(cudaLaunchKernel,
           (const void *function, Dim3 grid, Dim3 block, void **arguments, size_t shared, void *stream),
           (function, grid, block, arguments, shared, per_thread(stream)))

EXPORT CudaError cudaLaunchCooperativeKernel(const void *function, Dim3 grid, Dim3 block, void **arguments,
                                             size_t shared, void *stream) {
    LaunchAttribute cooperative = {.id = ATTRIBUTE_COOPERATIVE, .value = {1}};
    return cudaLaunchKernelExC(&(LaunchConfig){grid, block, shared, stream, &cooperative, 1}, function, arguments);
}
PER_THREAD(cudaLaunchCooperativeKernel,
           (const void *function, Dim3 grid, Dim3 block, void **arguments, size_t shared, void *stream),
           (function, grid, block, arguments, shared, per_thread(stream)))

/* A kernel's handle is its host function. */
EXPORT CudaError cudaGetKernel(const void **handle, const void *function) {
    *handle = function;
    return CUDA_OK;
}
ALIAS(cudaGetKernel, cudaGetFuncBySymbol);

/* <<<...>>> pushes its configuration before the arguments are evaluated, and they may launch kernels themselves. */
static _Thread_local struct {
    LaunchConfig at[MOST_NESTED_LAUNCHES];
    unsigned count;
} pushed;

// NOLINTBEGIN(bugprone-reserved-identifier): the runtime's own names
ALIAS(cudaLaunchKernel, __cudaLaunchKernel);
ALIAS(cudaLaunchKernel_ptsz, __cudaLaunchKernel_ptsz);
ALIAS(cudaGetKernel, __cudaGetKernel);

EXPORT CudaError __cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t shared, void *stream) {
    if (pushed.count == MOST_NESTED_LAUNCHES) return cuda_fail(CUDA_OUT_OF_MEMORY);
    pushed.at[pushed.count++] = (LaunchConfig){.grid = grid, .block = block, .shared = shared, .stream = stream};
    return CUDA_OK;
}

EXPORT CudaError __cudaPopCallConfiguration(Dim3 *grid, Dim3 *block, size_t *shared, void **stream) {
    if (!pushed.count) return cuda_fail(CUDA_MISSING_CONFIGURATION);
    const LaunchConfig *config = &pushed.at[--pushed.count];
    *grid = config->grid;
    *block = config->block;
    *shared = config->shared;
    *stream = config->stream;
    return CUDA_OK;
}
// NOLINTEND(bugprone-reserved-identifier)

static CudaError limit_dynamic_shared(Kernel *kernel, int bytes) {
    uint64_t most = pretended_device()->cta_shared * UINT64_C(1024);
    if (bytes < 0 || (uint64_t)bytes + kernel->usage.static_shared > most) return cuda_fail(CUDA_INVALID_VALUE);
    kernel->most_dynamic_shared = bytes;
    return CUDA_OK;
}

EXPORT CudaError cudaFuncSetAttribute(const void *function, int attribute, int value) {
    LOCK_SESSION;
    Kernel *kernel = modules_kernel(function);
    if (!kernel) return cuda_fail(CUDA_INVALID_FUNCTION);
    switch (attribute) {
    case FUNCTION_DYNAMIC_SHARED: return limit_dynamic_shared(kernel, value);
    case FUNCTION_CARVEOUT: kernel->carveout = carveout_of_percent(value); break;
    case FUNCTION_NEEDS_CLUSTER: kernel->needs_cluster = value != 0; break;
    case FUNCTION_CLUSTER_X:
    case FUNCTION_CLUSTER_Y:
    case FUNCTION_CLUSTER_Z: kernel->cluster[attribute - FUNCTION_CLUSTER_X] = (uint32_t)value; break;
    case FUNCTION_LARGE_CLUSTER: kernel->allows_large_cluster = value != 0; break;
    default: break; /* the policy for scheduling clusters, which is a hint */
    }
    return CUDA_OK;
}
ALIAS(cudaFuncSetAttribute, cudaKernelSetAttributeForDevice);

EXPORT CudaError cudaFuncGetAttributes(FunctionAttributes *attributes, const void *function) {
    LOCK_SESSION;
    const Kernel *kernel = modules_kernel(function);
    if (!kernel) return cuda_fail(CUDA_INVALID_FUNCTION);
    int arch = (int)pretended_device()->arch;
    *attributes = (FunctionAttributes){.shared = kernel->usage.static_shared,
                                       .most_threads = DEVICE_CTA_THREADS,
                                       .registers = kernel->sized_a_grid ? (int)kernel->registers : 0,
                                       .ptx_arch = kernel->ptx ? (int)kernel->ptx->arch : arch,
                                       .binary_arch = arch,
                                       .most_dynamic_shared = (int)dynamic_shared_limit(kernel),
                                       .carveout = -1,
                                       .cluster_must_be_set = kernel->needs_cluster,
                                       .allows_large_cluster = kernel->allows_large_cluster};
    if (!kernel->function) return CUDA_OK;
    const uint32_t *bound = kernel->function->reqntid[0] ? kernel->function->reqntid : kernel->function->maxntid;
    if (bound[0]) attributes->most_threads = (int)(bound[0] * MAX(bound[1], 1) * MAX(bound[2], 1));
    memcpy(attributes->cluster, kernel->function->reqnctapercluster, sizeof attributes->cluster);
    return CUDA_OK;
}

/* Grids are sized by this answer, so it asks ptxas for the registers where they could lower it. */
static unsigned resident_ctas(Kernel *kernel, Launch shape) {
    shape.arch = pretended_device()->arch;
    CtaNeeds needs = launch_needs(&shape, &kernel->usage), at_cap = needs;
    if (!needs.threads) return 0;
    if (!kernel->function) return occupancy_ctas(&needs);
    at_cap.registers = kernel_register_cap(kernel->function);
    if (occupancy_ctas(&at_cap) < occupancy_ctas(&needs)) {
        kernel_count_registers(kernel);
        kernel->sized_a_grid = true;
        needs.registers = kernel->registers;
    }
    return occupancy_ctas(&needs);
}

EXPORT CudaError cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *ctas, const void *function, int threads,
                                                               size_t shared) {
    LOCK_SESSION;
    Kernel *kernel = modules_kernel(function);
    if (!kernel) return cuda_fail(CUDA_INVALID_FUNCTION);
    if (threads <= 0) return cuda_fail(CUDA_INVALID_VALUE);
    LaunchConfig config = {.block = {(unsigned)threads, 1, 1}, .shared = shared};
    *ctas = (int)resident_ctas(kernel, attributes_shape(kernel, &config));
    return CUDA_OK;
}
ALIAS(cudaOccupancyMaxActiveBlocksPerMultiprocessor, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);

/* The most dynamic shared memory with which so many CTAs still fit on an SM. */
EXPORT CudaError cudaOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *function, int ctas, int threads) {
    LOCK_SESSION;
    Kernel *kernel = modules_kernel(function);
    if (!kernel) return cuda_fail(CUDA_INVALID_FUNCTION);
    if (ctas <= 0 || threads <= 0) return cuda_fail(CUDA_INVALID_VALUE);
    size_t fits = 0;
    size_t too_much = (size_t)dynamic_shared_limit(kernel) + 1;
    while (fits + 1 < too_much) {
        LaunchConfig config = {.block = {(unsigned)threads, 1, 1}, .shared = (fits + too_much) / 2};
        if (resident_ctas(kernel, attributes_shape(kernel, &config)) >= (unsigned)ctas)
            fits = config.shared;
        else
            too_much = config.shared;
    }
    *bytes = fits;
    return CUDA_OK;
}

EXPORT CudaError cudaFuncGetName(const char **name, const void *function) {
    LOCK_SESSION;
    const Kernel *kernel = modules_kernel(function);
    if (kernel) *name = kernel->name;
    return kernel ? CUDA_OK : cuda_fail(CUDA_INVALID_FUNCTION);
}

/* The pretended device is one group of SMs, so no SM is lost to the clusters' shape. */
EXPORT CudaError cudaOccupancyMaxActiveClusters(int *clusters, const void *function, const LaunchConfig *config) {
    LOCK_SESSION;
    Kernel *kernel = modules_kernel(function);
    if (!kernel) return cuda_fail(CUDA_INVALID_FUNCTION);
    Launch shape = attributes_shape(kernel, config);
    const uint32_t *cluster =
        shape.cluster[0] || !kernel->function ? shape.cluster : kernel->function->reqnctapercluster;
    unsigned ctas = resident_ctas(kernel, shape) * pretended_sms();
    *clusters = (int)(ctas / MAX(cluster[0], 1) / MAX(cluster[1], 1) / MAX(cluster[2], 1));
    return CUDA_OK;
}

EXPORT CudaError cudaOccupancyMaxPotentialClusterSize(int *ctas) {
    *ctas = DEVICE_PORTABLE_CLUSTER_CTAS;
    return CUDA_OK;
}
