#include "cli/targets.h"

#include "base/supervisor.h"
#include "cli/advice.h"
#include "cli/identity.h"
#include "cli/output.h"
#include "cli/parameters.h"
#include "cli/sweep.h"
#include "launch/usage.h"
#include "reports/wording.h"
#include "skeleton/xml.h"
#include "sketch/sketch.h"
#include <glib.h>

#define NO_OTHER UINT32_MAX

typedef struct {
    const char *path;
    const PtxModule *module;
    const char *identity; /* for a shard */
} PtxFile;

/* A kernel, and its launch before the flags. */
typedef struct {
    Launch launch;
    const PtxFile *file;
    const PtxFunction *kernel;
    const char *name; /* of its file in a capture */
} Base;
typedef VEC(Base) Bases;

typedef struct {
    Arena *arena;
    Diag *diag;
    const Options *options;
    const Input *input;
    Targets *targets;
    bool is_capture;
    const char *order_note; /* for each launch of a capture that has several */
    VEC(const PtxFile *) files;
    Map mask_places, target_places; /* from a kernel, and from an identity, to 1 + an index */
    VEC(const uint8_t *const *) masks;
    Strings identities; /* for a shard: one for each target */
    Workloads workloads;
    Map target_of_file; /* by the name of a launch file: 1 + an index in the list, at this point of the sweep */
    Map other_of_file;  /* likewise in `others`, or NO_OTHER */
    VEC(uint32_t *) pending_others; /* the entries of processes that still count from the start of `others` */
} Loading;

static const char *input_name(const Options *options) { return options->input ? options->input : options->rest.at[0]; }

/* PTX that is about to be removed goes by the name of what it was made from. */
static const PtxModule *read_module(Loading *loading, const char *path) {
    Arena *arena = loading->arena;
    if (!loading->input->origin) return ptx_read(arena, loading->diag, path);
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    size_t size;
    if (g_file_get_contents(path, &text, &size, &error))
        return ptx_parse(arena, loading->diag, unkept_name(arena, loading->input->origin), text, size);
    diag_error(loading->diag, NOWHERE, "%s", error->message);
    return NULL;
}

static const PtxFile *file_at(Loading *loading, const char *path) {
    VEC_EACH (known, loading->files)
        if (g_str_equal((*known)->path, path)) return *known;
    PtxFile *file = NEW(loading->arena, PtxFile);
    *file = (PtxFile){path, read_module(loading, path), ""};
    if (file->module && loading->options->is_shard) file->identity = file_identity(loading->arena, loading->diag, path);
    VEC_PUSH(loading->arena, loading->files, file);
    VEC_PUSH(loading->arena, loading->targets->inputs, path);
    return loading->diag->failed ? NULL : file;
}

/* `ptx_path` and `wanted` override what the launch says. */
static bool find_kernel(Loading *loading, Base *base, const char *ptx_path, const char *wanted) {
    const Launch *launch = &base->launch;
    if (!ptx_path && !launch->ptx_path)
        return diag_error(loading->diag, (Loc){.file = launch->path},
                          "this launch names no PTX file; give one as the input, and this file with --launch");
    base->file = file_at(loading, ptx_path ? ptx_path : launch->ptx_path);
    if (!base->file) return false;
    g_assert(base->file->module);
    base->kernel = ptx_find_kernel(loading->diag, base->file->module, wanted ? wanted : launch->kernel);
    if (base->kernel && loading->input->target_is_guessed && base->kernel->body.count <= 1)
        return diag_error(loading->diag, (Loc){.file = loading->input->origin},
                          "the kernel is empty when compiled for %s; choose its target with --arch",
                          base->file->module->target);
    return base->kernel != NULL;
}

/* With a NULL path, the launch comes from flags alone. */
static bool add_base(Loading *loading, Bases *bases, const char *launch_path) {
    VEC_PUSH(loading->arena, *bases, (Base){0});
    VEC_PUSH(loading->arena, loading->targets->inputs, launch_path);
    return !launch_path || launch_read(loading->arena, loading->diag, launch_path, &VEC_LAST(*bases).launch);
}

