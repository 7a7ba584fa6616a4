#include "cli/targets.h"

#include "cli/sweep.h"
#include "skeleton/xml.h"
#include "sketch/sketch.h"
#include <errno.h>
#include <glib.h>
#include <sys/stat.h>

typedef struct {
    Arena *arena;
    Diag *diag;
    const Options *options;
    Targets *targets;
    VEC(const PtxModule *) modules;
} Loading;

/* A kernel, and the file that its launch comes from (NULL: from flags alone). */
typedef struct {
    const char *launch_path;
    const PtxModule *module;
    const PtxFunction *kernel;
} Base;
typedef VEC(Base) Bases;

static const PtxModule *module_at(Loading *loading, const char *path) {
    VEC_EACH (known, loading->modules)
        if (g_str_equal((*known)->path, path)) return *known;
    const PtxModule *module = ptx_read(loading->arena, loading->diag, path);
    if (module) VEC_PUSH(loading->arena, loading->modules, module);
    VEC_PUSH(loading->arena, loading->targets->inputs, path);
    return module;
}

/* `ptx_path` and `wanted` override what the launch file says. */
static bool add_base(Loading *loading, Bases *bases, const char *launch_path, const char *ptx_path,
                     const char *wanted) {
    Launch launch = {0};
    if (launch_path && !launch_read(loading->arena, loading->diag, launch_path, &launch)) return false;
    if (!ptx_path && !launch.ptx_path)
        return diag_error(loading->diag, (Loc){.file = launch_path},
                          "this launch names no PTX file; give one as the input, and this file with --launch");
    const PtxModule *module = module_at(loading, ptx_path ? ptx_path : launch.ptx_path);
    const PtxFunction *kernel = module ? ptx_find_kernel(loading->diag, module, wanted ? wanted : launch.kernel) : NULL;
    if (!kernel) return false;
    VEC_PUSH(loading->arena, *bases, (Base){launch_path, module, kernel});
    VEC_PUSH(loading->arena, loading->targets->inputs, launch_path);
    return true;
}

/* Keeps the paths whose launch is of the wanted kernel. The launched kernels pose as a module, so that a name means
 * here what it means in a PTX file. */
static bool keep_wanted(Loading *loading, Strings *paths) {
    Arena *arena = loading->arena;
    PtxModule launched = {.path = loading->options->input};
    Strings kernels = {0};
    Map seen = {0};
    VEC_EACH (path, *paths) {
        Launch launch = {0};
        if (!launch_read(arena, loading->diag, *path, &launch)) return false;
        PtxFunction kernel = {.name = launch.kernel ? launch.kernel : "", .is_entry = true, .has_body = true};
        VEC_PUSH(arena, kernels, kernel.name);
        if (!(*map_slot(arena, &seen, kernel.name, strlen(kernel.name)))++)
            VEC_PUSH(arena, launched.functions, arena_copy(arena, &kernel, sizeof kernel));
    }
    const PtxFunction *wanted = ptx_find_kernel(loading->diag, &launched, loading->options->kernel);
    if (!wanted) return false;
    size_t kept = 0;
    for (size_t i = 0; i < kernels.count; i++)
        if (g_str_equal(kernels.at[i], wanted->name)) paths->at[kept++] = paths->at[i];
    paths->count = kept;
    return true;
}

/* A file that cannot be read counts as new, and launch_read then says why. */
static bool is_repeat(Arena *arena, Map *seen, const char *path) {
    g_autofree char *contents = NULL;
    size_t size;
    if (!g_file_get_contents(path, &contents, &size, NULL)) return false;
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)contents, size);
    return (*map_slot(arena, seen, digest, strlen(digest)))++ > 0;
}

static bool add_capture(Loading *loading, Bases *bases) {
    Strings paths = {0};
    if (!launch_list(loading->arena, loading->diag, loading->options->input, &paths)) return false;
    VEC_EACH (path, paths) VEC_PUSH(loading->arena, loading->targets->inputs, *path);
    if (loading->options->kernel && !keep_wanted(loading, &paths)) return false;
    Map seen = {0};
    VEC_EACH (path, paths)
        if (!is_repeat(loading->arena, &seen, *path) && !add_base(loading, bases, *path, NULL, NULL)) return false;
    return true;
}

/* Completing changes a launch, so each target reads its own. */
static const Launch *add_target(Loading *loading, const Base *base, const SweepPoint *point, bool is_preferred_shape) {
    Arena *arena = loading->arena;
    Launch *launch = NEW(arena, Launch);
    if (base->launch_path && !launch_read(arena, loading->diag, base->launch_path, launch)) return NULL;
    launch->kernel = base->kernel->name;
    launch->ptx_path = base->module->path;
    if (!launch_complete(arena, loading->diag, launch, &point->flags, base->module, base->kernel)) return NULL;
    const char *sweep = launch->label ? launch->label : point->label;
    if (launch->label && point->label) sweep = arena_printf(arena, "%s %s", launch->label, point->label);
    VEC_PUSH(arena, loading->targets->list,
             (Target){{.module = base->module, .kernel = base->kernel, .launch = launch}, sweep, is_preferred_shape});
    return launch;
}

