#include "cli/advice.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/targets.h"
#include "review/review.h"

static Status run(Arena *arena, Diag *diag, const Options *options) {
    Targets targets;
    Advice advice;
    if (!targets_load_one(arena, diag, options, &targets)) return STATUS_BAD_INPUT;
    const Target *target = targets.list.at;
    review_suggest(arena, diag, &target->subject, &options->check, &advice);
    if (!advise(arena, diag, &target->subject)) return STATUS_BAD_INPUT;
    target_describe(arena, target, &advice.report);
    if (!output_text(diag, options->output, advice_render(arena, &advice, options->format))) return STATUS_BAD_INPUT;
    return advice.fixes.count && !advice.shortfall ? STATUS_VERIFIED : report_status(&advice.report);
}

static const char *render_stopped(Arena *arena, const Report *report, Format format) {
    return advice_render(arena, &(Advice){.report = *report}, format);
}

int suggest_command(int argc, char **argv) {
    static const Command command = {
        FOR_SUGGEST,
        "INPUT [OPTIONS] [-- NVCC FLAGS]",
        "Tries small edits of a launch's protocol, and prints those that SPIN verifies, least blocking first.\n"
        "--timeout covers the whole search.\n"
        "Exit status: 0 a fix or nothing to fix, 1 no fix for all errors, 2 bad usage or input, 3 inconclusive.",
        "  warpspin suggest kernel.cu --block 384 --arg 2=3\n"
        "  warpspin suggest run --kernel Gemm --format markdown\n",
        FORMAT_MARKDOWN,
        run,
        render_stopped};
    return command_run(&command, argc, argv);
}
