/* A protocol while it is drawn, and the pieces that its families share. */
#ifndef WARPSPIN_TESTS_RANDOM_DRAFT_H
#define WARPSPIN_TESTS_RANDOM_DRAFT_H
#include "tests/random_protocol.h"
#include <glib.h>

/* The flags of one cluster, where each has its own. */
enum { CLUSTER_FLAGS = 2 };

typedef struct {
    Protocol protocol;
    GRand *random;
    bool is_replicated;           /* every cluster does what the first does, to its own global memory */
    int expected[MOST_MBARRIERS]; /* 0 while an mbarrier is unused */
    int phases[MOST_CTAS][MOST_MBARRIERS];
    int flag_values[CLUSTER_FLAGS];
    int flags_used, named_used, mbarriers_used;
} Draft;

static inline int below(Draft *draft, int limit) { return g_rand_int_range(draft->random, 0, limit); }
static inline bool one_in(Draft *draft, int odds) { return below(draft, odds) == 0; }
#define ONE_OF(draft, ...) ((const int[]){__VA_ARGS__}[below(draft, sizeof((int[]){__VA_ARGS__}) / sizeof(int))])

void shape_grid(Draft *draft, int clusters, int cluster_size, int warps);
/* One cluster, or now and then enough copies of it for the outline. */
void shape_replicas(Draft *draft, int cluster_size, int warps);

Party everyone(const Draft *draft);
/* Where clusters are replicated, `cta` is a rank. */
Party one_warp(const Draft *draft, int cta, int warp);
Party whole_cta(const Draft *draft, int cta);
/* Gives each replica `count` global objects of its own. */
Spread replica_spread(const Draft *draft, int count);

void insert_act(Draft *draft, int place, Act act);
void add_act(Draft *draft, Party party, Act act);
/* ADD(party, KIND, SIDES, then any other fields by name) */
#define ADD(party, what, ...) add_act(draft, party, (Act){.kind = what, .sides = __VA_ARGS__})

int some_arrivals(Draft *draft);
/* Publishes what the whole warp has done, with `arrivals` arrivals: 32, or a few by lane 0. */
void add_release(Draft *draft, Party party, int mbarrier, int arrivals, Whereabouts where, Distance scope);
void add_acquire(Draft *draft, Party party, int mbarrier, int parity, Distance scope);
/* `flag` is a write, or a read, with its sides, object, amount, spread and scope. These choose how it is ordered. */
void add_flag_release(Draft *draft, Party party, Act flag);
void add_flag_acquire(Draft *draft, Party party, Act flag);

/* A read of any of the three kinds. */
Act some_read(Draft *draft, int tile);
/* Makes a read or a write volatile, relaxed, atomic or past L1, or leaves it weak. */
Act with_some_strength(Draft *draft, Act access);
void add_bulk_load(Draft *draft, Party party, int tile, int mbarrier);
void add_bulk_store(Draft *draft, Party party, int tile);
void add_cluster_barrier(Draft *draft, Party party);
/* Starts the protocol with the init of each mbarrier in use, and a barrier of the CTA or the cluster. */
void insert_prologue(Draft *draft);

#define AS_DRAWER(id, name, weight) void draw_##name(Draft *draft);
FAMILIES(AS_DRAWER)

/* Makes some acts depend on the unknown input, in ways that keep a correct protocol correct. */
void add_unknown_input(Draft *draft);
/* Makes one small change, which most often breaks the protocol. */
void damage(Draft *draft);

#endif
