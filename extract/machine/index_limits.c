/* The limits are only advice, so they are found with spans and never with the solver. */
#include "extract/machine/index_limits.h"

#include "extract/terms/span.h"

enum { LARGEST_ADDRESS = 200 };

/* A range of less than two values is no advice. */
typedef struct IndexLimit {
    const char *buffer;
    unsigned size;
    uint64_t high;
} IndexLimit;

bool find_free_indexes(const Extractor *extractor, Arena *arena, Value address, Indexes *indexes) {
    const Terms *terms = &extractor->terms;
    if (taints(terms, address) || term_is_larger(terms, address, LARGEST_ADDRESS)) return false;
    Indexes leaves = {0};
    term_leaves(terms, arena, address, &leaves);
    VEC_EACH (id, leaves) {
        const Term *leaf = &terms->all.at[*id];
        if (map_get(&extractor->ranged, KEY(*id))) continue;
        if (leaf->op != T_INPUT || leaf->key < CONST_WINDOW) return false;
        VEC_PUSH(arena, *indexes, *id);
    }
    return true;
}

Value indexes_up_to(Terms *terms, const Indexes *indexes, uint64_t high) {
    Value all = known(1);
    VEC_EACH (id, *indexes) all = apply(terms, T_AND, all, apply_to(terms, T_ULT, (Value){0, *id}, high + 1));
    return all;
}

/* The pointer lasts until the next call. */
static IndexLimit *limit_of(Extractor *extractor, uint32_t index) {
    const Term *leaf = &extractor->terms.all.at[index];
    const Area *area = area_at(extractor, leaf->key);
    VEC_EACH (limit, extractor->index_limits) {
        if (limit->buffer != area->name) continue;
        if (limit->size != leaf->size) limit->high = 0;
        return limit;
    }
    VEC_PUSH(extractor->arena, extractor->index_limits,
             (IndexLimit){area->name, leaf->size, MIN(leaf->high, INT32_MAX)});
    return &VEC_LAST(extractor->index_limits);
}

static void lower_limits(Extractor *extractor, const Indexes *indexes, uint64_t high) {
    VEC_EACH (index, *indexes) {
        IndexLimit *limit = limit_of(extractor, *index);
        limit->high = MIN(limit->high, high);
    }
}

void limit_index(Extractor *extractor, Value address, Value guard, uint64_t first, uint64_t last) {
    Terms *terms = &extractor->terms;
    Arena *arena = arena_new();
    Indexes indexes = {0};
    if (!find_free_indexes(extractor, arena, address, &indexes)) indexes.count = 0;
    uint64_t high = 0;
    VEC_EACH (index, indexes) {
        const IndexLimit *limit = limit_of(extractor, *index);
        high = MAX(high, limit->high);
    }
    /* A bisection that tries the limit as it stands first. */
    for (uint64_t good = 0, tried = high; good < high; tried = (good + high + 1) / 2) {
        Value given = apply(terms, T_AND, indexes_up_to(terms, &indexes, tried), guard);
        if (span_is_within(span_of(terms, address, given), first, last))
            good = tried;
        else
            high = tried - 1;
    }
    lower_limits(extractor, &indexes, high);
    arena_free(arena);
}

const char *index_limit_flags(const Extractor *extractor, Arena *arena) {
    const char *flags = NULL;
    VEC_EACH (limit, extractor->index_limits) {
        if (!limit->high) return NULL;
        flags = arena_printf(arena, "%s%s--range %s:u%u=0..%lu", flags ?: "", flags ? " " : "", limit->buffer,
                             8 * limit->size, limit->high);
    }
    return flags;
}
