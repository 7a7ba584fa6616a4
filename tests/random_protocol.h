/* Small random protocols for one CTA: straight lists of steps, one for each warp. */
#ifndef WARPSPIN_TESTS_RANDOM_PROTOCOL_H
#define WARPSPIN_TESTS_RANDOM_PROTOCOL_H
#include <stdbool.h>
#include <stdint.h>

enum { MOST_WARPS = 4, MOST_ACTS = 40, MOST_MBARRIERS = 4, NAMED_BARRIERS = 4, FLAGS = 2, TILES = 3, TILE_BYTES = 128 };

/* `object` is a tile, an mbarrier, a named barrier or a flag in global memory. */
typedef enum {
    ACT_READ,          /* each lane its own word of the tile */
    ACT_READ_FIRST,    /* every lane the word of lane 0 */
    ACT_READ_SECOND,   /* lane 0 the word of lane 1 */
    ACT_WRITE,         /* each lane its own word */
    ACT_CP_ASYNC,      /* likewise */
    ACT_CP_WAIT,       /* cp.async.wait_all */
    ACT_CP_ARRIVE,     /* cp.async.mbarrier.arrive.noinc */
    ACT_BULK_LOAD,     /* lane 0 fills the tile; `amount` is the mbarrier */
    ACT_BULK_STORE,    /* lane 0 copies the tile out, as a group of its own */
    ACT_BULK_WAIT,     /* leaves `amount` groups pending */
    ACT_PROXY_FENCE,   /* fence.proxy.async */
    ACT_FENCE,         /* fence.acq_rel.cta */
    ACT_SYNC_WARP,     /* bar.warp.sync */
    ACT_BAR_SYNC,      /* of `amount` warps, or with 0 of all that have not exited */
    ACT_BAR_ARRIVE,    /* of `amount` warps */
    ACT_INIT,          /* lane 0; expects `amount` arrivals */
    ACT_ARRIVE,        /* `amount` times for each lane */
    ACT_ARRIVE_EXPECT, /* lane 0; expects `amount` bytes and arrives */
    ACT_EXPECT,        /* lane 0; expects `amount` bytes */
    ACT_WAIT,          /* for the parity `amount` */
    ACT_FLAG_ADD,      /* lane 0 adds 1 */
    ACT_FLAG_SET,      /* lane 0 stores `amount` */
    ACT_FLAG_REACH,    /* spins until the flag is at least `amount` */
    ACT_FLAG_MATCH,    /* spins until it is just that */
    ACT_KINDS
} ActKind;

/* A warp has two sides, whose lanes act alike: lane 0, and the other 31. */
typedef enum { LEADER = 1, FOLLOWERS = 2, WHOLE_WARP = 3 } Sides;

typedef struct {
    ActKind kind;
    Sides sides;
    int object, amount;
    bool relaxed;
} Act;

typedef struct {
    int warps;
    int length[MOST_WARPS];
    Act acts[MOST_WARPS][MOST_ACTS];
    bool reads_need_proxy_fence; /* the read-then-async-write assumption is off */
    bool is_table_driven;        /* the kernel is a loop in which all steps of a kind share one instruction */
    bool correct_by_construction;
} Protocol;

Protocol random_protocol(uint32_t seed);
/* The caller frees it with g_free. */
char *protocol_ptx(const Protocol *protocol);

#endif
