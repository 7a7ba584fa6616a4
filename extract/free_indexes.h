/* Accesses that meet for some value of an index which has no range. The caller may promise not to pass that value. */
#ifndef WARPSPIN_EXTRACT_FREE_INDEXES_H
#define WARPSPIN_EXTRACT_FREE_INDEXES_H
#include "extract/meetings.h"

/* Looks for a meeting with values that are in range whatever the range is, and notes the ranges that would avoid the
 * others. `sites` are those of `mine` and `theirs`. */
bool find_likely_meeting(const Meeting *meeting, const uint32_t sites[2], Value *condition);

#endif
