/* Fills in a launch's defaults, and refuses a launch that no device would start. */
#include "launch/contents.h"
#include "launch/device.h"
#include "launch/flags.h"
#include "launch/usage.h"
#include <glib.h>
#include <inttypes.h>
#include <string.h>

typedef struct {
    Arena *arena;
    Diag *diag;
    Loc loc;
    Launch *launch;
    const PtxModule *module;
    const PtxFunction *kernel;
    KernelUsage usage;
} Completion;

#define REFUSE(completion, ...) diag_error((completion)->diag, (completion)->loc, __VA_ARGS__)

static const uint32_t ones[3] = {1, 1, 1};

/* Saturates, which keeps every comparison with a limit right. */
static uint64_t volume(const uint32_t size[3]) {
    return MIN((uint64_t)size[0] * MAX(size[1], 1), UINT32_MAX) * MAX(size[2], 1);
}

static void default_to(uint32_t size[3], const uint32_t fallback[3]) {
    if (size[0] || !fallback[0]) return;
    for (int axis = 0; axis < 3; axis++) size[axis] = MAX(fallback[axis], 1);
}

static bool is_multiple(const uint32_t size[3], const uint32_t unit[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] % MAX(unit[axis], 1)) return false;
    return true;
}

static bool meets(const uint32_t size[3], const uint32_t required[3]) {
    return !required[0] || (is_multiple(size, required) && volume(size) == volume(required));
}

static bool complete_device(Completion *c) {
    Launch *launch = c->launch;
    const PtxModule *module = c->module;
    const Device *device = launch->arch ? device_find(launch->arch) : device_at_least(module->arch);
    if (!device) return device_parse(c->diag, (Loc){.file = module->path}, module->target) != NULL;
    launch->arch = device->arch;
    if (!launch->sms) launch->sms = device_default_sms(device);
    if (!device_runs(device, module->arch, module->target[strlen(module->target) - 1]))
        return REFUSE(c, "PTX for %s does not run on sm_%u; choose the device with --arch", module->target,
                      device->arch);
    return device_check_carveout(c->diag, c->loc, device, launch->carveout);
}

static bool complete_block(Completion *c) {
    uint32_t *block = c->launch->block;
    const PtxFunction *kernel = c->kernel;
    default_to(block, kernel->reqntid);
    default_to(block, kernel->maxntid);
    if (!block[0])
        return diag_error(c->diag, (Loc){c->module->path, kernel->line, 0},
                          "the kernel does not state its block size; add --block X[,Y[,Z]]");
    if (volume(block) > DEVICE_CTA_THREADS || block[2] > DEVICE_BLOCK_Z)
        return REFUSE(c, "block %s is too large: a CTA has at most %d threads, and %d along z",
                      dimensions_text(c->arena, block), DEVICE_CTA_THREADS, DEVICE_BLOCK_Z);
    return true;
}

static bool check_bounds(Completion *c) {
    const uint32_t *block = c->launch->block;
    const PtxFunction *kernel = c->kernel;
    const char *text = dimensions_text(c->arena, block);
    if (!meets(block, kernel->reqntid))
        return REFUSE(c, "block %s is not the %s that the kernel requires (.reqntid)", text,
                      dimensions_text(c->arena, kernel->reqntid));
    if (kernel->maxntid[0] && volume(block) > volume(kernel->maxntid))
        return REFUSE(c, "block %s is over the %" PRIu64 " threads that the kernel allows (.maxntid)", text,
                      volume(kernel->maxntid));
    return true;
}

static bool check_cluster(Completion *c, const char *what, const uint32_t cluster[3]) {
    const char *text = dimensions_text(c->arena, cluster);
    if (volume(cluster) > 1 && c->launch->arch < DEVICE_FIRST_WITH_CLUSTERS)
        return REFUSE(c, "sm_%u has no clusters; they need sm_%d", c->launch->arch, DEVICE_FIRST_WITH_CLUSTERS);
    if (volume(cluster) > DEVICE_CLUSTER_CTAS)
        return REFUSE(c, "%s %s is too large: a cluster has at most %d CTAs", what, text, DEVICE_CLUSTER_CTAS);
    if (c->kernel->maxclusterrank && volume(cluster) > c->kernel->maxclusterrank)
        return REFUSE(c, "%s %s is over the %u CTAs that the kernel allows (.maxclusterrank)", what, text,
                      c->kernel->maxclusterrank);
    return is_multiple(c->launch->grid, cluster) ||
           REFUSE(c, "grid %s is not a multiple of %s %s", dimensions_text(c->arena, c->launch->grid), what, text);
}

static bool complete_grid(Completion *c) {
    Launch *launch = c->launch;
    const uint32_t *required = c->kernel->reqnctapercluster;
    const uint32_t *preferred = launch->preferred_cluster;
    default_to(launch->cluster, required);
    default_to(launch->cluster, ones);
    default_to(launch->grid, preferred);
    default_to(launch->grid, launch->cluster);
    launch->explicit_cluster |= volume(launch->cluster) > 1 || required[0] || c->kernel->explicit_cluster;
    if (launch->grid[0] > INT32_MAX || launch->grid[1] > DEVICE_GRID_YZ || launch->grid[2] > DEVICE_GRID_YZ)
        return REFUSE(c, "grid %s is too large: the limits are %d along x and %d along y and z",
                      dimensions_text(c->arena, launch->grid), INT32_MAX, DEVICE_GRID_YZ);
    return true;
}

