/* The state of a proof. Calls go one way: explore, then edge, then the others. */
#ifndef WARPSPIN_EXTRACT_PROOF_PROVER_H
#define WARPSPIN_EXTRACT_PROOF_PROVER_H
#include "extract/machine/machine.h"
#include "extract/machine/page.h"
#include "extract/program/live.h"
#include "extract/program/thread_loops.h"
#include "extract/proof/proof.h"
#include "extract/proof/widen.h"
#include "extract/terms/substitute.h"

#define NO_NODE UINT32_MAX

/* An op that allocates, frees, initializes or invalidates, with those before it on the way. */
typedef struct History {
    const struct History *before;
    Op op;
    uint32_t actor;
    uint64_t hash; /* of all of them, in any order */
} History;

/* The lanes that decide first on the edges from a node. */
typedef struct {
    uint32_t actor, pc;
    Lanes lanes;
} Grant;

typedef struct Frame Frame;

/* Where all warps are blocked, or about to decide whether a loop goes on. */
typedef struct {
    const Frame *frame; /* what all states of its shape share */
    Valuation valuation;
    Grant grant;
    Arena *arena; /* of its edges */
    VEC(struct Edge) edges;
    uint32_t source;   /* the node whose edges alone lead here, or NO_NODE if several do */
    uint32_t seen_run; /* the run of that node from which its valuation comes */
    unsigned widenings;
    bool is_queued;
} Node;

/* One instruction's accesses to global memory. */
typedef struct {
    uint32_t actor, pc;
    Lanes lanes;
    Mode mode;
    uint32_t likeness;  /* equal and not 0: updates that commute */
    bool is_within_cta; /* so they do only there */
    bool is_async, is_noncoherent;
    uint32_t size;
    const Area *area;
    const Value *addresses, *guards; /* by lane; of a box, its coordinates and no guards */
    const TensorMap *map;            /* NULL unless it is a box */
    Value serial;                    /* of an asynchronous write: how many its warp has made before */
    size_t conditions;               /* so many of the edge's hold */
} GlobalAccess;

typedef struct {
    uint32_t actor;
    Op op;
} EdgeOp;

typedef struct Edge {
    uint32_t to; /* NO_NODE if the cluster exits */
    VEC(EdgeOp) ops;
    VEC(OpNote) notes; /* by time, from 1 */
    VEC(GlobalAccess) globals;
    Values conditions;
    const History *history;
} Edge;

/* A warp has a fact for each way of each branch. That a loop goes on is a way of its own, and holds only within it.
 * A value that is the same throughout a run stays settled for good, with its term in the place of a pc. */
typedef enum { FACT_FALSE, FACT_TRUE, FACT_GOES_ON, FACT_SETTLED } FactKind;
static inline uint64_t fact_key(uint32_t actor, uint32_t pc, FactKind kind) {
    return (uint64_t)actor << 40 | (uint64_t)pc << 8 | kind;
}
static inline uint32_t fact_actor(uint64_t key) { return (uint32_t)(key >> 40); }
static inline uint32_t fact_pc(uint64_t key) { return (uint32_t)(key >> 8); }
static inline FactKind fact_kind(uint64_t key) { return (FactKind)(key & UINT8_MAX); }

typedef VEC(bool) Outcomes;
typedef struct {
    uint32_t term;
    uint64_t bits;
} Settled;

/* The rounds that a warp has made on one edge, of loops that were known to go on. */
typedef struct {
    uint32_t total;
    uint32_t chosen;              /* those in which the edge has made a choice */
    uint32_t longest, longest_at; /* the most in a row, and the branch that let them go on */
} KnownRounds;

/* What is learnt of an instruction. */
enum { SEEN_KNOWN = 1, SEEN_OPEN = 2, ENDS_LONG_LOOP = 4, IS_BLURRED = 8, HAS_UNKNOWN_ADDRESS = 16 };

/* One edge while it runs. */
typedef struct {
    Arena *arena; /* lasts as long as the run */
    Node *node;
    Edge edge;
    Outcomes outcomes; /* of its choices: first those that it is given, and then those that it makes */
    size_t choices;
    Map decided; /* by condition: 1 + its truth */
    Map settled; /* by term: 1 + the place of its value in `values` */
    VEC(uint64_t) values;
    VEC(Settled) parts;   /* of large terms */
    Substitution simpler; /* puts those in */
    Facts facts;
    Grant grant, pause; /* each has no lanes if there is none */
    unsigned pause_depth;
    uint32_t granted_test; /* the term of the guard that the granted lanes have passed */
    Map abreast;           /* the actors that have gone along */
    uint32_t wins;
    uint32_t *carried_ops; /* by actor: how many of its ops only stand for reads of earlier edges */
    int32_t *mmas;         /* by actor: its wgmmas, less those of its warpgroup's first warp */
    Value *tallies;        /* see wins_so_far and async_writes_so_far */
    KnownRounds *rounds;   /* by actor */
    Map streaks;           /* by actor and branch: such rounds in a row */
    Map choices_seen;      /* likewise: 1 + the choices that had been made in the last */
    bool may_stay_unknown; /* the value that is being settled */
    bool is_doubted;
} EdgeRun;

