/* The one source line to show for an instruction: the innermost in the user's own code that does not lie in a mere
 * wrapper of that instruction. For `main > read_chunks > wait_until_full > mbarrier_wait` it is in `read_chunks`. */
#ifndef WARPSPIN_SKELETON_USEFUL_LINES_H
#define WARPSPIN_SKELETON_USEFUL_LINES_H
#include "skeleton/skeleton.h"

/* Which functions only wrap an instruction, as far as the skeletons that were noted show. It may start zeroed. */
typedef struct {
    Map lines; /* by mangled name: the one line of the function that has ops, or a mark that there are several */
} Wrappers;

void note_wrappers(Arena *arena, Wrappers *wrappers, const Skeleton *skeleton);
/* A frame of the site's chain, or NULL if it has no line info. */
const SourceLine *useful_line(Arena *arena, const Wrappers *wrappers, const Site *site);
/* Sets `is_wrapper` in the frames within that line. Does nothing with NULL for `wrappers`. */
void mark_wrappers(Arena *arena, const Wrappers *wrappers, Site *site);
/* The useful line of every site of one skeleton. */
const SourceLine **useful_lines(Arena *arena, const Skeleton *skeleton);

#endif
