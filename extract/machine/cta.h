/* A CTA while it runs: its warps, and the barriers and resources that they share. */
#ifndef WARPSPIN_EXTRACT_MACHINE_CTA_H
#define WARPSPIN_EXTRACT_MACHINE_CTA_H
#include "extract/machine/warp.h"
#include "skeleton/mbarrier.h"

/* The round of a named barrier that is under way. */
typedef struct {
    uint32_t round;
    uint32_t expected; /* in warps; 0 for all that are alive */
    uint32_t arrivals;

    /* bar.red */
    uint32_t warps; /* a bit each */
    Value sum, threads;

    /* __syncthreads */
    uint32_t syncing; /* its warps, a bit each */
    uint32_t synced_threads;
    uint32_t first_pc; /* where the first of them arrived */
} NamedBarrier;

typedef struct {
    uint32_t address;
    bool live; /* initialized, and not yet invalidated */
    Mbarrier counters;
} RunningMbarrier;

struct RunningCta {
    uint32_t index, rank;
    RunningCta *cluster; /* its CTAs, in rank order */
    Arena *arena;        /* the cluster's */
    Cta *record;         /* its part of the skeleton */
    RunningWarp *warps;
    unsigned warps_alive;
    NamedBarrier barriers[CLUSTER_BARRIER + 1];
    VEC(RunningMbarrier) mbarriers;
    int64_t free_registers; /* for each thread of a warp: what setmaxnreg has given back */
    uint32_t last_request;  /* the columns that its last tcgen05.alloc asked for */
    uint32_t columns;       /* a bit for each 32 columns of TMEM that it holds */
    uint32_t cancels_asked;
    bool *written;                        /* by byte of shared memory; NULL until first accessed */
    bool has_waited, has_triggered_early; /* with griddepcontrol; early is before the lane knew of a wait */
    VEC(struct Passage) passages;         /* launch_order.c */
    bool is_scripted;                     /* the scenario's turns apply to it */
};

#endif
