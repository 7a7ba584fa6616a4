/* A counterexample read against its plan: which steps had run when the assertion failed. */
#ifndef WARPSPIN_ANALYSIS_TRAIL_H
#define WARPSPIN_ANALYSIS_TRAIL_H
#include "analysis/counterexample.h"
#include "analysis/plan.h"

#include <assert.h>

typedef struct {
    const Plan *plan;
    const Counterexample *counterexample;
} Trail;

static inline const PlanStep *step_at(const Trail *trail, uint32_t index) {
    assert(index < trail->plan->steps.count);
    return &trail->plan->steps.at[index];
}

/* Not for a counterexample about a whole run, as a deadlock is. */
static inline const PlanStep *failing_step(const Trail *trail) { return step_at(trail, trail->counterexample->step); }

/* Of a race: the access that the failing step is not ordered after. */
static inline const PlanStep *watched_step(const Trail *trail) {
    return step_at(trail, trail->counterexample->watched);
}

static inline bool has_run(const Trail *trail, const PlanStep *step) {
    return step - trail->plan->steps.at < trail->counterexample->at.at[step->process];
}

/* As has_run, but a signal must also have arrived. */
static inline bool has_landed(const Trail *trail, const PlanStep *step) {
    VEC_EACH (flying, trail->counterexample->flying)
        if (step_at(trail, *flying) == step) return false;
    return has_run(trail, step);
}

#endif
