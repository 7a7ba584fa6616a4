/* Running one instruction under its guard, and following branches. */
#ifndef WARPSPIN_EXTRACT_MACHINE_BRANCHES_H
#define WARPSPIN_EXTRACT_MACHINE_BRANCHES_H
#include "extract/machine/machine.h"

/* Where each of the step's lanes goes from the branch that it stands at. */
void follow_branch(Step *step, uint32_t targets[WARP_SIZE]);
/* Runs any other instruction for those of the step's lanes whose guard holds. */
void execute(Step *step);
/* Runs lanes from `pc` up to `end`, under their warp's guard. Nothing there may block, and they cannot part. */
void run_under_guard(Step *outer, Lanes lanes, uint32_t pc, uint32_t end);

#endif
