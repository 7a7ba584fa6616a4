/* A second opinion on a random protocol: every interleaving, with vector clocks. It shares no code with the product. */
#ifndef WARPSPIN_TESTS_ORACLE_SEARCH_H
#define WARPSPIN_TESTS_ORACLE_SEARCH_H
#include "tests/random_protocol.h"

typedef struct {
    const char *flaw; /* the first that was found, or NULL */
    bool gave_up;     /* too many states */
    unsigned states;
} Opinion;

/* With `converged`, the sides of a warp take each mbarrier or flag step of the whole warp at one moment. */
Opinion oracle_judge(const Protocol *protocol, bool converged);
/* How many of so many random schedules, with converged warps, meet a flaw. */
int oracle_count_failures(const Protocol *protocol, int schedules);

#endif
