/* Finding and recording the places of all the lanes of a load, a store or an atomic. */
#ifndef WARPSPIN_EXTRACT_MACHINE_SPREAD_H
#define WARPSPIN_EXTRACT_MACHINE_SPREAD_H
#include "extract/machine/places.h"

/* `index` is that of the address operand. Lanes whose address is at fault are left out of `valid`. */
void spread_places(Step *step, Lanes lanes, unsigned index, StateSpace state, unsigned size, Spread *spread);
/* The same for a bulk copy, whose address need not be a multiple of its size. */
void spread_aligned(Step *step, Lanes lanes, unsigned index, StateSpace state, unsigned size, unsigned alignment,
                    Spread *spread);
/* As record_access, with an op for each object that the valid lanes touch. */
void record_spread(Step *step, Op access, const Spread *spread, bool keeps_values);

#endif
