/* How much of a kernel's protocol a launch exercises. */
#ifndef WARPSPIN_CHECK_COVERAGE_H
#define WARPSPIN_CHECK_COVERAGE_H
#include "reports/report.h"
#include "skeleton/skeleton.h"

typedef struct {
    Map ran, ring_index; /* by place in the source */
    VEC(Site) sync_sites;
    VEC(bool) starts_empty; /* by ring: its first waits pass on a new mbarrier, as a producer's do */
} CoverageTally;

/* Once for each scenario, and then once to finish. */
void coverage_add(Arena *arena, CoverageTally *tally, const Skeleton *skeleton, Coverage *coverage);
void coverage_finish(Arena *arena, const CoverageTally *tally, Report *report);

#endif
