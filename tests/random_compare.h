/* Compares the checker's findings on a kernel with the oracle's opinion, which the kernel's file carries:
 *
 *     // warpspin check THIS_FILE FLAGS          the first line
 *     // oracle: verified                        or "violation"
 *     // flaw: KIND LINE LINE [undefined]        one for each flaw; with none, only the verdict is compared
 */
#ifndef WARPSPIN_TESTS_RANDOM_COMPARE_H
#define WARPSPIN_TESTS_RANDOM_COMPARE_H
#include "base/arena.h"
#include <stdbool.h>

typedef enum {
    AS_SHIPPED,
    WITH_FULL_SEARCH,
    WITHOUT_OUTLINE,
    WITHOUT_EQUAL_PARTS,
    WITHOUT_PAIRS,
    WITHOUT_SLICE,
    WITHOUT_PEEKS,
    WITHOUT_COUNTS,
    WITHOUT_SPINS,
    WITHOUT_TICKETS,
    WITHOUT_LASTS,
    WITH_EXCERPTS,
    WITHOUT_DRAWS,
    WITH_STATUSES,
    SETUPS
} Setup;

typedef enum { SETUP_AGREES, SETUP_INCONCLUSIVE, SETUP_DISAGREES, AGREEMENTS } Agreement;

typedef struct {
    Agreement agreement;
    const char *reason; /* unless it agrees: a summary, a colon, and details */
} Comparison;

#define RAN_OUT_OF_TIME "the check does not end:"

const char *setup_name(Setup setup);
/* With `exhaustive`, a kernel whose only flaws are races must also have every racing line named. */
Comparison compare_with_oracle(Arena *arena, const char *kernel, Setup setup, bool exhaustive);

#endif
