/* News spreads through the undisturbed run, and each warp remembers the link by which it first heard. */
#include "reports/explain/links.h"

#include "reports/explain/parts.h"

static StepList synchronization_between(const Plan *plan, const PlanStep *first, const PlanStep *second) {
    StepList steps = {0};
    VEC_EACH (step, plan->steps)
        if (step->op && has_phase(step) && step->time > first->time && step->time < second->time)
            VEC_PUSH(plan->arena, steps, step);
    VEC_SORT(steps, by_moment);
    return steps;
}

static bool hears_from(const PlanStep *wait, const PlanStep *arrival) {
    return arrival && is_wait(wait) && wait->phase > arrival->phase;
}

Links links_between(const Plan *plan, const PlanStep *first, const PlanStep *second) {
    Link *heard = NEW_ARRAY(plan->arena, Link, plan->actors.count);
    const PlanStep **told = NEW_ARRAY(plan->arena, const PlanStep *, plan->objects.count);
    StepList steps = synchronization_between(plan, first, second);
    VEC_EACH (at, steps) {
        const PlanStep *step = *at;
        bool knows = step->actor == first->actor || heard[step->actor].wait;
        if (!knows && hears_from(step, told[step->object])) heard[step->actor] = (Link){told[step->object], step};
        if (knows && is_arrival(step) && !told[step->object]) told[step->object] = step;
    }
    Links links = {0};
    for (uint32_t actor = second->actor; heard[actor].wait; actor = heard[actor].arrival->actor)
        VEC_PUSH(plan->arena, links, heard[actor]);
    for (size_t low = 0, high = links.count; low + 1 < high; low++, high--) {
        Link swapped = links.at[low];
        links.at[low] = links.at[high - 1];
        links.at[high - 1] = swapped;
    }
    return links;
}
