/* Clusters of one kind synchronize alike: they have the same ops but for their accesses, on the same global flags, in
 * the same phases. So a cluster learns of another's access just as it would of that of any other of that kind. */
#ifndef WARPSPIN_ANALYSIS_CLUSTER_KINDS_H
#define WARPSPIN_ANALYSIS_CLUSTER_KINDS_H
#include "analysis/plan.h"

/* A global access that some write may touch. */
typedef struct {
    Interval hull;
    const Op *op;
    uint32_t actor;    /* in the whole plan */
    uint32_t position; /* how many ops of its warp synchronize before it */
} GlobalAccess;

typedef struct {
    VEC(GlobalAccess) accesses; /* by their first byte */
    /* These two are by cluster of the skeleton. */
    uint64_t *kinds;
    uint64_t *selves; /* equal if, besides, the clusters' own accesses overlap each other alike */
} ClusterKinds;

ClusterKinds find_cluster_kinds(Arena *arena, const Plan *whole);

static inline uint32_t cluster_of_actor(const Plan *plan, uint32_t actor) {
    return cta_of_actor(plan, actor) / plan->skeleton->cluster_size;
}
static inline bool synchronizes(const Op *op) { return op->kind != OP_ACCESS && op->kind != OP_FAULT; }

#endif
