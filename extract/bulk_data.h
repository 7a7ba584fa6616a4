/* Given values that steer a kernel make each cluster a kind of its own, so the whole grid must run. Where they are
 * many, the kernel is often right for any values, and that is cheaper to show. */
#ifndef WARPSPIN_EXTRACT_BULK_DATA_H
#define WARPSPIN_EXTRACT_BULK_DATA_H
#include "extract/machine/machine.h"

/* After a run of the first cluster, once the others are chosen. True if that has made the run void: see
 * extractor_stop_at_bulk_data. */
bool stops_at_bulk_data(const Machine *machine);

#endif
