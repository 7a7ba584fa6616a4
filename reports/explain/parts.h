/* The parts that every kind of finding is made of: sites, notes and a schedule. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_PARTS_H
#define WARPSPIN_REPORTS_EXPLAIN_PARTS_H
#include "reports/explain/explain.h"

/* parts.c */
/* `op` is the step's own, or one of an access's. */
void blame_step(const Explainer *explainer, const PlanStep *step, const Op *op, PendingFinding *pending);
/* Adds a note, once, on the mbarrier that the step names, if any. */
void introduce_mbarrier(const Explainer *explainer, const PlanStep *step, Finding *finding);
/* Of a finding that this assumption would excuse. */
Severity severity_under(const Plan *plan, Assumption assumption);

/* schedule.c */
/* The few steps that lead to `failing`, which may be NULL. `collision` is NULL but for a race. */
void add_schedule(const Explainer *explainer, const PlanStep *failing, const Collision *collision, Finding *finding);

#endif
