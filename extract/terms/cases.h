/* Refuting a condition by cases. Many conditions depend on data only through a few comparisons, as the bounds of a
 * binary search do. Taking each of those for a free choice, and trying all choices, needs no look at the data behind
 * them. */
#ifndef WARPSPIN_EXTRACT_TERMS_CASES_H
#define WARPSPIN_EXTRACT_TERMS_CASES_H
#include "extract/terms/solver.h"

typedef enum {
    FINE_CASES,
    /* A number with few values is a choice too, such as a digit or a count, and a test of floats is just one. That sees
     * more of arithmetic, and less of what two tests have in common. */
    COARSE_CASES,
    CASES_OF_TOTALS, /* so is one with so many that no other choice fits beside it */
} CaseGrain;

/* What earlier questions have found. A zeroed one, given the first two, is ready. */
typedef struct {
    Terms *terms;
    CaseGrain grain;
    Indexes by_term; /* 1 + an index in `sets`; 0 if not yet known */
    VEC(struct ChoiceSet) sets;
    Map answers;
} Cases;

/* True only if no input meets `condition` as well as the others. */
bool cases_refute(Cases *cases, const Values *conditions, Value condition);

#endif
