/* What tells one mbarrier from another to a reader: its stage in a ring, and the line that initializes it. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_MBARRIERS_H
#define WARPSPIN_REPORTS_EXPLAIN_MBARRIERS_H
#include "analysis/plan.h"

/* The object that a step's words name, if that is an mbarrier; otherwise NONE. */
uint32_t mbarrier_of(const Plan *plan, const PlanStep *step);
/* "stage 1, set up at kernel.cu:40", or NULL if nothing initializes it. */
const char *mbarrier_origin(Arena *arena, const Plan *plan, uint32_t mbarrier);

#endif
