/* Draws stand for every order of their atomics, and for more. So a check with them may verify a kernel, but an error
 * must be shown in a real order. Whatever they leave open is checked again with each order as a scenario. */
#include "check/part.h"

#include <glib.h>

/* The orders of fewer are searched one by one. */
enum { FEWEST_CTAS_FOR_STATUSES = 4 };
/* To run more would use up the time, and the report would lose what is in doubt. */
enum { MOST_DRAWING_CLUSTERS = 256 };

/* A draw observes nothing here. On a GPU it observes the atomics before it and, with fences, what they release. */
static bool may_be_ordered_by_draws(const PartCheck *part, const Trail *trail, Value condition) {
    Extractor *extractor = part->check->extractor;
    const Extraction *extraction = &part->scenario->extraction;
    if (!rests_on_disorder(trail)) return false;
    if (extractor_orders_by_flags(extractor)) return true;
    if (trail->counterexample->kind != VIOLATION_RACE) return false;
    const Class *classes = trail->plan->classes.at;
    int strong = (classes[watched_step(trail)->object].traits.scope != SCOPE_WEAK) +
                 (classes[failing_step(trail)->object].traits.scope != SCOPE_WEAK);
    if (!strong) return false;
    /* Between two strong accesses, it matters that the word would be a flag. */
    if (strong == 2 || trail->plan->flag_writes) return true;
    Value inputs = extractor_inputs_of(extractor, extraction, condition, known(0));
    return !same_value(inputs, extractor_in_run_order(extractor, extraction, inputs));
}

bool survives_draws(PartCheck *part, const Trail *trail, const Finding *finding, Value condition) {
    Check *check = part->check;
    const Extraction *extraction = &part->scenario->extraction;
    if (!extraction_has_draws(extraction)) return true;
    part->is_settled = false;
    if (!extraction_has_statuses(extraction) && !may_be_ordered_by_draws(part, trail, condition) &&
        extractor_shows_in_run_order(check->extractor, extraction, condition))
        return true;
    add_obstacle(check, "there may be an error here in some order of the atomics", *finding_site(finding));
    return false;
}

void allow_draws(Extractor *extractor, const Subject *subject, const CheckOptions *options, bool wants_models) {
    extractor_draw(extractor, !(options->without & SHORTCUT_DRAWS));
    const Launch *launch = subject->launch;
    uint64_t ctas = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
    bool is_large = ctas >= FEWEST_CTAS_FOR_STATUSES || options->even_if_small & SHORTCUT_STATUSES;
    if (is_large && !wants_models && !(options->without & SHORTCUT_STATUSES)) extractor_allow_statuses(extractor);
}

static bool is_left_open(const Check *check) {
    VEC_EACH (error, check->possible_errors)
        if (!error->is_witnessed) return true;
    return check->report->obstacles.count;
}

void retry_without_draws(Check *check) {
    if (!check->has_draws || check->must_restart || check->errors || !is_left_open(check)) return;
    if (check->is_called_off || g_get_monotonic_time() >= check->deadline) return;
    bool is_outlined = extractor_draws_for_others(check->extractor);
    if (is_outlined && launch_clusters(check->subject->launch) > MOST_DRAWING_CLUSTERS) return;
    if (is_outlined)
        extractor_draw_in_all_clusters(check->extractor);
    else
        extractor_draw(check->extractor, false);
    check->must_restart = true;
}
