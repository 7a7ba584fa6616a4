/* What models and reports call a place in memory or an object of a plan. */
#ifndef WARPSPIN_ANALYSIS_NAMES_H
#define WARPSPIN_ANALYSIS_NAMES_H
#include "analysis/plan.h"

/* "full+8" */
const char *place_name(Arena *arena, const Skeleton *skeleton, Space space, uint64_t address);
/* "mbarrier full+8", "barrier 1" */
const char *object_name(Arena *arena, const Plan *plan, uint32_t index);

#endif
