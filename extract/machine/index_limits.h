/* The ranges that a launch lacks. Each buffer of indexes gets the widest from 0 under which nothing was seen to go
 * wrong.
 */
#ifndef WARPSPIN_EXTRACT_MACHINE_INDEX_LIMITS_H
#define WARPSPIN_EXTRACT_MACHINE_INDEX_LIMITS_H
#include "extract/machine/extractor.h"

/* Appends the unknowns of an address that have no range. False unless all of them are plain elements of buffers. */
bool find_free_indexes(const Extractor *extractor, Arena *arena, Value address, Indexes *indexes);
/* That none of these is above `high`. */
Value indexes_up_to(Terms *terms, const Indexes *indexes, uint64_t high);
/* Narrows the ranges of the address's indexes until it lies from `first` to `last`, which may wrap. */
void limit_index(Extractor *extractor, Value address, Value guard, uint64_t first, uint64_t last);
/* The flags for those ranges; NULL if there are none. */
const char *index_limit_flags(const Extractor *extractor, Arena *arena);

#endif
