#include "cli/program.h"

#include "base/demangle.h"
#include "capture/run.h"
#include "cli/sweep.h"
#include "launch/flags.h"
#include "launch/workload.h"
#include "reports/wording.h"
#include <glib.h>

enum { LONGEST_TITLE = 80 };

typedef struct {
    Arena *arena;
    Diag *diag;
    const Options *options;
    CaptureSettings settings;
    Recording *recording;
    size_t stored;
} Capture;

/* `setting` is FLAG=VALUE. */
static void put_in_arguments(Arena *arena, Strings *argv, const char *setting) {
    const char *value = strchr(setting, '=') + 1;
    const char *placeholder = arena_printf(arena, "{%.*s}", (int)(value - 1 - setting), setting);
    bool placed = false;
    VEC_EACH (word, *argv) {
        g_autoptr(GString) text = g_string_new(*word);
        if (!g_string_replace(text, placeholder, value, 0)) continue;
        *word = arena_strdup(arena, text->str);
        placed = true;
    }
    if (!placed) VEC_PUSH(arena, *argv, setting);
}

const char *kernel_title(Arena *arena, const char *name) {
    const char *whole = demangle(arena, name), *brief = demangle_briefly(arena, name), *start = strstr(whole, brief);
    return start && start[strlen(brief)] == '<' ? clipped(arena, start, LONGEST_TITLE) : brief;
}

static const char *why_nothing(Capture *capture, const CaptureOutcome *outcome) {
    Arena *arena = capture->arena;
    if (outcome->problems.count) return joined(arena, outcome->problems, "\n  ");
    if (outcome->unchecked.count)
        return arena_printf(arena, "the program launched no kernel with PTX; it called %s",
                            joined(arena, outcome->unchecked, ", "));
    VEC_EACH (name, outcome->other_kernels) *name = kernel_title(arena, *name);
    if (outcome->other_kernels.count)
        return arena_printf(arena, "no kernel with '%s' in its name was launched; the program launched:\n  %s",
                            capture->settings.kernel, joined(arena, outcome->other_kernels, "\n  "));
    const char *ending = outcome->last_output
                             ? arena_printf(arena, "%s after printing \"%s\"", outcome->ending, outcome->last_output)
                             : outcome->ending;
    if (outcome->registered) return arena_printf(arena, "the program launched no kernel: it %s", ending);
    return arena_printf(arena,
                        "the program showed no CUDA code and %s; if it has some, rebuild it with -cudart shared, "
                        "or do not strip it",
                        ending);
}

static void tell(Capture *capture, Strings *remarks, const char *text) {
    const char *label = capture->settings.label;
    VEC_PUSH(capture->arena, *remarks, label ? arena_printf(capture->arena, "%s: %s", label, text) : text);
}

static void warn(Capture *capture, const char *text) { tell(capture, &capture->recording->gaps, text); }

static const char *why_full(const Capture *capture) {
    return arena_printf(capture->arena, "the program was stopped after %u distinct launches; --launches allows more",
                        capture->settings.launches);
}

static const char *why_ended_early(const Capture *capture, const CaptureOutcome *outcome) {
    return arena_printf(capture->arena, "the program %s, so later launches are missing", outcome->ending);
}

/* What only shows once the program has ended. */
static bool add_gaps(Capture *capture, const CaptureOutcome *outcome, WorkloadWriter *writer) {
    Arena *arena = capture->arena;
    const Options *options = capture->options;
    VEC(WorkGap) gaps = {0};
    if (options->kernel)
        VEC_PUSH(arena, gaps, (WorkGap){GAP_CHOSEN, .text = "--kernel"});
    else if (options->launches)
        VEC_PUSH(arena, gaps, (WorkGap){GAP_CHOSEN, .text = "--launches"});
    if (outcome->full && !options->launches) VEC_PUSH(arena, gaps, (WorkGap){GAP_STOPPED, .text = why_full(capture)});
    if (outcome->timed_out) VEC_PUSH(arena, gaps, (WorkGap){GAP_STOPPED, .text = why_ended_early(capture, outcome)});
    VEC_EACH (problem, outcome->unrecorded) VEC_PUSH(arena, gaps, (WorkGap){GAP_PROBLEM, .text = *problem});
    if (outcome->missing_call) VEC_PUSH(arena, gaps, (WorkGap){GAP_MISSING_CALL, .text = outcome->missing_call});
    if (outcome->failed && !outcome->timed_out && !outcome->missing_call) {
        VEC_PUSH(arena, gaps, (WorkGap){GAP_FAILED, .text = outcome->ending});
    }
    VEC_EACH (kernel, outcome->unlaunched) VEC_PUSH(arena, gaps, (WorkGap){GAP_UNLAUNCHED, .text = *kernel});
    VEC_EACH (gap, gaps)
        if (!workload_add_gap(capture->diag, writer, gap->kind, gap->text)) return false;
    return true;
}

