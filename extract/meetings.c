/* With draws, each pair of lanes is ruled out on its own: by arithmetic, or by a lemma that most pairs have in common.
 */
#include "extract/meetings.h"

#include "extract/machine/draw_facts.h"
#include "extract/machine/warp.h"
#include "extract/terms/linear.h"

/* After so many new lemmas there may be one for every pair, and it is quicker to look for a real collision. */
enum { LEMMAS_BEFORE_GUESS = 3 };

Piece piece_at(const Terms *terms, Value guard, Value address, uint64_t size, Lanes lanes) {
    return (Piece){guard, address, size, lanes, span_of(terms, address, guard)};
}

bool may_overlap(const Piece *a, const Piece *b) {
    Span distance = span_difference(a->span, b->span);
    return span_clip(&distance, 1 - a->size, b->size - 1);
}

/* As intervals_overlap, for addresses that may be unknown. */
static Value pieces_overlap(Terms *t, const Piece *a, const Piece *b) {
    return apply(t, T_AND, apply(t, T_ULT, a->address, apply_to(t, T_ADD, b->address, b->size)),
                 apply(t, T_ULT, b->address, apply_to(t, T_ADD, a->address, a->size)));
}

static Value pieces_meet(Terms *t, const Piece *a, const Piece *b) {
    Value overlap = pieces_overlap(t, a, b);
    return apply(t, T_AND, overlap, apply(t, T_AND, a->guard, b->guard));
}

static bool are_in_order(const Meeting *meeting, const Piece *a, const Piece *b) {
    return meeting->has_program_order && lane_count(a->lanes | b->lanes) == 1;
}

static bool are_plainly_apart(const Meeting *meeting, const Piece *a, const Piece *b) {
    return are_in_order(meeting, a, b) || !may_overlap(a, b) ||
           differ_beyond(&meeting->extractor->terms, (Value[]){a->guard, b->guard}, a->address, b->address,
                         (uint32_t)a->size, (uint32_t)b->size);
}

Value meets_one(const Meeting *meeting, const Piece *piece, const Piece *other) {
    if (are_plainly_apart(meeting, piece, other)) return known(0);
    return pieces_meet(&meeting->extractor->terms, piece, other);
}

Value meets_any(const Meeting *meeting, const Piece *piece) {
    Terms *t = &meeting->extractor->terms;
    Value any = known(0);
    VEC_EACH (other, meeting->theirs) any = apply(t, T_OR, any, meets_one(meeting, piece, other));
    return any;
}

static Value any_meets_any(const Meeting *meeting) {
    Value any = known(0);
    VEC_EACH (piece, meeting->mine) any = apply(&meeting->extractor->terms, T_OR, any, meets_any(meeting, piece));
    return any;
}

static Value meeting_in(Question *question, Piece a, Piece b) {
    a.address = question_part(question, a.address);
    b.address = question_part(question, b.address);
    a.guard = question_part(question, a.guard);
    b.guard = question_part(question, b.guard);
    return pieces_meet(&question->extractor->terms, &a, &b);
}

static bool never_meet(const Meeting *meeting, const Piece *a, const Piece *b) {
    if (are_plainly_apart(meeting, a, b)) return true;
    Question lemma;
    question_begin(&lemma, meeting->extractor, meeting->extraction->draws, true);
    return question_is_refuted(&lemma, meeting_in(&lemma, *a, *b), FULL_EFFORT);
}

/* `guess_at` is the number of lemmas at which to look for a real collision. */
static bool may_meet_any(const Meeting *meeting, const Piece *piece, size_t *guess_at) {
    Extractor *extractor = meeting->extractor;
    const Extraction *extraction = meeting->extraction;
    Value any = known(0);
    VEC_EACH (other, meeting->theirs) {
        if (extractor->draws.refuted.count >= *guess_at) {
            *guess_at = SIZE_MAX;
            if (extractor_shows_in_run_order(extractor, extraction, any_meets_any(meeting))) return true;
        }
        if (never_meet(meeting, piece, other)) continue;
        /* A lemma lacks only the scenario's conditions. */
        if (!extraction->conditions.count) return true;
        Question question;
        question_begin(&question, extractor, extraction->draws, false);
        Value meets = question_with_facts(&question, meeting_in(&question, *piece, *other));
        any = apply(&extractor->terms, T_OR, any, meets);
    }
    return solver_glance(extractor->solver, &extraction->conditions, any) != IMPOSSIBLE;
}

Possibility find_drawn_meeting(const Meeting *meeting, Value *condition) {
    size_t guess_at = meeting->extractor->draws.refuted.count + LEMMAS_BEFORE_GUESS;
    VEC_EACH (piece, meeting->mine) {
        if (!may_meet_any(meeting, piece, &guess_at)) continue;
        /* In the order of the run, another lane may be the one. */
        *condition = any_meets_any(meeting);
        return POSSIBLE;
    }
    return IMPOSSIBLE;
}
