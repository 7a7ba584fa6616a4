/* One part of one scenario, while its counterexamples are looked into. */
#ifndef WARPSPIN_CHECK_PART_H
#define WARPSPIN_CHECK_PART_H
#include "check/run.h"

typedef struct {
    Round *round;
    Check *check;
    const Indexes *clusters;
    bool is_settled; /* its outcome holds for any part with the same ops */
    bool has_errors, has_races;
    Obstacle unconfirmed; /* a counterexample that did not replay */
} Part;

/* confirm.c */
void keep(Part *part, const Scene *scene, Draft draft);
/* `condition` is what the inputs must meet besides leading to this scenario. */
void keep_if(Part *part, const Scene *scene, Draft draft, Value condition);
/* True if the assumption is taken on trust, so that nothing is to be said beyond listing it. */
bool is_assumed(Part *part, const Plan *plan, Assumption assumption);

/* races.c */
void take_race(Part *part, const Scene *scene);

/* scenarios.c */
void follow_detours(Part *part, const Plan *plan, const Outcome *outcome, uint64_t identity);

#endif
