/* Edits of a skeleton that stand for edits of the source: each applies wherever its statement ran. */
#ifndef WARPSPIN_REVIEW_EDIT_H
#define WARPSPIN_REVIEW_EDIT_H
#include "review/warp_map.h"

typedef enum {
    /* These add `ops`. Consecutive ops of the statement are one run of it. */
    EDIT_ADD_BEFORE,
    EDIT_ADD_AFTER,
    EDIT_ADD_AT_END, /* of each warp */
    EDIT_DRAIN, /* before each run, waits for the last phase of each mbarrier on which the warp has expected bytes */
    /* These change the statement's ops of the `kinds`. */
    EDIT_ADD_AFTER_WRITES, /* adds `ops` after each of them that writes */
    EDIT_DROP,
    EDIT_MOVE,       /* to after the next run of `target` */
    EDIT_SET_COUNT,  /* to `value` */
    EDIT_ADD_COUNT,  /* `value` */
    EDIT_ADD_BYTES,  /* `value` */
    EDIT_FLIP,       /* the parity */
    EDIT_STRENGTHEN, /* to at least the order and scope of ops[0] */
    EDIT_RELAX,
    EDIT_COMMIT, /* an arrival lands when the thread's tensor-core work is done */
    EDIT_BLOCK,  /* bar.arrive becomes bar.sync */
    EDIT_FREE,   /* an allocation that its CTA never frees is freed at the warp's end */
} EditKind;

#define OP_BIT(kind) (UINT32_C(1) << (kind))

typedef struct {
    EditKind kind;
    Site statement, target;
    Warps warps;
    uint32_t kinds; /* OP_BITs */
    int32_t value;
    Op ops[2]; /* an OP_WAIT's parity alternates from run to run */
    size_t op_count;
    bool needs_ptx;     /* no skeleton can show its effect */
    bool precedes_test; /* with EDIT_ADD_BEFORE: it goes ahead of the branch that leads to the statement */
    const char *words;  /* what to do, as an order */
} Edit;
typedef VEC(Edit) Edits;

typedef struct {
    Skeleton *skeleton; /* NULL if some edit has no counterpart in the source */
    unsigned waits;     /* added or made longer, in the CTA that has most */
    uint64_t hash;      /* equal for edits with the same effect */
    /* These have a bit for each edit. */
    uint32_t span_loops; /* a run of its statement may be several rounds of a loop */
    uint32_t widen;      /* what it adds needs lanes that skip the statement */
} Edited;

/* A copy with the edits, in their order. Its ops have the times of their neighbours until skeleton_retime. */
Edited skeleton_edit(Arena *arena, const Skeleton *skeleton, Edits edits);
/* Gives the ops of an edited copy distinct times, as near to the order of the original run as their lanes allow. */
void skeleton_retime(Skeleton *skeleton);
/* Whether an edit put the op there. */
bool op_is_added(const Skeleton *skeleton, const Op *op);

#endif
