#include "cli/verdict.h"

#include "cli/output.h"
#include "reports/wording.h"
#include <glib.h>

bool verdict_prepare(Arena *arena, Diag *diag, const Options *options, Strings inputs, Baseline *baseline) {
    *baseline = (Baseline){0};
    if ((options->baseline && !baseline_read(arena, diag, options->baseline, baseline)) ||
        !output_is_possible(diag, options->write_baseline, inputs))
        return false;
    if (options->output && g_strcmp0(options->output, options->write_baseline) == 0)
        return diag_error(diag, (Loc){.file = options->output}, "the report and the baseline need a file each");
    VEC_PUSH(arena, inputs, options->baseline);
    return output_is_possible(diag, options->output, inputs);
}

Status verdict_publish(Arena *arena, Diag *diag, const Options *options, const Baseline *baseline, Reports *reports) {
    baseline_apply(baseline, reports);
    if (options->write_baseline && !output_text(diag, options->write_baseline, baseline_text(arena, reports)))
        return STATUS_BAD_INPUT;
    const char *no_colour = g_getenv("NO_COLOR");
    bool colour = !options->output && is_terminal(stdout) && !(no_colour && *no_colour);
    Look look = (colour ? IN_COLOUR : 0) | (options->is_verbose ? IN_FULL : 0);
    if (!output_text(diag, options->output, reports_render(arena, reports, options->format, look)))
        return STATUS_BAD_INPUT;
    Verdict verdict = reports_verdict(reports);
    if (options->output)
        fprintf(stderr, "%s: %s\n", verdict_name(verdict), printable(arena, run_headline(arena, reports)));
    return verdict_status(verdict);
}
