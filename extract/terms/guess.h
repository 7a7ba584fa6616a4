/* Most conditions on inputs are easily met, and trying a few inputs is far cheaper than asking Z3. */
#ifndef WARPSPIN_EXTRACT_TERMS_GUESS_H
#define WARPSPIN_EXTRACT_TERMS_GUESS_H
#include "extract/terms/solver.h"

/* One value for each unknown. A zeroed one, given the first two, holds zeros. It takes memory for every term, so one
 * that is made often must be kept, or have an arena that is freed. */
typedef struct Guess {
    Terms *terms;
    Arena *arena;
    Map bytes;
    Map rolls;                          /* by the term of a float result: how often it has been given another value */
    VEC(struct Evaluation) evaluations; /* by term */
    uint32_t version;
    uint64_t draws;
    /* If set, works out a call from the operands that are already evaluated; false leaves it any function. */
    bool (*interpret)(struct Guess *guess, const Term *call, uint64_t *bits);
    void *context;
} Guess;

/* True if it now meets the conditions. False says nothing. */
bool guess_inputs(Guess *guess, const Values *conditions, Value and_also);
/* Likewise, but with all unknowns equal, as it takes to fill a bucket or to make all lanes draw. */
bool guess_equal_inputs(Guess *guess, const Values *conditions, Value and_also);
/* Likewise, and then with more and more of them different. */
bool guess_crowded_inputs(Guess *guess, const Values *conditions, Value and_also);
/* Likewise, with some unknowns at one value and the rest at another, as it takes for a count to be just so much. */
bool guess_by_count(Guess *guess, const Values *conditions, Value and_also);
/* Likewise for `whole`, with all unknowns equal but for those that `part` needs otherwise. */
bool guess_sparse_inputs(Guess *guess, const Values *conditions, Value part, Value whole);
void guess_set(Guess *guess, uint32_t leaf, uint64_t bits);
uint64_t guess_value(Guess *guess, Value value);

#endif
