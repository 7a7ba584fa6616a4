/* Letting an access see a flag as it was some writes ago. */
#ifndef WARPSPIN_EXTRACT_MACHINE_COHERENCE_H
#define WARPSPIN_EXTRACT_MACHINE_COHERENCE_H
#include "extract/machine/flags.h"

/* Between these two, the flags hold what they did at the access's place in coherence order. */
void rewind_flags(Step *step, const Spread *spread, const Op *access, FlagAccess flagged);
void restore_flags(Step *step, const Spread *spread, const Op *access, FlagAccess flagged);

#endif
