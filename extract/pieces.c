#include "extract/pieces.h"

#include "extract/machine/symbolic.h"
#include "extract/machine/warp.h"
#include "extract/terms/counts.h"
#include "extract/terms/partitions.h"

#include <assert.h>

Piece piece_at(const Terms *terms, Value guard, Value address, uint64_t size, Lanes lanes) {
    return (Piece){guard, address, size, lanes, .span = span_of(terms, address, guard)};
}

/* `row` has the guard and the address that the sides before this one give. */
static void add_rows(Terms *t, Arena *arena, const UnknownBox *box, unsigned axis, Piece row, Pieces *rows) {
    if (axis == box->side_count) {
        VEC_PUSH(arena, *rows, piece_at(t, row.guard, row.address, box->row_bytes, row.lanes));
        return;
    }
    const BoxSide *side = &box->sides[axis];
    for (uint64_t index = 0; index < side->count; index++) {
        Value at = apply_to(t, T_ADD, side->first, index * side->step);
        Piece inner = {.guard = apply(t, T_AND, row.guard, apply_to(t, T_ULT, at, side->size)),
                       .address = apply(t, T_ADD, row.address, apply_to(t, T_MUL, at, side->stride)),
                       .lanes = row.lanes};
        if (!same_value(inner.guard, known(0))) add_rows(t, arena, box, axis + 1, inner, rows);
    }
}

static Pieces make_pieces(Terms *t, Arena *arena, const Extraction *extraction, const Op *op) {
    assert(op->kind == OP_ACCESS);
    Pieces pieces = {0};
    const SymbolicAccess *symbolic = symbolic_access(extraction->symbolic, op);
    if (symbolic && symbolic->boxes.count) {
        VEC_EACH (box, symbolic->boxes)
            add_rows(t, arena, box, 0, (Piece){.guard = known(1), .address = box->start, .lanes = op->lanes}, &pieces);
        return pieces;
    }
    if (symbolic && symbolic->size) {
        EACH_LANE (lane, op->lanes) {
            if (same_value(symbolic->address[lane], known(0))) continue;
            Destinations places = destinations_of(t, (Destination){symbolic->guard[lane], symbolic->address[lane]});
            VEC_EACH (place, places)
                VEC_PUSH(arena, pieces, piece_at(t, place->guard, place->value, symbolic->size, LANE_BIT(lane)));
        }
        return pieces;
    }
    const Shape *shape = &extraction->skeleton->shapes.at[op->access.shape];
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++) {
        Value start = known(op->address + (uint64_t)run->offset);
        Lanes lanes = run->lanes & op->lanes;
        if (lanes && !symbolic) VEC_PUSH(arena, pieces, piece_at(t, known(1), start, run->length, lanes));
        /* Data may pick any one of the lanes, and yet never two. */
        EACH_LANE (lane, symbolic ? lanes : 0)
            VEC_PUSH(arena, pieces, piece_at(t, symbolic->guard[lane], start, run->length, LANE_BIT(lane)));
    }
    return pieces;
}

static bool has_index(const Indexes *indexes, uint32_t index) {
    VEC_EACH (other, *indexes)
        if (*other == index) return true;
    return false;
}

/* Whether `high` begins at least `gap` above `low`, as sums. */
static bool begins_above(const Terms *terms, const Piece *high, const Piece *low, Value given, uint64_t gap) {
    Count difference, subtrahend;
    CountExtremes extremes;
    count_of(terms, high->address, (Given){{high->guard}}, &difference);
    count_of(terms, low->address, (Given){{low->guard}}, &subtrahend);
    return count_add(&difference, &subtrahend, UINT64_MAX) &&
           count_extremes(terms, &difference, (Given){{given}}, &extremes) && extremes.least >= (int64_t)gap &&
           extremes.most <= UINT32_MAX;
}

static void survey_pieces(const Terms *terms, Arena *arena, Pieces *pieces) {
    if (!pieces->count) return;
    Indexes candidates = consequences_of(terms, pieces->at->guard);
    VEC_EACH (candidate, candidates) {
        bool is_common = true;
        for (size_t index = 1; index < pieces->count && is_common; index++) {
            Indexes own = consequences_of(terms, pieces->at[index].guard);
            is_common = has_index(&own, *candidate);
        }
        if (is_common) VEC_PUSH(arena, pieces->premises, *candidate);
    }
    pieces->ascend = true;
    for (const Piece *piece = pieces->at + 1; piece < pieces->at + pieces->count && pieces->ascend; piece++)
        pieces->ascend = begins_above(terms, piece, piece - 1, known(1), 0);
}

/* An access is compared with many others, and its addresses may be long sums. */
Pieces pieces_of(Terms *t, Arena *scratch, const Extraction *extraction, const Op *op) {
    SymbolicLog *log = extraction->symbolic;
    const SymbolicAccess *symbolic = symbolic_access(log, op);
    if (!symbolic || symbolic->boxes.count) return make_pieces(t, scratch, extraction, op);
    Arena *arena = log->arena;
    uint32_t *index = map_slot(arena, &log->pieces_by_time, KEY(op->time, op->lanes));
    if (*index) return *log->pieces.at[*index - 1];
    Pieces pieces = make_pieces(t, arena, extraction, op);
    survey_pieces(t, arena, &pieces);
    VEC_PUSH(arena, log->pieces, arena_copy(arena, &pieces, sizeof pieces));
    *index = (uint32_t)log->pieces.count;
    return pieces;
}

/* A piece that ends below one of the other's ends below all that follow that one, so the two are merged. */
static bool interleave(const Terms *terms, const Pieces *mine, const Pieces *theirs) {
    const Piece *a = mine->at;
    const Piece *b = theirs->at;
    while (a < mine->at + mine->count && b < theirs->at + theirs->count) {
        if (begins_above(terms, b, a, a->guard, a->size))
            a++;
        else if (begins_above(terms, a, b, b->guard, b->size))
            b++;
        else
            return false;
    }
    return true;
}

bool are_wholly_apart(const Terms *terms, const Pieces *mine, const Pieces *theirs) {
    VEC_EACH (premise, mine->premises)
        if (has_index(&theirs->premises, *premise ^ 1)) return true;
    return mine->ascend && theirs->ascend && interleave(terms, mine, theirs);
}
