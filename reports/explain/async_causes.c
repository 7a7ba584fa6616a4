/* The causes of a race whose first access is asynchronous, and is not waited for. */
#include "reports/explain/race_causes.h"

#include "reports/explain/words.h"
#include "reports/wording.h"

static const char *const completions[UNIT_COUNT] = {
    [UNIT_CP_ASYNC] = "cp.async.wait_group",         [UNIT_BULK_SOURCE] = "cp.async.bulk.wait_group.read",
    [UNIT_BULK_TARGET] = "cp.async.bulk.wait_group", [UNIT_WGMMA] = "wgmma.wait_group",
    [UNIT_TMEM_LOAD] = "tcgen05.wait::ld",           [UNIT_TMEM_STORE] = "tcgen05.wait::st",
};

static bool is_finish_of(const PlanStep *step, Unit unit) {
    bool is_bulk = unit == UNIT_BULK_SOURCE && step->variant == UNIT_BULK_TARGET;
    return step->kind == DO_FINISH && (step->variant == unit || is_bulk) && !(step->flags & STEP_BY_USE);
}

/* The last wait for groups of the access's unit that its warp runs before the handover. It leaves no step if it
 * completes nothing, so the ops are searched. */
static const Op *group_wait_before_handover(const Race *race, Unit unit) {
    const Op *found = NULL;
    for (const Op *op = race->first.step->op; op < race->handover->op; op++)
        if (op->kind == OP_GROUP_WAIT && op->unit == unit) found = op;
    return found;
}

/* The wait that completes the first access, or NULL. */
static const PlanStep *finish_of(const Race *race) {
    const PlanStep *access = race->first.step;
    for (const PlanStep *step = access; step < end_of_process(race->plan, access); step++)
        if (is_finish_of(step, race->first.traits->unit) && step->phase > access->phase) return step;
    return NULL;
}

static bool is_committed_before(const Race *race, const Op *wait) {
    Unit unit = wait->unit == UNIT_BULK_SOURCE ? UNIT_BULK_TARGET : wait->unit;
    for (const Op *op = race->first.op; op < wait; op++)
        if (op->kind == OP_GROUP_COMMIT && op->unit == unit) return true;
    return false;
}

bool lacks_group_wait(Race *race) {
    const PlanStep *access = race->first.step;
    Unit unit = race->first.traits->unit;
    if (!completions[unit] || !race->handover) return false;
    const PlanStep *finish = finish_of(race);
    if (finish && finish->time < race->handover->time) return false;
    const Explainer *explainer = race->explainer;
    const char *deed = named(race, &race->first);
    const Op *wait = group_wait_before_handover(race, unit);
    bool is_arrival_on_ring = race->handover->kind == DO_ARRIVE;
    PlanStep at = *access;
    at.op = wait;
    if (wait && !is_committed_before(race, wait)) {
        add_cause(explainer, &at, race->finding, "waits only for committed groups, and %s is in none", deed);
        set_help(explainer, race->finding, "run commit_group between %s and this wait", deed);
        return true;
    }
    if (wait && wait->group.pending) {
        add_cause(explainer, &at, race->finding, "leaves %s pending, and %s is not yet complete",
                  counted(race->plan->arena, (uint64_t)wait->group.pending, "group"), deed);
        set_help(explainer, race->finding, "leave fewer groups pending in this %s%s", completions[unit],
                 is_arrival_on_ring ? ", or release each stage only after a later wait has covered it" : "");
        return true;
    }
    if (race->links.count)
        add_cause(explainer, race->handover, race->finding, "signals %s before any wait has seen the end of %s",
                  object_words(explainer, race->handover->object), deed);
    if (finish && is_arrival_on_ring)
        set_help(explainer, race->finding, "move this arrival after the %s at %s", completions[unit],
                 line_of(explainer, finish->op));
    else
        set_help(explainer, race->finding, "wait for %s with %s before %s", deed, completions[unit],
                 line_of(explainer, race->handover->op));
    return true;
}

