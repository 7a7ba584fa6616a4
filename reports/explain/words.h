/* One step of a plan in the kernel's own terms: who takes it, what it does, and where. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_WORDS_H
#define WARPSPIN_REPORTS_EXPLAIN_WORDS_H
#include "reports/explain/explain.h"

Who who_takes(const Plan *plan, const RoleNames *roles, const PlanStep *step);
/* "loader (warp 0)": the step's warp, whichever of its lanes take it. */
const char *warp_words(const Explainer *explainer, const PlanStep *step);
/* "copy engine" or "tensor core" if one takes the step for its warp; otherwise NULL. */
const char *unit_words(const PlanStep *step);
/* "reads TMEM columns 0-31". `op` is the step's own, or one of an access's. */
const char *step_words(const Explainer *explainer, const PlanStep *step, const Op *op);
/* "mbarrier ring 1 full[0]", "barrier 2": the barrier, flag or pool with this index in the plan. */
const char *object_words(const Explainer *explainer, int32_t index);
/* "kernel.cu:40", the line that a person would edit; or "PTX line 812". */
const char *line_words(const Explainer *explainer, const Site *site);
/* A copy that outlives the skeleton. What a CTA does as a whole has no op, and stands at the kernel's exit. */
Site site_of(const Skeleton *skeleton, const Op *op);

#endif
