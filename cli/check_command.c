#include "check/isolated.h"
#include "cli/advice.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/shard.h"
#include "cli/verdict.h"

#define ERASE_LINE "\r\033[K"

typedef struct {
    const CheckOptions *options;
    VEC(const Target *) targets;
    bool shows_progress;
} Checks;

static void show_progress(size_t done, void *data) {
    const Checks *checks = data;
    if (checks->shows_progress) fprintf(stderr, ERASE_LINE "checked %zu of %zu launches", done, checks->targets.count);
}

static const char *check_target(const Task *task, void *data) {
    const Checks *checks = data;
    const Subject *subject = &checks->targets.at[task->index]->subject;
    const char *report = check_in_worker(task, subject, checks->options);
    advise(task->arena, task->diag, subject);
    return report;
}

static bool check_targets(Arena *arena, Diag *diag, Checks *checks, Reports *reports) {
    Batch batch = batch_of(checks->options, checks->targets.count, check_target, checks);
    batch.progress = show_progress;
    checks->shows_progress = checks->targets.count > 1 && is_terminal(stderr);
    show_progress(0, checks);
    const WorkerEnd *ends = supervisor_run(arena, diag, batch);
    if (checks->shows_progress) fputs(ERASE_LINE, stderr);
    if (!ends) return false;
    VEC_EACH (target, checks->targets) {
        Report report = report_of_worker(arena, ends++, &(*target)->subject, checks->options);
        target_describe(arena, *target, &report);
        VEC_PUSH(arena, *reports, report);
    }
    return true;
}

static Status run(Arena *arena, Diag *diag, const Options *options) {
    Baseline baseline;
    Targets targets;
    if (!targets_load(arena, diag, options, &targets) ||
        !verdict_prepare(arena, diag, options, targets.inputs, &baseline))
        return STATUS_BAD_INPUT;
    const CheckOptions *check = &options->check;
    Share share = {"check", targets.list.count, .has_all = check->search == SEARCH_SWARM};
    Checks checks = {.options = check};
    for (size_t index = 0; index < share.total; index++) {
        if (!share.has_all && index % check->shards != check->shard) continue;
        VEC_PUSH(arena, checks.targets, &targets.list.at[index]);
    }
    Reports reports = {0};
    if (!check_targets(arena, diag, &checks, &reports)) return STATUS_BAD_INPUT;
    if (!options->is_shard) return verdict_publish(arena, diag, options, &baseline, &reports);
    share.violates = reports_verdict(&reports) == VERDICT_VIOLATION;
    return shard_publish(arena, diag, options, &targets, share, reports_render(arena, &reports, FORMAT_JSON, false));
}

int check_command(int argc, char **argv) {
    static const Command command = {
        FOR_CHECK,
        "INPUT [OPTIONS] [-- NVCC FLAGS]",
        "Looks for deadlocks, races and misused barriers in every schedule of a launch.\n"
        "Exit status: 0 verified, 1 violation, 2 bad usage or input, 3 inconclusive.",
        "  warpspin check kernel.cu --block 384 --arg 1=4 -- -Iinclude\n"
        "  warpspin check -- ./gemm --m=512                        every launch of a program, with no GPU\n"
        "  warpspin check kernel.ptx --block 128 --arg 3=0..8      every size from 0 to 8\n"
        "  warpspin check run --kernel Gemm                        launches from `warpspin capture -o run`\n"
        "  warpspin check new.cu --launch launch.xml               a recorded launch, with changed code\n"
        "  warpspin check ring.pml --define STAGES=3               a protocol written by hand\n"
        "  warpspin check run --format html -o report.html\n"
        "  warpspin check run --shard 2/8 -o shard-2.json          one share, for `warpspin merge`\n",
        FORMAT_COUNT - 1,
        run,
        report_render};
    return command_run(&command, argc, argv);
}
