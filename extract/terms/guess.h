/* Most conditions on inputs are easily met, and trying a few inputs is far cheaper than asking Z3. */
#ifndef WARPSPIN_EXTRACT_TERMS_GUESS_H
#define WARPSPIN_EXTRACT_TERMS_GUESS_H
#include "extract/terms/solver.h"

/* One value for each unknown. A zeroed one, given its terms, holds zeros. */
typedef struct {
    Terms *terms;
    Map bytes;
    VEC(struct Evaluation) evaluations; /* by term */
    uint32_t version;
    uint64_t draws;
} Guess;

/* True if it now meets the conditions. False says nothing. */
bool guess_inputs(Guess *guess, const Values *conditions, Value and_also);
uint64_t guess_value(Guess *guess, Value value);

#endif
