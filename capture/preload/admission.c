#include "capture/preload/admission.h"

#include "capture/preload/session.h"
#include "launch/flags.h"

static uint64_t volume(const uint32_t size[3]) { return (uint64_t)size[0] * size[1] * size[2]; }

unsigned dynamic_shared_limit(const Kernel *kernel) {
    if (kernel->most_dynamic_shared >= 0) return (unsigned)kernel->most_dynamic_shared;
    return DEVICE_DEFAULT_SHARED - (unsigned)MIN(kernel->usage.static_shared, DEVICE_DEFAULT_SHARED);
}

/* With __block_size__ the grid counts clusters, and a block of 1 stands for the kernel's own [CUDA Programming Guide,
 * Blocks as Clusters]. */
static void count_in_ctas(const PtxFunction *function, Launch *launch) {
    for (int axis = 0; axis < 3; axis++) {
        uint64_t ctas = (uint64_t)launch->grid[axis] * MAX(function->reqnctapercluster[axis], 1);
        launch->grid[axis] = (uint32_t)MIN(ctas, UINT32_MAX);
    }
    if (volume(launch->block) == 1 && function->reqntid[0])
        memcpy(launch->block, function->reqntid, sizeof launch->block);
}

/* ptxas is slow, so it is asked only where the most registers that the kernel could have would not fit. */
static bool registers_may_decide(const Kernel *kernel, const Launch *launch) {
    CtaNeeds needs = launch_needs(launch, &kernel->usage);
    needs.registers = kernel_register_cap(kernel->function);
    uint64_t room = (uint64_t)launch->sms * occupancy_ctas(&needs);
    return room < (launch->cooperative ? volume(launch->grid) : 1);
}

static Refusal check_device_limits(Arena *arena, Diag *diag, Kernel *kernel, Launch *launch) {
    Launch trial = *launch;
    Refusal refusal = launch_complete_shape(arena, diag, &trial, kernel->ptx, kernel->function);
    if (refusal != REFUSED_NOT || !registers_may_decide(kernel, &trial)) return refusal;
    kernel_count_registers(kernel);
    trial = *launch;
    trial.registers = kernel->registers;
    return launch_complete_shape(arena, diag, &trial, kernel->ptx, kernel->function);
}

/* What only a running program shows: the attributes that it has set on the kernel. */
static Refusal check_attributes(Arena *arena, Diag *diag, const Kernel *kernel, const Launch *launch) {
    const uint32_t *cluster = launch->cluster[0] ? launch->cluster : kernel->function->reqnctapercluster;
    const char *text = dimensions_text(arena, cluster);
    if (launch->shared > dynamic_shared_limit(kernel)) {
        diag_error(diag, NOWHERE,
                   "%u bytes of dynamic shared memory are over the kernel's limit of %u; opt in to more with "
                   "cudaFuncAttributeMaxDynamicSharedMemorySize",
                   launch->shared, dynamic_shared_limit(kernel));
        return REFUSED_SHARED;
    }
    if (!cluster[0] && (kernel->needs_cluster || kernel->function->explicit_cluster))
        diag_error(diag, NOWHERE, "the kernel must be launched with a cluster size, and this launch has none");
    if (volume(cluster) > DEVICE_PORTABLE_CLUSTER_CTAS && !kernel->allows_large_cluster)
        diag_error(diag, NOWHERE,
                   "cluster %s is over the portable size of %d CTAs; opt in to more with "
                   "cudaFuncAttributeNonPortableClusterSizeAllowed",
                   text, DEVICE_PORTABLE_CLUSTER_CTAS);
    for (int axis = 0; axis < 3; axis++)
        if (kernel->cluster[0] && cluster[axis] != MAX(kernel->cluster[axis], 1))
            diag_error(diag, NOWHERE, "cluster %s is not the %s that cudaFuncSetAttribute requires", text,
                       dimensions_text(arena, kernel->cluster));
    return diag->failed ? REFUSED_CLUSTER : REFUSED_NOT;
}

CudaError admit_launch(Arena *arena, Diag *diag, Kernel *kernel, Launch *launch) {
    static const CudaError errors[] = {
        [REFUSED_TARGET] = CUDA_NO_KERNEL_IMAGE,
        [REFUSED_SIZE] = CUDA_INVALID_CONFIGURATION,
        [REFUSED_BOUNDS] = CUDA_INVALID_VALUE,
        [REFUSED_CLUSTER] = CUDA_INVALID_CLUSTER_SIZE,
        [REFUSED_SHARED] = CUDA_INVALID_VALUE,
        [REFUSED_REGISTERS] = CUDA_OUT_OF_RESOURCES,
        [REFUSED_COOPERATIVE] = CUDA_COOPERATIVE_TOO_LARGE,
    };
    for (int axis = 0; axis < 3; axis++) {
        if (launch->grid[axis] && launch->block[axis]) continue;
        diag_error(diag, NOWHERE, "its grid or block is empty");
        return errors[REFUSED_SIZE];
    }
    launch->arch = pretended_device()->arch;
    launch->sms = pretended_sms();
    launch->label = session()->label;
    if (kernel->function->blocks_are_clusters) count_in_ctas(kernel->function, launch);
    Refusal refusal = check_device_limits(arena, diag, kernel, launch);
    if (refusal == REFUSED_NOT) refusal = check_attributes(arena, diag, kernel, launch);
    if (refusal != REFUSED_NOT) return errors[refusal];
    /* The count would be wrong for recompiled PTX, so it is kept only where the program has seen its effect. */
    if (kernel->sized_a_grid) launch->registers = kernel->registers;
    bool is_complete = launch_complete(arena, diag, launch, &(LaunchFlags){0}, kernel->ptx, kernel->function);
    return is_complete ? CUDA_OK : CUDA_INVALID_CONFIGURATION;
}
