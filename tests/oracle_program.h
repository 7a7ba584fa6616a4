/* What the oracle runs: a protocol under one input, laid out as a straight list of steps for each thread.
 * A thread here is one side of a warp. */
#ifndef WARPSPIN_TESTS_ORACLE_PROGRAM_H
#define WARPSPIN_TESTS_ORACLE_PROGRAM_H
#include "tests/random_protocol.h"

enum {
    PROGRAM_THREADS = 24,
    PROGRAM_STEPS = 512,
    PROGRAM_ACCESSES = 384,
    PROGRAM_DEMANDS = 4096,
    PROGRAM_MBARRIERS = 10,
    PROGRAM_NAMED = 10,
    PROGRAM_SIGNALS = 16,
    PROGRAM_FLAG_WRITES = 10
};

/* A set of accesses. Only those that a later one must know of have a bit. */
typedef uint64_t Events;

/* What a thread can know of an access. */
typedef enum {
    HAS_HAPPENED,         /* it is over, by any chain of synchronization, relaxed or not */
    IS_ISSUED,            /* its start happens before, as for IS_LENIENTLY_ORDERED */
    IS_PUBLISHED,         /* it would happen before if every wait and flag read were an acquire */
    IS_LENIENTLY_ORDERED, /* it would happen before if mbarriers had cluster scope; only under remote-arrive-scope */
    IS_ORDERED,           /* it happens before */
    IS_PROXIED,           /* and a proxy fence lies between */
    IS_FLUSHED,           /* and a fence.sc of GPU scope lies between */
    FACTS
} Fact;

typedef enum { TO_DATA, TO_INIT, TO_USE, TO_START, TO_EXIT, TO_ALLOCATE, TO_JOIN_PAIR, TO_FREE } Purpose;
typedef enum { ON_TILE, ON_MBARRIER, ON_GLOBAL_TILE, ON_FLAG, ON_ACCUMULATOR, ON_CTA } Medium;

/* One thread's part of an act. The start and end of an mbarrier, an allocation or a CTA are accesses too. */
typedef struct {
    const Act *act; /* NULL for a CTA's start or exit */
    int cta, warp;
    Purpose purpose;
    Medium medium;
    int owner, object; /* `owner` is the CTA whose memory it is */
    unsigned parts;    /* a mask of what it touches of the object */
    bool writes;
    bool is_async;     /* it goes on after its step */
    bool is_signalled; /* of a flag: some thread's course depends on this word */
    Events bit;
    int first_demand, demands_end;
} Access;

/* What a later access must know of an earlier one. */
typedef struct {
    const char *kind; /* of the flaw otherwise; NULL if they need no order */
    unsigned facts;   /* a mask, of which any one will do; if 0, the later must not come at all */
    bool needs_proxy_fence;
    bool is_undefined;
} Requirement;

typedef struct {
    const Access *earlier;
    Requirement requirement;
} OrderDemand;

/* At an mbarrier. A signal is one that lands some time after its step. */
typedef struct {
    const Act *act;
    int mbarrier, owner;
    int lanes, arrivals, bytes; /* each lane brings so many of both */
    Distance distance;
    Events completes;
} Arrival;

typedef struct {
    const Act *act;
    int object; /* the program's number for an mbarrier or a named barrier, or a flag's own */
    int first_access, accesses_end;
    int first_signal, signals_end;
    Events issues, completes;
    bool is_joint; /* both sides of the warp take it at one moment */
    int ordinal; /* among the thread's acts of this kind, from 1; for a wgmma wait, of the last wgmma that it covers */
} ThreadStep;

typedef struct {
    int cta, warp;
    Sides side;
    const ThreadStep *steps;
    int length;
} ThreadCode;

/* The threads are in the order of CTAs and warps, lane 0 first. */
typedef struct {
    const Protocol *protocol;
    ThreadCode threads[PROGRAM_THREADS];
    ThreadStep steps[PROGRAM_STEPS];
    Access accesses[PROGRAM_ACCESSES];
    OrderDemand demands[PROGRAM_DEMANDS];
    Arrival signals[PROGRAM_SIGNALS];
    int mbarriers[MOST_CTAS][MOST_MBARRIERS], named[MOST_CTAS][NAMED_BARRIERS + 1]; /* numbers from 1 */
    const Access *starts[MOST_CTAS], *exits[MOST_CTAS];
    int thread_count, step_count, access_count, demand_count, signal_count, mbarrier_count, named_count;
    bool is_too_large;
} OracleProgram;

/* Whether the instruction itself makes the lanes of a warp meet. */
bool is_aligned_act(const Act *act);
static inline int lanes_of(Sides side) { return side == LEADER ? 1 : 31; }

/* The CTAs, as a mask, of `cta`'s cluster and of all that share flags with it. No others can affect what they do. */
unsigned linked_ctas(const Protocol *protocol, unsigned input, int cta);
void lay_out_program(OracleProgram *program, const Protocol *protocol, unsigned input, unsigned ctas);

bool is_morally_strong(const Protocol *protocol, const Access *a, const Access *b);
Requirement requirement_between(const Protocol *protocol, const Access *earlier, const Access *later);

#endif
