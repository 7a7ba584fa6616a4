/* An excerpt is a few clusters of a part, searched without the rest. The others can only hold its steps back and tell
 * its lanes more, so whatever can go wrong between its clusters in the part can go wrong in the excerpt. All that the
 * search looks for lies within one cluster or between two: a race, a misuse, a step that overtakes another. */
#ifndef WARPSPIN_ANALYSIS_EXCERPTS_H
#define WARPSPIN_ANALYSIS_EXCERPTS_H
#include "analysis/plan.h"

typedef struct {
    Indexes clusters; /* in order */
    uint64_t self;    /* not 0: it is there for one cluster's own sake, and equal to others with this number */
} Excerpt;

typedef struct {
    VEC(Excerpt) list;
    size_t with_races; /* so many come first; the rest are there only for the order of steps on flags */
    bool is_cut_short; /* there are too many, and the list lacks some */
} Excerpts;

/* Why the excerpts of a part could all be right and the part still be wrong; NULL if they could not. */
const char *excerpts_fall_short(const Plan *whole);
/* Together they hold each cluster, and one of each sort of pair of clusters that share bytes or a flag. */
Excerpts choose_excerpts(Arena *arena, const Plan *whole);

#endif
