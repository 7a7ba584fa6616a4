/* The synchronization skeleton of one run of a kernel: what each warp did that another could notice, in program
 * order. It is all that extraction and the search share. Conflicts and phases are derived from it, not stored. */
#ifndef WARPSPIN_SKELETON_SKELETON_H
#define WARPSPIN_SKELETON_SKELETON_H
#include "base/interval.h"
#include "base/map.h"
#include "base/site.h"
#include "base/vec.h"
#include "models/ops.h"
#include "skeleton/assumptions.h"
#include "skeleton/flow.h"
#include "skeleton/kinds.h"
#include "skeleton/named_role.h"

enum { WIDEST_FLAG = 16 };
typedef uint32_t Lanes;
#define ALL_LANES UINT32_MAX
#define LANE_BIT(lane) (UINT32_C(1) << (lane))
#define EACH_LANE(lane, lanes)                                                                                         \
    for (unsigned lane##_left = (lanes), lane = 0; lane##_left && (lane = __builtin_ctz(lane##_left), 1);              \
         lane##_left &= lane##_left - 1)

/* Each holds the constants of models/ops.h that have its name for a prefix. */
typedef uint8_t Space, Scope, Order, Mode, Unit, Fence, OpKind;
typedef uint32_t OpFlags;

/* Every op has the fields down to `address`; its kind says which member of the union it has. */
typedef struct {
    OpKind kind;
    Unit unit;
    Mode mode;
    Space space;
    Order order;
    Scope scope;
    OpFlags flags;
    Lanes lanes;
    uint32_t site; /* indexes `sites` */
    uint32_t time; /* the order of the run, over all warps; for OP_SIGNAL, of its issue */
    uint32_t cta;
    uint64_t address;
    union {
        /* OP_ACCESS */
        struct {
            uint32_t shape;    /* indexes `shapes` */
            uint32_t likeness; /* equal and not 0: stores of one value, updates that commute, a copy's issuers */
            uint32_t pipe;     /* PIPE_*, for the tensor core's accesses to TMEM */
            /* A thread's read of shared memory: how many of the warp's next ops run before its result is used. */
            int32_t unused_for;
        } access;
        /* OP_FENCE */
        struct {
            Fence kind;
        } fence;
        /* OP_GROUP_WAIT, OP_USE */
        struct {
            int32_t pending;
        } group;
        /* OP_BAR_ARRIVE */
        struct {
            int32_t threads; /* 0 for all */
        } bar;
        /* OP_INIT */
        struct {
            int32_t arrivals;
        } init;
        /* OP_ARRIVE, OP_SIGNAL */
        struct {
            int32_t count, bytes;
            uint32_t landed; /* OP_SIGNAL: the time of its arrival */
        } arrival;
        /* OP_WAIT, OP_PROBE, OP_PEEK */
        struct {
            int32_t parity;
        } wait;
        /* OP_FLAG */
        struct {
            int16_t bytes;
            /* A spin that the last write before it ends, and no value just before: the writes so far. Otherwise 0.
             * Additions that commute count as one write in this, so none of their partial sums ends it. */
            uint16_t awaited;
            uint32_t age;    /* how many writes that ran before it come after it in coherence order */
            uint32_t addend; /* IS_COMMUTING, or a ticket: what it adds, or 0 if not known */
            union {
                /* A spin that ends on any value from some number on: 1 + how far past it the flag was. Otherwise 0. */
                uint32_t excess;
                /* A ticket: the code would do the same with so many additions fewer or more before it. In shared
                 * memory, where groups of lanes add their sizes, these count additions of 1 or -1. Only a check of the
                 * PTX itself has tickets, so no file does. */
                struct {
                    uint16_t earlier, later;
                } reach;
            };
        } flag;
        /* OP_TMEM_ALLOC, OP_TMEM_FREE */
        struct {
            int32_t columns;
        } tmem;
        /* OP_REGISTERS */
        struct {
            int32_t taken; /* negative if given back */
        } registers;
        /* OP_FAULT, OP_STOP */
        struct {
            uint32_t index; /* in `faults` */
        } fault;
    };
} Op;

/* An op's member of the union as words, for hashing and comparing. Words that its kind lacks are 0. */
typedef struct {
    uint32_t words[4];
} OpOperands;

/* `length` bytes at `offset` from an access's address, touched by those of `lanes` that take part in it. */
typedef struct {
    int64_t offset;
    uint32_t length;
    Lanes lanes;
} Run;

/* Sorted by offset. */
typedef struct {
    const Run *runs;
    size_t count;
} Shape;

typedef struct {
    FindingKind kind;
    Assumption assumption; /* that would excuse it */
    const char *message;
    uint32_t other_site; /* plus 1; 0 for none */
} Fault;

typedef struct {
    Lanes lanes;       /* those that exist */
    VEC(Op) ops;       /* two of them are ordered only through the lanes that they share */
    Indexes positions; /* for each op an index in Flow.positions, if that is by statement */
} Warp;

typedef struct {
    uint32_t index[3]; /* %ctaid */
    uint32_t sm;
    bool started; /* false: it never found room on an SM */
    Warp *warps;  /* warps_per_cta of them */
} Cta;

/* A named stretch of shared or global memory. */
typedef struct {
    const char *name;
    Space space;
    uint64_t address, size;
} Region;

/* The times of two accesses, one or both uncertain, that no input makes collide. With 0 for the second, no input makes
 * the first happen. */
typedef struct {
    uint32_t first, second;
    Lanes first_lanes, second_lanes; /* if not 0, it holds only of these; no file can say that */
} Apart;

/* Likewise two that the solver has found to collide for some input or, if they `agree`, to write in a way whose order
 * does not matter. */
typedef struct {
    uint32_t first, second;
    bool agree;
} SolvedPair;

/* A conditional branch forwards. It tells a report why a warp never reached an instruction. */
typedef struct {
    uint32_t target; /* indexes `sites` */
    uint32_t warps;  /* a bit for each warp that took it, in any CTA */
} Jump;

typedef struct {
    const char *kernel, *ptx_path;
    const char *launch; /* in words, for reports */
    unsigned arch;
    uint32_t warps_per_cta;
    uint32_t cluster_size;      /* each so many consecutive `ctas` are a cluster, in rank order */
    uint32_t resident_clusters; /* how many run at once */
    uint32_t ctas_per_sm;
    uint32_t shared_bytes;
    int64_t shared_for_neighbour; /* the most shared bytes with which two CTAs fit on an SM, or -1 */
    bool cooperative;
    uint64_t relied_on; /* a bit for each Assumption that extraction itself used */
    VEC(Site) sites;
    Indexes sync_sites; /* every site that synchronizes, whether it ran or not */
    VEC(Jump) jumps;    /* by site; no file has them */
    Flow flow;
    VEC(Shape) shapes;
    VEC(Fault) faults;
    VEC(Region) regions;
    NamedRoles roles;
    VEC(Apart) apart;
    /* Only models state these three. `gap` says why the skeleton cannot verify its kernel even if it has no error. */
    VEC(SolvedPair) solved;
    const char *gap;
    Policies *policies; /* NULL if it sets none */
    VEC(Cta) ctas;
    Map shape_index; /* from runs to 1 + the index in `shapes` */
} Skeleton;

/* The index of the shape with these sorted runs, which are copied if it is new. */
uint32_t skeleton_shape(Arena *arena, Skeleton *skeleton, const Run *runs, size_t count);
/* Adds a fault, or finds its equal, and returns the index. */
uint32_t skeleton_fault(Arena *arena, Skeleton *skeleton, Fault fault);
/* An access's shape is the first word. When a signal lands is left out: like `time`, it belongs to one schedule. */
OpOperands op_operands(const Op *op);
/* The number that an op of this kind counts: threads, arrivals, groups, columns, registers or a parity. Else NULL. */
int32_t *op_count(Op *op);
/* Whether the moment at which an op runs can matter to another warp. */
bool op_is_scheduled(const Op *op);
static inline bool op_is_pending_read(const Op *op) {
    return op->kind == OP_ACCESS && op->unit == UNIT_THREAD && op->mode == MODE_READ && op->access.unused_for > 0;
}
static inline bool op_is_counted_spin(const Op *op) {
    return op->flags & IS_SPINNING && op->mode == MODE_READ && op->flag.excess;
}
/* From its first byte to its last. */
Interval access_hull(const Skeleton *skeleton, const Op *access);
/* Gives an access these runs, whose offsets are addresses. It sorts and changes them. */
void skeleton_move_access(Arena *arena, Skeleton *skeleton, Op *access, Run *runs, size_t count);
/* Bytes that several lanes touch count for each. */
int64_t bytes_of_all_lanes(const Skeleton *skeleton, const Op *access);

#endif
