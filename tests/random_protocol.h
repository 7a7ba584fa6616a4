/* Small random protocols. One list of acts serves the whole grid, and each act says which threads take it. */
#ifndef WARPSPIN_TESTS_RANDOM_PROTOCOL_H
#define WARPSPIN_TESTS_RANDOM_PROTOCOL_H
#include <stdbool.h>
#include <stdint.h>

enum {
    MOST_CTAS = 12,
    MOST_WARPS = 5, /* in a CTA */
    MOST_ACTS = 128,
    MOST_MBARRIERS = 4,
    NAMED_BARRIERS = 4,             /* number 0 is for the whole CTA, and has no count */
    ALLOC_BARRIER = NAMED_BARRIERS, /* one more, which only passes on the address of tensor memory */
    FLAGS = 16,
    TILES = 3, /* in shared memory */
    TILE_BYTES = 128,
    ACCUMULATORS = 2, /* in an allocation of tensor memory, of 16 columns each */
    INPUT_BITS = 2,
    WARPGROUP = 4
};

/* `object` is a tile, an accumulator, an mbarrier, a named barrier or a flag. No loaded data is ever used. */
typedef enum {
    ACT_READ,        /* each lane its own word of the tile */
    ACT_READ_FIRST,  /* every lane the word of lane 0 */
    ACT_READ_SECOND, /* lane 0 the word of lane 1 */
    ACT_WRITE,       /* each lane its own word: a value of its own, or with `amount` one that all such writes store */
    ACT_ATOMIC,      /* each lane its own word; `amount` is an AtomicKind */

    ACT_CP_ASYNC,   /* each lane its own word */
    ACT_CP_WAIT,    /* cp.async.wait_all */
    ACT_CP_ARRIVE,  /* cp.async.mbarrier.arrive.noinc */
    ACT_BULK_LOAD,  /* lane 0 fills the tile; `amount` is the mbarrier, in the tile's CTA */
    ACT_BULK_STORE, /* lane 0 copies the tile out, as a group of its own */
    ACT_BULK_WAIT,  /* leaves `amount` groups pending */

    ACT_PROXY_FENCE, /* fence.proxy.async */
    ACT_FENCE,       /* fence.acq_rel */
    ACT_FENCE_SC,    /* fence.sc.gpu */

    ACT_SYNC_WARP,      /* bar.warp.sync */
    ACT_BAR_SYNC,       /* of `amount` warps, or with 0 of all that have not exited */
    ACT_BAR_ARRIVE,     /* of `amount` warps */
    ACT_CLUSTER_ARRIVE, /* each warp takes this and the next in turn */
    ACT_CLUSTER_WAIT,

    ACT_INIT,          /* lane 0; expects `amount` arrivals */
    ACT_ARRIVE,        /* `amount` times for each lane */
    ACT_ARRIVE_EXPECT, /* lane 0; expects `amount` bytes and arrives */
    ACT_EXPECT,        /* lane 0; expects `amount` bytes */
    ACT_WAIT,          /* for the parity `amount` */

    ACT_FLAG_ADD,    /* lane 0 adds 1 */
    ACT_FLAG_SET,    /* lane 0 stores `amount` */
    ACT_FLAG_REACH,  /* spins until the flag is at least `amount` */
    ACT_FLAG_MATCH,  /* spins until it is just that */
    ACT_FLAG_TEST,   /* lane 0 reads it once, and passes if it is at least `amount` */
    ACT_FLAG_TICKET, /* lane 0 adds 1, and passes if it was `amount` */

    ACT_WGMMA,      /* warps 0 to 3 read the tile, as a group of its own */
    ACT_WGMMA_WAIT, /* leaves `amount` groups pending */

    ACT_TMEM_ALLOC,
    ACT_TMEM_ADDRESS, /* every warp reads the allocation's address */
    ACT_TMEM_FREE,
    ACT_MMA,       /* lane 0 reads the tile `amount` and adds to the accumulator */
    ACT_COMMIT,    /* lane 0; tcgen05.commit */
    ACT_TMEM_LOAD, /* the warp's quarter of the accumulator */
    ACT_TMEM_STORE,
    ACT_TMEM_LOAD_WAIT,
    ACT_TMEM_STORE_WAIT,
    ACT_KINDS
} ActKind;

/* A warp has two sides, whose lanes act alike: lane 0, and the other 31. */
typedef enum { LEADER = 1, FOLLOWERS = 2, WHOLE_WARP = 3 } Sides;

/* Each of these warps in each of these CTAs. Both are masks. */
typedef struct {
    unsigned ctas, warps;
} Party;

typedef enum {
    ALWAYS,
    IF_INPUT_SET, /* the bit `input_bit` of an unknown word */
    IF_INPUT_CLEAR,
    IF_PASSED /* lane 0's last test or ticket */
} Guard;

/* Where an object lies. A cluster has one CTA or two. */
typedef enum { AT_HOME, AT_PEER, AT_BOTH, AT_GLOBAL } Whereabouts;

/* A scope, and how far apart two threads are. */
typedef enum { WITHIN_CTA, WITHIN_CLUSTER, WITHIN_GPU, DISTANCES } Distance;

