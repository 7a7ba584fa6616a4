#include "cli/commands.h"
#include "cli/output.h"
#include "cli/review.h"
#include "review/review.h"

static Status run(Arena *arena, Diag *diag, const Options *options) {
    Targets targets;
    Advice advice;
    if (!review_load(arena, diag, options, true, &targets) ||
        !review_suggest(arena, diag, &targets.list.at->subject, &options->check, &advice) ||
        !output_text(diag, options->output, advice_render(arena, &advice, options->format)))
        return STATUS_BAD_INPUT;
    return advice.fixes.count ? STATUS_VERIFIED : report_status(&advice.report);
}

int suggest_command(int argc, char **argv) {
    static const Command command = {
        FOR_CHECK,
        "Tries small edits of a launch's protocol, and prints those that SPIN verifies, least blocking first.\n"
        "It writes text, json or markdown, and takes no baseline. --timeout covers the whole search.\n"
        "Exit status: 0 a fix or nothing to fix, 1 no fix, 2 bad usage or input, 3 inconclusive.",
        "  warpspin suggest kernel.ptx --block 384 --arg 2=3\n"
        "  warpspin suggest run --kernel Gemm --format markdown\n",
        run};
    return command_run(&command, argc, argv);
}
