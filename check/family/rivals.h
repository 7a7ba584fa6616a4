/* Races between the children of one scenario, and between each and their parent. */
#ifndef WARPSPIN_CHECK_FAMILY_RIVALS_H
#define WARPSPIN_CHECK_FAMILY_RIVALS_H
#include "check/family/broods.h"

/* `footprints` is by child, and each includes the child's descendants. Adds findings and obstacles to `report`, and to
 * `contested` the bytes that unordered grids update with atomics that commute. */
void find_rivals(Arena *arena, const char *parent_kernel, const Brood *brood, const Footprint *footprints,
                 Report *report, Intervals *contested);
/* "CTA 0 thread 3" */
const char *launcher_of(Arena *arena, const Child *child);

#endif
