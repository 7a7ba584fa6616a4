/* An address that a scan gives is a count of flags: those of all the items before. Any two of thousands must be
 * compared, so each is taken apart once, into a set of flags. */
#ifndef WARPSPIN_EXTRACT_TERMS_COUNTS_H
#define WARPSPIN_EXTRACT_TERMS_COUNTS_H
#include "extract/terms/term.h"

typedef struct Count Count;

/* Numbers the flags. Only counts from one of these can be compared. */
typedef struct {
    Arena *arena;
    Map numbers;
} FlagNumbers;

/* The value where `given` holds. NULL unless all its flags weigh the same. */
const Count *count_of(const Terms *terms, FlagNumbers *flags, Value value, Value given);
/* Whether it has more flags than Z3 can add up in good time. */
bool count_is_long(const Count *count);
/* True only if `high` is at least `gap` above `low` whenever both their conditions hold. */
bool count_lies_above(const Count *high, const Count *low, uint64_t gap);

#endif