/* Keeps the launches of the wanted kernel. The launched kernels pose as a module, so that a name means here what it
 * means in a PTX file. */
static bool keep_wanted(Loading *loading, Bases *bases) {
    Arena *arena = loading->arena;
    PtxModule launched = {.path = input_name(loading->options)};
    Map seen = {0};
    VEC_EACH (base, *bases) {
        PtxFunction kernel = {
            .name = base->launch.kernel ? base->launch.kernel : "", .is_entry = true, .has_body = true};
        if (!(*map_slot(arena, &seen, kernel.name, strlen(kernel.name)))++)
            VEC_PUSH(arena, launched.functions, arena_copy(arena, &kernel, sizeof kernel));
    }
    const PtxFunction *wanted = ptx_find_kernel(loading->diag, &launched, loading->options->kernel);
    if (!wanted) return false;
    size_t kept = 0;
    VEC_EACH (base, *bases)
        if (g_strcmp0(base->launch.kernel, wanted->name) == 0) bases->at[kept++] = *base;
    bases->count = kept;
    return true;
}

/* The launches of one run of a program have one label, and follow each other. */
static bool has_a_sequence(const Bases *bases) {
    VEC_EACH (base, *bases)
        if (base > bases->at && g_strcmp0(base->launch.label, base[-1].launch.label) == 0) return true;
    return false;
}

static bool add_capture(Loading *loading, Bases *bases) {
    Strings paths = {0};
    if (!launch_list(loading->arena, loading->diag, loading->input->path, &paths)) return false;
    VEC_EACH (path, paths) {
        if (!add_base(loading, bases, *path)) return false;
        VEC_LAST(*bases).name = file_name(*path);
        if (loading->input->origin)
            VEC_LAST(*bases).launch.path = arena_printf(loading->arena, "launch %zu", bases->count);
    }
    if (!workload_read_folder(loading->arena, loading->diag, loading->input->path, &loading->workloads)) return false;
    VEC_EACH (workload, loading->workloads) VEC_PUSH(loading->arena, loading->targets->inputs, workload->path);
    const char *cause = loading->workloads.at[0].path
                            ? "the program has several launches"
                            : "the order of the launches was not recorded, so they are taken to be in sequence";
    if (has_a_sequence(bases))
        loading->order_note = arena_printf(
            loading->arena, "%s and each is checked alone; order between launches is outside the verdict", cause);
    if (loading->options->kernel && !keep_wanted(loading, bases)) return false;
    VEC_EACH (base, *bases)
        if (!find_kernel(loading, base, NULL, NULL)) return false;
    return true;
}

/* Otherwise each access would be reported as out of bounds. A launch file is taken at its word. */
static bool has_its_shared_memory(Loading *loading, const Subject *subject) {
    if (subject->launch->path || launch_flag_value(loading->options, "shared")) return true;
    KernelUsage usage = kernel_usage(loading->arena, subject->kernel);
    VEC_EACH (variable, usage.variables)
        if ((*variable)->space == PTX_SHARED && !(*variable)->size)
            return diag_error(loading->diag, (Loc){subject->module->path, subject->kernel->line, 0},
                              "the kernel uses dynamic shared memory (%s); add --shared BYTES", (*variable)->name);
    return true;
}

static const char *identity_of(Loading *loading, const Base *base, const Target *target) {
    Arena *arena = loading->arena;
    uint32_t *place = map_slot(arena, &loading->mask_places, KEY((uintptr_t)base->kernel));
    if (!*place) {
        VEC_PUSH(arena, loading->masks, readable_masks(arena, base->kernel));
        *place = (uint32_t)loading->masks.count;
    }
    g_assert(loading->masks.at);
    return arena_printf(arena, "%s %s", launch_identity(arena, target->subject.launch, loading->masks.at[*place - 1]),
                        target->sweep ? target->sweep : "");
}

