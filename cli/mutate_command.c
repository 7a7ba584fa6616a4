#include "cli/commands.h"
#include "cli/output.h"
#include "cli/review.h"
#include "review/review.h"

static Status run(Arena *arena, Diag *diag, const Options *options) {
    Targets targets;
    Mutation mutation;
    if (!review_load(arena, diag, options, true, &targets) ||
        !review_mutate(arena, diag, &targets.list.at->subject, &options->check, &mutation) ||
        !output_text(diag, options->output, mutation_render(arena, &mutation, options->format)))
        return STATUS_BAD_INPUT;
    Status status = report_status(&mutation.report);
    return status == STATUS_VERIFIED && mutation.shortfall ? STATUS_INCONCLUSIVE : status;
}

int mutate_command(int argc, char **argv) {
    static const Command command = {
        FOR_CHECK,
        "Drops or alters each synchronization instruction of a verified launch, and says which mutants are caught.\n"
        "It writes text, json or markdown, and takes no baseline. --timeout covers each mutant.\n"
        "Exit status: 0 done, 1 the launch has a violation, 2 bad usage or input, 3 it cannot be mutated.",
        "  warpspin mutate kernel.ptx --block 384 --arg 2=3\n", run};
    return command_run(&command, argc, argv);
}
