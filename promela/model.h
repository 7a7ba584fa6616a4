/* SPIN's search of a plan, and what it found. */
#ifndef WARPSPIN_PROMELA_MODEL_H
#define WARPSPIN_PROMELA_MODEL_H
#include "analysis/counterexample.h"
#include "base/diag.h"
#include "promela/listing.h"
#include "promela/search_kind.h"

typedef struct {
    VEC(Counterexample) counterexamples;
    const char *unfinished; /* why the search was not exhaustive, or NULL */
    uint64_t transitions;
} Outcome;

typedef struct {
    SearchKind kind;
    bool undisturbed_only; /* no step is picked */
    int64_t deadline;      /* in g_get_monotonic_time's microseconds */
    unsigned memory_mib, jobs;
    unsigned shard, shards; /* of a swarm */
    bool use_cache;
} SearchOptions;

/* False, with diag filled, if a tool is missing or cannot be run. */
bool spin_search(Arena *arena, Diag *diag, const Plan *plan, const Listing *listing, SearchOptions options,
                 Outcome *outcome);
/* Reads what the verifier printed. Anything but a complete account of an exhaustive search leaves it unfinished. */
Outcome read_outcome(Arena *arena, const char *output, size_t steps, size_t processes);

#endif
