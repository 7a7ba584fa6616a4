/* Every index can be 0 or 1. But two elements may be promised to differ or to lie far apart, and a number that is
 * scaled by each thread's own factor is a leading dimension, which can be neither. */
#include "extract/free_indexes.h"

#include "extract/machine/index_limits.h"
#include "extract/machine/symbolic.h"

#include <string.h>

static bool has_unknown_address(const Extraction *extraction, uint32_t site) {
    VEC_EACH (cta, extraction->skeleton->ctas)
        for (const Warp *warp = cta->warps; warp < cta->warps + extraction->skeleton->warps_per_cta; warp++)
            VEC_EACH (op, warp->ops) {
                const SymbolicAccess *symbolic = op->site == site ? symbolic_access(extraction->symbolic, op) : NULL;
                if (symbolic && symbolic->boxes.count) return true;
                for (unsigned lane = 0; symbolic && lane < WARP_SIZE; lane++)
                    if (symbolic->address[lane].term) return true;
            }
    return false;
}

/* Whether two addresses move as one with the same indexes. */
static bool keep_their_distance(Terms *t, const Piece *a, const Piece *b, const Indexes *indexes) {
    Value at_one = known(1);
    VEC_EACH (index, *indexes) {
        at_one = apply(t, T_AND, at_one, apply_to(t, T_ULT, (Value){0, *index}, 2));
        at_one = apply(t, T_AND, at_one, apply(t, T_ULT, known(0), (Value){0, *index}));
    }
    Span distance = span_difference(span_of(t, a->address, at_one), span_of(t, b->address, at_one));
    return !distance.width && distance.first == sample(t, a->address) - sample(t, b->address);
}

static bool are_equal(const Indexes *a, const Indexes *b) {
    return a->count && a->count == b->count && memcmp(a->at, b->at, a->count * sizeof *a->at) == 0;
}

/* `is_fixed` tells of each whether its instruction has only known addresses. */
static Value likely_meeting(const Meeting *meeting, Arena *arena, const Piece *a, const Piece *b,
                            const bool is_fixed[2]) {
    Extractor *extractor = meeting->extractor;
    Terms *t = &extractor->terms;
    Value meets = meets_one(meeting, a, b);
    Indexes indexes[2] = {0};
    if (same_value(meets, known(0)) || !find_free_indexes(extractor, arena, a->address, &indexes[0]) ||
        !find_free_indexes(extractor, arena, b->address, &indexes[1]))
        return known(0);
    limit_index(extractor, apply(t, T_SUB, a->address, b->address), apply(t, T_AND, a->guard, b->guard), b->size,
                -a->size);
    bool move_as_one = are_equal(&indexes[0], &indexes[1]) && keep_their_distance(t, a, b, indexes);
    if (!is_fixed[0] && !is_fixed[1] && !move_as_one) return known(0);
    Value are_small = indexes_up_to(t, &indexes[is_fixed[0]], 1);
    Piece near_a = piece_at(t, are_small, a->address, a->size, a->lanes);
    Piece near_b = piece_at(t, are_small, b->address, b->size, b->lanes);
    return may_overlap(&near_a, &near_b) ? apply(t, T_AND, meets, are_small) : known(0);
}

bool find_likely_meeting(const Meeting *meeting, const uint32_t sites[2], Value *condition) {
    Extractor *extractor = meeting->extractor;
    Terms *t = &extractor->terms;
    const bool is_fixed[] = {!has_unknown_address(meeting->extraction, sites[0]),
                             !has_unknown_address(meeting->extraction, sites[1])};
    VEC_EACH (piece, meeting->mine) {
        Arena *arena = arena_new();
        Value any = known(0);
        VEC_EACH (other, meeting->theirs)
            any = apply(t, T_OR, any, likely_meeting(meeting, arena, piece, other, is_fixed));
        arena_free(arena);
        if (taints(t, any) & TAINT_UNMODELLED ||
            solver_glance(extractor->solver, &meeting->extraction->conditions, any) != POSSIBLE)
            continue;
        *condition = any;
        return true;
    }
    return false;
}
