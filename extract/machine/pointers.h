/* Finding the one object that an unknown address names. */
#ifndef WARPSPIN_EXTRACT_MACHINE_POINTERS_H
#define WARPSPIN_EXTRACT_MACHINE_POINTERS_H
#include "extract/machine/places.h"

/* Where unknown data chooses between pointers to different objects, splits the scenario. Returns the address that is
 * left, which has one object. */
Value settle_object(Step *step, StateSpace state, unsigned lane, Value address);
/* Where each lane makes such a choice for itself, scenarios would be too many. Then this runs the handler of a load, a
 * store or an atomic on both sides of the choice, under guards, and returns true. `index` is that of the address. */
bool run_for_each_object(Step *step, unsigned index, Handler *handler);

#endif
