/* How much of a kernel's protocol a launch exercises. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_COVERAGE_H
#define WARPSPIN_REPORTS_EXPLAIN_COVERAGE_H
#include "extract/extract.h"
#include "reports/report.h"
#include "skeleton/skeleton.h"

typedef struct {
    Map ran, ring_index; /* by place in the source */
    VEC(Site) sync_sites;
    VEC(bool) starts_empty; /* by ring: its first waits pass on a new mbarrier, as a producer's do */
    VEC(Site) looped_barriers;
    Map rounds;             /* by place: the most arrivals of one warp at a barrier */
    Site lone_index_reader; /* reads %ctaid in a grid of one CTA; or has line 0 */
} CoverageTally;

/* Once for each scenario, and then once to finish. */
void coverage_add(Arena *arena, CoverageTally *tally, const Extraction *extraction, Coverage *coverage);
void coverage_finish(Arena *arena, const CoverageTally *tally, Report *report);

#endif
