/* A check may first run the kernel in a way that is cheaper than the exact one, and start again if that settles
 * nothing.
 */
#ifndef WARPSPIN_CHECK_PASSES_H
#define WARPSPIN_CHECK_PASSES_H
#include "check/worklist.h"

/* It outlives the restarts of a check. A zeroed one is ready for the first pass. */
typedef struct Passes {
    bool follows_unwritten, has_stopped_at_unwritten;
    GuardedSyncs syncs;
    bool has_tried_dropping, has_kept_sync;
    uint64_t steered_ops; /* if not 0, the last pass has stopped at bulk data, which would have taken so many */

    /* What the pass that dropped the barriers came to */
    bool had_only_warnings;
    size_t warnings;
    Value race; /* under which its first error showed, or 0 */
    bool relied_on[ASSUMPTION_END];
} Passes;

void begin_pass(Check *check);
/* `condition` is that of an error which has been confirmed. */
void note_race_of_pass(Check *check, Value condition);
/* Adds a scenario that is likely to show an error, ahead of the many that the first one will bring. */
void queue_likely_race(Check *check);
/* These three may ask for a restart. A proof needs the exact way, and then must wait for that. */
void make_pass_exact(Check *check);
void note_run_of_pass(Check *check, const Extraction *extraction);
void end_pass(Check *check);

#endif
