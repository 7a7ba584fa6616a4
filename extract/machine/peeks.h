/* Branches on a try_wait whose success only skips a wait for the same phase. */
#ifndef WARPSPIN_EXTRACT_MACHINE_PEEKS_H
#define WARPSPIN_EXTRACT_MACHINE_PEEKS_H
#include "extract/machine/machine.h"

/* True if the branch only skips a wait when a peek succeeded; `taken` then says which way the wait lies. */
bool skips_wait(Step *step, Value condition, bool *taken);

#endif
