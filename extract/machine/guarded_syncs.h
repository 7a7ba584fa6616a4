/* Barriers and fences on the sides of a branch of which both are taken. See GuardedSyncs. */
#ifndef WARPSPIN_EXTRACT_MACHINE_GUARDED_SYNCS_H
#define WARPSPIN_EXTRACT_MACHINE_GUARDED_SYNCS_H
#include "extract/machine/machine.h"

/* The effects, as bits, that may be met there beyond those which no other warp notices. */
unsigned effects_under_guard(GuardedSyncs how);
/* For a branch with no other effects that has split the scenario. This may end the run. */
void count_sync_fork(Machine *machine);
/* Whether the warp is to stay before this branch until the others have had a turn. They then do what precedes a barrier
 * on its sides before this one does what follows it. */
bool lets_others_catch_up(Step *step);
/* Whether the handler of such an instruction is to run. If not, it has been dropped, or the run is set to repeat. */
bool runs_under_guard(Step *step);
/* At the end of a run. True if it must be repeated, as some CTA's dropped barriers could do more than order accesses.
 */
bool settle_dropped_barriers(Machine *machine);

#endif
