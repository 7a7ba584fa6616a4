/* The bytes that an unknown address may name. */
#ifndef WARPSPIN_EXTRACT_MACHINE_BOUNDS_H
#define WARPSPIN_EXTRACT_MACHINE_BOUNDS_H
#include "extract/machine/places.h"

/* Finds the object of a lane's unknown address, and the bytes of it that the lane may touch. */
bool bound_address(Step *step, StateSpace state, unsigned lane, Spread *spread);
/* Reports the inputs that take the `unsure` lanes out of their objects, or misalign them. */
void check_unknown_addresses(Step *step, Spread *spread);

#endif
