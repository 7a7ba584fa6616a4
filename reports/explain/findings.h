/* From SPIN's counterexamples to findings, and from many findings of one fault to one. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_FINDINGS_H
#define WARPSPIN_REPORTS_EXPLAIN_FINDINGS_H
#include "reports/explain/words.h"

enum { MOST_SITES = 12 };

/* A finding whose sites may yet gain more warps. */
typedef struct {
    Finding finding;
    Who whos[MOST_SITES];
    int clarity;  /* of its schedule; the clearest of those merged is kept */
    bool is_late; /* only an exhaustive check finds it, so it must not change a finding that any check has */
} Draft;
typedef VEC(Draft) Drafts;

/* Two ops of the steps of a race that touch the same bytes. Either is NULL for a CTA's start or exit. */
typedef struct {
    const Op *watched, *rival;
} Collision;
typedef VEC(Collision) Collisions;

/* A counterexample in its plan. */
typedef struct {
    Arena *arena; /* the report's */
    const Plan *plan;
    const Counterexample *counterexample;
    bool is_brief; /* only a finding's sites are wanted, and not its notes or schedule */
} Scene;

static inline const PlanStep *step_at(const Scene *scene, uint32_t index) { return &scene->plan->steps.at[index]; }
static inline bool has_run(const Scene *scene, const PlanStep *step) {
    return step - scene->plan->steps.at < scene->counterexample->at.at[step->process];
}
bool has_landed(const Scene *scene, const PlanStep *step);

/* explain.c */
const Conflict *conflict_of(const Scene *scene);
/* Whether the two accesses of a race would be ordered if one lane made both. */
bool has_program_order(const Scene *scene);
Collisions find_collisions(const Scene *scene, Arena *arena);
Draft explain_race(const Scene *scene, const Demand *demand, const Collisions *collisions);
Assumption excuse_for_misuse(const Scene *scene);
/* For any counterexample but a race, a deadlock and those that are no finding. */
Draft explain_misuse(const Scene *scene);
/* deadlock.c */
Draft explain_deadlock(const Scene *scene);

/* schedule.c */
/* The few steps that lead to `failing`, which may be NULL. */
void tell_schedule(const Scene *scene, const PlanStep *failing, const Collision *collision, Finding *finding);
void tell_protocol(Arena *arena, const Plan *plan, Report *report);

/* findings.c */
/* Adds a note, once, on the mbarrier that the step names, if any. */
void introduce_mbarrier(const Scene *scene, const PlanStep *step, Finding *finding);
void add_site(const Scene *scene, Draft *draft, const PlanStep *step, const Op *op);
/* Whether its schedule would be the one that the report shows. */
bool would_lead(const Drafts *drafts, const Draft *draft);
void add_draft(Arena *arena, Drafts *drafts, const Draft *draft);
void publish_drafts(Arena *arena, const Drafts *drafts, Report *report);

#endif
