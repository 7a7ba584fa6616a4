/* A plan as Promela, SPIN's search of it, and what the search found. */
#ifndef WARPSPIN_PROMELA_MODEL_H
#define WARPSPIN_PROMELA_MODEL_H
#include "base/diag.h"
#include "promela/listing.h"
#include "promela/search_kind.h"

/* The whole model, library included. */
const char *model_text(Arena *arena, const Plan *plan);
/* Changes with the Promela that all models share. */
uint64_t model_library_hash(void);
/* "full+8" */
const char *place_name(Arena *arena, const Skeleton *skeleton, Space space, uint64_t address);
/* "mbarrier full+8", "barrier 1" */
const char *object_name(Arena *arena, const Plan *plan, uint32_t index);

/* As numbered in models/state.pml. */
typedef enum {
    VIOLATION_RACE = 1,
    VIOLATION_DEADLOCK,
    VIOLATION_UNINITIALIZED,
    VIOLATION_OVERRUN,
    VIOLATION_SURPLUS_ARRIVAL,
    VIOLATION_SURPLUS_BYTES,
    VIOLATION_TOO_MANY_BYTES,
    VIOLATION_COMPLETED,
    VIOLATION_ARRIVED_TWICE,
    VIOLATION_MISMATCH,
    VIOLATION_FAULT,
    VIOLATION_UNKNOWN,
    VIOLATION_INCOMPLETE,
    VIOLATION_STALE_PEEK,
    VIOLATION_OTHER_PHASE,
    VIOLATION_REORDERING,
    VIOLATION_EXCUSED_RACE,
    VIOLATION_EXCUSED_FAULT,
    VIOLATION_EARLY_ARRIVAL,
    VIOLATION_ARRIVED_THEN_WAITS,
    VIOLATION_LAST = VIOLATION_ARRIVED_THEN_WAITS
} Violation;

/* A failed assertion, with the end of its trail. The steps taken, in the reference run's order, are a schedule that
 * leads there. Steps are indexes in the plan, or NONE. */
typedef struct {
    Violation kind;
    uint32_t step, watched, delayed;
    unsigned known;  /* what the step's lanes knew of the watched access */
    bool still_held; /* the delayed step had not run yet */
    Indexes at;      /* each agent's next step */
    Indexes flying;  /* signals that had not landed */
} Counterexample;

typedef struct {
    VEC(Counterexample) counterexamples;
    const char *unfinished; /* why the search was not exhaustive, or NULL */
    uint64_t transitions;
} Outcome;

typedef struct {
    SearchKind kind;
    bool reference_only; /* no step is picked */
    int64_t deadline;    /* in g_get_monotonic_time's microseconds */
    unsigned memory_mib, jobs;
    unsigned shard, shards; /* of a swarm */
    bool use_cache;
} SearchOptions;

/* False, with diag filled, if a tool is missing or cannot be run. */
bool spin_search(Arena *arena, Diag *diag, const Plan *plan, const Listing *listing, SearchOptions options,
                 Outcome *outcome);
/* Reads what the verifier printed. Anything but a complete account of an exhaustive search leaves it unfinished. */
Outcome read_outcome(Arena *arena, const char *output, size_t steps, size_t agents);

#endif
