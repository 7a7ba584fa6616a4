/* Bringing the lanes of a warp together for one instruction. */
#ifndef WARPSPIN_EXTRACT_MACHINE_GATHER_H
#define WARPSPIN_EXTRACT_MACHINE_GATHER_H
#include "extract/machine/machine.h"

/* True once every live lane of `members` stands at this kind of instruction; they are then the step's lanes. */
bool gather(Step *step, Lanes members, bool aligned);
/* The same step as a gathered lane sees it, which may stand at another instruction. */
Step step_of_lane(const Step *step, unsigned lane);
/* For .sync.aligned instructions, which need every live lane. */
bool gather_warp(Step *step);
/* For those that are undefined unless the warp has all 32. */
bool gather_whole_warp(Step *step);
/* Reports an operand that all gathered lanes must pass alike, if they may not. */
void require_one_value(Step *step, unsigned index, const char *what);

#endif
