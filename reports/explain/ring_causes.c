/* A wait that is out of step with its ring: in its stage, or in its parity. That shows as a hang, a race or an overrun.
 */
#include "reports/explain/parts.h"

#include "reports/explain/words.h"

#define KEEP_IN_STEP "carry the stage and parity of this wait on as the other side does: do not reset or truncate them"

/* The first wait like this one that finds the very phase of its last visit, though its warp has freed that stage since.
 */
static const PlanStep *stale_wait(const Plan *plan, const PlanStep *wait, const PlanStep *release) {
    const Process *process = &plan->processes.at[wait->process];
    const PlanStep *last = NULL;
    bool has_freed = false;
    for (const PlanStep *step = &plan->steps.at[process->first]; step < plan->steps.at + process->end && step->time;
         step++) {
        has_freed |= arrives_for(step, release);
        if (step->kind != DO_WAIT || step->object != wait->object) continue;
        if (last && has_freed && last->phase == step->phase) return step;
        last = step;
        has_freed = false;
    }
    return NULL;
}

static bool blames_ring_position(const Explainer *explainer, const PlanStep *wait, const PlanStep *release,
                                 Finding *finding) {
    const PlanStep *stale = release ? stale_wait(explainer->trail->plan, wait, release) : NULL;
    if (!stale) return false;
    add_cause(explainer, stale, finding, "passes phase %d of %s a second time, so it is out of step with its ring",
              stale->phase - 1, object_words(explainer, stale->object));
    set_help(explainer, finding, KEEP_IN_STEP);
    return true;
}

bool blames_parity(const Explainer *explainer, const PlanStep *wait, const PlanStep *release, Finding *finding) {
    if (!wait || wait->kind != DO_WAIT) return false;
    unsigned runs = 0;
    unsigned rounds = 0;
    bool has_second_phase = false;
    VEC_EACH (step, explainer->trail->plan->steps) {
        has_second_phase |= arrives_for(step, wait) && step->time && step->phase > 0;
        rounds += release && arrives_for(step, release) && step->process == release->process;
        if (step->kind != DO_WAIT || step->object != wait->object) continue;
        if (step->op->wait.parity != wait->op->wait.parity)
            return blames_ring_position(explainer, wait, release, finding);
        runs += step->process == wait->process && step->lanes & wait->lanes & -wait->lanes;
    }
    if (runs < 2 || (!has_second_phase && rounds != runs)) return false;
    add_cause(explainer, wait, finding,
              "waits on %s for parity %d every time, and so passes at once from the second on",
              object_words(explainer, wait->object), wait->op->wait.parity);
    set_help(explainer, finding, "flip the parity of this wait each time that its ring wraps");
    return true;
}

void blame_first_parity(const Explainer *explainer, const PlanStep *wait, Finding *finding) {
    assert(wait->kind == DO_WAIT && wait->op->wait.parity);
    add_cause(explainer, wait, finding, "first waits on %s for parity 1, but its first data comes with parity 0",
              object_words(explainer, wait->object));
    set_help(explainer, finding, "start this wait with parity 0; only a wait for an empty stage starts with 1");
}

static const RingPart *part_waited_on(const Explainer *explainer, const PlanStep *step) {
    if (step->kind != DO_WAIT || !step->op) return NULL;
    return ring_part_at(explainer->rings, explainer->trail->plan->objects.at[step->object].address);
}

static uint64_t stage_of(const Plan *plan, const RingPart *part, const PlanStep *wait) {
    return (plan->objects.at[wait->object].address - part->address) / part->stride;
}

/* Whether some warp starts within the ring, as those do that share it and skip each other's stages. */
static bool takes_turns(const Explainer *explainer, const RingPart *part) {
    const Plan *plan = explainer->trail->plan;
    const PlanStep *last = NULL;
    VEC_EACH (step, plan->steps) {
        if (part_waited_on(explainer, step) != part) continue;
        bool is_its_first = !last || last->actor != step->actor;
        if (is_its_first && (stage_of(plan, part, step) || step->phase > 1)) return true;
        last = step;
    }
    return false;
}

/* Waits at two lines may keep a distance on purpose. */
static bool is_out_of_turn(const Plan *plan, const RingPart *part, const PlanStep *before, const PlanStep *wait) {
    if (before->object == wait->object && before->phase == wait->phase) return false;
    return stage_of(plan, part, wait) != (stage_of(plan, part, before) + 1) % part->stages &&
           stand_on_one_line(plan->skeleton, before->op, wait->op);
}

/* The first wait of the process on the part that does not take the stage after that of `*before`, or NULL. */
static const PlanStep *wait_out_of_turn(const Explainer *explainer, const RingPart *part, const Process *process,
                                        const PlanStep **before) {
    const Plan *plan = explainer->trail->plan;
    *before = NULL;
    for (const PlanStep *step = plan->steps.at + process->first; step < plan->steps.at + process->end; step++) {
        if (part_waited_on(explainer, step) != part) continue;
        if (*before && is_out_of_turn(plan, part, *before, step)) return step;
        *before = step;
    }
    return NULL;
}

/* Parts that are variables of their own have no partner, so it is the one that those who arrive have last waited on. */
static const RingPart *other_side(const Explainer *explainer, const RingPart *own, const PlanStep *wait) {
    if (own->partner) return own->partner;
    const Plan *plan = explainer->trail->plan;
    const PlanStep *last_wait = NULL;
    VEC_EACH (step, plan->steps) {
        if (step->kind == DO_WAIT) last_wait = step;
        if (!arrives_for(step, wait) || !last_wait || last_wait->process != step->process) continue;
        const RingPart *part = part_waited_on(explainer, last_wait);
        if (part && part != own && part->stages == own->stages) return part;
    }
    return NULL;
}

bool blames_stage(const Explainer *explainer, const PlanStep *wait, Finding *finding) {
    const Plan *plan = explainer->trail->plan;
    const RingPart *own = wait ? part_waited_on(explainer, wait) : NULL;
    const RingPart *other = own && own->stages > 1 ? other_side(explainer, own, wait) : NULL;
    if (!other) return false;
    const PlanStep *stray = NULL;
    const PlanStep *previous = NULL;
    for (int side = 0; side < 2; side++) {
        const RingPart *part = side ? other : own;
        const PlanStep *found = NULL;
        const PlanStep *before = NULL;
        for (size_t process = 0; !found && process < plan->processes.count; process++)
            found = wait_out_of_turn(explainer, part, &plan->processes.at[process], &before);
        if (!found) continue;
        /* If both sides leave out stages, they may well agree. */
        if (stray || takes_turns(explainer, part)) return false;
        stray = found;
        previous = before;
    }
    if (!stray) return false;
    add_cause(explainer, stray, finding, "goes from %s to %s, and skips a stage that the other side takes",
              object_words(explainer, previous->object), object_words(explainer, stray->object));
    set_help(explainer, finding, KEEP_IN_STEP);
    return true;
}
