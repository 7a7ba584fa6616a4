/* Whether some input makes a set of conditions true. Z3 answers, and is started only when first asked. */
#ifndef WARPSPIN_EXTRACT_TERMS_SOLVER_H
#define WARPSPIN_EXTRACT_TERMS_SOLVER_H
#include "extract/terms/term.h"

typedef struct Solver Solver;
typedef VEC(Value) Values;
typedef enum { IMPOSSIBLE, POSSIBLE, UNDECIDED } Possibility;

/* Past the deadline, in monotonic microseconds, every hard question is UNDECIDED. */
Solver *solver_new(Terms *terms, int64_t deadline);
/* From now on Z3 only glances at each question, and gets no more after one that is large or that it fails at. */
void solver_ration(Solver *solver);
void solver_free(Solver *solver);
Possibility solver_check(Solver *solver, const Values *conditions, Value and_also);
/* The same, with a small part of the effort. */
Possibility solver_glance(Solver *solver, const Values *conditions, Value and_also);
/* Tries a few inputs, and never Z3. */
bool solver_guess(Solver *solver, const Values *conditions, Value and_also);
/* Whether both outcomes of a condition are better taken as possible than put to the solver. */
bool is_free_choice(const Terms *terms, Value condition);
/* Looks for an input in which most unknowns are equal. If there is one, the next check finds it at once. */
bool solver_crowd(Solver *solver, const Values *conditions, Value and_also);
/* Likewise, with only those different that `part` needs. */
bool solver_guess_sparsely(Solver *solver, const Values *conditions, Value part, Value and_also);
/* True if a few cases show that no input meets it. This never takes long. */
bool solver_refutes_cheaply(Solver *solver, Value condition);
/* Likewise, for a condition on totals; see totals.h. */
bool solver_refutes_totals(Solver *solver, Value condition);
/* A value under the input that the last check found POSSIBLE. */
uint64_t solver_witness(Solver *solver, Value value);

#endif
