/* Bounds on a difference of sums, where like terms cancel. That is slow work for a solver of bit vectors. */
#ifndef WARPSPIN_EXTRACT_TERMS_LINEAR_H
#define WARPSPIN_EXTRACT_TERMS_LINEAR_H
#include "extract/terms/counts.h"
#include "extract/terms/span.h"

/* True only if `high` is at least `gap` above `low` whenever `given` holds. */
bool lies_above(const Terms *terms, Value given, Value high, Value low, uint64_t gap);
/* True only if `a - b` is `below` or more under 0, or at least `above`, whenever `given` holds. */
bool differ_beyond(const Terms *terms, Given given, Value a, Value b, uint32_t below, uint32_t above);
/* As span_of, but closer for a sum that has `given` among its parts, as a count of flags does. */
Span span_of_sum(const Terms *terms, Value value, Value given);
/* By how much `sum` grows with `part`, which must be a multiple of one unknown. 0 if that is not seen. */
uint64_t factor_in(const Terms *terms, Value sum, Value part);

#endif
