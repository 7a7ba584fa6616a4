/* Counters that unknown data picks, such as the bins of a histogram. */
#ifndef WARPSPIN_EXTRACT_MACHINE_TALLIES_H
#define WARPSPIN_EXTRACT_MACHINE_TALLIES_H
#include "extract/machine/places.h"

/* For an atomic at unknown addresses: adds to each place that a lane may name, if the lane does. False, with nothing
 * done, if it is no such addition or there are too many places. */
bool keep_tallies(Step *step, const Spread *spread);

#endif
