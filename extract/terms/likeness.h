/* Warps, CTAs and the rounds of a loop ask one question about different unknowns. */
#ifndef WARPSPIN_EXTRACT_TERMS_LIKENESS_H
#define WARPSPIN_EXTRACT_TERMS_LIKENESS_H
#include "extract/terms/solver.h"

typedef struct {
    uint64_t hash[2];  /* the same for lists of values that differ only in the names of their unknowns */
    bool shares_bytes; /* two of the inputs overlap, which the hash does not tell */
    bool has_calls;
} Likeness;

Likeness likeness_of(const Terms *terms, const Values *values);

#endif
