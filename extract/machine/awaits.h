/* Spins that the value before the latest write would not end. Each call does nothing unless the extractor is asked. */
#ifndef WARPSPIN_EXTRACT_MACHINE_AWAITS_H
#define WARPSPIN_EXTRACT_MACHINE_AWAITS_H
#include "extract/machine/machine.h"

/* Takes each OP_FLAG before it is emitted or takes effect, and marks such a spin with an `awaited` of 1. */
void note_flag_op(const Step *step, uint64_t key, Op *op);
/* Turns those marks into counts, once the rounds that changed nothing are gone. */
void count_awaited_writes(const Extractor *extractor, Skeleton *skeleton);

#endif
