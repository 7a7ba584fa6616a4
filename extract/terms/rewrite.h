/* Building a term again with some of its parts replaced. */
#ifndef WARPSPIN_EXTRACT_TERMS_REWRITE_H
#define WARPSPIN_EXTRACT_TERMS_REWRITE_H
#include "extract/terms/solver.h"

/* Fill in the first four. It remembers what it has built, so `replace` is asked once of each term. */
typedef struct {
    Terms *terms;
    Arena *arena;
    /* True if `result` is to stand for the term. It must not call `rewritten`. */
    bool (*replace)(void *context, uint32_t term, Value *result);
    void *context;
    Map places; /* from a term to 1 + an index in `results` */
    Values results;
} Rewriting;

Value rewritten(Rewriting *rewriting, Value value);

#endif
