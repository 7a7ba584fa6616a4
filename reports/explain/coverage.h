/* How much of a kernel's protocol a launch exercises, and the warnings that it is too small. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_COVERAGE_H
#define WARPSPIN_REPORTS_EXPLAIN_COVERAGE_H
#include "reports/report.h"
#include "skeleton/useful_lines.h"

/* What the scenarios so far have shown, besides the report's Coverage. Places are those of place_hash. */
typedef struct {
    Map ran;        /* the places that have an op */
    Map ring_index; /* from the place of a wait to 1 + the index of its ring */
    Map rounds;     /* by place: the most arrivals of one warp at a barrier */
    Wrappers wrappers;
    VEC(Site) sync_sites;
    VEC(bool) starts_empty; /* by ring: its first waits pass on a new mbarrier, as a producer's do */
    VEC(Site) looped_barriers;
    Site lone_index_reader; /* reads %ctaid in a grid of one CTA; or has line 0 */
} CoverageTally;

/* Once for each scenario. The lists are of sites: barriers within loops, and reads of %ctaid that matter. */
void coverage_add(Arena *arena, CoverageTally *tally, const Skeleton *skeleton, Indexes looped_barriers,
                  Indexes index_readers, Coverage *coverage);
/* For the skeleton of a proof's graph. It adds to what ran and to the rings, but counts no waits and no tiles. */
void coverage_add_graph(Arena *arena, CoverageTally *tally, const Skeleton *skeleton, Coverage *coverage);
/* After the last scenario. */
void coverage_finish(Arena *arena, const CoverageTally *tally, Coverage *coverage);
/* Adds to a report whose findings and coverage are complete. A violation gets no such warning. */
void warn_of_small_launch(Arena *arena, const CoverageTally *tally, Report *report);

#endif
