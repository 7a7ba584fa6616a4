/* Counting the warps at named barriers and at the cluster barrier. */
#ifndef WARPSPIN_EXTRACT_MACHINE_ROUNDS_H
#define WARPSPIN_EXTRACT_MACHINE_ROUNDS_H
#include "extract/machine/machine.h"

/* `id` may be CLUSTER_BARRIER. */
NamedBarrier *barrier_of(RunningCta *cta, uint64_t id);
/* Ends the barrier's round if all the warps that it expects have arrived. */
void complete_if_full(Machine *machine, RunningCta *cta, uint64_t id);
/* The warp's last lane has exited. */
void leave_barriers(Machine *machine, RunningWarp *warp);

#endif
