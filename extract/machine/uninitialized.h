/* Warning of reads of shared memory that nothing has written. */
#ifndef WARPSPIN_EXTRACT_MACHINE_UNINITIALIZED_H
#define WARPSPIN_EXTRACT_MACHINE_UNINITIALIZED_H
#include "extract/machine/machine.h"

/* Takes each access to the shared memory of `owner`. */
void note_shared_access(Step *step, RunningCta *owner, const Op *access);

#endif
