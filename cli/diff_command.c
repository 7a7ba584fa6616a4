#include "check/isolated.h"
#include "cli/advice.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/targets.h"
#include "review/review.h"
#include <glib.h>

typedef struct {
    const CheckOptions *options;
    Targets old, new;
    Differences differences;
} Comparison;

/* Two tasks for each launch: the old version, then the new. */
static const char *check_version(const Task *task, void *data) {
    const Comparison *comparison = data;
    const Targets *version = task->index % 2 ? &comparison->new : &comparison->old;
    const Subject *subject = &version->list.at[task->index / 2].subject;
    const char *report = check_in_worker(task, subject, comparison->options);
    advise(task->arena, task->diag, subject);
    return report;
}

static const char *compare_versions(const Task *task, void *data) {
    const Comparison *comparison = data;
    const Target *old = &comparison->old.list.at[task->index], *new = &comparison->new.list.at[task->index];
    return review_compare(task->arena, &old->subject, &new->subject, comparison->options,
                          &comparison->differences.at[task->index]);
}

static bool check_and_compare(Arena *arena, Diag *diag, Comparison *comparison) {
    const CheckOptions *options = comparison->options;
    const Target *old = comparison->old.list.at, *new = comparison->new.list.at;
    size_t count = comparison->new.list.count;
    const WorkerEnd *checks = supervisor_run(arena, diag, batch_of(options, 2 * count, check_version, comparison));
    if (!checks) return false;
    /* A comparison has the time that the slower of its two checks has left. */
    int64_t *spent = NEW_ARRAY(arena, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        const WorkerEnd *of_old = &checks[2 * i], *of_new = of_old + 1;
        VEC_PUSH(arena, comparison->differences,
                 (Difference){.old = report_of_worker(arena, of_old, &old[i].subject, options),
                              .new = report_of_worker(arena, of_new, &new[i].subject, options)});
        spent[i] = MAX(of_old->spent, of_new->spent);
    }
    Batch batch = batch_of(options, count, compare_versions, comparison);
    batch.spent = spent;
    const WorkerEnd *comparisons = supervisor_run(arena, diag, batch);
    if (!comparisons) return false;
    for (size_t i = 0; i < count; i++) {
        Difference *difference = &comparison->differences.at[i];
        review_diff(arena, &comparisons[i], difference);
        target_describe(arena, &old[i], &difference->old);
        target_describe(arena, &new[i], &difference->new);
    }
    return true;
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
    if (!check_and_compare(arena, diag, &comparison) ||
        !output_text(diag, options->output, differences_render(arena, &comparison.differences, options->format)))
        return STATUS_BAD_INPUT;
    return verdict_status(differences_verdict(arena, &comparison.differences));
}

static const char *render_stopped(Arena *arena, const Report *report, Format format) {
    Difference difference = {.old = *report, .new = *report};
    return differences_render(arena, &(Differences){&difference, 1, 1}, format);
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
        run,
        render_stopped};
    return command_run(&command, argc, argv);
}
