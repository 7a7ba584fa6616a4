/* Putting values in the place of terms. */
#ifndef WARPSPIN_EXTRACT_TERMS_SUBSTITUTE_H
#define WARPSPIN_EXTRACT_TERMS_SUBSTITUTE_H
#include "extract/terms/solver.h"

typedef struct {
    Terms *terms;
    Arena *arena;
    Map index; /* by term: 1 + the place of its value */
    Values values;
} Substitution;

/* All replacements are made at once, so a value may have the terms that are replaced. */
void substitution_set(Substitution *substitution, uint32_t term, Value value);
Value substituted(Substitution *substitution, Value value);
/* A term like this one, of other operands. */
Value term_like(Terms *terms, uint32_t term, const Value operands[3]);

#endif