/* The target that stands for this launch: an earlier one that is the same, or else a new one. */
static Target *enlist(Loading *loading, const Base *base, Target target) {
    Arena *arena = loading->arena;
    Targets *targets = loading->targets;
    if (loading->is_capture || loading->options->is_shard) {
        const char *identity = identity_of(loading, base, &target);
        const char *key = arena_printf(arena, "%s %s", identity, base->file->path);
        uint32_t *place = map_slot(arena, &loading->target_places, key, strlen(key));
        if (*place) return &targets->list.at[*place - 1];
        *place = (uint32_t)targets->list.count + 1;
        VEC_PUSH(arena, loading->identities, arena_printf(arena, "%s %s", identity, base->file->identity));
    }
    VEC_PUSH(arena, targets->list, target);
    return &VEC_LAST(targets->list);
}

static void add_note(Arena *arena, Strings *notes, const char *note) {
    VEC_EACH (known, *notes)
        if (g_str_equal(*known, note)) return;
    VEC_PUSH(arena, *notes, note);
}

/* With a workload, `check` works out what earlier kernels wrote, and itself names those that it cannot follow. */
static void add_launch_notes(const Loading *loading, Target *target, const Launch *launch) {
    VEC_EACH (note, launch->notes) {
        bool is_of_earlier_kernel = strstr(*note, "count as unknown because the earlier kernel");
        add_note(loading->arena, is_of_earlier_kernel ? &target->notes_if_alone : &target->notes, *note);
    }
}

static const char *values_as_typed(Arena *arena, LaunchFlags flags) {
    Strings words = {0};
    VEC_EACH (flag, flags)
        if (g_str_equal(flag->name, "arg") || g_str_equal(flag->name, "pin") || g_str_equal(flag->name, "range"))
            VEC_PUSH(arena, words, arena_printf(arena, "--%s %s", flag->name, flag->value));
    return words.count ? joined(arena, words, " ") : NULL;
}

/* Returns 1 + its index, or 0 on failure. */
static uint32_t add_target(Loading *loading, const Base *base, const SweepPoint *point, bool is_preferred_shape) {
    Arena *arena = loading->arena;
    Launch *launch = arena_copy(arena, &base->launch, sizeof *launch);
    Subject subject = {.module = base->file->module, .kernel = base->kernel, .launch = launch};
    LaunchFlags flags;
    if (resolve_parameter_names(arena, loading->diag, &subject, point->flags, &flags) &&
        launch_complete(arena, loading->diag, launch, &flags, subject.module, subject.kernel))
        has_its_shared_memory(loading, &subject);
    if (!advise(arena, loading->diag, &subject)) return 0;
    const char *sweep = launch->label ? launch->label : point->label;
    if (launch->label && point->label) sweep = arena_printf(arena, "%s %s", launch->label, point->label);
    Target *target = enlist(loading, base, (Target){subject, sweep, is_preferred_shape, .ptx_file = base->file->path});
    target->arguments = values_as_typed(arena, point->flags);
    VEC_EACH (note, loading->input->notes) add_note(arena, &target->notes, *note);
    add_launch_notes(loading, target, launch);
    if (loading->order_note) add_note(arena, &target->notes_if_alone, loading->order_note);
    return (uint32_t)(target - loading->targets->list.at) + 1;
}

static bool add_cluster_shapes(Loading *loading, const Base *base, const SweepPoint *point) {
    uint32_t number = add_target(loading, base, point, false);
    if (!number) return false;
    if (base->name) *map_slot(loading->arena, &loading->target_of_file, base->name, strlen(base->name)) = number;
    const Launch *launch = loading->targets->list.at[number - 1].subject.launch;
    const uint32_t *shape = launch->preferred_cluster;
    if (!shape[0] || memcmp(shape, launch->cluster, sizeof launch->cluster) == 0) return true;
    SweepPoint preferred = {.label = point->label};
    VEC_EACH (flag, point->flags) VEC_PUSH(loading->arena, preferred.flags, *flag);
    VEC_PUSH(loading->arena, preferred.flags,
             (LaunchFlag){"cluster", arena_printf(loading->arena, "%u,%u,%u", shape[0], shape[1], shape[2])});
    uint32_t twin = add_target(loading, base, &preferred, true);
    loading->targets->list.at[number - 1].preferred = twin;
    return twin != 0;
}

