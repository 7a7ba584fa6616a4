/* Instructions that look at what another warp may change, and the loops around them. */
#ifndef WARPSPIN_EXTRACT_MACHINE_POLLS_H
#define WARPSPIN_EXTRACT_MACHINE_POLLS_H
#include "extract/machine/machine.h"

/* What the test_wait or try_wait of this step is. */
PollKind poll_kind(const Step *step);
/* Restarts the run, in which the peek at `pc` then gives its real answer. */
void take_as_probe(Machine *machine, uint32_t pc);
/* Whether the step lies in a loop that may be waiting for what it reads. */
bool may_spin(const Step *step);
/* True only if the lane, given these bits by the step's load, comes back to it having done and changed nothing. */
bool spin_rejects(const Step *step, unsigned lane, uint64_t bits);
/* True if the lanes have come round a loop with nothing changed, and are now blocked. `seen` is, for each lane, a
 * number that changes with what it reads. */
bool spins_in_vain(Step *step, const uint64_t seen[WARP_SIZE]);

#endif
