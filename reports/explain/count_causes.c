/* A barrier that counts too little, and so lets its waiters go before all that it should cover is done. */
#include "reports/explain/parts.h"

#include "reports/explain/words.h"
#include "reports/wording.h"
#include <glib.h>

static bool follow_one_wait(const Plan *plan, const PlanStep *a, const PlanStep *b) {
    const PlanStep *one = wait_before(plan, a);
    const PlanStep *other = wait_before(plan, b);
    return one && other ? one->object == other->object && one->phase == other->phase : one == other;
}

/* Those of the threads that come along with the first. A warp that takes a later turn has waited for something else. */
static int64_t arrivals_with(const Plan *plan, const PlanStep *first) {
    Lanes *arrived = NEW_ARRAY(plan->arena, Lanes, plan->actors.count);
    int64_t arrivals = 0;
    VEC_EACH (step, plan->steps) {
        if (!arrives_for(step, first) || !step->amount || step->lanes & arrived[step->actor]) continue;
        /* Lanes that arrive apart have no waits of their own, so a warp's first arrival decides for all. */
        bool is_later = !arrived[step->actor] && !follow_one_wait(plan, step, first);
        arrived[step->actor] |= is_later ? ALL_LANES : step->lanes;
        if (!is_later) arrivals += step->amount;
    }
    return arrivals;
}

bool blames_low_count(const Explainer *explainer, const PlanStep *use, Finding *finding) {
    const Plan *plan = explainer->trail->plan;
    if (!use || !has_object(use) || plan->objects.at[use->object].kind != OBJECT_MBARRIER) return false;
    const PlanStep *init = NULL;
    const PlanStep *first = NULL;
    VEC_EACH (step, plan->steps) {
        if (step->kind == DO_INIT && step->object == use->object) init = step;
        if (!arrives_for(step, use) || !step->amount || !step->time) continue;
        if (step->amount < 0) return false;
        if (!first || step->time < first->time) first = step;
    }
    if (!init || !first) return false;
    int64_t arrivals = arrivals_with(plan, first);
    if (arrivals <= init->amount) return false;
    add_cause(explainer, init, finding, "initializes %s for %s, but %ld come at once",
              object_words(explainer, use->object), counted(plan->arena, (uint64_t)init->amount, "arrival"), arrivals);
    set_help(explainer, finding, "initialize it for %ld, or let fewer threads arrive, after a barrier with the others",
             arrivals);
    return true;
}

bool blames_few_bytes(const Explainer *explainer, const PlanStep *use, Finding *finding) {
    if (!use) return false;
    const PlanStep *promise = NULL;
    int64_t expected = 0;
    int64_t sent = 0;
    VEC_EACH (step, explainer->trail->plan->steps) {
        if (!arrives_for(step, use) || (step->kind != DO_ARRIVE && step->kind != DO_SIGNAL)) continue;
        if (step->bytes > 0 && !promise) promise = step;
        /* A promise that is still to come is in no skeleton of a hang. */
        if (step->bytes > 0 && !explainer->trail->plan->actors.at[step->actor].finishes && step->actor != use->actor)
            return false;
        expected += MAX(step->bytes, 0);
        sent += MAX(-step->bytes, 0);
    }
    if (!promise || sent <= expected) return false;
    add_cause(explainer, promise, finding, "expects %ld bytes on %s in all, but %ld are sent", expected,
              object_words(explainer, use->object), sent);
    set_help(explainer, finding, "expect the bytes of every copy that completes in this phase");
    return true;
}

bool blames_few_threads(const Explainer *explainer, const PlanStep *one, const PlanStep *other, Finding *finding) {
    const Plan *plan = explainer->trail->plan;
    assert(one->kind == DO_BAR_ARRIVE && other->kind == DO_BAR_ARRIVE);
    if (one->object != other->object || one->phase == other->phase || one->op->site != other->op->site) return false;
    if (nth_visit(plan, one, one->op) != nth_visit(plan, other, other->op)) return false;
    Warps warps = 0;
    VEC_EACH (step, plan->steps)
        if (arrives_for(step, one) && step->op->site == one->op->site) warps |= who_takes(plan, NULL, step).warps;
    int come = __builtin_popcount(warps);
    if (come <= one->amount) return false;
    add_cause(explainer, one, finding, "counts %d threads at %s, but %d come here", one->amount * WARP_SIZE,
              object_words(explainer, one->object), come * WARP_SIZE);
    set_help(explainer, finding, "count all %d threads", come * WARP_SIZE);
    return true;
}
