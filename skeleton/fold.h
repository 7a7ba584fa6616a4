/* Folds the ops of some warps into one program. */
#ifndef WARPSPIN_SKELETON_FOLD_H
#define WARPSPIN_SKELETON_FOLD_H
#include "skeleton/roles.h"

/* Consecutive ops of one warp, at least one, and the point at which they run. */
typedef struct {
    const Op *ops;
    const uint32_t *positions; /* for each op an index in Flow.positions, or NULL if that is its site */
    size_t count;
    Point at;
} Trace;
typedef VEC(Trace) Traces;

static inline uint32_t position_index(const Trace *trace, size_t op) {
    return trace->positions ? trace->positions[op] : trace->ops[op].site;
}

/* The traces are in order of their points, and the flow has a position for each of their ops. */
Statements fold_traces(Arena *arena, const Flow *flow, Traces traces);

#endif
