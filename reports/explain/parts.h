/* The parts that every kind of finding is made of: sites, causes, notes and a schedule. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_PARTS_H
#define WARPSPIN_REPORTS_EXPLAIN_PARTS_H
#include "reports/explain/explain.h"

typedef VEC(const PlanStep *) StepList;

/* parts.c */
/* `op` is the step's own, or one of an access's. */
void blame_step(const Explainer *explainer, const PlanStep *step, const Op *op, PendingFinding *pending);
/* The first cause of a finding is where it is reported. */
void add_cause(const Explainer *explainer, const PlanStep *step, Finding *finding, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void set_help(const Explainer *explainer, Finding *finding, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* line_words for an op. */
const char *line_of(const Explainer *explainer, const Op *op);
/* Adds a note, once, on the ring of the mbarrier that the step names, if any. */
void introduce_mbarrier(const Explainer *explainer, const PlanStep *step, Finding *finding);
/* "ring 1: 2 stages from shared+64, set up at kernel.cu:40". It serves every CTA, as all have the same layout. */
const char *ring_note(const Explainer *explainer, const RingPart *part);
/* Of a finding that this assumption would excuse. */
Severity severity_under(const Plan *plan, Assumption assumption);

/* schedule.c */
/* The few steps that lead to `failing`, which may be NULL. `collision` is NULL but for a race. */
void add_schedule(const Explainer *explainer, const PlanStep *failing, const Collision *collision, Finding *finding);
/* A wait that passes a new mbarrier at once needs nobody, and so is none. */
bool is_wait(const PlanStep *step);
bool is_arrival(const PlanStep *step);
/* Whether it is an arrival, in any phase, on the object of `wait`. */
bool arrives_for(const PlanStep *step, const PlanStep *wait);
/* Whether the wait needs that arrival, in the undisturbed run. */
bool releases(const PlanStep *arrival, const PlanStep *wait);
/* The last one of the step's process before it, or NULL. */
const PlanStep *wait_before(const Plan *plan, const PlanStep *step);
/* Copies of a line in an unrolled loop have sites of their own. */
bool stand_on_one_line(const Skeleton *skeleton, const Op *a, const Op *b);
/* As ScheduleStep.nth. `op` is the step's own, or one of an access's. */
unsigned nth_visit(const Plan *plan, const PlanStep *step, const Op *op);
/* Orders a StepList by when the steps take effect in the undisturbed run. */
int by_moment(const void *a, const void *b);

/* race_causes.c */
void add_cause_of_race(const Explainer *explainer, const Demand *demand, const Collision *collision, Finding *finding);

/* hang_causes.c */
/* Returns the blocked step whose cause it has found, or NULL. */
const PlanStep *add_cause_of_hang(const Explainer *explainer, StepList blocked, PendingFinding *pending);

/* ring_causes.c. Each `blames_` returns whether it has found the cause, and has then set the help too. */
/* Whether a wait is run again and again for one parity, where each run means a new phase: its mbarrier has several, or
 * the warp makes the arrival `release` as often. Or whether it repeats a parity just once,
 * after that arrival. If so, it becomes the cause. Either step may be NULL. */
bool blames_parity(const Explainer *explainer, const PlanStep *wait, const PlanStep *release, Finding *finding);
/* Whether one side of the wait's ring leaves out a stage, and the other does not. `wait` may be NULL. */
bool blames_stage(const Explainer *explainer, const PlanStep *wait, Finding *finding);
/* For a first wait with parity 1, on an mbarrier that tells of data. */
void blame_first_parity(const Explainer *explainer, const PlanStep *wait, Finding *finding);

/* count_causes.c. `use` is any step on the mbarrier in question, or NULL. */
bool blames_low_count(const Explainer *explainer, const PlanStep *use, Finding *finding);
bool blames_few_bytes(const Explainer *explainer, const PlanStep *use, Finding *finding);
/* For the arrivals of two warps at named barriers: whether a low count keeps them from meeting. */
bool blames_few_threads(const Explainer *explainer, const PlanStep *one, const PlanStep *other, Finding *finding);

/* deadlock.c */
/* How far the phase that a wait needs has come. */
typedef struct {
    int64_t expected, arrived;
    int64_t bytes;         /* expected and not complete; negative if more have landed than were expected */
    Warps present, others; /* those of the barrier's CTA that arrived in this phase, and that arrive in any other */
} Progress;

Progress progress_of(const Trail *trail, const PlanStep *wait);

#endif