static bool finish_workloads(Capture *capture, const CaptureOutcome *outcome) {
    VEC_EACH (path, outcome->workloads) {
        WorkloadWriter writer;
        bool added =
            workload_reopen(capture->arena, capture->diag, *path, &writer) && add_gaps(capture, outcome, &writer);
        workload_close(&writer);
        if (!added) return false;
    }
    return true;
}

static bool run_once(Capture *capture, const SweepPoint *point) {
    Arena *arena = capture->arena;
    Strings argv = {0}, swept = {0}, paths = {0};
    VEC_EACH (word, capture->options->rest) VEC_PUSH(arena, argv, *word);
    VEC_EACH (flag, point->flags) {
        put_in_arguments(arena, &argv, flag->value);
        VEC_PUSH(arena, swept, flag->value);
    }
    VEC_PUSH(arena, argv, NULL);
    capture->settings.label = swept.count ? joined(arena, swept, " ") : NULL;
    CaptureOutcome outcome;
    if (!capture_run(arena, capture->diag, &capture->settings, argv.at, &outcome) ||
        !finish_workloads(capture, &outcome))
        return false;

    launch_list(arena, &(Diag){0}, capture->settings.folder, &paths);
    if (paths.count == capture->stored) {
        warn(capture, why_nothing(capture, &outcome));
        return true;
    }
    capture->stored = paths.count;
    VEC_EACH (problem, outcome.problems) warn(capture, *problem);
    VEC_EACH (call, outcome.unchecked)
        tell(capture, &capture->recording->unchecked,
             arena_printf(arena, "the kernels of %s have no PTX, and stay unchecked", *call));
    if (outcome.ended_by_signal) warn(capture, why_ended_early(capture, &outcome));
    if (outcome.full && !capture->options->launches) warn(capture, why_full(capture));
    if (!outcome.ended_by_signal && !g_str_has_suffix(outcome.ending, " 0"))
        tell(capture, &capture->recording->endings,
             arena_printf(arena, "the program %s when its kernels did not run; with a GPU it may launch more",
                          outcome.ending));
    return true;
}

bool program_record(Arena *arena, Diag *diag, const Options *options, const char *folder, unsigned most_launches,
                    Recording *recording) {
    *recording = (Recording){0};
    Launch device = {0};
    SweepPoints points;
    if (!launch_apply_shape_flags(diag, &device, &options->launch_flags) ||
        !sweep_expand(arena, diag, options->sweeps, &points))
        return false;
    CaptureSettings settings = {.folder = folder,
                                .kernel = options->kernel,
                                .arch = device.arch,
                                .sms = device.sms,
                                .devices = options->devices,
                                .launches = options->launches ? options->launches : most_launches,
                                .seconds = options->check.timeout_seconds,
                                .time_flag = "--timeout",
                                .assume_unchanged = options->assume_unchanged};
    if (options->capture_seconds) {
        settings.seconds = options->capture_seconds;
        settings.time_flag = "--capture-timeout";
    }
    Capture capture = {arena, diag, options, settings, recording, 0};
    VEC_EACH (point, points)
        if (!run_once(&capture, point)) return false;
    VEC_EACH (gap, recording->gaps)
        if (!capture.stored) return diag_error(diag, (Loc){.file = options->rest.at[0]}, "%s", *gap);
    return true;
}
