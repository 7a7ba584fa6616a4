/* Whether some input makes two accesses collide, and whether two writes then agree. */
#include "extract/free_indexes.h"
#include "extract/machine/symbolic.h"
#include "extract/machine/unknown.h"
#include "extract/meetings.h"
#include "extract/scan_meetings.h"

/* In terms. Z3 spends little on a larger question, and each guess costs much. */
enum { LARGEST_GUESSED = 30000 };

static bool is_unbounded(const Extraction *extraction, const Op *access) {
    const SymbolicAccess *symbolic = symbolic_access(extraction->symbolic, access);
    return symbolic && symbolic->unbounded;
}

static Value unknown_address(const Meeting *meeting, bool of_mine) {
    const Pieces *pieces = of_mine ? &meeting->mine : &meeting->theirs;
    VEC_EACH (piece, *pieces)
        if (piece->address.term) return piece->address;
    return known(0);
}

/* If the first question is hard, a guess may well meet a later one. So all are guessed at before Z3 labours on it. */
static bool guess_any(Extractor *extractor, const Extraction *extraction, const Values *questions, Value *condition) {
    if (questions->count < 2 || term_is_larger(&extractor->terms, questions->at[0], LARGEST_GUESSED)) return false;
    *condition = questions->at[0];
    if (solver_guess(extractor->solver, &extraction->conditions, *condition)) return true;
    VEC_EACH (question, *questions) *condition = apply(&extractor->terms, T_OR, *condition, *question);
    return solver_guess(extractor->solver, &extraction->conditions, *condition);
}

/* Whether any of the questions, one for each lane or piece, can hold. */
static Possibility find_any(Extractor *extractor, const Extraction *extraction, const Values *questions,
                            Value *condition) {
    Solver *solver = extractor->solver;
    if (guess_any(extractor, extraction, questions, condition)) return POSSIBLE;
    VEC_EACH (question, *questions) {
        *condition = *question;
        Possibility answer = solver_check(solver, &extraction->conditions, *condition);
        if (answer != IMPOSSIBLE) return answer;
    }
    return IMPOSSIBLE;
}

/* One question for each piece of the first access. */
static Possibility find_meeting(const Meeting *meeting, Value *condition) {
    Arena *arena = arena_new();
    Values questions = {0};
    VEC_EACH (piece, meeting->mine) {
        Value meets = meets_any(meeting, piece);
        if (!same_value(meets, known(0))) VEC_PUSH(arena, questions, meets);
    }
    Possibility answer = questions.count && has_long_scan(meeting)
                             ? guess_scan_meeting(meeting, &questions, condition)
                             : find_any(meeting->extractor, meeting->extraction, &questions, condition);
    arena_free(arena);
    return answer;
}

Possibility extractor_collide(Extractor *extractor, Arena *arena, const Extraction *extraction, const Op *first,
                              const Op *second, bool has_program_order, Value *condition, const char **obstacle) {
    Meeting meeting = {.extractor = extractor,
                       .extraction = extraction,
                       .mine = pieces_of(&extractor->terms, arena, extraction, first),
                       .theirs = pieces_of(&extractor->terms, arena, extraction, second),
                       .has_program_order = has_program_order};
    if (are_wholly_apart(&extractor->terms, &meeting.mine, &meeting.theirs)) return IMPOSSIBLE;
    Map *open_sites = &extraction->symbolic->open_sites;
    const uint32_t sites[] = {first->site, second->site};
    bool lacks_range = is_unbounded(extraction, first) || is_unbounded(extraction, second);
    Value found = known(0);
    Possibility answer = UNDECIDED;
    /* Once the verdict is open, it is not worth the solver's time to find an index for each further pair. */
    if (!lacks_range || !map_get(open_sites, sites, sizeof sites))
        answer =
            extraction_has_draws(extraction) ? find_drawn_meeting(&meeting, &found) : find_meeting(&meeting, &found);
    if (answer == IMPOSSIBLE) return IMPOSSIBLE;
    if (lacks_range) {
        map_add(arena, open_sites, sites, sizeof sites);
        if (find_likely_meeting(&meeting, sites, condition)) return POSSIBLE;
        *obstacle = describe_unbounded(extractor, arena, unknown_address(&meeting, is_unbounded(extraction, first)),
                                       "whether two accesses collide");
        return UNDECIDED;
    }
    if (answer == UNDECIDED || taints(&extractor->terms, found) & TAINT_UNMODELLED) {
        *obstacle = "whether two accesses collide depends on data that cannot be followed";
        return UNDECIDED;
    }
    *condition = found;
    return POSSIBLE;
}

bool extractor_may_happen(Extractor *extractor, const Extraction *extraction, const Op *access, Value *condition) {
    Arena *arena = arena_new();
    Pieces pieces = pieces_of(&extractor->terms, arena, extraction, access);
    Value happens = known(0);
    VEC_EACH (piece, pieces) happens = apply(&extractor->terms, T_OR, happens, piece->guard);
    arena_free(arena);
    if (!happens.term) return happens.bits;
    Possibility answer = solver_check(extractor->solver, &extraction->conditions, happens);
    if (answer == POSSIBLE) *condition = happens;
    return answer != IMPOSSIBLE;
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
    Value by_lane[WARP_SIZE];
    Values differences = {.at = by_lane};
    EACH_LANE (a_lane, first->lanes) {
        Value any = known(0);
        EACH_LANE (b_lane, second->lanes) {
            Value meet = apply(t, T_EQ, a->address[a_lane], b->address[b_lane]);
            if (same_value(meet, known(0)) || (a == b && a_lane == b_lane)) continue;
            meet = apply(t, T_AND, meet, apply(t, T_AND, a->guard[a_lane], b->guard[b_lane]));
            any = apply(t, T_OR, any, apply(t, T_AND, meet, disagreement(t, a, a_lane, b, b_lane)));
        }
        if (!same_value(any, known(0))) differences.at[differences.count++] = any;
    }
    return find_any(extractor, extraction, &differences, &(Value){0}) == IMPOSSIBLE;
}
