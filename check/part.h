/* One part of one scenario, while its counterexamples are looked into. */
#ifndef WARPSPIN_CHECK_PART_H
#define WARPSPIN_CHECK_PART_H
#include "analysis/collisions.h"
#include "check/worklist.h"
#include "reports/explain/explain.h"

/* The stall search keeps its processes in a table, so SPIN's limit does not bind it. Its time grows as their square. */
enum { MOST_STALLED_PROCESSES = 1200 };

typedef struct Suspicions Suspicions;

typedef struct {
    Check *check;
    ScenarioCheck *scenario;
    const Indexes *clusters;
    uint64_t fingerprint;
    bool is_settled; /* its outcome holds for any part with the same ops */
    bool has_errors, has_races;
    Obstacle unconfirmed;         /* a counterexample that did not replay */
    const TicketCounter *counter; /* one of the scenario's that lies in this part, or NULL */
    unsigned counter_count;
    Suspicions *suspicions; /* while it is searched in excerpts */
} PartCheck;

/* part.c */
Explainer explainer_for(PartCheck *part, const Trail *trail);
/* Searches a plan and reports what is found. NULL if SPIN could not be run. The result lasts until the next search. */
const Outcome *search_plan(PartCheck *part, const Plan *plan);

/* excerpts.c */
bool suits_excerpts(const PartCheck *part);
/* False if the part must still be searched in one piece. */
bool check_in_excerpts(PartCheck *part, const Survey *survey);
/* True for a finding of an excerpt, which is then looked for in the whole part. */
bool is_only_suspected(PartCheck *part, const Trail *trail, const Finding *finding);
/* True if a race of two writes is left until it is known whether the part has other errors. */
bool puts_off_comparison(PartCheck *part, const Collision *collision);

/* tickets.c */
void note_counters(PartCheck *part);
/* Whether all that goes otherwise in this trail is who draws the last ticket. */
bool is_another_last(const PartCheck *part, const Trail *trail);
/* For a part that has some other alternative. False if the check starts again, with each order of tickets on its own.
 */
bool may_mix_with_tickets(PartCheck *part);

/* lasts.c */
/* For each further scenario, the clusters that draw the last tickets. */
typedef VEC(Indexes) Rounds;
/* For a scenario with counters. None if no few clusters stand for all. The check's arena owns them. */
Rounds choose_lasts(const ScenarioCheck *scenario);

/* confirm.c */
/* Adds a finding to the check, unless it is an error that cannot be confirmed. `condition` is what the inputs must meet
 * besides leading to this scenario. Returns whether it was added. */
bool confirm_finding(PartCheck *part, const Trail *trail, PendingFinding pending, Value condition);
/* Notes that the verdict relies on the assumption, if its policy allows that. True if nothing more is to be said. */
bool take_on_trust(PartCheck *part, const Plan *plan, Assumption assumption);

/* Whether the counterexample is a race, or follows from an old value. */
bool rests_on_disorder(const Trail *trail);

/* draws.c */
/* Whether an error is real although atomics gave draws. If that is in doubt, it adds an obstacle. */
bool survives_draws(PartCheck *part, const Trail *trail, const Finding *finding, Value condition);

/* races.c */
void handle_race(PartCheck *part, const Trail *trail);

/* scenarios.c */
/* Whether the trail leads to a scenario that no shortcut covers. */
bool is_alternative(const PartCheck *part, const Trail *trail);
uint64_t hash_of_conditions(const Extraction *extraction);
/* `identity` is equal for equal parts with equal models. */
void queue_alternatives(PartCheck *part, const Plan *plan, const Outcome *outcome, uint64_t identity);

#endif
