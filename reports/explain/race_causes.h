/* What the tests for the cause of a race share. Each returns whether it has found the cause. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_RACE_CAUSES_H
#define WARPSPIN_REPORTS_EXPLAIN_RACE_CAUSES_H
#include "reports/explain/links.h"
#include "reports/explain/parts.h"

/* One of the two accesses. */
typedef struct {
    const PlanStep *step;
    const Traits *traits;
    const Op *op;
    const char *line;
} Side;

typedef struct {
    const Explainer *explainer;
    const Plan *plan;
    const Demand *demand;
    Side first, second;
    Links links;
    const PlanStep
        *handover; /* where the first warp lets go: its first link, or the second access if that is its own */
    Finding *finding;
} Race;

static inline const PlanStep *first_of_process(const Plan *plan, const PlanStep *step) {
    return &plan->steps.at[plan->processes.at[step->process].first];
}

static inline const PlanStep *end_of_process(const Plan *plan, const PlanStep *step) {
    return &plan->steps.at[plan->processes.at[step->process].end];
}

/* race_causes.c */
/* "the read at kernel.cu:40" */
const char *named(const Race *race, const Side *side);

/* async_causes.c */
bool lacks_group_wait(Race *race);
bool meets_before_group_wait(Race *race);
bool expects_few_bytes(Race *race);
bool lacks_signal(Race *race);
bool waits_only_for_groups(Race *race);
/* For a race with a CTA's exit, which has no line: `second` has no op. */
bool outlives_its_cta(Race *race);

#endif
