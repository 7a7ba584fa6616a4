#include "base/demangle.h"
#include "capture/folder.h"
#include "capture/run.h"
#include "cli/commands.h"
#include "cli/sweep.h"
#include "cli/words.h"
#include "extract/launch/device.h"
#include "extract/launch/flags.h"
#include "reports/wording.h"
#include <glib.h>
#include <stdio.h>

enum { DEFAULT_LAUNCHES = 64, DEFAULT_SECONDS = 300, LARGEST_LIMIT = 1000000, LONGEST_TITLE = 80 };

static const LaunchFlagInfo capture_flags[] = {
    {"output", "DIR", "the capture folder (also -o); an earlier capture in it is replaced"},
    {"kernel", "NAME", "record only kernels with this in their demangled name"},
    {"launches", "N", "stop the program after N distinct launches (default: 1 with --kernel, else 64)"},
    {"arch", "sm_NN", "the pretended device (default: the program's newest PTX)"},
    {"sms", "N", "its SMs (default: 148 from sm_100, 132 on sm_90, 108 before)"},
    {"sweep", "FLAG=LOW..HIGH[:STEP]",
     "run once for each value: it replaces {FLAG} in ARGS, or else FLAG=VALUE is added"},
    {"assume-unchanged", NULL, "keep what the host wrote, even where an earlier kernel could have overwritten it"},
    {"timeout", "SECONDS", "the time for each run of the program (default: 300)"},
    {NULL, NULL, NULL},
};

typedef struct {
    Arena *arena;
    Diag *diag;
    const char *output;
    CaptureSettings settings;
    bool launches_chosen;
    LaunchFlags sweeps;
    Strings program;
    Strings warnings;
    size_t stored;
} Capture;

static bool take_flag(Capture *capture, const LaunchFlag *flag) {
    CaptureSettings *settings = &capture->settings;
    Diag *diag = capture->diag;
    if (g_str_equal(flag->name, "assume-unchanged")) return settings->assume_unchanged = true;
    if (!*flag->value) return diag_error(diag, NOWHERE, "--%s needs a value", flag->name);
    if (g_str_equal(flag->name, "sms")) return flag_number(diag, flag, 1, DEVICE_MOST_SMS, &settings->sms);
    if (g_str_equal(flag->name, "launches")) return flag_number(diag, flag, 1, LARGEST_LIMIT, &settings->launches);
    if (g_str_equal(flag->name, "timeout")) return flag_number(diag, flag, 1, LARGEST_LIMIT, &settings->seconds);
    if (g_str_equal(flag->name, "output")) capture->output = flag->value;
    if (g_str_equal(flag->name, "kernel")) settings->kernel = flag->value;
    if (g_str_equal(flag->name, "arch")) {
        const Device *device = device_parse(diag, NOWHERE, flag->value);
        if (!device) return false;
        settings->arch = device->arch;
    }
    if (g_str_equal(flag->name, "sweep")) {
        if (!g_regex_match_simple("^[^=]+=-?[0-9]\\w*\\.\\.", flag->value, G_REGEX_RAW, 0))
            return diag_error(diag, NOWHERE, "--sweep %s: expected FLAG=LOW..HIGH[:STEP]", flag->value);
        VEC_PUSH(capture->arena, capture->sweeps, *flag);
    }
    return true;
}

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

/* Template arguments stay, as far as there is room: they often are all that tells kernels apart. */
static const char *kernel_title(Arena *arena, const char *name) {
    const char *whole = demangle(arena, name), *brief = demangle_briefly(arena, name), *start = strstr(whole, brief);
    return start && start[strlen(brief)] == '<' ? clipped(arena, start, LONGEST_TITLE) : brief;
}

