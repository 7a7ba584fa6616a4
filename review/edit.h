/* Edits of a skeleton that stand for edits of the source: each applies wherever its statement ran. */
#ifndef WARPSPIN_REVIEW_EDIT_H
#define WARPSPIN_REVIEW_EDIT_H
#include "extract/ptx/module.h"
#include "review/warp_map.h"
#include "skeleton/useful_lines.h"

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
    /* These are never made to a skeleton. */
    EDIT_ADD_AT_START, /* of the kernel */
    EDIT_REPLACE,      /* the opcode, with `ptx` */
    EDIT_UNCACHE,      /* every ld.global.nc of the kernel becomes a plain load */
    EDIT_ORDER,        /* the host adds `wait` */
} EditKind;

/* Work like the `later` item waits for the last work before it that is like the `earlier`. All three are indexes. */
typedef struct {
    uint32_t process, earlier, later;
} HostWait;

#define OP_BIT(kind) (UINT32_C(1) << (kind))

typedef struct {
    EditKind kind;
    Site statement, target;
    Warps warps;
    uint32_t kinds; /* OP_BITs */
    int32_t value;
    Op ops[2]; /* an OP_WAIT's parity alternates from run to run */
    size_t op_count;
    bool needs_ptx;    /* no skeleton can show its effect */
    unsigned tests;    /* what it adds goes outside so many of the branches that lead to the statement */
    const char *words; /* what to do, as an order */

    /* A direct edit needs no skeleton: its statement is one instruction, with the copies that the compiler has made. */
    bool is_direct;
    const char *ptx; /* what it adds */

    /* In a workload */
    const PtxFunction *kernel; /* NULL for EDIT_ORDER */
    HostWait wait;

    /* For a report. See edit_describe. */
    const char *who;
    Site shown; /* the statement, as a report names it */
} Edit;
typedef VEC(Edit) Edits;
enum { MOST_EDITS = 32 }; /* that are made at once */
/* Each is one idea, in one edit or a few that only work together. */
typedef VEC(Edits) Proposals;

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
/* Fills in `who` and `shown`, unless the edit has them. */
void edit_describe(Arena *arena, const WarpMap *map, const Wrappers *wrappers, Edit *edit);
/* Whether an edit put the op there. */
bool op_is_added(const Skeleton *skeleton, const Op *op);

#endif
