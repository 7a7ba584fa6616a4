#include "check/workload/workload.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/shard.h"
#include "cli/verdict.h"

#define ERASE_LINE "\r\033[K"

static void show_progress(size_t done, size_t count) {
    if (count > 1) fprintf(stderr, ERASE_LINE "checked %zu of %zu launches", done, count);
}

static Agenda agenda_of(Arena *arena, const Targets *targets, const CheckOptions *options, bool has_all) {
    Agenda agenda = targets_agenda(arena, targets, options);
    agenda.progress = is_terminal(stderr) ? show_progress : NULL;
    for (size_t index = 0; index < targets->list.count && !has_all; index++)
        agenda.entries.at[index].is_reported = index % options->shards == options->shard;
    return agenda;
}

static bool check_targets(Arena *arena, Diag *diag, const Targets *targets, const Agenda *agenda, Reports *reports) {
    Report *results = check_agenda(arena, diag, agenda);
    if (agenda->progress && agenda->entries.count > 1) fputs(ERASE_LINE, stderr);
    if (!results) return false;
    for (size_t index = 0; index < targets->list.count; index++) {
        if (!agenda->entries.at[index].is_reported) continue;
        Target target = targets->list.at[index];
        if (agenda->processes.count) target.notes_if_alone.count = 0;
        target_describe(arena, &target, &results[index]);
        VEC_PUSH(arena, *reports, results[index]);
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
    Agenda agenda = agenda_of(arena, &targets, check, share.has_all);
    Reports reports = {0};
    if (!check_targets(arena, diag, &targets, &agenda, &reports)) return STATUS_BAD_INPUT;
    if (!options->is_shard) return verdict_publish(arena, diag, options, &baseline, &reports);
    share.violates = reports_verdict(&reports) == VERDICT_VIOLATION;
    return shard_publish(arena, diag, options, &targets, share, reports_render(arena, &reports, FORMAT_JSON, 0));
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