static bool check_clusters(Completion *c) {
    const Launch *launch = c->launch;
    const uint32_t *required = c->kernel->reqnctapercluster;
    const uint32_t *preferred = launch->preferred_cluster;
    const char *cluster = dimensions_text(c->arena, launch->cluster);
    if (!meets(launch->cluster, required))
        return REFUSE(c, "cluster %s is not the %s that the kernel requires (.reqnctapercluster)", cluster,
                      dimensions_text(c->arena, required));
    if (preferred[0] && !is_multiple(preferred, launch->cluster))
        return REFUSE(c, "preferred cluster %s is not a multiple of cluster %s", dimensions_text(c->arena, preferred),
                      cluster);
    return check_cluster(c, "cluster", launch->cluster) &&
           (!preferred[0] || check_cluster(c, "preferred cluster", preferred));
}

static bool check_shared(Completion *c) {
    const Launch *launch = c->launch;
    CtaNeeds needs = launch_needs(launch, &c->usage);
    return occupancy_limit(&needs, LIMIT_SHARED) ||
           REFUSE(c,
                  "%" PRIu64
                  " static and %u dynamic bytes of shared memory are over the %u that a CTA can have on sm_%u",
                  c->usage.static_shared, launch->shared, device_find(launch->arch)->cta_shared * 1024, launch->arch);
}

static bool complete_registers(Completion *c) {
    Launch *launch = c->launch;
    CtaNeeds needs = launch_needs(launch, &c->usage);
    if (!occupancy_limit(&needs, LIMIT_REGISTERS))
        return REFUSE(c, "%u threads with %u registers each do not fit in an SM's %d registers", needs.threads,
                      needs.registers, DEVICE_REGISTERS);
    if (launch->registers || !c->kernel->maxnreg) return true;
    /* .maxnreg is only a cap: if that many do not fit, a kernel that launches uses fewer. */
    needs.registers = kernel_register_cap(c->kernel);
    launch->registers_are_cap = occupancy_limit(&needs, LIMIT_REGISTERS) != 0;
    if (launch->registers_are_cap) launch->registers = needs.registers;
    return true;
}

/* Registers that are not known for certain count for nothing. */
static bool check_cooperative(Completion *c) {
    const Launch *launch = c->launch;
    if (!launch->cooperative) return true;
    CtaNeeds needs = launch_needs(launch, &c->usage);
    if (launch->registers_are_cap) needs.registers = 0;
    uint64_t room = (uint64_t)launch->sms * occupancy_ctas(&needs);
    return volume(launch->grid) <= room ||
           REFUSE(c,
                  "cooperative grid %s is too large: all its CTAs must run at once, and %u SMs have room for %" PRIu64,
                  dimensions_text(c->arena, launch->grid), launch->sms, room);
}

Refusal launch_complete_shape(Arena *arena, Diag *diag, Launch *launch, const PtxModule *module,
                              const PtxFunction *kernel) {
    static const struct {
        bool (*passes)(Completion *);
        Refusal otherwise;
    } steps[] = {
        {complete_device, REFUSED_TARGET},       {complete_block, REFUSED_SIZE},
        {check_bounds, REFUSED_BOUNDS},          {complete_grid, REFUSED_SIZE},
        {check_clusters, REFUSED_CLUSTER},       {check_shared, REFUSED_SHARED},
        {complete_registers, REFUSED_REGISTERS}, {check_cooperative, REFUSED_COOPERATIVE},
    };
    Completion completion = {arena, diag, {.file = launch->path}, launch, module, kernel, kernel_usage(arena, kernel)};
    for (size_t i = 0; i < LENGTH(steps); i++)
        if (!steps[i].passes(&completion)) return steps[i].otherwise;
    return REFUSED_NOT;
}

/* A cooperative grid that is too large is still checked, which shows the hang that the refusal prevents. */
static bool complete_shape_leniently(Completion *c) {
    Diag diag = {0};
    Refusal refusal = launch_complete_shape(c->arena, &diag, c->launch, c->module, c->kernel);
    c->launch->refusal = refusal == REFUSED_COOPERATIVE ? arena_strdup(c->arena, diag_cause(&diag)) : NULL;
    if (refusal == REFUSED_NOT || refusal == REFUSED_COOPERATIVE) return true;
    if (!c->diag->failed) *c->diag = diag;
    return false;
}

