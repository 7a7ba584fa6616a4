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
    TROUBLE_RACE = 1,
    TROUBLE_DEADLOCK,
    TROUBLE_UNINITIALIZED,
    TROUBLE_OVERRUN,
    TROUBLE_SURPLUS_ARRIVAL,
    TROUBLE_SURPLUS_BYTES,
    TROUBLE_TOO_MANY_BYTES,
    TROUBLE_COMPLETED,
    TROUBLE_ARRIVED_TWICE,
    TROUBLE_MISMATCH,
    TROUBLE_FAULT,
    TROUBLE_UNKNOWN,
    TROUBLE_INCOMPLETE,
    TROUBLE_STALE_PEEK,
    TROUBLE_DETOUR,
    TROUBLE_REORDERING,
    TROUBLE_HABIT,
    TROUBLE_EXCUSED_FAULT,
    TROUBLE_EARLY_ARRIVAL,
    TROUBLE_ARRIVED_THEN_WAITS,
    TROUBLE_LAST = TROUBLE_ARRIVED_THEN_WAITS
} TroubleKind;

/* A failed assertion, with the end of its trail. The steps taken, in the reference run's order, are a schedule that
 * leads there. Steps are indexes in the plan, or NONE. */
typedef struct {
    TroubleKind kind;
    uint32_t step, watched, delayed;
    unsigned known;  /* what the step's lanes knew of the watched access */
    bool still_held; /* the delayed step had not run yet */
    Indexes at;      /* each agent's next step */
    Indexes flying;  /* signals that had not landed */
} Trouble;

typedef struct {
    VEC(Trouble) troubles;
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
