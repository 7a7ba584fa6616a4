#include "base/demangle.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/targets.h"
#include "launch/device.h"
#include "launch/flags.h"
#include "launch/ptxas.h"
#include "launch/usage.h"
#include "reports/wording.h"
#include <glib.h>
#include <jansson.h>

enum { JSON_VERSION = 1, DEFAULT_THREADS = 256, FEWEST_REGISTERS = 24 /* ptxas raises a lower cap to this */ };

static const struct {
    const char *key, *name;
} limit_names[] = {[LIMIT_CTAS] = {"ctas", "CTA slots"},
                   [LIMIT_WARPS] = {"warps", "warps"},
                   [LIMIT_REGISTERS] = {"registers", "registers"},
                   [LIMIT_SHARED] = {"shared", "shared memory"},
                   [LIMIT_BARRIERS] = {"barriers", "named barriers"}};

/* A change of one figure, and the CTAs that an SM then holds. */
typedef struct {
    enum { CHANGE_REGISTERS, CHANGE_SHARED, CHANGE_CARVEOUT } kind;
    unsigned value, ctas;
    PtxasReport compiled; /* no registers: ptxas was not asked */
} Change;

typedef struct {
    Arena *arena;
    const PtxModule *module; /* NULL without an input */
    const PtxFunction *kernel;
    CtaNeeds needs;
    unsigned ctas, warps;
    const char *registers_from; /* "launch", "ptxas", "directives", or NULL if they are left out of account */
    PtxasReport compiled;
    VEC(Change) changes;
} Answer;

static bool needs_from_flags(Diag *diag, const Options *options, Answer *answer) {
    Launch launch = {.block = {DEFAULT_THREADS, 1, 1}};
    if (options->kernel || options->launch_path)
        return diag_error(diag, NOWHERE, "--kernel and --launch need a PTX file");
    if (!launch_apply_shape_flags(diag, &launch, &options->launch_flags)) return false;
    if (!launch.arch) return diag_error(diag, NOWHERE, "occupancy needs an input, or --arch to name the device");
    if ((double)launch.block[0] * launch.block[1] * launch.block[2] > DEVICE_CTA_THREADS)
        return diag_error(diag, NOWHERE, "--block %s: a CTA has at most %d threads",
                          dimensions_text(answer->arena, launch.block), DEVICE_CTA_THREADS);
    answer->needs = launch_needs(&launch, &(KernelUsage){0});
    answer->registers_from = launch.registers ? "launch" : NULL;
    return device_check_carveout(diag, NOWHERE, device_find(launch.arch), launch.carveout);
}

static bool needs_from_input(Diag *diag, const Options *options, Input *input, Answer *answer) {
    Targets targets;
    if (!input_open(answer->arena, diag, options, input) ||
        !targets_read(answer->arena, diag, options, input, &targets) || !targets_are_one(diag, options, &targets) ||
        !output_is_possible(diag, options->output, targets.inputs))
        return false;
    const Subject *subject = &targets.list.at[0].subject;
    if (!subject->kernel) return diag_error(diag, (Loc){.file = options->input}, "occupancy needs PTX, not a skeleton");
    PtxModule *on_disk = arena_copy(answer->arena, subject->module, sizeof *on_disk);
    on_disk->path = targets.list.at[0].ptx_file;
    answer->module = on_disk;
    answer->kernel = subject->kernel;
    KernelUsage usage = kernel_usage(answer->arena, subject->kernel);
    answer->needs = launch_needs(subject->launch, &usage);
    answer->registers_from = answer->needs.registers ? "launch" : NULL;
    if (answer->needs.registers && !subject->launch->registers_are_cap) return true;
    if (answer->needs.registers) answer->registers_from = "directives";
    if (!ptxas_report(answer->module, answer->kernel, answer->needs.arch, 0, &answer->compiled)) return true;
    answer->needs.registers = answer->compiled.registers;
    answer->registers_from = "ptxas";
    return true;
}

