/* From a counterexample to a finding: a sentence, the lines to blame, and the few steps that lead there. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_EXPLAIN_H
#define WARPSPIN_REPORTS_EXPLAIN_EXPLAIN_H
#include "analysis/collisions.h"
#include "analysis/rings.h"
#include "reports/explain/findings.h"
#include "skeleton/useful_lines.h"

typedef struct {
    Arena *arena; /* the report's, as findings outlive their plan */
    const Trail *trail;
    const RoleNames *roles; /* in that arena, or NULL */
    const Rings *rings;
    const Wrappers *wrappers;
    bool is_folded; /* a step stands for every run of its line, so its words name no stage and no phase */
    bool is_brief;  /* only a finding's sites are wanted, and not its notes or schedule */
} Explainer;

/* `demand` is the part of the broken rule that was not met. */
PendingFinding explain_race(const Explainer *explainer, const Demand *demand, const Collisions *collisions);
PendingFinding explain_deadlock(const Explainer *explainer);
/* For a fault, or a barrier that is used against its rules. */
PendingFinding explain_misuse(const Explainer *explainer);
/* The assumption under which that misuse is none, or ASSUME_NOTHING. */
Assumption excuse_for_misuse(const Trail *trail);

/* The message of an obstacle at the failing step, with its cure if the way there shows one. */
const char *explain_stop(Arena *arena, const Trail *trail, const char *message);

/* Fills the report's `protocol`. Of the trail, only the plan is used. */
void explain_protocol(const Explainer *explainer, Report *report);

#endif
