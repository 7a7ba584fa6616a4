/* What the skeleton cannot say of an access, kept as terms for the solver. */
#ifndef WARPSPIN_EXTRACT_MACHINE_SYMBOLIC_H
#define WARPSPIN_EXTRACT_MACHINE_SYMBOLIC_H
#include "extract/program/form.h"
#include "extract/terms/term.h"
#include "launch/tensor_map.h"
#include "skeleton/skeleton.h"

/* A side of a box: `count` coordinates from `first`, `step` apart. Those below `size` exist, `stride` bytes apart. */
typedef struct {
    Value first;
    uint64_t count, step, size, stride;
} BoxSide;

/* The rows that a tensor copy touches at unknown coordinates. */
typedef struct {
    Value start; /* of the row whose coordinates are all 0 */
    uint64_t row_bytes;
    unsigned side_count;
    BoxSide sides[TENSOR_MAP_RANKS - 1];
} UnknownBox;

/* An access of which unknown data decides whether or where it happens. Its op is marked IS_UNCERTAIN. */
typedef struct {
    Value guard[WARP_SIZE];
    Value address[WARP_SIZE]; /* known(0) where the op's shape is exact */
    uint32_t size;            /* of one lane's access; 0 where the shape is exact */
    bool unbounded;           /* the address could be anything */
    VEC(UnknownBox) boxes;    /* of a tensor copy, in place of addresses */
} SymbolicAccess;

/* What each lane of a store or an atomic writes, and where. */
typedef struct {
    const Form *form;
    Value guard[WARP_SIZE], address[WARP_SIZE];
    const Value *items; /* `count` for each lane */
    uint32_t size, count;
} Written;

/* A barrier that unknown data may skip, and that has no op. */
typedef struct {
    Value guard;
    Lanes lanes;
    uint32_t time; /* of the last op before it */
    uint32_t pc, guard_pc;
    uint32_t rounds; /* that the CTA's barriers had completed */
} DroppedSync;
typedef VEC(DroppedSync) DroppedSyncs;

typedef struct {
    const Warp *warp;
    uint32_t cta;
    DroppedSyncs of_warp, of_cta;
} WarpSyncs;

/* Each map leads from an op's time, or the address of a warp, to 1 + an index. */
typedef struct SymbolicLog {
    Arena *arena;
    VEC(SymbolicAccess) accesses;
    Map access_by_time;
    VEC(Written) written;
    Map written_by_time;
    Map open_sites; /* collide.c: the pairs of instructions whose collision rests on an index with no range */
    VEC(const struct Pieces *) pieces; /* pieces.c, like the next */
    Map pieces_by_time;
    VEC(Indexes) conjuncts; /* dropped_order.c, like the next: those that the guards of an access share */
    Map conjuncts_by_time;
    VEC(WarpSyncs) dropped;
    Map dropped_by_warp;
} SymbolicLog;

/* NULL for an access that is certain. */
static inline const SymbolicAccess *symbolic_access(const SymbolicLog *log, const Op *access) {
    uint32_t index = map_get(&log->access_by_time, KEY(access->time));
    return index ? &log->accesses.at[index - 1] : NULL;
}

#endif
