/* One run of one of SPIN's verifiers. */
#ifndef WARPSPIN_PROMELA_VERIFIER_H
#define WARPSPIN_PROMELA_VERIFIER_H
#include "promela/model.h"

typedef struct {
    const Plan *plan;
    const Listing *listing;
    bool full;
    int way, ways; /* it picks steps in the segments whose number leaves `way` when divided by `ways`; none if -1 */
    unsigned seed; /* not 0: a bitstate search, in the order that the seed gives */
    unsigned memory_mib;
    int64_t deadline;
} SearchJob;

typedef struct {
    const char *output;
    bool timed_out, ended_well;
} Result;

/* False, with diag filled, if SPIN is missing. Only a verifier made to measure needs a C compiler too. */
bool verifier_tools_exist(Diag *diag);
/* Fills diag if a tool cannot be run. */
Result run_verifier(Arena *arena, Diag *diag, const SearchJob *search);

#endif
