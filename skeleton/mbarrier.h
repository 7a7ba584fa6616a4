/* The counters of an mbarrier (PTX ISA, "Contents of the mbarrier object"). */
#ifndef WARPSPIN_SKELETON_MBARRIER_H
#define WARPSPIN_SKELETON_MBARRIER_H
#include "skeleton/skeleton.h"

typedef struct {
    uint32_t phase;
    int64_t expected, pending, bytes;
} Mbarrier;

static inline Mbarrier mbarrier_new(int32_t count) { return (Mbarrier){.expected = count, .pending = count}; }
static inline bool mbarrier_passes(const Mbarrier *barrier, int32_t parity) {
    return (barrier->phase ^ (uint32_t)parity) & 1;
}

/* Whether it is the single arrivals of several lanes, which may fall on both sides of the end of a phase. */
static inline bool op_arrives_by_lane(const Op *op) {
    return op->arrival.count > 1 && op->arrival.count == __builtin_popcount(op->lanes) && !op->arrival.bytes &&
           !(op->flags & IS_DROP);
}

/* For OP_ARRIVE and OP_SIGNAL. Surplus arrivals are dropped: the search reports them. */
static inline void mbarrier_arrive_with(Mbarrier *barrier, const Op *op) {
    int64_t rest = op_arrives_by_lane(op) ? op->arrival.count - barrier->pending : 0;
    if (op->flags & IS_DROP) barrier->expected -= op->arrival.count;
    barrier->bytes += op->arrival.bytes;
    barrier->pending = op->arrival.count < barrier->pending ? barrier->pending - op->arrival.count : 0;
    if (barrier->pending || barrier->bytes) return;
    barrier->phase++;
    barrier->pending = barrier->expected - (rest > 0 && rest < barrier->expected ? rest : 0);
}

#endif
