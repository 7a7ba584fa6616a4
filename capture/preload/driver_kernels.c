/* The driver's calls that launch a kernel or ask about one. */
#include "capture/preload/admission.h"
#include "capture/preload/driver.h"

/* CUfunction_attribute. From the eighth on they are the runtime's, and can be set. */
enum {
    FUNCTION_MOST_THREADS,
    FUNCTION_SHARED,
    FUNCTION_CONSTANT,
    FUNCTION_LOCAL,
    FUNCTION_REGISTERS,
    FUNCTION_PTX_ARCH,
    FUNCTION_BINARY_ARCH,
    FUNCTION_CACHE_MODE,
    FUNCTION_DYNAMIC_SHARED,
    FUNCTION_CARVEOUT,
    FUNCTION_NEEDS_CLUSTER,
    FUNCTION_CLUSTER_X,
    FUNCTION_CLUSTER_Y,
    FUNCTION_CLUSTER_Z,
    FUNCTION_LARGE_CLUSTER,
    FUNCTION_CLUSTER_POLICY,
};
/* The keys of a launch's `extra`. */
enum { EXTRA_END, EXTRA_BUFFER, EXTRA_BUFFER_SIZE };
enum { ATTRIBUTE_COOPERATIVE = 2, FUNCTION_IS_LOADED = 1 };

/* CUlaunchConfig */
typedef struct {
    Dim3 grid, block;
    unsigned shared;
    void *stream;
    const LaunchAttribute *attributes;
    unsigned attribute_count;
} DriverConfig;

static LaunchConfig config_of(const DriverConfig *config) {
    return (LaunchConfig){config->grid,   config->block,      config->shared,
                          config->stream, config->attributes, config->attribute_count};
}

/* The driver lacks two of the runtime's errors. */
static CudaError driver_error(CudaError error) {
    if (error == CUDA_INVALID_CONFIGURATION) return CUDA_INVALID_VALUE;
    return error == CUDA_INVALID_FUNCTION ? CUDA_INVALID_HANDLE : error;
}

/* Where a parameter lies if all are in one buffer. */
static size_t offset_of(const PtxFunction *function, size_t index) {
    size_t offset = 0;
    for (size_t i = 0; i <= index; i++) {
        const PtxVariable *parameter = function->parameters.at[i];
        offset = (offset + parameter->align - 1) / parameter->align * parameter->align;
        if (i < index) offset += parameter->size;
    }
    return offset;
}

bool driver_arguments(Arena *arena, const Kernel *kernel, void **separate, void **extra, void ***arguments) {
    *arguments = separate;
    if (separate || !kernel->function || !kernel->function->parameters.count) return true;
    char *buffer = NULL;
    const size_t *size = NULL;
    for (void **key = extra; key && (uintptr_t)*key != EXTRA_END; key += 2) {
        if ((uintptr_t)*key == EXTRA_BUFFER) buffer = key[1];
        if ((uintptr_t)*key == EXTRA_BUFFER_SIZE) size = key[1];
    }
    if (!buffer || !size) return false;
    const PtxVariables *parameters = &kernel->function->parameters;
    *arguments = NEW_ARRAY(arena, void *, parameters->count);
    for (size_t i = 0; i < parameters->count; i++) {
        size_t offset = offset_of(kernel->function, i);
        if (offset + parameters->at[i]->size > *size) return false;
        (*arguments)[i] = buffer + offset;
    }
    return true;
}

static CudaError launch(LaunchConfig config, const void *function, void **separate, void **extra) {
    LOCK_SESSION;
    Kernel *kernel = modules_kernel(function);
    if (!kernel) return CUDA_INVALID_HANDLE;
    Arena *arena = arena_new();
    void **arguments;
    CudaError error = CUDA_INVALID_VALUE;
    if (driver_arguments(arena, kernel, separate, extra, &arguments))
        error = issue_launch(kernel, &config, arguments);
    else
        session_tell(EVENT_PROBLEM, "a launch of %s does not give all of its parameters", kernel->brief_name);
    arena_free(arena);
    return driver_error(error);
}

