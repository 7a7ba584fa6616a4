/* The chain of arrivals and waits by which news of one step could reach another, however weak its links are. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_LINKS_H
#define WARPSPIN_REPORTS_EXPLAIN_LINKS_H
#include "analysis/plan.h"

typedef struct {
    const PlanStep *arrival, *wait;
} Link;
typedef VEC(Link) Links;

/* The earliest one in the undisturbed run, from the first step's warp on. None within one warp, or if there is none. */
Links links_between(const Plan *plan, const PlanStep *first, const PlanStep *second);

#endif
