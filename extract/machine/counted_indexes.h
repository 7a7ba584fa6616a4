/* The bounds of an index that counts flags, as in a compaction or a partition. Z3 is slow on such sums. */
#ifndef WARPSPIN_EXTRACT_MACHINE_COUNTED_INDEXES_H
#define WARPSPIN_EXTRACT_MACHINE_COUNTED_INDEXES_H
#include "extract/machine/overruns.h"
#include "extract/terms/totals.h"

/* True only if the index is within its object for every input. */
bool fits_as_count(const Machine *machine, Totals *totals, const Index *index);
/* A condition under which one of the indexes overruns, and which the solver's witness meets; or known(0). */
Value guess_counted_overrun(const Bounding *b);

#endif
