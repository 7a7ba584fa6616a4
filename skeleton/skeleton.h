/* The synchronization skeleton of one run of a kernel: what each warp did that another could notice, in program
 * order. It is all that extraction and the search share. Conflicts and phases are derived from it, not stored. */
#ifndef WARPSPIN_SKELETON_SKELETON_H
#define WARPSPIN_SKELETON_SKELETON_H
#include "base/map.h"
#include "base/site.h"
#include "base/vec.h"
#include "skeleton/assumptions.h"
#include "skeleton/kinds.h"
#include "skeleton/named_role.h"

enum { WIDEST_FLAG = 16, WARP_SIZE = 32, TMEM_LANES = 128, TMEM_COLUMNS = 512 };
typedef uint32_t Lanes;
#define ALL_LANES UINT32_MAX
#define LANE_BIT(lane) (UINT32_C(1) << (lane))
#define EACH_LANE(lane, lanes)                                                                                         \
    for (unsigned lane##_left = (lanes), lane = 0; lane##_left && (lane = __builtin_ctz(lane##_left), 1);              \
         lane##_left &= lane##_left - 1)

/* An address in SPACE_TMEM counts cells: column * TMEM_LANES + lane. */
typedef enum { SPACE_ANY, SPACE_SHARED, SPACE_GLOBAL, SPACE_TMEM } Space;
typedef enum { SCOPE_WEAK, SCOPE_CTA, SCOPE_CLUSTER, SCOPE_GPU } Scope;
typedef enum { ORDER_RELAXED, ORDER_ACQUIRE, ORDER_RELEASE, ORDER_ACQ_REL } Order;
typedef enum { MODE_READ = 1, MODE_WRITE, MODE_UPDATE } Mode;

/* Who performs an access. That fixes its proxy and how its completion becomes known. */
typedef enum {
    UNIT_THREAD,      /* complete in program order */
    UNIT_CP_ASYNC,    /* at a group wait, or with a later OP_SIGNAL of this unit */
    UNIT_BULK_SOURCE, /* what a bulk store reads, its tensor map included: at any bulk group wait */
    UNIT_BULK_TARGET, /* what it writes: at a bulk group wait without .read */
    UNIT_COPY,        /* a bulk load or a try_cancel: with the next OP_SIGNAL */
    UNIT_ST_ASYNC,    /* likewise, but in the generic proxy */
    UNIT_WGMMA,       /* at a group wait */
    UNIT_TENSOR_CORE, /* tcgen05.mma, cp and shift: with any later OP_SIGNAL of this unit */
    UNIT_TMEM_LOAD,   /* at a group wait, or at its OP_TMEM_USE */
    UNIT_TMEM_STORE,  /* at a group wait */
    UNIT_COUNT
} Unit;

typedef enum {
    FENCE_MEMORY,
    FENCE_MBARRIER_INIT,
    FENCE_PROXY_ASYNC,
    FENCE_TENSORMAP_RELEASE,
    FENCE_TENSORMAP_ACQUIRE,
    FENCE_TCGEN05_BEFORE,
    FENCE_TCGEN05_AFTER,
} Fence;

/* Each kind uses `lanes`, `site`, `time` and the fields named here. A barrier is (cta, address). */
typedef enum {
    OP_ACCESS,       /* unit, mode, space, cta (the owner, unless global), address, shape, scope, tag, flags */
    OP_WARP_SYNC,    /* the lanes meet and order their memory */
    OP_CONVERGE,     /* the lanes meet, no more */
    OP_FENCE,        /* fence, order, scope, space, address (of the tensor map acquired) */
    OP_GROUP_COMMIT, /* unit (UNIT_BULK_TARGET for bulk groups) */
    OP_GROUP_WAIT,   /* unit (UNIT_BULK_SOURCE for .read), count of groups left pending */
    OP_TMEM_USE,     /* the result of a tcgen05.ld is used; count of loads issued since */
    OP_BAR_ARRIVE,   /* address is the barrier's id or CLUSTER_BARRIER; count of threads (0: all), order, flags */
    OP_BAR_WAIT,     /* address */
    OP_INIT,         /* mbarrier: cta, address, count */
    OP_INVAL,        /* cta, address */
    OP_ARRIVE, /* cta, address, count (of all lanes together), bytes (expected; negative: done), order, scope, flags */
    OP_SIGNAL, /* an arrival that lands later: unit, cta, address, count, bytes (negative: done) */
    OP_WAIT,   /* cta, address, count is the parity, order, scope */
    OP_PROBE,  /* as OP_WAIT, but it does not block, and the code acts on its result */
    OP_PEEK,   /* as OP_WAIT, but it does not block, and its result only skips a later OP_WAIT */
    OP_FLAG,   /* the value side of a strong access: mode, space, cta, address, bytes, order, scope, flags, count */
    OP_TMEM_ALLOC, /* address is the first column, count of columns, flags */
    OP_TMEM_FREE,  /* address, count, flags */
    OP_RELINQUISH, /* flags */
    OP_REGISTERS,  /* count taken from the CTA's pool (negative: given to it), per thread */
    OP_FAULT,      /* wrong in any schedule that gets here: tag indexes `faults` */
    OP_STOP,       /* extraction could not follow these lanes further: tag indexes `faults` for the reason */
    OP_KIND_COUNT
} OpKind;

enum { CLUSTER_BARRIER = 16 };

typedef enum {
    IS_COLLECTIVE = 1 << 0,    /* access: made by all the lanes as one */
    IS_MAP_READ = 1 << 1,      /* access: a copy reads its tensor map */
    IS_PAST_L1 = 1 << 2,       /* access: .cg or .cv */
    IS_UNCERTAIN = 1 << 3,     /* access: unknown data decides whether or where it happens */
    IS_DUPLICATE = 1 << 4,     /* access: lanes that write the same bytes write the same value */
    IS_REDUCTION = 1 << 5,     /* bar arrive: bar.red */
    IS_DROP = 1 << 6,          /* arrive: arrive_drop; inval: implied by a store of data, and so no write itself */
    IS_NO_COMPLETE = 1 << 7,   /* arrive: .noComplete */
    IS_COMMUTING = 1 << 8,     /* flag: an addition whose result steers nothing */
    IS_SPINNING = 1 << 9,      /* flag: a read in a loop that repeats until it likes the value */
    IS_STUCK = 1 << 10,        /* the run ended with these lanes still blocked here */
    IS_PAIR = 1 << 11,         /* TMEM management: cta_group::2 */
    IS_VOLATILE = 1 << 12,     /* access */
    IS_ONE_ACTION = 1 << 13,   /* collective access: the warp does it once, so it follows what any lane knows */
    IS_GRID_BARRIER = 1 << 14, /* flag: the word that the driver gives a cooperative grid for its barrier */
    IS_DATA = 1 << 15,         /* strong access: no flag, so it races with all but atomics of the same tag */
    IS_POLL = 1 << 16,         /* read: whichever write it finds will do, as in a poll, a hint or the seed of a CAS */
    IS_SEQUENTIAL = 1 << 17,   /* fence: fence.sc */
    IS_NONCOHERENT = 1 << 18,  /* access: ld.global.nc */
    IS_OWN_CTA = 1 << 19,      /* fence: of shared memory, it covers only the CTA's own */
    IS_COMPARED = 1 << 20,     /* write: extraction has kept its values, to see whether a rival's agree */
    IS_SCATTERED = 1 << 21,    /* volatile access: some lanes of the warp have waited apart, and may not be back */
    IS_PAYLOAD = 1 << 22, /* strong read: it does not wait for a value, so a flag that it follows must publish that */
    IS_SIGNAL = 1 << 23,  /* volatile store: it may race with reads, but not with another value's store */
} OpFlags;

/* The count of an OP_FLAG is its age: how many writes that ran before it come after it in coherence order. That of a
 * thread's read of shared memory is how many of the warp's next ops run before its result is used. */

/* The tag of a commuting OP_FLAG is what it adds. That of a spinning one, whose loop ends on any value from some number
 * on, is 1 + how far past that number it found the flag. Both are 0 if not known. */

/* The tags of tensor-core accesses to TMEM. Larger ones name the shape and kind of an mma that accumulates there. */
enum { TAG_MMA_OPERAND = 1, TAG_TMEM_COPY, TAG_TMEM_COPY_4X256, TAG_TMEM_SHIFT, TAG_FIRST_ACCUMULATOR };

typedef struct {
    uint8_t kind /* OpKind */, unit /* Unit */, mode /* Mode */, space /* Space */;
    uint8_t order /* Order */, scope /* Scope */, fence /* Fence */;
    uint32_t flags; /* OpFlags */
    Lanes lanes;
    uint32_t site; /* indexes `sites` */
    uint32_t time; /* the order of the run, over all warps; for OP_SIGNAL, of its issue */
    uint32_t cta;
    int32_t count, bytes;
    union {
        uint32_t shape;  /* indexes `shapes` */
        uint32_t landed; /* OP_SIGNAL: the time of its arrival */
    };
    uint32_t tag; /* equal non-zero tags: writes of equal values, or updates that commute; see also above */
    uint64_t address;
} Op;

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
    Lanes lanes; /* those that exist */
    VEC(Op) ops; /* two of them are ordered only through the lanes that they share */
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

/* The times of two accesses, one or both uncertain, that no input makes collide. */
typedef struct {
    uint32_t first, second;
} Apart;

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
    VEC(Shape) shapes;
    VEC(Fault) faults;
    VEC(Region) regions;
    NamedRoles roles;
    VEC(Apart) apart;
    VEC(Cta) ctas;
    Map shape_index; /* from runs to 1 + the index in `shapes` */
} Skeleton;

/* The index of the shape with these sorted runs, which are copied if it is new. */
uint32_t skeleton_shape(Arena *arena, Skeleton *skeleton, const Run *runs, size_t count);
/* Adds a fault, or finds its equal, and returns the index. */
uint32_t skeleton_fault(Arena *arena, Skeleton *skeleton, Fault fault);
/* Whether the moment at which an op runs can matter to another warp. */
bool op_is_scheduled(const Op *op);
static inline bool op_is_pending_read(const Op *op) {
    return op->kind == OP_ACCESS && op->unit == UNIT_THREAD && op->mode == MODE_READ && op->count > 0;
}

#endif
