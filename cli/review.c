#include "cli/review.h"

#include "cli/output.h"
#include "reports/review.h"

bool review_load(Arena *arena, Diag *diag, const Options *options, bool only_one, Targets *targets) {
    if (!is_review_format(options->format))
        return diag_error(diag, NOWHERE, "only check writes %s; this command writes text, json and markdown",
                          format_name(options->format));
    if (options->baseline || options->write_baseline)
        return diag_error(diag, NOWHERE, "only check reads and writes baselines");
    return (only_one ? targets_load_one : targets_load)(arena, diag, options, targets) &&
           output_is_possible(diag, options->output, targets->inputs);
}
