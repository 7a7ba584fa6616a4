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

    /* What the pass that dropped the barriers came to */
    bool had_only_warnings;
    size_t warnings;
    bool relied_on[ASSUMPTION_END];
} Passes;

void begin_pass(Check *check);
/* These two may ask for a restart. */
void note_run_of_pass(Check *check, const Extraction *extraction);
void end_pass(Check *check);

#endif
