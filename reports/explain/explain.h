/* From a counterexample to a finding: a sentence, the lines to blame, and the few steps that lead there. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_EXPLAIN_H
#define WARPSPIN_REPORTS_EXPLAIN_EXPLAIN_H
#include "analysis/collisions.h"
#include "reports/explain/findings.h"

typedef struct {
    Arena *arena; /* the report's, as findings outlive their plan */
    const Trail *trail;
    const RoleNames *roles; /* in that arena, or NULL */
    bool is_brief;          /* only a finding's sites are wanted, and not its notes or schedule */
} Explainer;

/* `demand` is the part of the broken rule that was not met. */
PendingFinding explain_race(const Explainer *explainer, const Demand *demand, const Collisions *collisions);
PendingFinding explain_deadlock(const Explainer *explainer);
/* For a fault, or a barrier that is used against its rules. */
PendingFinding explain_misuse(const Explainer *explainer);
/* The assumption under which that misuse is none, or ASSUME_NOTHING. */
Assumption excuse_for_misuse(const Trail *trail);

/* Fills the report's `protocol` with the start of the plan's undisturbed run. */
void explain_protocol(Arena *arena, const Plan *plan, const RoleNames *roles, Report *report);

#endif
