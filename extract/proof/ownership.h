/* Whether each byte that is written in one buffer belongs to one thread. */
#ifndef WARPSPIN_EXTRACT_PROOF_OWNERSHIP_H
#define WARPSPIN_EXTRACT_PROOF_OWNERSHIP_H
#include "extract/proof/prover.h"
#include "extract/terms/substitute.h"
#include "extract/terms/sums.h"

#include <xxhash.h>

/* An access, with the conditions on its tile under which it runs. */
typedef struct {
    const GlobalAccess *access;
    const Edge *edge;
    uint32_t tile; /* the term that says whose work it is, or 0 */
    Values conditions;
} BufferUse;

typedef struct {
    Proof *proof;
    Terms *terms;
    Arena *arena;
    const Area *area;
    VEC(BufferUse) uses;
    uint64_t tiles;               /* or clusters: no later one has a use */
    const BufferUse *suspects[2]; /* the last two that could not be kept apart */
    Values meeting;               /* under which the solver has found that two may meet */
    bool is_order_moot;           /* it is seen that no thread's asynchronous writes meet each other */
} Ownership;

static inline uint64_t hash_values(const Value *values, size_t count, uint64_t hash) {
    for (size_t index = 0; index < count; index++)
        hash = XXH3_64bits_withSeed(KEY(values[index].bits, values[index].term), hash);
    return hash;
}

/* Whether two accesses may meet, whichever threads make them. */
static inline bool commute(const GlobalAccess *a, const GlobalAccess *b, bool are_in_one_cta) {
    bool are_in_scope = are_in_one_cta || (!a->is_within_cta && !b->is_within_cta);
    return (a->mode == MODE_READ && b->mode == MODE_READ) ||
           (a->likeness && a->likeness == b->likeness && a->is_async == b->is_async && are_in_scope);
}

/* Whether they may if one thread does. */
static inline bool suit_one_thread(const GlobalAccess *a, const GlobalAccess *b) {
    bool both_write_later = a->is_async && b->is_async && a->mode != MODE_READ && b->mode != MODE_READ;
    return both_write_later || (!a->is_async && !b->is_async && !a->is_noncoherent && !b->is_noncoherent);
}

static inline bool has_time(const Ownership *o) {
    return g_get_monotonic_time() < o->proof->extractor->limits.deadline;
}

/* remainders.c */
bool remainders_keep_all_apart(Ownership *o);
/* Those of one cluster, or of one tile. It leaves boxes to the next. */
bool remainders_keep_threads_apart(Ownership *o);
/* rows.c */
bool rows_keep_all_apart(Ownership *o);
/* tiling.c */
bool tiling_keeps_all_apart(Ownership *o);
/* overlaps.c. It keeps boxes apart within a cluster too. */
bool solver_keeps_clusters_apart(Ownership *o);
/* Whether both are plain bytes, or boxes that share bytes only where they share coordinates. */
bool have_one_layout(const GlobalAccess *a, const GlobalAccess *b);

#endif