EXPORT CudaError cuLaunchKernelEx(const DriverConfig *config, const void *function, void **separate, void **extra) {
    return launch(config_of(config), function, separate, extra);
}

EXPORT CudaError cuLaunchKernelEx_ptsz(const DriverConfig *config, const void *function, void **separate,
                                       void **extra) {
    LaunchConfig on_thread = config_of(config);
    on_thread.stream = per_thread(config->stream);
    return launch(on_thread, function, separate, extra);
}

#define SHAPE_PARAMETERS                                                                                               \
    unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y, unsigned z, unsigned shared, void *stream
#define CONFIG_OF_SHAPE(attributes, count)                                                                             \
    ((LaunchConfig){{grid_x, grid_y, grid_z}, {x, y, z}, shared, stream, attributes, count})

static const LaunchAttribute cooperative = {.id = ATTRIBUTE_COOPERATIVE, .value = {1}};

CALL_ON_STREAM(cuLaunchKernel, (const void *function, SHAPE_PARAMETERS, void **separate, void **extra),
               launch(CONFIG_OF_SHAPE(NULL, 0), function, separate, extra))
CALL_ON_STREAM(cuLaunchCooperativeKernel, (const void *function, SHAPE_PARAMETERS, void **separate),
               launch(CONFIG_OF_SHAPE(&cooperative, 1), function, separate, NULL))

static int most_threads(const Kernel *kernel) {
    if (!kernel->function) return DEVICE_CTA_THREADS;
    const uint32_t *bound = kernel->function->reqntid[0] ? kernel->function->reqntid : kernel->function->maxntid;
    return bound[0] ? (int)(bound[0] * MAX(bound[1], 1) * MAX(bound[2], 1)) : DEVICE_CTA_THREADS;
}

static int required_cluster(const Kernel *kernel, int axis) {
    if (kernel->cluster[axis] || !kernel->function) return (int)kernel->cluster[axis];
    return (int)kernel->function->reqnctapercluster[axis];
}

EXPORT CudaError cuFuncGetAttribute(int *value, int attribute, const void *function) {
    LOCK_SESSION;
    Kernel *kernel = modules_kernel(function);
    if (!kernel) return CUDA_INVALID_HANDLE;
    int arch = (int)pretended_device()->arch;
    switch (attribute) {
    case FUNCTION_MOST_THREADS: return ANSWER(value, most_threads(kernel));
    case FUNCTION_SHARED: return ANSWER(value, (int)kernel->usage.static_shared);
    /* Programs divide by this one. */
    case FUNCTION_REGISTERS: kernel_count_registers(kernel); return ANSWER(value, (int)kernel->registers);
    case FUNCTION_PTX_ARCH: return ANSWER(value, kernel->ptx ? (int)kernel->ptx->arch : arch);
    case FUNCTION_BINARY_ARCH: return ANSWER(value, arch);
    case FUNCTION_DYNAMIC_SHARED: return ANSWER(value, (int)dynamic_shared_limit(kernel));
    case FUNCTION_CARVEOUT: return ANSWER(value, -1);
    case FUNCTION_NEEDS_CLUSTER: return ANSWER(value, kernel->needs_cluster);
    case FUNCTION_CLUSTER_X:
    case FUNCTION_CLUSTER_Y:
    case FUNCTION_CLUSTER_Z: return ANSWER(value, required_cluster(kernel, attribute - FUNCTION_CLUSTER_X));
    case FUNCTION_LARGE_CLUSTER: return ANSWER(value, kernel->allows_large_cluster);
    case FUNCTION_CONSTANT:
    case FUNCTION_LOCAL:
    case FUNCTION_CACHE_MODE:
    case FUNCTION_CLUSTER_POLICY: return ANSWER(value, 0);
    default: return CUDA_INVALID_VALUE;
    }
}
ALIAS(cuFuncGetAttribute, cuKernelGetAttribute);

EXPORT CudaError cuFuncSetAttribute(const void *function, int attribute, int value) {
    if (attribute < FUNCTION_DYNAMIC_SHARED) return CUDA_INVALID_VALUE;
    return driver_error(cudaFuncSetAttribute(function, attribute, value));
}

