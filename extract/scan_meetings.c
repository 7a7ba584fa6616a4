#include "extract/scan_meetings.h"

#include "extract/terms/counts.h"

enum { MOST_GUESSED_PAIRS = 16 };

static bool has_long_count(const Terms *terms, const Pieces *pieces) {
    VEC_EACH (piece, *pieces) {
        Count count;
        count_of(terms, piece->address, (Given){{piece->guard}}, &count);
        if (count_is_long(&count)) return true;
    }
    return false;
}

bool has_long_scan(const Meeting *meeting) {
    const Terms *terms = &meeting->extractor->terms;
    return has_long_count(terms, &meeting->mine) || has_long_count(terms, &meeting->theirs);
}

/* Some flag that only `a` counts; or known(1). */
static Value flag_of_one(Terms *t, const Piece *a, const Piece *b, Value given) {
    Count difference;
    count_of(t, apply(t, T_SUB, a->address, b->address), (Given){{given}}, &difference);
    EACH_ATOM_RUN (run, &difference)
        if (is_flag_run(run) && (int64_t)run->factor > 0) return count_atom(t, run->first);
    return known(1);
}

/* Most often only these two items are picked, or one more that one of them fails to count. */
static bool guess_few_items(const Meeting *meeting, const Piece *a, const Piece *b, Value meets) {
    Terms *t = &meeting->extractor->terms;
    Value both = apply(t, T_AND, a->guard, b->guard);
    const Value thirds[] = {known(1), flag_of_one(t, a, b, both), flag_of_one(t, b, a, both)};
    for (size_t index = 0; index < LENGTH(thirds); index++)
        if (solver_guess_sparsely(meeting->extractor->solver, &meeting->extraction->conditions,
                                  apply(t, T_AND, both, thirds[index]), meets))
            return true;
    return false;
}

Possibility guess_scan_meeting(const Meeting *meeting, const Values *questions, Value *condition) {
    Extractor *extractor = meeting->extractor;
    unsigned tries = 0;
    VEC_EACH (piece, meeting->mine)
        for (size_t other = 0; other < meeting->theirs.count && tries < MOST_GUESSED_PAIRS; other++) {
            Value meets = meets_one(meeting, piece, &meeting->theirs.at[other]);
            if (same_value(meets, known(0))) continue;
            tries++;
            if (!guess_few_items(meeting, piece, &meeting->theirs.at[other], meets)) continue;
            *condition = meets;
            return POSSIBLE;
        }
    Value any = known(0);
    VEC_EACH (question, *questions) any = apply(&extractor->terms, T_OR, any, *question);
    if (!solver_crowd(extractor->solver, &meeting->extraction->conditions, any)) return UNDECIDED;
    *condition = any;
    return POSSIBLE;
}