/* The word whose tickets are tiles. */
typedef struct {
    uint64_t first_tile; /* that of the first ticket; those before it are the clusters' own */
    uint64_t end;        /* of all tickets that are followed, likewise as a tile */
    Interval bytes;
    uint64_t amount; /* 0 until the first draw */
} TileCounter;

/* The count that a size gives is (size + offset) / unit. */
typedef struct {
    uint32_t size; /* a leaf; 0 until one is chosen */
    int64_t offset;
    uint64_t unit, period;
} SizeCases;

struct Proof {
    Arena *arena;
    ProofRequest request;
    Extractor *extractor;
    Unknowns unknowns;
    Values premises;
    TileCounter *counter; /* NULL unless tickets are followed */
    bool guesses_flags;   /* a read of one gets any value */
    Doubts doubts;
    bool is_declined; /* some doubt has no conditions, so exploring is of no use */

    /* What one exploration learns for the next, by register or by word of memory. */
    Map counts;        /* it takes too many values for each to have nodes of its own */
    Map long_counts;   /* even more than a ring has stages */
    bool *is_position; /* an address or an operand that must be known has come from it */
    Map periods;       /* of one that counts: its remainder by this belongs to the shape */
    unsigned refinements;
    SizeCases cases;
    uint8_t *traits; /* by pc */

    /* One exploration. */
    Arena *round;
    Machine machine;
    Extraction extraction;
    Diag diag;
    RunningCta *ctas;
    Value cluster[3];
    Liveness *liveness;
    const bool *is_ring, *is_counting; /* by register */
    Indexes tracked;                   /* registers */
    Map values_seen, value_counts, cell_index;
    VEC(Cell *) cells;
    VEC(Node *) nodes;
    Map node_index;
    Map carried_sites;     /* reads whose result may still be unused on a later edge */
    Value map_offset;      /* what the cluster adds to the address of each tensor map in global memory */
    Map written_areas;     /* where global memory is left out; 0 stands for any */
    Map read_areas;        /* those whose values matter, each with 1 + the pc of a load */
    Map thread_loop_index; /* by branch and version of the slice */
    VEC(const ThreadLoop *) thread_loops;
    EdgeRun run;

    Graph *graph;
    VEC(const Edge *) edges; /* as in the graph */
    bool has_async_writes, leaves_out_order;
};

static inline Proof *proof_of(const Step *step) { return step->machine->hook_state; }
/* It takes guesses that suit production kernels, and gives up soon. A plainer proof follows if it fails. */
static inline bool is_first_try(const Proof *proof) { return proof->request.is_brisk || proof->request.splits_size; }
static inline uint32_t actor_count(const Proof *proof) {
    return proof->machine.skeleton->cluster_size * proof->machine.skeleton->warps_per_cta;
}
static inline uint32_t actor_of(const Proof *proof, const RunningWarp *warp) {
    return warp->cta->rank * proof->machine.skeleton->warps_per_cta + warp->index;
}
static inline RunningWarp *warp_of(const Proof *proof, uint32_t actor) {
    uint32_t warps = proof->machine.skeleton->warps_per_cta;
    return &proof->ctas[actor / warps].warps[actor % warps];
}

static inline bool is_stand_in(const Op *op) {
    return op->kind == OP_ACCESS && op->space == SPACE_GLOBAL && op->unit == UNIT_BULK_TARGET;
}

/* Tallies are counts that the kernel does not keep. They are widened with its own, and so bound those or tell apart
 * the times at which an instruction runs. They are the first slots of a valuation. */
enum { TALLY_OF_WINS, FIRST_TALLY_OF_WRITES };
static inline uint32_t tally_count(const Proof *proof) { return FIRST_TALLY_OF_WRITES + actor_count(proof); }
static inline Value *wins_so_far(const Proof *proof) { return &proof->run.tallies[TALLY_OF_WINS]; }
static inline Value *async_writes_so_far(const Proof *proof, uint32_t actor) {
    return &proof->run.tallies[FIRST_TALLY_OF_WRITES + actor];
}

