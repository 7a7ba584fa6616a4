/* A status word is written by one thread, and polled only by later clusters, as in a look-back scan. A spin on such
 * words gets an unknown, which may be any of their values that it does not reject. docs/grids.md has the argument. */
#ifndef WARPSPIN_EXTRACT_MACHINE_STATUSES_H
#define WARPSPIN_EXTRACT_MACHINE_STATUSES_H
#include "extract/machine/places.h"

/* For a load that polls. */
bool may_read_statuses(const Step *step, const Spread *spread);
/* Gives it its results. `piece` is the size of one item. */
void read_statuses(Step *step, const Spread *spread, unsigned piece);
/* For every store. */
void note_statuses(Step *step, const Spread *spread, unsigned piece);
/* At the end of a run: a spin whose words turned out to be no status words, or NO_PC. */
uint32_t find_unsettled_status(Machine *machine);

#endif
