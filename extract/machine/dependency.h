/* Which lanes know that the launch before theirs has ended, under programmatic dependent launch. */
#ifndef WARPSPIN_EXTRACT_MACHINE_DEPENDENCY_H
#define WARPSPIN_EXTRACT_MACHINE_DEPENDENCY_H
#include "extract/machine/machine.h"

/* Sees each op of a full run, before it takes effect. */
void note_dependency(Step *step, const Op *op);
/* Lanes that know arrive at an mbarrier, or a signal that they sent lands. */
void inform_mbarrier(Machine *machine, const RunningCta *owner, const RunningMbarrier *barrier);
/* Sees a CTA whose warps have all ended. */
void note_exit(Machine *machine, const RunningCta *cta);

#endif
