/* What comes before each flag access and each fence of an undisturbed run, as vector clocks. */
#ifndef WARPSPIN_ANALYSIS_CAUSALITY_H
#define WARPSPIN_ANALYSIS_CAUSALITY_H
#include "analysis/plan.h"

typedef struct {
    const PlanStep *step;
    Indexes sets; /* of its lanes, numbered over all warps */
    /* By set: the time of its last step that happens before this one [PTX ISA, Causality Order]. */
    const uint32_t *causes;
    /* By process: the time of its last step that must have run before this one can be reached. */
    const uint32_t *awaits;
} Event;

typedef struct {
    VEC(Event) events; /* in the order of the run */
    size_t sets;
} Causality;

Causality trace_causality(Arena *arena, const Plan *plan);
/* Whether a clock like `causes` takes in the event. */
bool clock_includes(const uint32_t *clock, const Event *event);
/* `other` may be NULL, which is a clock of zeros. */
void clock_join(uint32_t *clock, const uint32_t *other, size_t size);

#endif
