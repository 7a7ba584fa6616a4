/* The synchronization skeleton of one run of a kernel: what each warp did that another could notice, in program
 * order. It is all that extraction and the search share. Conflicts and phases are derived from it, not stored. */
#ifndef WARPSPIN_SKELETON_SKELETON_H
#define WARPSPIN_SKELETON_SKELETON_H
#include "base/map.h"
#include "base/site.h"
#include "base/vec.h"
#include "models/ops.h"
#include "skeleton/assumptions.h"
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

/* The count of an OP_FLAG is its age: how many writes that ran before it come after it in coherence order. That of a
 * thread's read of shared memory is how many of the warp's next ops run before its result is used. */

/* The tag of a commuting OP_FLAG is what it adds. That of a spinning one, whose loop ends on any value from some number
 * on, is 1 + how far past that number it found the flag. Both are 0 if not known. */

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
