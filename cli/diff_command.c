#include "cli/advice.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/targets.h"
#include "review/review.h"

typedef struct {
    const CheckOptions *options;
    Targets old, new;
    Differences differences;
} Comparison;

/* Two tasks for each launch: the old version, then the new. */
static void check_version(const Task *task, void *data) {
    Comparison *comparison = data;
    bool is_new = task->index % 2;
    const Target *target = &(is_new ? &comparison->new : &comparison->old)->list.at[task->index / 2];
    Difference *difference = &comparison->differences.at[task->index / 2];
    Report *report = is_new ? &difference->new : &difference->old;
    CheckOptions options = *comparison->options;
    options.jobs = task->jobs;
    check_subject(task->arena, task->diag, &target->subject, &options, report);
    advise(task->arena, task->diag, &target->subject);
}

static void compare_versions(const Task *task, void *data) {
    Comparison *comparison = data;
    const Target *old = &comparison->old.list.at[task->index], *new = &comparison->new.list.at[task->index];
    Difference *difference = &comparison->differences.at[task->index];
    review_diff(task->arena, &old->subject, &new->subject, comparison->options, difference);
    target_describe(task->arena, old, &difference->old);
    target_describe(task->arena, new, &difference->new);
}

static Status run(Arena *arena, Diag *diag, const Options *options) {
    Options old_options = *options;
    old_options.input = options->inputs.at[0];
    Comparison comparison = {.options = &options->check};
    if (!targets_load(arena, diag, &old_options, &comparison.old) ||
        !targets_load(arena, diag, options, &comparison.new))
        return STATUS_BAD_INPUT;
    size_t count = comparison.new.list.count;
    if (comparison.old.list.count != count) {
        diag_error(diag, NOWHERE,
                   "OLD and NEW give %zu and %zu launches; choose with --kernel, or give two launch files",
                   comparison.old.list.count, count);
        return STATUS_BAD_INPUT;
    }
    comparison.differences = (Differences){NEW_ARRAY(arena, Difference, count), count, count};
    if (!parallel_run(arena, diag, 2 * count, options->check.jobs, check_version, &comparison) ||
        !parallel_run(arena, diag, count, options->check.jobs, compare_versions, &comparison) ||
        !output_text(diag, options->output, differences_render(arena, &comparison.differences, options->format)))
        return STATUS_BAD_INPUT;
    return verdict_status(differences_verdict(arena, &comparison.differences));
}

int diff_command(int argc, char **argv) {
    static const Command command = {
        FOR_DIFF,
        "OLD NEW [OPTIONS] [-- NVCC FLAGS]",
        "Says which findings a change fixed, introduced and left, and how it changed the protocol.\n"
        "OLD and NEW are inputs, and the options hold for both.\n"
        "Exit status: that of `check NEW`, except that findings which OLD has too do not fail it.",
        "  warpspin diff old.cu new.cu --block 384 --arg 2=3\n"
        "  warpspin diff run-old run-new --format markdown -o comment.md\n",
        FORMAT_MARKDOWN,
        run};
    return command_run(&command, argc, argv);
}
