/* The fast way through integer arithmetic, for values that are known. */
#ifndef WARPSPIN_EXTRACT_MACHINE_QUICK_H
#define WARPSPIN_EXTRACT_MACHINE_QUICK_H
#include "extract/machine/machine.h"

/* Runs an instruction that has a Quick. False, with nothing done, if an operand is unknown. */
bool run_quickly(RunningWarp *warp, const Insn *insn, Lanes lanes);
/* An operand's value in all lanes at once, if all are known. */
bool read_known(const Step *step, const Arg *arg, uint64_t bits[WARP_SIZE]);

#endif
