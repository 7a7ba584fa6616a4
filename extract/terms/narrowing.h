/* Most questions of a proof are about a few counters that lie between limits. Narrowing each one's interval, and trying
 * its ends, answers those in a small part of the time that Z3 needs to begin. */
#ifndef WARPSPIN_EXTRACT_TERMS_NARROWING_H
#define WARPSPIN_EXTRACT_TERMS_NARROWING_H
#include "extract/terms/solver.h"

Possibility narrowing_allows(const Terms *terms, const Values *conditions, Value and_also);

typedef struct {
    uint64_t low, width; /* the highest is their sum */
} NarrowedRange;

/* Under the conditions, the leaf lies within this. */
NarrowedRange narrowed_range(const Terms *terms, const Values *conditions, uint32_t leaf);

#endif