/* A launch that is not wanted is no input of the command, so one that cannot be read is only not run. */
static uint32_t read_other(Loading *loading, const char *path) {
    Loading lenient = *loading;
    lenient.diag = &(Diag){0};
    Base base = {0};
    Arena *arena = loading->arena;
    if (!launch_read(arena, lenient.diag, path, &base.launch) || !find_kernel(&lenient, &base, NULL, NULL))
        return NO_OTHER;
    loading->files = lenient.files;
    Launch *launch = arena_copy(arena, &base.launch, sizeof *launch);
    if (!launch_complete(arena, lenient.diag, launch, &(LaunchFlags){0}, base.file->module, base.kernel))
        return NO_OTHER;
    VEC_PUSH(arena, loading->targets->others, (Subject){base.file->module, base.kernel, .launch = launch});
    return (uint32_t)loading->targets->others.count;
}

static void find_entry(Loading *loading, const char *path, uint32_t *entry) {
    const char *name = file_name(path);
    *entry = map_get(&loading->target_of_file, name, strlen(name));
    if (*entry) return;
    uint32_t other = map_get(&loading->other_of_file, name, strlen(name));
    if (!other) other = read_other(loading, path);
    *map_slot(loading->arena, &loading->other_of_file, name, strlen(name)) = other;
    if (other == NO_OTHER) return;
    *entry = other;
    VEC_PUSH(loading->arena, loading->pending_others, entry);
}

/* Ties each recorded workload to the targets of the point of the sweep that was added last. */
static void add_processes(Loading *loading) {
    VEC_EACH (workload, loading->workloads) {
        if (!workload->path) continue;
        uint32_t *entries = NEW_ARRAY(loading->arena, uint32_t, workload->items.count);
        for (size_t index = 0; index < workload->items.count; index++) {
            const char *path = workload->items.at[index].launch_path;
            if (path) find_entry(loading, path, &entries[index]);
        }
        VEC_PUSH(loading->arena, loading->targets->processes, (HostProcess){workload, entries});
    }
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
    if (skeleton && options->is_shard) loading->targets->identity = skeleton_identity(loading->arena, skeleton);
    return skeleton != NULL;
}

typedef enum { INPUT_PTX, INPUT_CAPTURE, INPUT_LAUNCH, INPUT_SKELETON, INPUT_SKETCH } InputKind;

/* A pipe can be read only once, so it is taken for PTX. */
static InputKind input_kind(Arena *arena, const char *path) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) return INPUT_CAPTURE;
    if (g_str_has_suffix(path, ".pml")) return INPUT_SKETCH;
    const char *root = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? xml_root_name(arena, path) : NULL;
    if (root) return g_str_equal(root, "skeleton") ? INPUT_SKELETON : INPUT_LAUNCH;
    return g_str_has_suffix(path, ".xml") ? INPUT_LAUNCH : INPUT_PTX;
}

static bool add_bases(Loading *loading, InputKind kind, Bases *bases) {
    const Options *options = loading->options;
    const char *path = loading->input->path;
    if (kind == INPUT_CAPTURE) return add_capture(loading, bases);
    return add_base(loading, bases, kind == INPUT_LAUNCH ? path : options->launch_path) &&
           find_kernel(loading, bases->at, kind == INPUT_LAUNCH ? NULL : path, options->kernel);
}

