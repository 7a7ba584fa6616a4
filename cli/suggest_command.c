#include "cli/advice.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/targets.h"
#include "review/review.h"

static bool advise_on_launch(Arena *arena, Diag *diag, const Options *options, const Target *target, Advice *advice) {
    review_suggest(arena, diag, &target->subject, &options->check, advice);
    if (!advise(arena, diag, &target->subject)) return false;
    target_describe(arena, target, &advice->report);
    return true;
}

static bool advise_on_program(Arena *arena, Diag *diag, const Options *options, const Targets *targets,
                              Advice *advice) {
    Agenda agenda = targets_agenda(arena, targets, &options->check);
    if (!review_suggest_for_workload(arena, diag, &agenda, advice)) return false;
    VEC_EACH (report, advice->launches) {
        Target target = targets->list.at[report - advice->launches.at];
        target.notes_if_alone.count = 0;
        target_describe(arena, &target, report);
    }
    return true;
}

/* A launch's own errors come first, since its skeleton takes more kinds of edit than a workload does. */
static bool find_advice(Arena *arena, Diag *diag, const Options *options, const Targets *targets, Advice *advice) {
    bool is_program = targets->processes.count;
    if (is_program && !targets_are_one(&(Diag){0}, options, targets))
        return advise_on_program(arena, diag, options, targets, advice);
    if (!targets_are_one(diag, options, targets) || !advise_on_launch(arena, diag, options, targets->list.at, advice))
        return false;
    if (!is_program || report_verdict(&advice->report) == VERDICT_VIOLATION) return true;
    Advice whole;
    if (!advise_on_program(arena, diag, options, targets, &whole)) return false;
    if (report_verdict(&whole.report) > report_verdict(&advice->report)) *advice = whole;
    return true;
}

static Status run(Arena *arena, Diag *diag, const Options *options) {
    Targets targets;
    Advice advice;
    if (!targets_load(arena, diag, options, &targets) || !find_advice(arena, diag, options, &targets, &advice) ||
        !output_text(diag, options->output, advice_render(arena, &advice, options->format)))
        return STATUS_BAD_INPUT;
    if (advice.fixes.count && !advice.shortfall) return STATUS_VERIFIED;
    return advice.launches.count ? verdict_status(reports_verdict(&advice.launches)) : report_status(&advice.report);
}

static const char *render_stopped(Arena *arena, const Report *report, Format format) {
    return advice_render(arena, &(Advice){.report = *report}, format);
}

int suggest_command(int argc, char **argv) {
    static const Command command = {
        FOR_SUGGEST,
        "INPUT [OPTIONS] [-- NVCC FLAGS]",
        "Tries small edits of a launch's protocol, or of a captured program's kernels and waits, and prints those\n"
        "that a new check verifies, least blocking first. "
        "--timeout covers the whole search.\n"
        "Exit status: 0 a fix or nothing to fix, 1 no fix for all errors, 2 bad usage or input, 3 inconclusive.",
        "  warpspin suggest kernel.cu --block 384 --arg 2=3\n"
        "  warpspin suggest -- ./pipeline\n"
        "  warpspin suggest run --kernel Gemm --format markdown\n",
        FORMAT_MARKDOWN,
        run,
        render_stopped};
    return command_run(&command, argc, argv);
}
