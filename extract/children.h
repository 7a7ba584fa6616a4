/* What a run does with the device runtime: the grids that it launches, and the blocks of the heap. */
#ifndef WARPSPIN_EXTRACT_CHILDREN_H
#define WARPSPIN_EXTRACT_CHILDREN_H
#include "base/intervals.h"
#include "launch/launch.h"

/* The streams that the runtime names by number [CUDA Runtime API, cudaStreamTailLaunch]. */
enum { TAIL_STREAM = 3, FIRE_AND_FORGET_STREAM = 4 };

typedef struct {
    const PtxFunction *kernel;
    uint32_t grid[3], block[3], shared;
    Arguments arguments;
    uint64_t stream; /* one of the two above, or else a number that is equal for the launches into one stream */

    uint32_t site, cta, thread;
    uint32_t time; /* of the last op before it */
    /* By thread of that CTA: the time up to which barriers put its ops before the launch. 0 if they put none. */
    const uint32_t *seen;
} ChildLaunch;

typedef struct {
    VEC(ChildLaunch) launches; /* in the order of the run */
    Intervals freed;           /* whole blocks, in no order */
} Children;

/* What the other grids of its family mean for a launch. */
typedef struct {
    Intervals freed;     /* blocks of the heap */
    Intervals contested; /* bytes that atomics of other grids may change at any time */
} Kin;

#endif
