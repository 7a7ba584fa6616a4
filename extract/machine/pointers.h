/* Finding the one object that an unknown address names. */
#ifndef WARPSPIN_EXTRACT_MACHINE_POINTERS_H
#define WARPSPIN_EXTRACT_MACHINE_POINTERS_H
#include "extract/machine/places.h"

/* Where unknown data chooses between pointers to different objects, splits the scenario. Returns the address that is
 * left, which has one object. */
Value settle_object(Step *step, StateSpace state, unsigned lane, Value address);

#endif
