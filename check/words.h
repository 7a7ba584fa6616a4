/* Steps and warps in the kernel's own terms. */
#ifndef WARPSPIN_CHECK_WORDS_H
#define WARPSPIN_CHECK_WORDS_H
#include "promela/model.h"
#include "reports/report.h"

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
/* Whether two sites are one place in the source, as the copies in an unrolled loop are. */
bool is_same_place(const Site *a, const Site *b);
uint64_t place_hash(const Site *site);

#endif
