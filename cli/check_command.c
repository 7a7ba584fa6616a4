#include "cli/commands.h"
#include "cli/output.h"
#include "cli/targets.h"
#include "reports/baseline.h"
#include "reports/wording.h"
#include <glib.h>

#define ERASE_LINE "\r\033[K"

static bool check_target(Arena *arena, Diag *diag, const Options *options, const Target *target, Report *report) {
    if (!check_subject(arena, diag, &target->subject, &options->check, report)) return false;
    report->sweep = target->sweep;
    const Launch *launch = target->subject.launch;
    if (!launch) return true;
    /* Two launches of a capture may differ only in their parameters. */
    if (launch->path) report->launch = arena_printf(arena, "%s (%s)", report->launch, file_name(launch->path));
    VEC_EACH (note, launch->notes) VEC_PUSH(arena, report->notes, *note);
    return true;
}

static bool check_targets(Arena *arena, Diag *diag, const Options *options, const Targets *targets, Reports *reports) {
    bool show_progress = targets->list.count > 1 && is_terminal(stderr);
    VEC_EACH (target, targets->list) {
        if (show_progress) fprintf(stderr, "checking launch %zu of %zu", reports->count + 1, targets->list.count);
        Report report = {0};
        bool checked = check_target(arena, diag, options, target, &report);
        if (show_progress) fputs(ERASE_LINE, stderr);
        if (!checked) return false;
        VEC_PUSH(arena, *reports, report);
    }
    return true;
}

static bool outputs_are_possible(Arena *arena, Diag *diag, const Options *options, Strings inputs) {
    if (!output_is_possible(diag, options->write_baseline, inputs)) return false;
    if (options->output && g_strcmp0(options->output, options->write_baseline) == 0)
        return diag_error(diag, (Loc){.file = options->output}, "the report and the baseline need a file each");
    VEC_PUSH(arena, inputs, options->baseline);
    return output_is_possible(diag, options->output, inputs);
}

static Status run(Arena *arena, Diag *diag, const Options *options) {
    Baseline baseline = {0};
    Targets targets;
    Reports reports = {0};
    if ((options->baseline && !baseline_read(arena, diag, options->baseline, &baseline)) ||
        !targets_load(arena, diag, options, &targets) || !outputs_are_possible(arena, diag, options, targets.inputs) ||
        !check_targets(arena, diag, options, &targets, &reports))
        return STATUS_BAD_INPUT;
    baseline_apply(&baseline, &reports);
    if (options->write_baseline && !output_text(diag, options->write_baseline, baseline_text(arena, &reports)))
        return STATUS_BAD_INPUT;

    const char *no_colour = g_getenv("NO_COLOR");
    bool colour = !options->output && is_terminal(stdout) && !(no_colour && *no_colour);
    if (!output_text(diag, options->output, reports_render(arena, &reports, options->format, colour)))
        return STATUS_BAD_INPUT;
    Verdict verdict = reports_verdict(&reports);
    if (options->output)
        fprintf(stderr, "%s: %s\n", verdict_name(verdict), printable(arena, run_headline(arena, &reports)));
    return verdict_status(verdict);
}

int check_command(int argc, char **argv) {
    static const Command command = {
        FOR_CHECK,
        "Looks for deadlocks, races and misused barriers in every schedule of a launch.\n"
        "Exit status: 0 verified, 1 violation, 2 bad usage or input, 3 inconclusive.",
        "  warpspin check kernel.ptx --block 384 --shared 4096 --arg 1=4\n"
        "  warpspin check kernel.ptx --block 128 --arg 3=0..8      every size from 0 to 8\n"
        "  warpspin check run --kernel Gemm                        launches from `warpspin capture -o run`\n"
        "  warpspin check new.ptx --launch launch.xml              a recorded launch, with recompiled PTX\n"
        "  warpspin check ring.pml --define STAGES=3               a protocol written by hand\n"
        "  warpspin check run --format html -o report.html\n",
        run};
    return command_run(&command, argc, argv);
}
