/* A blind outline omits the accesses whose places are the same in all clusters of a kind. The full run of the chosen
 * clusters shows which bytes those may touch, and they must keep clear of all that the outline has seen. */
#ifndef WARPSPIN_EXTRACT_OMISSIONS_H
#define WARPSPIN_EXTRACT_OMISSIONS_H
#include "extract/machine/machine.h"

/* What an outline does with an area. A read is unseen if it was left out, as nothing had written the area yet. The
 * outline computes with values, and leaves inputs to the full run. */
enum { IS_WRITTEN = 1, IS_READ_UNSEEN = 2, GIVES_VALUES = 4, GIVES_INPUTS = 8 };
/* Indexes such uses. All that lies in no area has the last. */
size_t area_number(const Extractor *extractor, uint64_t address);

/* At the end of a full run. True if it must be repeated, with more clusters. */
bool settle_omissions(const Machine *machine);

#endif
