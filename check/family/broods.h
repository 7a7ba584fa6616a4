/* Watches the check of one grid, and keeps what its children need of each scenario. */
#ifndef WARPSPIN_CHECK_FAMILY_BROODS_H
#define WARPSPIN_CHECK_FAMILY_BROODS_H
#include "check/workload/effects.h"

/* Bytes of global memory that some lanes of the parent access with one op. */
typedef struct {
    const Access *kind; /* with no bytes */
    Interval bytes;
    uint32_t cta, warp, time;
    Lanes lanes;
    bool is_certain;
    bool may_linger; /* it may take effect after later ops of its thread */
} ParentAccess;

typedef struct {
    ChildLaunch launch;
    Site site;
} Child;

/* A scenario that launches grids. */
typedef struct {
    VEC(Child) children; /* in the order of the run */
    VEC(ParentAccess) accesses;
    Stores stores;
    Intervals freed;
    bool is_real;         /* some input is known to lead to it */
    bool needs_no_data;   /* every input does */
    bool has_other_order; /* more than the barriers of one CTA may order its threads */
} Brood;

typedef struct {
    Arena *arena;
    const Kin *kin;
    bool in_lock_step;

    /* What the watch finds */
    VEC(Brood) broods;
    size_t scenarios; /* also those that launch nothing */
    Intervals freed;  /* in any of them */
    Buffers memory;   /* see extractor_memory */
    bool has_grid_control;
} Nursery;

Observer nursery_observer(Nursery *nursery);

#endif
