/* Putting a node's new counters in the place of those that a value was written in. */
#ifndef WARPSPIN_EXTRACT_PROOF_RENAMING_H
#define WARPSPIN_EXTRACT_PROOF_RENAMING_H
#include "extract/proof/unknowns.h"
#include "extract/terms/substitute.h"

typedef struct {
    Unknowns *unknowns;
    Substitution done;
    bool lacks_name; /* for some unknown of the last value */
} Renaming;

/* Notes that `name` is `value`, which tells what an unknown is if the value is that plus a number. */
void renaming_learn(Renaming *renaming, Value name, Value value);
/* Only a guess: it may be wrong where a counter is less than any that the value was written for. */
bool renamed(Renaming *renaming, Value value, Value *result);

#endif
