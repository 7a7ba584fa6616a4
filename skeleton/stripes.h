/* The runs of a shape are mostly regular, so files and models write them as stripes. */
#ifndef WARPSPIN_SKELETON_STRIPES_H
#define WARPSPIN_SKELETON_STRIPES_H
#include "skeleton/skeleton.h"

/* `count` runs, each `stride` bytes and `lane_stride` lanes after the one before. */
typedef struct {
    Run first;
    uint32_t count;
    int64_t stride;
    int32_t lane_stride;
} Stripe;

/* Lanes that are moved out of the warp are lost. */
Lanes lanes_shifted(Lanes lanes, int32_t by);
/* The longest stripe that starts the runs. */
Stripe leading_stripe(const Run *runs, size_t count);

#endif
