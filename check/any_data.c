#include "check/any_data.h"

#include "check/passes.h"
#include "skeleton/shortcuts.h"
#include <glib.h>

/* The trial gets about as long as the run that it may save, and at most a third of the time that is left. */
enum { OPS_PER_SECOND = 200000, MOST_STEERED_OPS = 2 * OPS_PER_SECOND, TIME_DIVISOR = 3 };

void allow_any_data(const Check *check) {
    const CheckOptions *options = check->options;
    const Observer *observer = check->subject->observer;
    if (!check->extractor || check->models || options->all_sizes || options->without & SHORTCUT_ANY_DATA) return;
    if (observer && observer->needs_every_scenario) return;
    extractor_stop_at_bulk_data(check->extractor, options->even_if_small & SHORTCUT_ANY_DATA ? 1 : MOST_STEERED_OPS);
}

/* What is assumed of unknown values may be untrue of the given ones, and a warning may need others. */
static bool is_beyond_doubt(const Report *report) {
    return report_verdict(report) == VERDICT_VERIFIED && !report->findings.count &&
           !report->relied_on[ASSUME_INPUTS_IN_RANGE] && !report->relied_on[ASSUME_ASSERTS_HOLD];
}

bool holds_for_any_data(Check *check) {
    extractor_stop_at_bulk_data(check->extractor, 0);
    Subject subject = *check->subject;
    subject.launch = extractor_without_bulk_data(check->extractor, check->arena);
    CheckOptions options = options_for_trial(check);
    options.without = check->options->without | SHORTCUT_ANY_DATA | SHORTCUT_SMALLER;
    uint64_t seconds = MIN(options.timeout_seconds / TIME_DIVISOR, check->passes->steered_ops / OPS_PER_SECOND);
    options.timeout_seconds = (unsigned)MAX(seconds, 1);
    Diag diag = {0};
    return check_subject(check->arena, &diag, &subject, &options, check->report) && is_beyond_doubt(check->report);
}