/* doubts.c. `pc` may be NO_PC, and the conditions are copied. */
void add_doubt(Proof *proof, uint32_t pc, const Values *conditions, const char *message);
/* Each of these two ends the edge. */
void doubt_edge(Proof *proof, uint32_t pc, const char *message);
void decline(Proof *proof, uint32_t pc, const char *message);

/* choices.c: the hooks of the same names. */
bool proof_pauses(Step *step);
bool proof_settles(Step *step, Value condition);
bool proof_is_possible(Step *step, Value condition);
bool proof_bars_assumption(const Step *step);
bool proof_is_of_data(Step *step, Value value);
bool proof_decide(Step *step, Value condition);
bool proof_concrete(Step *step, Value value, const char *what, uint64_t *bits);
Value proof_settle_address(Step *step, Value address);
/* For the rest of the edge. */
void note_settled(Proof *proof, Settled settled);
void set_fact(EdgeRun *run, uint64_t key, Value condition);
/* For what holds of a new unknown that this instruction gives. */
void learn_fact(Step *step, Value condition);
/* Whether the edge takes the other way than the first at its next choice. */
bool choose_way(Proof *proof);
/* Likewise, whether a try_cancel or a ticket gives a tile. */
bool wins_another(Proof *proof);
/* The condition that a cluster can win so many. No tile is won twice, which bounds all that counts its tiles. */
Value has_tiles_for(const Proof *proof, Value wins);

/* known_loops.c */
/* Sees a branch that may end a loop, and returns whether it is a place to pause even if its way is known. */
bool ends_long_loop(Step *step, bool stays, bool is_open);
Value proof_hidden_zero(const Step *step);
bool is_blurred(Proof *proof, Value value);
/* Keeps the machine from folding the comparisons that get a hidden zero. */
void slow_blurred_comparisons(Proof *proof);

/* size_cases.c */
/* Sees a value that must be known, or that ends a loop. True if the proof starts again with more cases. */
bool refines_size_cases(Step *step, Value value);
/* After a load. */
void split_loaded_size(Step *step);

/* thread_loops.c */
/* Whether the next would act at this branch. */
bool is_at_thread_loop(Step *step);
bool proof_finishes_loop(Step *step);

/* narrow.c */
void narrow(Proof *proof, Arena *arena, Valuation *valuation);

/* state.c and restore.c */
typedef struct {
    uint64_t shape[2];
    const Frame *frame;
    Valuation valuation;
} State;
/* Of the machine as it stands. It may make further choices. */
State capture_state(Proof *proof, Arena *arena);
const Frame *keep_frame(Proof *proof, const Frame *frame);
void restore_state(Proof *proof, const Node *node);
/* Makes the shape tell apart the values from which an instruction's operands come. False if it does already. */
bool refine_positions(Proof *proof, const Insn *insn);
/* Makes the shape tell apart the remainders by `period` of the counters in `value`. False if it does already. */
bool refine_period(Proof *proof, Value value, uint64_t period);

/* global_accesses.c: hooks, and handlers in the place of the machine's own. */
bool proof_takes_global(Step *step, Lanes lanes, unsigned operand, StateSpace state, uint64_t size);
/* Whether this is the address of a tensor map in global memory, which is then taken to be that of the first cluster. */
bool names_own_map(Step *step, Value address, Value unknown_part);
void proof_take_box(Step *step, Op in_tensor, const TensorMap *map);
void proof_load(Step *step);
/* Whether it has given a strong read or an atomic its result. */
bool guesses_flag(Step *step);

/* tickets.c */
/* False if the flags that the runs have met cannot be one counter of tiles. */
bool allow_tickets(Proof *proof, const Extractor *model);
/* Sees a condition. True if it shows how many tiles there are, and the proof starts again. */
bool learns_last_tile(Step *step, Value condition);
void proof_atomic(Step *step);
/* Whether an access that draws no ticket may touch the counter. */
bool may_touch_counter(const Proof *proof, const GlobalAccess *access);

/* edge.c */
void start_machine(Proof *proof);
Values conditions_of(const Proof *proof, Arena *arena, const Valuation *valuation);
/* Runs from a node, or from the start, to the next pause. False if the edge ends in a doubt or the proof starts anew.
 */
bool run_edge(Proof *proof, Node *node, Outcomes outcomes);

/* explore.c: runs edges until the graph is closed, or there are doubts. */
void close_graph(Proof *proof);

/* The last passes, over the edges of the finished graph. */
void assemble_graph(Proof *proof);
void check_global_memory(Proof *proof, const Intervals *written);

#endif