/* PAST_L1 is a weak access with .cg. A flag is strong in any case, and may be volatile. */
typedef enum { DATA_WEAK, DATA_PAST_L1, DATA_VOLATILE, DATA_RELAXED } DataStrength;
typedef enum { BY_ADD, BY_MAX, BY_EXCHANGE, ATOMIC_KINDS } AtomicKind;

/* A global tile or a flag is number `object + stride * (ctaid / divisor % modulus)`. */
typedef struct {
    int stride, divisor, modulus;
} Spread;

typedef struct {
    ActKind kind;
    Sides sides;
    int object, amount;
    Party party;
    Guard guard;
    int input_bit;
    Whereabouts where;
    Spread spread;
    DataStrength strength;
    Distance scope;
    bool relaxed;  /* of synchronization: neither release nor acquire */
    bool peeks;    /* a wait: it is skipped if a test just before it passes */
    bool is_fixed; /* other acts make no sense without it */
} Act;

/* The assumptions whose policy varies. Each that is false makes what it excuses an error. */
typedef struct {
    bool remote_arrive_scope, read_then_async_write, warpgroup_completion, relaxed_flag_acquire, converged_lanes;
} Assumed;

#define FAMILIES(X)                                                                                                    \
    X(RING, ring, 3)                                                                                                   \
    X(HANDOFFS, handoffs, 3)                                                                                           \
    X(JUMBLE, jumble, 2)                                                                                               \
    X(CLUSTER_RING, cluster_ring, 2)                                                                                   \
    X(CLUSTER_HANDOFFS, cluster_handoffs, 3)                                                                           \
    X(GRID_HANDOFFS, grid_handoffs, 3)                                                                                 \
    X(GRID_TILES, grid_tiles, 4)                                                                                       \
    X(GRID_FLAGS, grid_flags, 3)                                                                                       \
    X(LOOK_BACK, look_back, 1)                                                                                         \
    X(LASTS, lasts, 1)                                                                                                 \
    X(COUNTERS, counters, 2)                                                                                           \
    X(STRONG_DATA, strong_data, 2)                                                                                     \
    X(WGMMA, wgmma, 2)                                                                                                 \
    X(TCGEN05, tcgen05, 2)                                                                                             \
    X(TCGEN05_PAIR, tcgen05_pair, 1)

#define AS_FAMILY(id, name, weight) FAMILY_##id,
typedef enum { FAMILIES(AS_FAMILY) FAMILY_COUNT } Family;

typedef struct {
    Family family;
    int clusters, cluster_size, warps;
    int length;
    Act acts[MOST_ACTS];
    Assumed assumed;
    bool is_table_driven; /* the kernel is a loop in which all acts of one form share an instruction */
    bool correct_by_construction;
} Protocol;

static inline int protocol_ctas(const Protocol *protocol) { return protocol->clusters * protocol->cluster_size; }
static inline bool is_data_act(ActKind kind) { return kind <= ACT_ATOMIC; }
static inline bool is_mbarrier_act(ActKind kind) { return kind >= ACT_INIT && kind <= ACT_WAIT; }
static inline bool is_flag_act(ActKind kind) { return kind >= ACT_FLAG_ADD && kind <= ACT_FLAG_TICKET; }
static inline bool is_wgmma_act(ActKind kind) { return kind == ACT_WGMMA || kind == ACT_WGMMA_WAIT; }
static inline bool is_tcgen05_act(ActKind kind) { return kind >= ACT_TMEM_ALLOC; }

static inline Distance protocol_distance(const Protocol *protocol, int cta, int other) {
    if (cta == other) return WITHIN_CTA;
    return cta / protocol->cluster_size == other / protocol->cluster_size ? WITHIN_CLUSTER : WITHIN_GPU;
}

/* Whether a warp comes to the act, given the unknown input. IF_PASSED is left to the run. */
static inline bool takes_part(const Act *act, int cta, int warp, unsigned input) {
    bool is_set = input >> act->input_bit & 1;
    if (act->guard == (is_set ? IF_INPUT_CLEAR : IF_INPUT_SET)) return false;
    return act->party.ctas >> cta & 1 && act->party.warps >> warp & 1;
}

static inline bool has_act(const Protocol *protocol, bool (*is_wanted)(const Act *)) {
    for (int place = 0; place < protocol->length; place++)
        if (is_wanted(&protocol->acts[place])) return true;
    return false;
}

Protocol random_protocol(uint32_t seed);
const char *family_name(Family family);
/* Takes an act out, and with an arrival at the cluster barrier its wait. */
void protocol_drop(Protocol *protocol, int place);
/* False if it does what PTX gives no meaning and the oracle does not model, such as a cluster wait with no arrival. */
bool protocol_is_well_formed(const Protocol *protocol);

/* The kernel. Its first line is the command that checks it. The caller frees it with g_free. */
char *protocol_ptx(const Protocol *protocol);
/* Likewise, and fills in the line of each act. */
char *protocol_ptx_with_lines(const Protocol *protocol, int lines[MOST_ACTS]);

#endif
