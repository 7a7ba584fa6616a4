/* One part of one scenario, while its counterexamples are looked into. */
#ifndef WARPSPIN_CHECK_PART_H
#define WARPSPIN_CHECK_PART_H
#include "check/worklist.h"
#include "reports/explain/explain.h"

typedef struct {
    Check *check;
    ScenarioCheck *scenario;
    const Indexes *clusters;
    uint64_t fingerprint;
    bool is_settled; /* its outcome holds for any part with the same ops */
    bool has_errors, has_races;
    Obstacle unconfirmed; /* a counterexample that did not replay */
} PartCheck;

/* part.c */
Explainer explainer_for(PartCheck *part, const Trail *trail);

/* confirm.c */
/* Adds a finding to the check, unless it is an error that cannot be confirmed. `condition` is what the inputs must meet
 * besides leading to this scenario. Returns whether it was added. */
bool confirm_finding(PartCheck *part, const Trail *trail, PendingFinding pending, Value condition);
/* Notes that the verdict relies on the assumption, if its policy allows that. True if nothing more is to be said. */
bool take_on_trust(PartCheck *part, const Plan *plan, Assumption assumption);

/* races.c */
void handle_race(PartCheck *part, const Trail *trail);

/* scenarios.c */
/* `identity` is equal for equal parts with equal models. */
void queue_alternatives(PartCheck *part, const Plan *plan, const Outcome *outcome, uint64_t identity);

#endif