EXPORT CudaError cuKernelSetAttribute(int attribute, int value, const void *function) {
    return cuFuncSetAttribute(function, attribute, value);
}

/* These give hints, or load what is loaded. */
EXPORT CudaError cuFuncSetCacheConfig(void) { return CUDA_OK; }
ALIAS(cuFuncSetCacheConfig, cuKernelSetCacheConfig);
ALIAS(cuFuncSetCacheConfig, cuFuncSetSharedMemConfig);
ALIAS(cuFuncSetCacheConfig, cuFuncLoad);
EXPORT CudaError cuFuncIsLoaded(int *state) { return ANSWER(state, FUNCTION_IS_LOADED); }

EXPORT CudaError cuFuncGetName(const char **name, const void *function) {
    LOCK_SESSION;
    const Kernel *kernel = modules_kernel(function);
    return kernel ? ANSWER(name, kernel->name) : CUDA_INVALID_HANDLE;
}
ALIAS(cuFuncGetName, cuKernelGetName);

EXPORT CudaError cuFuncGetModule(Binary **binary, const void *function) {
    LOCK_SESSION;
    const Kernel *kernel = modules_kernel(function);
    return kernel ? ANSWER(binary, kernel->binary) : CUDA_INVALID_HANDLE;
}
ALIAS(cuFuncGetModule, cuKernelGetLibrary);

EXPORT CudaError cuFuncGetParamInfo(const void *function, size_t index, size_t *offset, size_t *size) {
    LOCK_SESSION;
    const Kernel *kernel = modules_kernel(function);
    if (!kernel) return CUDA_INVALID_HANDLE;
    if (!kernel->function) stop_at_missing_call("cuFuncGetParamInfo of a kernel with no PTX");
    if (index >= kernel->function->parameters.count) return CUDA_INVALID_VALUE;
    if (size) *size = kernel->function->parameters.at[index]->size;
    return ANSWER(offset, offset_of(kernel->function, index));
}
ALIAS(cuFuncGetParamInfo, cuKernelGetParamInfo);

EXPORT CudaError cuOccupancyMaxActiveBlocksPerMultiprocessor(int *ctas, const void *function, int threads,
                                                             size_t shared) {
    return driver_error(cudaOccupancyMaxActiveBlocksPerMultiprocessor(ctas, function, threads, shared));
}
ALIAS(cuOccupancyMaxActiveBlocksPerMultiprocessor, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);

EXPORT CudaError cuOccupancyMaxActiveClusters(int *clusters, const void *function, const DriverConfig *config) {
    LaunchConfig converted = config_of(config);
    return driver_error(cudaOccupancyMaxActiveClusters(clusters, function, &converted));
}

EXPORT CudaError cuOccupancyMaxPotentialClusterSize(int *ctas) { return ANSWER(ctas, DEVICE_PORTABLE_CLUSTER_CTAS); }

/* The largest block of those that put the most threads on an SM, as in the toolkit's cuda_occupancy.h. */
EXPORT CudaError cuOccupancyMaxPotentialBlockSize(int *grid, int *block, const void *function,
                                                  size_t (*shared_for)(int threads), size_t shared, int limit) {
    LOCK_SESSION;
    const Kernel *kernel = modules_kernel(function);
    if (!kernel) return CUDA_INVALID_HANDLE;
    if (limit <= 0 || limit > most_threads(kernel)) limit = most_threads(kernel);
    int best_ctas = 0;
    *block = 0;
    for (int warps = (limit + DEVICE_WARP_THREADS - 1) / DEVICE_WARP_THREADS; warps > 0; warps--) {
        int threads = MIN(warps * DEVICE_WARP_THREADS, limit);
        int ctas = 0;
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&ctas, function, threads,
                                                      shared_for ? shared_for(threads) : shared);
        if (ctas * threads <= best_ctas * *block) continue;
        best_ctas = ctas;
        *block = threads;
    }
    return ANSWER(grid, (int)pretended_sms() * best_ctas);
}
ALIAS(cuOccupancyMaxPotentialBlockSize, cuOccupancyMaxPotentialBlockSizeWithFlags);
