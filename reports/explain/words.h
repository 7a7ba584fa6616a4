/* One step of a plan in the kernel's own terms: who takes it, what it does, and where. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_WORDS_H
#define WARPSPIN_REPORTS_EXPLAIN_WORDS_H
#include "analysis/plan.h"
#include "reports/explain/who.h"

Who who_takes(const Plan *plan, const RoleNames *roles, const PlanStep *step);
/* "reads TMEM columns 0-31". `op` is the step's own, or one of an access's. */
const char *step_words(Arena *arena, const Plan *plan, const PlanStep *step, const Op *op);
/* A copy that outlives the skeleton. What a CTA does as a whole has no op, and stands at the kernel's exit. */
Site site_of(const Skeleton *skeleton, const Op *op);

#endif