/* Each lane waits only for its own copies, so the barrier that tells the others has to come after the wait. */
bool meets_before_group_wait(Race *race) {
    Unit unit = race->first.traits->unit;
    const PlanStep *finish = completions[unit] ? finish_of(race) : NULL;
    if (!finish || race->first.step->process != race->second.step->process) return false;
    const PlanStep *barrier = NULL;
    for (const PlanStep *step = race->first.step; step < race->second.step; step++)
        if (step->kind == DO_BAR_ARRIVE) barrier = step;
    if (!barrier || barrier > finish) return false;
    add_cause(race->explainer, barrier, race->finding, "arrives at %s before any wait has seen the end of %s",
              object_words(race->explainer, barrier->object), named(race, &race->first));
    set_help(race->explainer, race->finding, "put a barrier after the %s at %s", completions[unit],
             line_of(race->explainer, finish->op));
    return true;
}

static const PlanStep *signal_of(const Race *race) {
    const PlanStep *access = race->first.step;
    for (const PlanStep *step = access; step < end_of_process(race->plan, access); step++)
        if (step->kind == DO_SIGNAL && step->variant == race->first.traits->unit) return step;
    return NULL;
}

bool expects_few_bytes(Race *race) { return blames_few_bytes(race->explainer, signal_of(race), race->finding); }

bool lacks_signal(Race *race) {
    Unit unit = race->first.traits->unit;
    if (unit != UNIT_COPY && unit != UNIT_ST_ASYNC && unit != UNIT_TENSOR_CORE) return false;
    if (race->explainer->trail->counterexample->known & KNOWS_HAPPENED) return false;
    const Explainer *explainer = race->explainer;
    const PlanStep *signal = signal_of(race);
    const PlanStep *handover = race->handover;
    bool comes_first = handover && handover->kind == DO_ARRIVE && (!signal || handover->time < signal->time);
    if (unit == UNIT_TENSOR_CORE && comes_first) {
        add_cause(explainer, handover, race->finding, "arrives on %s while %s may still run",
                  object_words(explainer, handover->object), named(race, &race->first));
        set_help(explainer, race->finding,
                 "replace this arrival with a tcgen05.commit, which arrives when the mma is done");
        return true;
    }
    if (!signal) return false;
    set_help(explainer, race->finding, "wait for phase %d of %s, which tells of the end of %s, before %s",
             signal->phase, object_words(explainer, signal->object), named(race, &race->first),
             named(race, &race->second));
    return true;
}

bool waits_only_for_groups(Race *race) {
    if (race->demand->assumption != ASSUME_GROUP_COVERS_MAP_READ) return false;
    const PlanStep *access = race->first.step;
    for (const PlanStep *step = access; step < end_of_process(race->plan, access); step++) {
        if (!is_finish_of(step, UNIT_BULK_SOURCE) || step->phase <= access->phase) continue;
        add_cause(race->explainer, step, race->finding,
                  "waits for bulk groups, but a load that completes on an mbarrier is in no group");
        break;
    }
    const PlanStep *signal = signal_of(race);
    if (signal)
        set_help(race->explainer, race->finding, "wait for %s, on which %s completes, or alternate two maps",
                 object_words(race->explainer, signal->object), named(race, &race->first));
    return true;
}

bool outlives_its_cta(Race *race) {
    const Plan *plan = race->plan;
    Unit unit = race->first.traits->unit;
    if (race->second.traits->event != EVENT_EXIT || unit == UNIT_THREAD) return false;
    if (cta_of_actor(plan, race->first.step->actor) != cta_of_actor(plan, race->second.step->actor)) return false;
    if (expects_few_bytes(race)) return true;
    const PlanStep *signal = signal_of(race);
    const char *deed = named(race, &race->first);
    if (completions[unit])
        set_help(race->explainer, race->finding, "commit %s to a group, and wait for it with %s before the CTA exits",
                 deed, completions[unit]);
    else if (signal)
        set_help(race->explainer, race->finding, "wait for %s, which tells of the end of %s, before the CTA exits",
                 object_words(race->explainer, signal->object), deed);
    return race->finding->help;
}
