/* An edited op borrows the time of its neighbour. Times are first raised until each lane's ops are in order, and then
 * all are numbered afresh. */
#include "review/edit.h"

#include <glib.h>

typedef struct {
    uint32_t *time;
    size_t rank; /* breaks ties in program order */
} Moment;

static int by_moment(const void *first, const void *second) {
    const Moment *a = first;
    const Moment *b = second;
    return *a->time != *b->time ? COMPARE(*a->time, *b->time) : COMPARE(a->rank, b->rank);
}

void skeleton_retime(Skeleton *skeleton) {
    Arena *arena = arena_new();
    VEC(Moment) moments = {0};
    EACH_WARP (cta, warp, skeleton) {
        uint32_t latest[WARP_SIZE] = {0};
        VEC_EACH (op, warp->ops) {
            EACH_LANE (lane, op->lanes) op->time = MAX(op->time, latest[lane]);
            EACH_LANE (lane, op->lanes) latest[lane] = op->time;
            VEC_PUSH(arena, moments, (Moment){&op->time, moments.count});
            if (op->kind != OP_SIGNAL) continue;
            op->arrival.landed = MAX(op->arrival.landed, op->time);
            VEC_PUSH(arena, moments, (Moment){&op->arrival.landed, moments.count});
        }
    }
    VEC_SORT(moments, by_moment);
    VEC_EACH (moment, moments) *moment->time = (uint32_t)(moment - moments.at) + 1;
    arena_free(arena);
}