static bool match_arguments(Completion *c) {
    Launch *launch = c->launch;
    size_t given = launch->arguments.count;
    size_t wanted = c->kernel->parameters.count;
    /* A list whose sizes are stated was made for one signature, and is whole. */
    if (given > wanted || (given && given < wanted && VEC_LAST(launch->arguments).size))
        return REFUSE(c, "the launch has %zu arguments, but the kernel has %zu parameters", given, wanted);
    while (launch->arguments.count < wanted) VEC_PUSH(c->arena, launch->arguments, (Argument){0});
    for (size_t index = 0; index < wanted; index++) {
        Argument *argument = &launch->arguments.at[index];
        const PtxVariable *parameter = c->kernel->parameters.at[index];
        uint64_t size = argument->size ? argument->size : MAX(contents_end(&argument->contents), parameter->size);
        if (size != parameter->size)
            return REFUSE(c, "argument %zu has %" PRIu64 " bytes, but the kernel's parameter has %" PRIu64, index, size,
                          parameter->size);
        argument->size = size;
        argument->type = parameter->is_array ? NULL : parameter->type;
    }
    return true;
}

static bool match_roles(Completion *c) {
    const uint32_t *block = c->launch->block;
    const uint32_t threads = block[0] * block[1] * block[2];
    VEC_EACH (role, c->launch->roles) {
        uint32_t last = g_bit_storage(role->warps) - 1;
        if (32 * last >= threads)
            return REFUSE(c, "the role %s names warp %u, which a block of %u threads does not have", role->name, last,
                          threads);
    }
    return true;
}

static bool match_symbol(Completion *c, const Buffer *buffer, const PtxVariable *variable) {
    if (!variable)
        return REFUSE(c, "buffer %s fills the variable %s, which %s does not have", buffer->name, buffer->symbol,
                      c->module->path);
    uint64_t size = buffer->size ? buffer->size : MAX(contents_end(&buffer->contents), variable->size);
    return size == variable->size ||
           REFUSE(c, "buffer %s has %" PRIu64 " bytes, but the module's variable has %" PRIu64, buffer->name, size,
                  variable->size);
}

static const PtxVariable *find_symbol(PtxVariables symbols, const char *name) {
    VEC_EACH (variable, symbols)
        if (g_str_equal((*variable)->name, name)) return *variable;
    return NULL;
}

/* An untouched variable follows recompiled PTX, in which it may be gone, have an initializer or have another size. */
static bool match_symbols(Completion *c) {
    PtxVariables symbols = {0};
    size_t kept = 0;
    VEC_EACH (buffer, c->launch->buffers) {
        if (buffer->symbol && !symbols.count) symbols = kernel_symbols(c->arena, c->module, c->kernel);
        const PtxVariable *variable = buffer->symbol ? find_symbol(symbols, buffer->symbol) : NULL;
        if (buffer->is_untouched) {
            if (!variable || variable->initial || variable->is_extern) continue;
            buffer->size = variable->size;
            buffer->contents = (Contents){0};
            contents_set(c->arena, &buffer->contents, 0, variable->size, NULL);
        }
        if (buffer->symbol && !match_symbol(c, buffer, variable)) return false;
        c->launch->buffers.at[kept++] = *buffer;
    }
    c->launch->buffers.count = kept;
    return true;
}

/* The host passes such a kernel a number of clusters, which is easily copied into the flag. */
static void explain_grid_flag(Completion *c, const LaunchFlags *flags) {
    Launch *launch = c->launch;
    bool has_flag = false;
    VEC_EACH (flag, *flags) has_flag |= g_str_equal(flag->name, "grid");
    if (!has_flag || !c->kernel->blocks_are_clusters || volume(launch->cluster) == 1) return;
    VEC_PUSH(c->arena, launch->notes,
             "--grid counts CTAs, though <<<...>>> counts clusters for this kernel (.blocksareclusters)");
}

/* Flags change a launch in place, so it first lets go of the arrays that it may share with a copy. */
#define UNSHARE(arena, vec)                                                                                            \
    ((vec).at = arena_copy(arena, (vec).at, (vec).count * sizeof *(vec).at), (vec).capacity = (vec).count,             \
     (vec).at = (vec).count ? (vec).at : NULL)

static void unshare_contents(Arena *arena, Contents *contents) {
    UNSHARE(arena, contents->extents);
    UNSHARE(arena, contents->bounds);
}

bool launch_complete(Arena *arena, Diag *diag, Launch *launch, const LaunchFlags *flags, const PtxModule *module,
                     const PtxFunction *kernel) {
    UNSHARE(arena, launch->arguments);
    UNSHARE(arena, launch->buffers);
    UNSHARE(arena, launch->notes);
    VEC_EACH (argument, launch->arguments) unshare_contents(arena, &argument->contents);
    VEC_EACH (buffer, launch->buffers) unshare_contents(arena, &buffer->contents);
    if (launch->registers_are_cap) launch->registers = 0;
    launch->registers_are_cap = false;
    launch->kernel = kernel->name;
    if (!launch->ptx_file) launch->ptx_file = launch->ptx_path ? launch->ptx_path : module->path;
    launch->ptx_path = module->path;

    Completion completion = {arena, diag, {.file = launch->path}, launch, module, .kernel = kernel};
    if (!launch_apply_shape_flags(diag, launch, flags) || !complete_shape_leniently(&completion) ||
        !match_arguments(&completion) || !match_roles(&completion) || !match_symbols(&completion))
        return false;
    explain_grid_flag(&completion, flags);
    return launch_apply_value_flags(arena, diag, launch, flags, module, kernel);
}