static void find_register_caps(Answer *answer) {
    CtaNeeds trial = answer->needs;
    for (unsigned best = answer->ctas; trial.registers-- > FEWEST_REGISTERS;) {
        Change change = {.kind = CHANGE_REGISTERS, .value = trial.registers, .ctas = occupancy_ctas(&trial)};
        if (change.ctas <= best) continue;
        /* Each compilation takes seconds, so only the nearest cap gets one. */
        if (answer->compiled.registers && best == answer->ctas)
            ptxas_report(answer->module, answer->kernel, trial.arch, change.value, &change.compiled);
        best = change.ctas;
        VEC_PUSH(answer->arena, answer->changes, change);
    }
}

static void find_changes(Answer *answer) {
    find_register_caps(answer);
    CtaNeeds trial = answer->needs;
    int64_t shared = occupancy_shared_limit(&trial, answer->ctas + 1);
    if (shared >= 0 && shared < trial.shared) {
        trial.shared = (uint32_t)shared;
        VEC_PUSH(answer->arena, answer->changes, (Change){.kind = CHANGE_SHARED, trial.shared, occupancy_ctas(&trial)});
    }
    trial = answer->needs;
    for (const int *size = device_find(trial.arch)->carveouts; *size >= 0; size++) {
        trial.carveout = *size;
        if (occupancy_carveout(&trial) == (unsigned)*size && occupancy_ctas(&trial) != answer->ctas)
            VEC_PUSH(answer->arena, answer->changes,
                     (Change){.kind = CHANGE_CARVEOUT, (unsigned)*size, occupancy_ctas(&trial)});
    }
}

static const char *spills_text(Arena *arena, const PtxasReport *compiled) {
    if (!compiled->spill_stores && !compiled->spill_loads) return "no spills";
    return arena_printf(arena, "spills of %u bytes stored and %u loaded", compiled->spill_stores,
                        compiled->spill_loads);
}

static const char *demand_text(const Answer *answer, OccupancyLimit limit) {
    const CtaNeeds *needs = &answer->needs;
    switch (limit) {
    case LIMIT_WARPS: return counted(answer->arena, needs->threads, "thread");
    case LIMIT_SHARED:
        return arena_printf(answer->arena, "%u bytes, carve-out %u KiB", needs->shared, occupancy_carveout(needs));
    case LIMIT_BARRIERS: return answer->kernel ? counted(answer->arena, needs->barriers, "barrier") : "not known";
    case LIMIT_REGISTERS:
        if (!needs->registers) return answer->kernel ? "not known without ptxas or --regs" : "not known without --regs";
        return arena_printf(answer->arena, "%u per thread (from %s)", needs->registers, answer->registers_from);
    default: return "1 slot";
    }
}

static void print_text(FILE *to, const void *data) {
    static const char *const change_forms[][2] = {
        {"at most", "registers"}, {"at most", "bytes of shared memory"}, {"a carve-out of", "KiB"}};
    const Answer *answer = data;
    Arena *arena = answer->arena;
    Strings limiting = {0};
    for (OccupancyLimit limit = 0; limit < LIMIT_COUNT; limit++)
        if (occupancy_limit(&answer->needs, limit) == answer->ctas) VEC_PUSH(arena, limiting, limit_names[limit].name);
    if (answer->kernel) fprintf(to, "%s on ", printable(arena, demangle_briefly(arena, answer->kernel->name)));
    fprintf(to, "sm_%u: %s per SM, %s of %u, limited by %s\n\n  %-16s%-10s%s\n", answer->needs.arch,
            counted(arena, answer->ctas, "CTA"), counted(arena, answer->warps, "warp"),
            device_find(answer->needs.arch)->warps, joined(arena, limiting, " and "), "resource", "room for",
            "a CTA needs");
    for (OccupancyLimit limit = 0; limit < LIMIT_COUNT; limit++) {
        unsigned room = occupancy_limit(&answer->needs, limit);
        fprintf(to, "  %-16s%-10s%s\n", limit_names[limit].name,
                room == OCCUPANCY_UNLIMITED ? "-" : counted(arena, room, "CTA"), demand_text(answer, limit));
    }
    if (answer->compiled.registers) fprintf(to, "\nptxas reports %s.\n", spills_text(arena, &answer->compiled));
    if (answer->changes.count) fputc('\n', to);
    VEC_EACH (change, answer->changes) {
        fprintf(to, "With %s %u %s: %s", change_forms[change->kind][0], change->value, change_forms[change->kind][1],
                counted(arena, change->ctas, "CTA"));
        if (change->compiled.registers) fprintf(to, ", and %s", spills_text(arena, &change->compiled));
        fputs(".\n", to);
    }
}

