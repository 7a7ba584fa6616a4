#include "cli/compile.h"

#include "base/child.h"
#include "base/parallel.h"
#include "launch/device.h"
#include <glib.h>

enum { FIRST_WITH_OWN_INSTRUCTIONS = 90 };

/* A target, and the instructions that show that the source was written for it. */
typedef struct {
    const char *name, *marks;
} Guess;

static const Guess guesses[] = {{"sm_90a", "wgmma\\."}, {"sm_100a", "tcgen05|clusterlaunchcontrol|\\.cta_group::"}};

typedef struct {
    const char *target; /* NULL if the user's flags choose it */
    const char *path;
    ChildResult result;
} Attempt;

typedef struct {
    const Options *options;
    const char *scratch;
    Attempt attempts[LENGTH(guesses)];
} Compilation;

static void run_nvcc(const Task *task, void *data) {
    Compilation *compilation = data;
    const Options *options = compilation->options;
    Attempt *attempt = &compilation->attempts[task->index];
    Arena *arena = task->arena;
    attempt->path = arena_printf(arena, "%s/%zu.ptx", compilation->scratch, task->index);
    /* nvcc stays in our folder, for the sake of relative flags, but its temporary files must go with the scratch. */
    const char *start[] = {"env", arena_printf(arena, "TMPDIR=%s", compilation->scratch), "nvcc", "-ptx", "-lineinfo"};
    Strings argv = {0};
    for (size_t i = 0; i < LENGTH(start); i++) VEC_PUSH(arena, argv, start[i]);
    if (attempt->target) VEC_PUSH(arena, argv, arena_printf(arena, "-arch=%s", attempt->target));
    VEC_EACH (flag, options->rest) VEC_PUSH(arena, argv, *flag);
    VEC_PUSH(arena, argv, "-o");
    VEC_PUSH(arena, argv, attempt->path);
    VEC_PUSH(arena, argv, arena_printf(arena, "%s%s", *options->input == '-' ? "./" : "", options->input));
    VEC_PUSH(arena, argv, NULL);
    child_run(arena, task->diag, (Child){.argv = argv.at}, &attempt->result);
}

static bool has_flag(const Options *options, const char *pattern) {
    VEC_EACH (flag, options->rest)
        if (g_regex_match_simple(pattern, *flag, G_REGEX_RAW, 0)) return true;
    return false;
}

/* The target for the device of --arch or --launch, with all its instructions. It stays NULL if neither names one. */
static bool choose_target(Arena *arena, Diag *diag, const Options *options, const char **target) {
    const char *chosen = launch_flag_value(options, "arch");
    Launch launch = {0};
    if (chosen) {
        const Device *device = device_parse(diag, NOWHERE, chosen);
        if (!device) return false;
        launch.arch = device->arch;
    } else if (options->launch_path && !launch_read(arena, diag, options->launch_path, &launch)) {
        return false;
    }
    const char *suffix = chosen && g_str_has_suffix(chosen, "f") ? "f" : "a";
    if (launch.arch)
        *target = arena_printf(arena, "sm_%u%s", launch.arch, launch.arch >= FIRST_WITH_OWN_INSTRUCTIONS ? suffix : "");
    return true;
}

static bool shows_marks(const Attempt *attempt, const Guess *guess) {
    g_autofree char *text = NULL;
    if (!attempt->result.succeeded || !g_file_get_contents(attempt->path, &text, NULL, NULL)) return false;
    /* Not in the name of a file. */
    g_autofree char *pattern = g_strdup_printf("^(?!\\s*\\.file).*(%s)", guess->marks);
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

/* Under the wrong target, a test of __CUDA_ARCH__ can leave an empty kernel, which would be verified. */
static const Attempt *best_guess(Diag *diag, const Compilation *compilation) {
    const Attempt *older = &compilation->attempts[0], *newer = &compilation->attempts[1];
    bool wants_older = shows_marks(older, &guesses[0]), wants_newer = shows_marks(newer, &guesses[1]);
    if (wants_older && wants_newer)
        diag_error(diag, (Loc){.file = compilation->options->input},
                   "it has code for %s and for %s; choose with --arch", older->target, newer->target);
    return wants_newer || (newer->result.succeeded && !older->result.succeeded) ? newer : older;
}

static bool refuse(Arena *arena, Diag *diag, const Options *options, const Attempt *attempt) {
    const ChildResult *result = &attempt->result;
    const char *said = g_strstrip(arena_printf(arena, "%s%s", result->err, result->out));
    return diag_error(diag, (Loc){.file = options->input}, "nvcc made no PTX%s%s; its flags go after `--`%s%s",
                      attempt->target ? " for " : "", attempt->target ? attempt->target : "", *said ? "\n" : "", said);
}

static bool can_compile(Diag *diag, const Options *options) {
    Loc loc = {.file = options->input};
    g_autofree char *nvcc = g_find_program_in_path("nvcc"), *whole = g_canonicalize_filename(options->input, NULL);
    /* nvcc puts the path between double quotes in a shell command. */
    if (strpbrk(whole, "$`\"\\\n"))
        return diag_error(diag, loc,
                          "nvcc would give the $, `, \", \\ or newline in this file's path to a shell; rename it");
    if (has_flag(options, "^(-o|--output-file)(=|$)"))
        return diag_error(diag, loc, "the PTX goes to a temporary file, so nvcc takes no -o here");
    return nvcc || diag_error(diag, loc, "nvcc is not in PATH; add the CUDA toolkit's bin folder, or give PTX instead");
}

bool compile_source(Arena *arena, Diag *diag, const Options *options, Input *input) {
    Compilation compilation = {options, .scratch = input->scratch};
    bool is_chosen = has_flag(options, "^(-arch|--gpu-architecture|-gencode|--generate-code)(=|$)");
    if (!can_compile(diag, options) ||
        (!is_chosen && !choose_target(arena, diag, options, &compilation.attempts->target)))
        return false;
    bool must_guess = !is_chosen && !compilation.attempts->target;
    for (size_t i = 0; must_guess && i < LENGTH(guesses); i++) compilation.attempts[i].target = guesses[i].name;
    if (!parallel_run(arena, diag, must_guess ? LENGTH(guesses) : 1, options->check.jobs, run_nvcc, &compilation))
        return false;
    const Attempt *attempt = must_guess ? best_guess(diag, &compilation) : compilation.attempts;
    if (!attempt->result.succeeded || !g_file_test(attempt->path, G_FILE_TEST_EXISTS))
        return refuse(arena, diag, options, attempt);
    if (must_guess)
        VEC_PUSH(arena, input->notes,
                 arena_printf(arena, "compiled for %s; --arch picks another target", attempt->target));
    input->path = attempt->path, input->target_is_guessed = must_guess;
    return !diag->failed;
}
