/* A stand-in is a kernel of one warp. In a joint launch it takes the place of other work, of any size or kind, and
 * touches some of that work's bytes. */
#ifndef WARPSPIN_CHECK_WORKLOAD_STAND_INS_H
#define WARPSPIN_CHECK_WORKLOAD_STAND_INS_H
#include "check/workload/state.h"

typedef struct {
    /* A bit for each member: those that start after it, those whose griddepcontrol.wait returns after it, and those
     * that end before it. */
    uint16_t precedes_start, precedes_wait, follows;
    unsigned device;
    bool writes;
} StandIn;

static inline uint64_t stand_in_place(StandIn stand_in) {
    return (uint64_t)stand_in.precedes_start << 32 | (uint64_t)stand_in.precedes_wait << 16 | stand_in.follows;
}

typedef struct {
    StandIn stand_ins[2];
    size_t count;
    Intervals bytes; /* none for two stand-ins, which get a word of their own */
} Trial;

/* NULL if that would be too large. */
Job *job_with_stand_ins(const Review *review, const Job *joint, const Trial *trial);

#endif
