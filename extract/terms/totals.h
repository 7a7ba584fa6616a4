/* A question about the total of a scan has a term for each of thousands of flags, yet only the total matters. */
#ifndef WARPSPIN_EXTRACT_TERMS_TOTALS_H
#define WARPSPIN_EXTRACT_TERMS_TOTALS_H
#include "extract/terms/counts.h"
#include "extract/terms/rewrite.h"

/* Each long set of flags gets an unknown for its total. They are named in the order in which they are met, so like
 * questions about different flags come out as one term. What cannot hold of the totals cannot hold of the flags. */
typedef struct {
    Rewriting rewriting;
    Map names; /* by set: 1 + its number */
} Totals;

void totals_begin(Totals *totals, Terms *terms);
void totals_end(Totals *totals);
Value with_totals(Totals *totals, Value value);
/* True only if the count, as a whole number, is at least 0 whenever `given` holds. */
bool is_never_negative(Totals *totals, Solver *solver, const Count *count, Value given);
/* The value of a count, with totals. False if it has too many other atoms. */
bool count_with_totals(Totals *totals, const Count *count, Value *value);

#endif
