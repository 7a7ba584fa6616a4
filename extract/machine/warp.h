/* A warp while it runs: its registers, where its lanes stand, and what it has under way. */
#ifndef WARPSPIN_EXTRACT_MACHINE_WARP_H
#define WARPSPIN_EXTRACT_MACHINE_WARP_H
#include "extract/terms/term.h"
#include "skeleton/skeleton.h"

/* Apart, so that known values can be worked on with vector instructions. */
typedef struct {
    uint64_t bits[WARP_SIZE];
    uint32_t terms[WARP_SIZE]; /* of the lanes that are `unknown` */
} LaneValues;

typedef struct {
    Value all; /* of every lane, unless `spread` */
    LaneValues *lanes;
    Lanes unknown;
    bool spread;
} Register;

/* Lanes that run together. */
typedef struct {
    Lanes lanes;
    uint32_t pc;
    uint32_t rank;  /* the lowest runs first */
    bool gathering; /* waits at a collective instruction for other lanes */
    bool tried;     /* found blocked since the warp was last scheduled */
} Path;

/* The asynchronous instruction that last named a register. */
typedef struct {
    uint32_t pc, ticket; /* its wgmma group or its number among tcgen05.ld, from 1 */
    uint32_t touched;    /* wgmma fences so far, plus 1, when a thread last used it */
    bool is_source;
} Hold;

/* A lane's last visit to the poll of a loop. */
typedef struct {
    uint32_t pc, first_op;
    uint64_t state, seen;
} Poll;

/* Groups of a warp's lanes. A zeroed one has all in one group. */
typedef struct {
    Lanes others[WARP_SIZE]; /* by lane: those outside its group */
    bool is_split;
} Partition;

/* The two things that tcgen05.wait waits for. */
typedef enum { TMEM_LOADS, TMEM_STORES, TMEM_WAIT_KINDS } TmemWait;

typedef struct RunningCta RunningCta;

typedef struct {
    RunningCta *cta;
    Warp *record; /* its part of the skeleton */
    uint32_t index;

    /* Scheduling: paths.c */
    Lanes alive;
    bool stopped; /* it cannot be followed further */
    bool yielded; /* it has polled, and lets the others run */
    Path paths[WARP_SIZE];
    unsigned path_count;

    /* Registers: registers.c */
    Register *registers;
    LaneValues *spare; /* where the next result of all lanes goes */
    uint32_t opaque_count;
    uint64_t rounds;                /* the branches that it has met which go back */
    uint32_t stack_used[WARP_SIZE]; /* by alloca */
    unsigned register_count;        /* as setmaxnreg last set it */

    /* Branches on unknown data: branches.c */
    Register guard;    /* the condition under which the lanes are here */
    uint32_t guard_pc; /* the outermost branch whose sides are both being taken, or NO_PC */
    unsigned guard_depth;
    bool has_skipped_barrier, has_let_others_run; /* guarded_syncs.c */
    uint32_t tallied_places;                      /* tallies.c */

    /* Lanes that run apart: divergence.c and gather.c */
    Lanes apart;                 /* lanes that have synchronized on their own since the warp last met */
    Partition branched;          /* by the branches that they took since they last met; kept only for activemask */
    Partition scattered;         /* by their sleeps, spins and waits since then */
    struct Peers *peers;         /* see peers.h; or NULL */
    Lanes mismatched[WARP_SIZE]; /* by lane: those that ran the collective at which it waits, with another mask */

    /* Barriers: rounds.c */
    bool arrived; /* at the barrier instruction where it now stands */
    bool cluster_arrived;
    bool met_exits;                        /* the __syncthreads where it stands was completed with some threads gone */
    uint32_t barrier_round, cluster_round; /* those at which it arrived */
    Value reduction_sum, reduction_threads;

    /* Polls: polls.c */
    Poll polls[WARP_SIZE];
    Lanes acted; /* since their last poll, they have changed something */
    Lanes met;   /* since then, they have passed a barrier or read data */
    Lanes owing; /* took a peek as false, and must now wait for what it asked */
    uint32_t owed_pc;
    uint64_t owed_phase;

    /* Registers that asynchronous work uses: holds.c */
    Hold *holds;
    Map frame_words; /* from a local address to 1 + an index in `frame_holds` */
    VEC(Hold) frame_holds;
    uint32_t wgmma_committed, wgmma_done, wgmma_fences;
    uint32_t wgmma_begun;              /* groups, with one that is still open */
    uint32_t wgmma_used, loads_used;   /* the newest tickets whose use has been noted */
    bool wgmma_fenced;                 /* a wgmma.fence has run since the last wait */
    uint32_t loads_issued, loads_done; /* tcgen05.ld */
    unsigned load_depth;               /* the `guard_depth` of the last of those */
    bool unwaited[TMEM_WAIT_KINDS];
    bool unwaited_outside[TMEM_WAIT_KINDS]; /* as it was before the branch whose sides are both being taken */

    /* instructions/wgmma.c */
    VEC(uint64_t) descriptors; /* those of its warpgroup in order, if it is the first warp of that */
    size_t descriptors_passed;
    uint64_t last_descriptors;      /* a hash of those of its last wgmma */
    uint64_t unmatched_descriptors; /* proof/edge.c */

    VEC(struct PendingRead) pending_reads; /* pending.c */
    uint32_t signal_counts[WARP_SIZE];     /* by lane: how many signals it has sent */
    Lanes saw_cancel_fail;
    Lanes informed; /* dependency.c: they know that the launch before has ended */
} RunningWarp;

static inline unsigned first_lane(Lanes lanes) { return (unsigned)__builtin_ctz(lanes); }
static inline int lane_count(Lanes lanes) { return __builtin_popcount(lanes); }
static inline Lanes group_of(const Partition *partition, unsigned lane) { return ~partition->others[lane]; }

static inline Value lane_value(const Register *reg, unsigned lane) {
    if (!reg->spread) return reg->all;
    return (Value){reg->lanes->bits[lane], reg->unknown >> lane & 1 ? reg->lanes->terms[lane] : 0};
}

#endif
