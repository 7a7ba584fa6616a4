#include "cli/commands.h"
#include "cli/output.h"
#include "cli/review.h"
#include "review/review.h"
#include <glib.h>

/* The shared parser takes one input, which is NEW. */
static const char *old_input;

static Status run(Arena *arena, Diag *diag, const Options *options) {
    Options old_options = *options;
    old_options.input = old_input;
    Targets old, new;
    if (!review_load(arena, diag, &old_options, false, &old) || !review_load(arena, diag, options, false, &new))
        return STATUS_BAD_INPUT;
    if (old.list.count != new.list.count) {
        diag_error(diag, NOWHERE,
                   "OLD and NEW give %zu and %zu launches; choose with --kernel, or give two launch files",
                   old.list.count, new.list.count);
        return STATUS_BAD_INPUT;
    }
    Differences differences = {0};
    for (size_t index = 0; index < new.list.count; index++) {
        Difference difference;
        if (!review_diff(arena, diag, &old.list.at[index].subject, &new.list.at[index].subject, &options->check,
                         &difference))
            return STATUS_BAD_INPUT;
        difference.old.sweep = old.list.at[index].sweep, difference.new.sweep = new.list.at[index].sweep;
        VEC_PUSH(arena, differences, difference);
    }
    if (!output_text(diag, options->output, differences_render(arena, &differences, options->format)))
        return STATUS_BAD_INPUT;
    return verdict_status(differences_verdict(arena, &differences));
}

int diff_command(int argc, char **argv) {
    static const Command command = {
        FOR_CHECK,
        "Says which findings a change fixed, introduced and left, and how it changed the protocol.\n"
        "OLD is an input too, and the options hold for both. It writes text, json or markdown, and takes no baseline.\n"
        "Exit status: that of `check INPUT`, except that findings which OLD has too do not fail it.",
        "  warpspin diff old.ptx new.ptx --block 384 --arg 2=3\n"
        "  warpspin diff run-old run-new --format markdown -o comment.md\n",
        run};
    for (int index = 1; index < argc; index++)
        if (g_str_equal(argv[index], "--help") || g_str_equal(argv[index], "-h"))
            return command_run(&command, 2, (char *[]){"diff OLD", "--help", NULL});
    if (argc < 3 || argv[1][0] == '-' || argv[2][0] == '-') {
        Diag diag = {0};
        diag_error(&diag, NOWHERE, "diff needs two inputs before its options: warpspin diff OLD NEW [OPTIONS]");
        return command_failed(&diag);
    }
    old_input = argv[1];
    argv[1] = argv[0];
    return command_run(&command, argc - 1, argv + 1);
}