bool targets_read(Arena *arena, Diag *diag, const Options *options, const Input *input, Targets *targets) {
    worker_enter("reading the input");
    InputKind kind = input_kind(arena, input->path);
    Loading loading = {arena, diag, options, input, targets, .is_capture = kind == INPUT_CAPTURE};
    Loc loc = {.file = input_name(options)};
    *targets = (Targets){0};
    VEC_PUSH(arena, targets->inputs, loc.file);
    SweepPoints points;
    if (!sweep_expand(arena, diag, options->launch_flags, &points)) return false;
    if (options->launch_path && kind != INPUT_PTX)
        return diag_error(diag, loc, "--launch goes with a PTX file or CUDA source; this input has its own launch");
    if (options->defines.count && kind != INPUT_SKETCH)
        return diag_error(diag, loc,
                          "--define goes with a sketch, whose name ends in .pml; for nvcc, put -D after `--`");
    if (kind == INPUT_SKELETON || kind == INPUT_SKETCH) return add_skeleton(&loading, kind == INPUT_SKETCH);

    Bases bases = {0};
    if (!add_bases(&loading, kind, &bases)) return false;
    VEC_EACH (point, points) {
        VEC_EACH (base, bases)
            if (!add_cluster_shapes(&loading, base, point)) return false;
        add_processes(&loading);
    }
    VEC_EACH (entry, loading.pending_others) **entry += (uint32_t)targets->list.count;
    g_assert(targets->list.count);
    VEC_LAST(targets->list).gaps = input->gaps;
    VEC_EACH (gap, input->gaps) VEC_PUSH(arena, loading.identities, *gap);
    targets->identity = text_identity(arena, joined(arena, loading.identities, "\n"));
    return true;
}

bool targets_are_one(Diag *diag, const Options *options, const Targets *targets) {
    size_t launches = 0;
    VEC_EACH (target, targets->list) launches += !target->is_preferred_shape;
    return launches == 1 ||
           diag_error(
               diag, (Loc){.file = input_name(options)},
               "this gives %zu launches, and the command takes one: choose it with --kernel%s, and sweep nothing",
               launches, options->input ? ", or give its launch file as the input" : " and --launches 1");
}

bool targets_load(Arena *arena, Diag *diag, const Options *options, Targets *targets) {
    Input input;
    bool loaded = input_open(arena, diag, options, &input) && targets_read(arena, diag, options, &input, targets);
    input_close(&input);
    return loaded && output_is_possible(diag, options->output, targets->inputs);
}

bool targets_load_one(Arena *arena, Diag *diag, const Options *options, Targets *targets) {
    return targets_load(arena, diag, options, targets) && targets_are_one(diag, options, targets);
}

Agenda targets_agenda(Arena *arena, const Targets *targets, const CheckOptions *options) {
    Agenda agenda = {.options = options, .advise = advise};
    VEC_EACH (target, targets->list)
        VEC_PUSH(arena, agenda.entries,
                 (Entry){target->subject, .is_wanted = true, .is_reported = true, .preferred = target->preferred});
    VEC_EACH (other, targets->others) VEC_PUSH(arena, agenda.entries, (Entry){.subject = *other});
    VEC_EACH (process, targets->processes) VEC_PUSH(arena, agenda.processes, *process);
    return agenda;
}

static bool is_among_obstacles(const Report *report, const char *text) {
    VEC_EACH (obstacle, report->obstacles)
        if (strstr(obstacle->message, text)) return true;
    return false;
}

void target_describe(Arena *arena, const Target *target, Report *report) {
    const Launch *launch = target->subject.launch;
    report->sweep = target->sweep;
    report->arguments = target->arguments;
    if (launch) name_inputs(arena, &target->subject, report);
    /* Two launches of a capture may differ only in their parameters. */
    if (launch && launch->path)
        report->launch = arena_printf(arena, "%s (%s)", report->launch, file_name(launch->path));
    VEC_EACH (note, target->notes) VEC_PUSH(arena, report->notes, *note);
    VEC_EACH (note, target->notes_if_alone) VEC_PUSH(arena, report->notes, *note);
    if (launch && launch->refusal)
        VEC_PUSH(arena, report->obstacles,
                 (Obstacle){.message = arena_printf(arena, "a GPU would refuse this launch: %s", launch->refusal)});
    VEC_EACH (gap, target->gaps)
        if (!is_among_obstacles(report, *gap))
            VEC_PUSH(arena, report->obstacles, (Obstacle){.message = arena_printf(arena, "other launches: %s", *gap)});
}
