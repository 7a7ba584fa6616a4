/* A second opinion on a random protocol: every input and every interleaving, with happens-before as sets of accesses.
 * It shares no code with the product and reads no PTX. */
#ifndef WARPSPIN_TESTS_ORACLE_SEARCH_H
#define WARPSPIN_TESTS_ORACLE_SEARCH_H
#include "tests/random_protocol.h"

enum { MOST_FLAWS = 512 };

/* Two acts, by their places in the protocol. A flaw of one act names it twice. */
typedef struct {
    const char *kind; /* as a finding is named */
    int first, second;
    bool is_undefined; /* PTX does not say what happens next, so any further finding may be right */
} Flaw;

typedef struct {
    Flaw flaws[MOST_FLAWS];
    int count;
    bool gave_up; /* too many states, accesses or flaws, or a store that may overtake another */
    unsigned states;
} Opinion;

void oracle_judge(const Protocol *protocol, Opinion *opinion);
/* How many of so many random schedules meet a flaw. */
int oracle_count_failures(const Protocol *protocol, int schedules);

#endif