static const char *why_nothing(Capture *capture, const CaptureOutcome *outcome) {
    Arena *arena = capture->arena;
    if (outcome->problems.count) return outcome->problems.at[0];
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

static void warn(Capture *capture, const char *text) {
    const char *label = capture->settings.label;
    VEC_PUSH(capture->arena, capture->warnings, label ? arena_printf(capture->arena, "%s: %s", label, text) : text);
}

static bool run_once(Capture *capture, const SweepPoint *point) {
    Arena *arena = capture->arena;
    Strings argv = {0}, swept = {0}, paths = {0};
    VEC_EACH (word, capture->program) VEC_PUSH(arena, argv, *word);
    VEC_EACH (flag, point->flags) {
        put_in_arguments(arena, &argv, flag->value);
        VEC_PUSH(arena, swept, flag->value);
    }
    VEC_PUSH(arena, argv, NULL);
    capture->settings.label = swept.count ? joined(arena, swept, " ") : NULL;
    CaptureOutcome outcome;
    if (!capture_run(arena, capture->diag, &capture->settings, argv.at, &outcome)) return false;

    launch_list(arena, &(Diag){0}, capture->settings.folder, &paths);
    if (paths.count == capture->stored) {
        warn(capture, why_nothing(capture, &outcome));
        return true;
    }
    capture->stored = paths.count;
    VEC_EACH (problem, outcome.problems) warn(capture, *problem);
    if (outcome.ended_by_signal)
        warn(capture, arena_printf(arena, "the program %s, so later launches are missing", outcome.ending));
    if (outcome.full && !capture->launches_chosen && !capture->settings.kernel)
        warn(capture, arena_printf(arena, "the program was stopped after %d distinct launches; --launches allows more",
                                   DEFAULT_LAUNCHES));
    return true;
}

static bool print_launches(Capture *capture) {
    Arena *arena = capture->arena;
    Strings paths;
    if (!launch_list(arena, capture->diag, capture->output, &paths)) return false;
    VEC_EACH (path, paths) {
        Launch launch;
        if (!launch_read(arena, capture->diag, *path, &launch)) return false;
        puts(printable(arena, arena_printf(arena, "%s: %s: %s", *path, kernel_title(arena, launch.kernel),
                                           launch_describe(arena, &launch))));
    }
    fflush(stdout);
    VEC_EACH (warning, capture->warnings) fprintf(stderr, "warpspin: warning: %s\n", printable(arena, *warning));
    return true;
}

static bool capture_program(Arena *arena, Diag *diag, const Words *words) {
    Capture capture = {.arena = arena, .diag = diag, .settings.seconds = DEFAULT_SECONDS, .program = words->operands};
    VEC_EACH (flag, words->flags)
        if (!take_flag(&capture, flag)) return false;
    if (!capture.output || !capture.program.count)
        return diag_error(diag, NOWHERE, "capture needs %s: warpspin capture -o DIR -- PROGRAM [ARGS]",
                          capture.output ? "a program" : "a folder");
    capture.launches_chosen = capture.settings.launches != 0;
    if (!capture.launches_chosen) capture.settings.launches = capture.settings.kernel ? 1 : DEFAULT_LAUNCHES;
    SweepPoints points;
    CaptureFolder folder;
    if (!sweep_expand(arena, diag, capture.sweeps, &points) ||
        !capture_folder_open(arena, diag, capture.output, &folder))
        return false;
    capture.settings.folder = folder.staging;

    for (size_t i = 0; i < points.count && run_once(&capture, &points.at[i]);) i++;
    if (!diag->failed && !capture.stored)
        diag_error(diag, (Loc){.file = capture.program.at[0]}, "%s", capture.warnings.at[0]);
    if (!diag->failed && capture_folder_commit(diag, &folder)) return print_launches(&capture);
    capture_folder_abandon(&folder);
    return false;
}

int capture_command(int argc, char **argv) {
    static const PlainCommand command = {
        .usage =
            "usage: warpspin capture -o DIR [OPTIONS] -- PROGRAM [ARGS]\n\n"
            "Runs a CUDA program with no GPU, and records its PTX and its launches for `warpspin check DIR`.\n"
            "No kernel runs, so the program's own results mean nothing. Its output goes to DIR/" PROGRAM_LOG ".\n\n"
            "examples:\n"
            "  warpspin capture -o run -- ./gemm --m=512\n"
            "  warpspin capture -o run --kernel Gemm --sms 4 --sweep --k=64..512:64 -- ./gemm\n",
        .tables = {capture_flags},
        .operand_ends_flags = true,
        .run = capture_program,
    };
    return plain_command_run(&command, argc, argv);
}
