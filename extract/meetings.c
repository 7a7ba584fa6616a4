/* With draws, each pair of lanes is ruled out on its own: by arithmetic, or by a lemma that most pairs have in common.
 * Most pairs of warps differ only in the names of their unknowns, and are ruled out once. */
#include "extract/meetings.h"

#include "extract/machine/draw_facts.h"
#include "extract/machine/warp.h"
#include "extract/terms/likeness.h"
#include "extract/terms/linear.h"

/* After so many new lemmas there may be one for every pair, and it is quicker to look for a real collision. */
enum { LEMMAS_BEFORE_GUESS = 3 };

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
           differ_beyond(&meeting->extractor->terms, (Given){{a->guard, b->guard}}, a->address, b->address,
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
    Terms *t = &meeting->extractor->terms;
    Value any = known(0);
    VEC_EACH (piece, meeting->mine) any = apply(t, T_OR, any, meets_any(meeting, piece));
    return apply(t, T_AND, any, draws_keep_to_counters(t, meeting->extraction->draws));
}

/* Of many draws at unknown addresses, the order of the run gives only the first their values. */
static bool surely_meet(const Meeting *meeting) {
    Value meet = any_meets_any(meeting);
    Value in_order = extractor_in_run_order(meeting->extractor, meeting->extraction, meet);
    return !(taints(&meeting->extractor->terms, in_order) & TAINT_ARBITRARY) &&
           extractor_shows_in_run_order(meeting->extractor, meeting->extraction, meet);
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

typedef struct {
    size_t guess_at;     /* the number of lemmas at which to look for a real collision */
    bool needs_scenario; /* some pair is ruled out only under its conditions */
} Progression;

static bool may_meet_any(const Meeting *meeting, const Piece *piece, Progression *progression) {
    Extractor *extractor = meeting->extractor;
    const Extraction *extraction = meeting->extraction;
    Value any = known(0);
    VEC_EACH (other, meeting->theirs) {
        if (extractor->draws.refuted.count >= progression->guess_at) {
            progression->guess_at = SIZE_MAX;
            if (surely_meet(meeting)) return true;
        }
        if (never_meet(meeting, piece, other)) continue;
        /* A lemma lacks only the scenario's conditions. They are not worth asking about if it cannot be verified. */
        if (!extraction->conditions.count || extraction->skeleton->gap) return true;
        progression->needs_scenario = true;
        Question question;
        question_begin(&question, extractor, extraction->draws, false);
        Value meets = question_with_facts(&question, meeting_in(&question, *piece, *other));
        any = apply(&extractor->terms, T_OR, any, meets);
    }
    return !same_value(any, known(0)) && solver_glance(extractor->solver, &extraction->conditions, any) != IMPOSSIBLE;
}

static void add_pieces(Arena *arena, const Pieces *pieces, Values *values) {
    VEC_PUSH(arena, *values, known(pieces->count));
    VEC_EACH (piece, *pieces) {
        const Value parts[] = {piece->guard, piece->address, known(piece->size), known(piece->lanes)};
        for (size_t index = 0; index < LENGTH(parts); index++) VEC_PUSH(arena, *values, parts[index]);
    }
}

typedef struct {
    const Meeting *meeting;
    Arena *arena;
    Values values;
} Description;

/* Adds what is known of an unknown, which may bring in further ones. */
static bool describe_leaf(void *context, uint32_t id, Value *result) {
    static const Draw none = {.dispenser = NO_DISPENSER};
    Description *description = context;
    const Term *term = &description->meeting->extractor->terms.all.at[id];
    if (term->op != T_INPUT && term->op != T_OPAQUE) return false;
    const Draw *draw = draw_of_leaf(description->meeting->extraction->draws, id);
    if (!draw || draw->dispenser == NO_DISPENSER) draw = &none;
    *result = (Value){0, id};
    const Value facts[] = {*result,       known(term->low), known(term->high), known(draw->dispenser), draw->guard,
                           draw->address, draw->operand,    draw->share,       known(draw->has_limit), draw->limit};
    for (size_t index = 0; index < LENGTH(facts); index++)
        VEC_PUSH(description->arena, description->values, facts[index]);
    return true;
}

/* Of all that the lemmas about two accesses are made from. */
static Likeness likeness_of_meeting(const Meeting *meeting) {
    Terms *t = &meeting->extractor->terms;
    Description description = {meeting, .arena = arena_new()};
    VEC_PUSH(description.arena, description.values, known(meeting->has_program_order));
    add_pieces(description.arena, &meeting->mine, &description.values);
    add_pieces(description.arena, &meeting->theirs, &description.values);
    Rewriting walk = {.terms = t, .arena = description.arena, .replace = describe_leaf, .context = &description};
    for (size_t index = 0; index < description.values.count; index++) rewritten(&walk, description.values.at[index]);
    Likeness likeness = likeness_of(t, &description.values);
    arena_free(description.arena);
    return likeness;
}

static bool are_all_plainly_apart(const Meeting *meeting) {
    VEC_EACH (piece, meeting->mine)
        VEC_EACH (other, meeting->theirs)
            if (!are_plainly_apart(meeting, piece, other)) return false;
    return true;
}

Possibility find_drawn_meeting(const Meeting *meeting, Value *condition) {
    /* A likeness would take in every flag of a scan. */
    if (!meeting->extraction->draws->draws.count && are_all_plainly_apart(meeting)) return IMPOSSIBLE;
    DrawLog *log = meeting->extraction->draws;
    Likeness likeness = likeness_of_meeting(meeting);
    if (map_get(&log->apart, likeness.hash, sizeof likeness.hash)) return IMPOSSIBLE;
    Progression progression = {.guess_at = meeting->extractor->draws.refuted.count + LEMMAS_BEFORE_GUESS};
    VEC_EACH (piece, meeting->mine) {
        if (!may_meet_any(meeting, piece, &progression)) continue;
        /* In the order of the run, another lane may be the one. */
        *condition = any_meets_any(meeting);
        return POSSIBLE;
    }
    if (!progression.needs_scenario && !likeness.shares_bytes)
        map_add(log->arena, &log->apart, likeness.hash, sizeof likeness.hash);
    return IMPOSSIBLE;
}
