/* Sets of addresses. A set is built by adding intervals in any order, and tidied before it is asked anything. */
#ifndef WARPSPIN_BASE_INTERVALS_H
#define WARPSPIN_BASE_INTERVALS_H
#include "base/interval.h"
#include "base/vec.h"

/* When tidy: sorted, and neither overlapping nor touching. */
typedef VEC(Interval) Intervals;

void intervals_add(Arena *arena, Intervals *set, Interval interval);
void intervals_tidy(Intervals *set);
/* Adds all of `more`, and tidies. */
void intervals_unite(Arena *arena, Intervals *set, const Intervals *more);

/* The rest take tidy sets. */

/* The first interval that lies in both; an empty one if there is none. */
Interval intervals_first_common(const Intervals *a, const Intervals *b);
bool intervals_meet(const Intervals *a, const Intervals *b);
bool intervals_touch(const Intervals *set, Interval interval);
bool intervals_cover(const Intervals *set, Interval interval);
Intervals intervals_common(Arena *arena, const Intervals *a, const Intervals *b);
uint64_t intervals_size(const Intervals *set);

#endif
