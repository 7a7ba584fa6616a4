/* What is known of some windows of global memory at one point in a workload. */
#ifndef WARPSPIN_CHECK_WORKLOAD_SHADOW_H
#define WARPSPIN_CHECK_WORKLOAD_SHADOW_H
#include "base/intervals.h"

/* Where a byte's value comes from. Larger numbers stand for kernels that wrote an unknown one. */
typedef uint16_t Provenance;
enum {
    FROM_INPUT,  /* nothing that was seen has written it */
    FROM_HOST,   /* a launch file gives it */
    FROM_STORED, /* a kernel has stored this value */
    FROM_FIRST_KERNEL
};

typedef struct {
    Intervals windows;
    uint8_t **values; /* by window */
    Provenance **origins;
} Shadow;

/* Bytes of one origin. */
typedef struct {
    Interval bytes;
    Provenance origin;
    const uint8_t *values; /* in the shadow */
} ShadowRun;
typedef VEC(ShadowRun) ShadowRuns;

Shadow shadow_new(Arena *arena, Intervals windows);
/* `values` is NULL for zeros. Bytes outside the windows are left out, here and below. */
void shadow_set(Shadow *shadow, Interval bytes, Provenance origin, const uint8_t *values);
ShadowRuns shadow_runs(Arena *arena, const Shadow *shadow, Interval bytes);

#endif
