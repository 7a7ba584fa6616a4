/* The skeleton of a cluster whose loops may have any length. Every run of it, for every input, does what some walk
 * through this graph does, from the first edge to the last. */
#ifndef WARPSPIN_SKELETON_GRAPH_H
#define WARPSPIN_SKELETON_GRAPH_H
#include "skeleton/skeleton.h"

/* What a step of a plan has as absolute numbers, an op of a graph has relative to its moment. */
typedef struct {
    bool completes; /* an arrival: it ends the phase or round */
    bool passes;    /* a peek: its phase is complete */
    uint16_t life;  /* of an mbarrier: how often its bytes have been invalidated */
} OpNote;

/* For Op.access.unused_for: the result may still be unused on a later edge. */
enum { UNUSED_FOR_EVER = INT32_MAX };

typedef struct {
    uint32_t from, to;
    uint32_t first_time, end_time; /* of its ops */
} GraphEdge;

typedef struct {
    Skeleton *skeleton; /* one cluster, with the ops of one edge after another */
    uint32_t nodes;
    VEC(GraphEdge) edges; /* by `from`. The first and the last have no ops, and are in every walk. */
    VEC(OpNote) notes;    /* by time */
    /* By warp of the cluster: an op for each tensor store, which is not searched. On a walk each writes a byte of its
     * own, and so gets the warnings that need no place. */
    Warp *stand_ins;
    VEC(Indexes) walks; /* one for each set of allocations, mbarriers and register changes that a walk can have */
} Graph;

uint32_t graph_edge_at(const Graph *graph, uint32_t time);
/* The ordinary skeleton of the run that takes these edges. */
Skeleton *graph_unroll(Arena *arena, const Graph *graph, const Indexes *walk);

#endif
