/* What an OP_FLAG says of a counter. Both give 0 where that is not known. */
#ifndef WARPSPIN_EXTRACT_MACHINE_COUNTERS_H
#define WARPSPIN_EXTRACT_MACHINE_COUNTERS_H
#include "extract/machine/places.h"

/* Op.flag.addend, for lanes that add to one flag. */
uint32_t counter_addend(const Step *step, Lanes lanes);
/* Op.flag.excess, for lanes that spin on one flag. */
uint32_t counter_excess(const Step *step, const Spread *spread, Lanes lanes);

#endif