static bool add_cluster_shapes(Loading *loading, const Base *base, const SweepPoint *point) {
    const Launch *launch = add_target(loading, base, point, false);
    if (!launch) return false;
    const uint32_t *shape = launch->preferred_cluster;
    if (!shape[0] || memcmp(shape, launch->cluster, sizeof launch->cluster) == 0) return true;
    SweepPoint preferred = {.label = point->label};
    VEC_EACH (flag, point->flags) VEC_PUSH(loading->arena, preferred.flags, *flag);
    VEC_PUSH(loading->arena, preferred.flags,
             (LaunchFlag){"cluster", arena_printf(loading->arena, "%u,%u,%u", shape[0], shape[1], shape[2])});
    return add_target(loading, base, &preferred, true) != NULL;
}

static bool add_skeleton(Loading *loading, bool is_sketch) {
    const Options *options = loading->options;
    const char *flag = options->kernel ? "kernel" : options->launch_flags.count ? options->launch_flags.at->name : NULL;
    if (flag)
        return diag_error(loading->diag, (Loc){.file = options->input},
                          "a %s has its kernel and its launch built in, so --%s does not apply",
                          is_sketch ? "sketch" : "skeleton", flag);
    const Skeleton *skeleton = is_sketch ? sketch_read(loading->arena, loading->diag, options->input, options->defines,
                                                       options->check.timeout_seconds)
                                         : skeleton_read(loading->arena, loading->diag, options->input);
    VEC_PUSH(loading->arena, loading->targets->list, (Target){.subject.skeleton = skeleton});
    VEC_PUSH(loading->arena, loading->targets->inputs, options->input);
    return skeleton != NULL;
}

typedef enum { INPUT_PTX, INPUT_CAPTURE, INPUT_LAUNCH, INPUT_SKELETON, INPUT_SKETCH } InputKind;

/* A pipe can be read only once, so it is taken for PTX. */
static InputKind input_kind(Arena *arena, const char *path, const struct stat *status) {
    if (S_ISDIR(status->st_mode)) return INPUT_CAPTURE;
    if (g_str_has_suffix(path, ".pml")) return INPUT_SKETCH;
    const char *root = S_ISREG(status->st_mode) ? xml_root_name(arena, path) : NULL;
    if (root) return g_str_equal(root, "skeleton") ? INPUT_SKELETON : INPUT_LAUNCH;
    return g_str_has_suffix(path, ".xml") ? INPUT_LAUNCH : INPUT_PTX;
}

bool targets_load(Arena *arena, Diag *diag, const Options *options, Targets *targets) {
    Loading loading = {.arena = arena, .diag = diag, .options = options, .targets = targets};
    const char *input = options->input;
    *targets = (Targets){0};
    SweepPoints points;
    if (!sweep_expand(arena, diag, options->launch_flags, &points)) return false;
    struct stat status;
    if (stat(input, &status) != 0) return diag_error(diag, (Loc){.file = input}, "cannot read: %s", g_strerror(errno));
    InputKind kind = input_kind(arena, input, &status);
    if (options->launch_path && kind != INPUT_PTX)
        return diag_error(diag, (Loc){.file = input}, "--launch goes with a PTX file; this input has its own launch");
    if (options->defines.count && kind != INPUT_SKETCH)
        return diag_error(diag, (Loc){.file = input}, "--define goes with a sketch, whose name ends in .pml");
    if (kind == INPUT_SKELETON || kind == INPUT_SKETCH) return add_skeleton(&loading, kind == INPUT_SKETCH);

    Bases bases = {0};
    bool loaded = kind == INPUT_CAPTURE  ? add_capture(&loading, &bases)
                  : kind == INPUT_LAUNCH ? add_base(&loading, &bases, input, NULL, options->kernel)
                                         : add_base(&loading, &bases, options->launch_path, input, options->kernel);
    if (!loaded) return false;
    VEC_EACH (point, points)
        VEC_EACH (base, bases)
            if (!add_cluster_shapes(&loading, base, point)) return false;
    return true;
}

bool targets_load_one(Arena *arena, Diag *diag, const Options *options, Targets *targets) {
    if (!targets_load(arena, diag, options, targets)) return false;
    size_t launches = 0;
    VEC_EACH (target, targets->list) launches += !target->is_preferred_shape;
    return launches == 1 ||
           diag_error(diag, (Loc){.file = options->input},
                      "this gives %zu launches, and the command takes one: choose it with --kernel, or give its launch "
                      "file as the input, and sweep nothing",
                      launches);
}
