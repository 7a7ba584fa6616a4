/* Steps and warps in the kernel's own terms. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_WORDS_H
#define WARPSPIN_REPORTS_EXPLAIN_WORDS_H
#include "analysis/counterexample.h"
#include "analysis/names.h"
#include "reports/report.h"
#include "skeleton/inlining.h"

typedef struct {
    uint32_t cta;
    bool names_cta;
    Lanes warps;              /* a bit each; none for the CTA as a whole */
    Lanes lanes;              /* 0 for all */
    const char *const *roles; /* a name or NULL for each warp; may itself be NULL */
} Who;

/* `arena` is the report's, as the result outlives the plan. */
Who who_takes(Arena *arena, const Plan *plan, const PlanStep *step);
/* "loader (CTA 1 warp 0 lane 0)", "reader (warps 4-7), warp 8" */
const char *who_text(Arena *arena, Who who);
/* `op` is the step's own, or one of an access's. */
const char *step_words(Arena *arena, const Plan *plan, const PlanStep *step, const Op *op);
/* A copy that outlives the skeleton. What a CTA does as a whole stands at the kernel's exit. */
Site site_of(const Skeleton *skeleton, const Op *op);

#endif
