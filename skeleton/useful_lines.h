/* The one source line to show for an instruction: the innermost in the user's own code that does not lie in a mere
 * wrapper of that instruction. For `main > read_chunks > wait_until_full > mbarrier_wait` it is in `read_chunks`. */
#ifndef WARPSPIN_SKELETON_USEFUL_LINES_H
#define WARPSPIN_SKELETON_USEFUL_LINES_H
#include "skeleton/skeleton.h"

/* By site: a frame of its chain, or NULL if it has no line info. */
const SourceLine **useful_lines(Arena *arena, const Skeleton *skeleton);

#endif
