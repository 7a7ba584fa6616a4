/* Where a line stands in a kernel, in terms that outlast edits elsewhere: what it does, and which one it is of the
 * lines that do just that. Two phases of a kernel often touch the same bytes, and only this tells them apart. */
#ifndef WARPSPIN_REVIEW_STANDING_H
#define WARPSPIN_REVIEW_STANDING_H
#include "skeleton/skeleton.h"

typedef struct {
    uint64_t deed;  /* a hash of what it first does: to which bytes, with which lanes, in which functions */
    unsigned rank;  /* from 1, among the lines with that deed; 0 if the skeleton does not have the line */
    unsigned peers; /* how many those are */
    bool has_run;   /* if not, it runs only in another scenario, and its deed is just its instruction */
} Standing;

typedef struct {
    Map places; /* from a place to 1 + its index in `list` */
    VEC(Standing) list;
} Standings;

Standings standings_of(Arena *arena, const Skeleton *skeleton);
Standing standing_at(const Standings *standings, const Site *site);

#endif