static json_t *spills_json(const PtxasReport *compiled) {
    if (!compiled->registers) return json_null();
    return json_pack("{si si}", "store_bytes", compiled->spill_stores, "load_bytes", compiled->spill_loads);
}

static void print_json(FILE *to, const void *data) {
    static const char *const change_keys[] = {"registers", "shared", "carveout"};
    const Answer *answer = data;
    const CtaNeeds *needs = &answer->needs;
    json_t *limits = json_object(), *limiting = json_array(), *changes = json_array();
    for (OccupancyLimit limit = 0; limit < LIMIT_COUNT; limit++) {
        unsigned room = occupancy_limit(needs, limit);
        json_object_set_new(limits, limit_names[limit].key,
                            room == OCCUPANCY_UNLIMITED ? json_null() : json_integer(room));
        if (room == answer->ctas) json_array_append_new(limiting, json_string(limit_names[limit].key));
    }
    VEC_EACH (change, answer->changes)
        json_array_append_new(changes,
                              json_pack("{ss si si so}", "change", change_keys[change->kind], "value", change->value,
                                        "ctas_per_sm", change->ctas, "spills", spills_json(&change->compiled)));
    json_t *root = json_pack(
        "{si ss? ss si so ss? sI si si si si si so so so so}", "version", JSON_VERSION, "kernel",
        answer->kernel ? answer->kernel->name : NULL, "arch", arena_printf(answer->arena, "sm_%u", needs->arch),
        "threads", needs->threads, "registers", needs->registers ? json_integer(needs->registers) : json_null(),
        "registers_from", answer->registers_from, "shared", (json_int_t)needs->shared, "carveout",
        occupancy_carveout(needs), "barriers", needs->barriers, "ctas_per_sm", answer->ctas, "warps_per_sm",
        answer->warps, "max_warps_per_sm", device_find(needs->arch)->warps, "limited_by", limiting, "limits", limits,
        "spills", spills_json(&answer->compiled), "changes", changes);
    json_dumpf(root, to, JSON_INDENT(2));
    fputc('\n', to);
    json_decref(root);
}

static Status run(Arena *arena, Diag *diag, const Options *options) {
    Answer answer = {.arena = arena};
    Input input = {0};
    if (options->input || options->rest.count ? needs_from_input(diag, options, &input, &answer)
                                              : needs_from_flags(diag, options, &answer)) {
        answer.ctas = occupancy_ctas(&answer.needs);
        answer.warps = answer.ctas * ((answer.needs.threads + DEVICE_WARP_THREADS - 1) / DEVICE_WARP_THREADS);
        find_changes(&answer);
        output_write(diag, options->output, options->format == FORMAT_JSON ? print_json : print_text, &answer);
    }
    input_close(&input);
    return diag->failed ? STATUS_BAD_INPUT : STATUS_VERIFIED;
}

int occupancy_command(int argc, char **argv) {
    static const Command command = {
        FOR_OCCUPANCY,
        "[INPUT] [OPTIONS] [-- NVCC FLAGS]",
        "Says how many CTAs an SM holds, what limits them, and what would change that.\n"
        "INPUT is CUDA source, PTX, a capture folder or a launch XML file; ptxas then gives the registers and spills.\n"
        "Without one, --arch, --block (default: 256), --regs and --shared describe the CTA.",
        "  warpspin occupancy kernel.cu --block 384 --shared 98304\n"
        "  warpspin occupancy --arch sm_90 --block 256 --regs 96\n",
        FORMAT_JSON,
        run,
        NULL};
    return command_run(&command, argc, argv);
}
