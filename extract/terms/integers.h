/* Questions about terms that are kept as sums, put to Z3 as integer arithmetic. A proof asks thousands, and these take
 * a small part of the time of bit vectors. What is not linear is taken to be any value within its bounds, so only
 * IMPOSSIBLE is sure. */
#ifndef WARPSPIN_EXTRACT_TERMS_INTEGERS_H
#define WARPSPIN_EXTRACT_TERMS_INTEGERS_H
#include "extract/terms/solver.h"

typedef struct Integers Integers;

Integers *integers_new(Terms *terms);
void integers_free(Integers *integers);
/* False only if no values meet all these. */
bool integers_allow(Integers *integers, const Values *conditions, Value and_also);
/* Fills in some value that `wanted` may have under the conditions. */
Possibility integers_find(Integers *integers, const Values *conditions, Value and_also, Value wanted, uint64_t *bits);

#endif
