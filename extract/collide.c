/* Whether some input makes two accesses collide, and whether two writes then agree. */
#include "extract/machine/symbolic.h"
#include "extract/machine/unknown.h"

#include <assert.h>

/* Bytes that some lanes touch if a condition holds. */
typedef struct {
    Value guard, address;
    uint64_t size;
    Lanes lanes;
} Piece;
typedef VEC(Piece) Pieces;

static const SymbolicAccess *symbolic_of(const Extraction *extraction, const Op *op) {
    uint32_t index = map_get(&extraction->symbolic->access_by_time, KEY(op->time));
    return index ? &extraction->symbolic->accesses.at[index - 1] : NULL;
}

static Pieces pieces_of(Arena *arena, const Extraction *extraction, const Op *op) {
    assert(op->kind == OP_ACCESS);
    Pieces pieces = {0};
    const SymbolicAccess *symbolic = symbolic_of(extraction, op);
    if (symbolic && symbolic->size) {
        EACH_LANE (lane, op->lanes)
            if (!same_value(symbolic->address[lane], known(0)))
                VEC_PUSH(arena, pieces,
                         (Piece){symbolic->guard[lane], symbolic->address[lane], symbolic->size, LANE_BIT(lane)});
        return pieces;
    }
    const Shape *shape = &extraction->skeleton->shapes.at[op->access.shape];
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++) {
        Value start = known(op->address + (uint64_t)run->offset);
        Lanes lanes = run->lanes & op->lanes;
        if (lanes && !symbolic) VEC_PUSH(arena, pieces, (Piece){known(1), start, run->length, lanes});
        /* Data may pick any one of the lanes, and yet never two. */
        EACH_LANE (lane, symbolic ? lanes : 0)
            VEC_PUSH(arena, pieces, (Piece){symbolic->guard[lane], start, run->length, LANE_BIT(lane)});
    }
    return pieces;
}

/* As intervals_overlap, for addresses that may be unknown. */
static Value pieces_overlap(Terms *t, const Piece *a, const Piece *b) {
    return apply(t, T_AND, apply(t, T_ULT, a->address, apply_to(t, T_ADD, b->address, b->size)),
                 apply(t, T_ULT, b->address, apply_to(t, T_ADD, a->address, a->size)));
}

Possibility extractor_collide(Extractor *extractor, Arena *arena, const Extraction *extraction, const Op *first,
                              const Op *second, bool has_program_order, Value *condition, const char **obstacle) {
    Terms *t = &extractor->terms;
    Pieces mine = pieces_of(arena, extraction, first);
    Pieces theirs = pieces_of(arena, extraction, second);
    VEC_EACH (a, mine) {
        Value any = known(0);
        VEC_EACH (b, theirs) {
            if (has_program_order && lane_count(a->lanes | b->lanes) == 1) continue;
            Value overlap = pieces_overlap(t, a, b);
            any = apply(t, T_OR, any, apply(t, T_AND, overlap, apply(t, T_AND, a->guard, b->guard)));
        }
        Possibility answer = solver_check(extractor->solver, &extraction->conditions, any);
        if (answer == IMPOSSIBLE) continue;
        const SymbolicAccess *both[] = {symbolic_of(extraction, first), symbolic_of(extraction, second)};
        for (size_t index = 0; index < LENGTH(both); index++)
            if (both[index] && both[index]->unbounded) {
                *obstacle = describe_unbounded(extractor, arena, any, "whether two accesses collide");
                return UNDECIDED;
            }
        if (answer == UNDECIDED || taints(t, any) & TAINT_UNMODELLED) {
            *obstacle = "whether two accesses collide depends on data that cannot be followed";
            return UNDECIDED;
        }
        *condition = any;
        return POSSIBLE;
    }
    return IMPOSSIBLE;
}

static const Written *written_by(const Extraction *extraction, const Op *op) {
    uint32_t index = map_get(&extraction->symbolic->written_by_time, KEY(op->time));
    return index ? &extraction->symbolic->written.at[index - 1] : NULL;
}

/* The condition under which two writes of one place do not commute. */
static Value disagreement(Terms *t, const Written *a, unsigned a_lane, const Written *b, unsigned b_lane) {
    bool both_store =
        (a->form->opcode == I_ST || has(a->form, W_exch)) && (b->form->opcode == I_ST || has(b->form, W_exch));
    unsigned bits = 8 * a->size / a->count;
    Value differs = known(0);
    for (uint32_t index = 0; index < a->count; index++) {
        Value x = truncated(t, a->items[a_lane * a->count + index], bits);
        Value y = truncated(t, b->items[b_lane * b->count + index], bits);
        if (both_store) {
            differs = apply(t, T_OR, differs, negation(t, apply(t, T_EQ, x, y)));
            continue;
        }
        /* Setting some bits commutes with clearing others. */
        bool a_clears = has(a->form, W_and);
        bool b_clears = has(b->form, W_and);
        const Form *setter = a_clears ? b->form : a->form;
        if (a_clears == b_clears || (!has(setter, W_or) && !has(setter, W_xor))) return known(1);
        Value cleared = apply_to(t, T_XOR, a_clears ? x : y, low_bits(bits));
        differs = apply(t, T_OR, differs, apply(t, T_ULT, known(0), apply(t, T_AND, cleared, a_clears ? y : x)));
    }
    return differs;
}

bool extractor_writes_agree(Extractor *extractor, const Extraction *extraction, const Op *first, const Op *second) {
    Terms *t = &extractor->terms;
    const Written *a = written_by(extraction, first);
    const Written *b = written_by(extraction, second);
    if (!a || !b || a->size != b->size || a->count != b->count) return false;
    /* Both are aligned to one size, so they meet only at equal addresses. */
    EACH_LANE (a_lane, first->lanes) {
        Value any = known(0);
        EACH_LANE (b_lane, second->lanes) {
            Value meet = apply(t, T_EQ, a->address[a_lane], b->address[b_lane]);
            if (same_value(meet, known(0)) || (a == b && a_lane == b_lane)) continue;
            meet = apply(t, T_AND, meet, apply(t, T_AND, a->guard[a_lane], b->guard[b_lane]));
            any = apply(t, T_OR, any, apply(t, T_AND, meet, disagreement(t, a, a_lane, b, b_lane)));
        }
        if (solver_check(extractor->solver, &extraction->conditions, any) != IMPOSSIBLE) return false;
    }
    return true;
}
