/* Adding ops to a warp's record. */
#ifndef WARPSPIN_EXTRACT_MACHINE_RECORD_H
#define WARPSPIN_EXTRACT_MACHINE_RECORD_H
#include "extract/machine/machine.h"

/* Fills in the site, the time and, if it names none, the lanes. The pointer lasts until the next op. */
Op *emit(Step *step, Op op);
/* Blocks the lanes, which need `op` to go on. If the run ends so, it is recorded as IS_STUCK. */
void block_at_op(Step *step, Lanes lanes, Op op);
/* An OP_FAULT or an OP_STOP, unless the last op says the same. */
void emit_fault(Step *step, OpKind kind, Fault fault);
/* For a use of an assumption. A warp tells of it once at each instruction. */
void warn(Step *step, Fault use);
bool has_warned(const Step *step, Assumption assumption);
/* Ends the warp's run, as inconclusive. */
void stop(Step *step, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
