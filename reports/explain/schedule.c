/* The few steps of a counterexample that matter: the delay, and the chain of waits that let the failing step run. The
 * picture of a protocol is made of the same rows. */
#include "reports/explain/parts.h"

#include "analysis/names.h"
#include "reports/explain/mbarriers.h"
#include "reports/explain/words.h"
#include "reports/wording.h"
#include <assert.h>
#include <glib.h>

enum { MOST_HOPS = 3, PROTOCOL_STEPS = 60 };

typedef VEC(const PlanStep *) StepList;

/* When a step takes effect in the undisturbed run. */
static uint32_t moment(const PlanStep *step) { return step->kind == DO_SIGNAL ? step->landed : step->time; }

static int by_moment(const void *a, const void *b) {
    return COMPARE(moment(*(const PlanStep *const *)a), moment(*(const PlanStep *const *)b));
}

/* A wait that passes a new mbarrier at once needs nobody. */
static bool is_wait(const PlanStep *step) {
    if (step->kind == DO_WAIT) return step->phase != 0;
    if (step->kind == DO_FLAG) return step->flags & STEP_READS;
    return step->kind == DO_BAR_WAIT || step->kind == DO_PROBE;
}

static bool is_arrival(const PlanStep *step) {
    if (step->kind == DO_FLAG) return step->flags & STEP_WRITES;
    return step->kind == DO_ARRIVE || step->kind == DO_SIGNAL || step->kind == DO_BAR_ARRIVE;
}

static bool releases(const PlanStep *step, const PlanStep *wait) {
    if (!is_arrival(step) || !is_wait(wait) || !step->time) return false;
    return step->object == wait->object && step->phase == wait->phase - 1;
}

static const PlanStep *wait_before(const Plan *plan, const PlanStep *step) {
    const PlanStep *first = &plan->steps.at[plan->processes.at[step->process].first];
    while (step > first) {
        step--;
        if (is_wait(step)) return step;
    }
    return NULL;
}

static const PlanStep *synchronization_from(const Plan *plan, const PlanStep *step) {
    const PlanStep *end = &plan->steps.at[plan->processes.at[step->process].end];
    for (; step < end; step++)
        if (has_phase(step)) return step;
    return NULL;
}

/* Of the arrivals that a wait needed, the last one by another warp or by an asynchronous unit. */
static const PlanStep *last_releaser(const Plan *plan, const PlanStep *wait) {
    const PlanStep *last = NULL;
    VEC_EACH (step, plan->steps) {
        if (!releases(step, wait)) continue;
        if (step->actor == wait->actor && step->kind != DO_SIGNAL) continue;
        if (!last || moment(step) > moment(last)) last = step;
    }
    return last;
}

static void add_to_chain(const Trail *trail, StepList *chain, const PlanStep *step) {
    if (!step || !step->op || !has_landed(trail, step)) return;
    VEC_EACH (known, *chain)
        if (*known == step) return;
    VEC_PUSH(trail->plan->arena, *chain, step);
}

/* The steps to show besides the failing and the delayed one, in order. Either of those may be NULL. */
static StepList chain_to(const Trail *trail, const PlanStep *failing, const PlanStep *delayed, bool is_race) {
    const Plan *plan = trail->plan;
    StepList chain = {0};
    const PlanStep *step = failing;
    for (int hop = 0; step && hop < MOST_HOPS; hop++) {
        const PlanStep *wait = wait_before(plan, step);
        if (!wait) break;
        step = last_releaser(plan, wait);
        add_to_chain(trail, &chain, wait);
        add_to_chain(trail, &chain, step);
    }
    if (delayed) add_to_chain(trail, &chain, wait_before(plan, delayed));
    /* What the watched warp did next shows how it failed to pass the news on. */
    if (delayed && is_race) add_to_chain(trail, &chain, synchronization_from(plan, delayed));
    VEC_SORT(chain, by_moment);
    return chain;
}

/* Turns steps into the rows of one schedule. */
typedef struct {
    Arena *arena;
    const Plan *plan;
    const RoleNames *roles;
    StepList steps; /* of the rows so far */
} Rows;

static ScheduleStep next_row(Rows *rows, const PlanStep *step, const Op *op, StepMark mark) {
    Arena *arena = rows->arena;
    const Plan *plan = rows->plan;
    ScheduleStep row = {.site = site_of(plan->skeleton, op), .mark = mark, .released_by = -1};
    row.who = who_text(arena, who_takes(plan, rows->roles, step));
    row.what = agreeing(arena, row.who, step_words(arena, plan, step, op));
    if (step->kind == DO_SIGNAL) row.unit = step->variant == UNIT_TENSOR_CORE ? "tensor core" : "copy engine";
    VEC_EACH (earlier, rows->steps)
        if (mark == STEP_RUNS && releases(*earlier, step)) row.released_by = (int)(earlier - rows->steps.at);
    VEC_PUSH(plan->arena, rows->steps, step);
    return row;
}

static void add_row(const Explainer *explainer, Rows *rows, const PlanStep *step, const Op *op, StepMark mark,
                    Finding *finding) {
    assert(finding->schedule.count == rows->steps.count);
    VEC_PUSH(explainer->arena, finding->schedule, next_row(rows, step, op, mark));
    introduce_mbarrier(explainer, step, finding);
}

static const PlanStep *delayed_step(const Trail *trail, bool is_race) {
    const Counterexample *counterexample = trail->counterexample;
    if (is_race) return watched_step(trail);
    return counterexample->delayed == NONE ? NULL : step_at(trail, counterexample->delayed);
}

/* A thread's access that has run is not slow: it is only unordered. */
static StepMark mark_of_delayed(const Trail *trail, const PlanStep *delayed, bool is_race) {
    if (!is_race || trail->counterexample->still_held) return STEP_DELAYED;
    return traits_of(trail->plan, delayed)->unit == UNIT_THREAD ? STEP_RUNS : STEP_DELAYED;
}

void add_schedule(const Explainer *explainer, const PlanStep *failing, const Collision *collision, Finding *finding) {
    if (explainer->is_brief) return;
    const Trail *trail = explainer->trail;
    bool is_race = collision != NULL;
    const PlanStep *delayed = delayed_step(trail, is_race);
    if (delayed == failing) delayed = NULL;
    StepList chain = chain_to(trail, failing, delayed, is_race);
    Rows rows = {.arena = explainer->arena, .plan = trail->plan, .roles = explainer->roles};
    size_t next = 0;
    if (delayed) {
        for (; next < chain.count && moment(chain.at[next]) < delayed->time; next++)
            add_row(explainer, &rows, chain.at[next], chain.at[next]->op, STEP_RUNS, finding);
        const Op *op = collision ? collision->watched : delayed->op;
        add_row(explainer, &rows, delayed, op, mark_of_delayed(trail, delayed, is_race), finding);
    }
    for (; next < chain.count; next++)
        add_row(explainer, &rows, chain.at[next], chain.at[next]->op, STEP_RUNS, finding);
    if (failing) add_row(explainer, &rows, failing, collision ? collision->rival : failing->op, STEP_FAILS, finding);
}

/* A picture has no notes, so the first step to name an mbarrier gives its long name. */
static const char *with_long_name(Arena *arena, const Plan *plan, uint32_t mbarrier, const char *words) {
    const char *origin = mbarrier_origin(plan->arena, plan, mbarrier);
    const char *name = object_name(plan->arena, plan, mbarrier);
    const char *found = strstr(words, name);
    if (!origin || !found) return words;
    const char *rest = found + strlen(name);
    return arena_printf(arena, "%.*s (%s)%s", (int)(rest - words), words, origin, rest);
}

/* The synchronization of the undisturbed run, in order. The first warp to run an instruction stands for all. */
static StepList protocol_steps(const Plan *plan) {
    StepList steps = {0};
    Map first_actors = {0}; /* by site, plus 1 */
    VEC_EACH (step, plan->steps) {
        if (!step->op || !step->time || !has_phase(step)) continue;
        if (step->kind == DO_WAIT && !is_wait(step)) continue;
        uint32_t *first_actor = map_slot(plan->arena, &first_actors, KEY(step->op->site));
        if (!*first_actor) *first_actor = step->actor + 1;
        if (*first_actor == step->actor + 1) VEC_PUSH(plan->arena, steps, step);
    }
    VEC_SORT(steps, by_moment);
    return steps;
}

void explain_protocol(Arena *arena, const Plan *plan, const RoleNames *roles, Report *report) {
    StepList steps = protocol_steps(plan);
    Rows rows = {.arena = arena, .plan = plan, .roles = roles};
    Map named = {0};
    for (size_t index = 0; index < MIN(steps.count, PROTOCOL_STEPS); index++) {
        const PlanStep *step = steps.at[index];
        ScheduleStep row = next_row(&rows, step, step->op, STEP_RUNS);
        uint32_t mbarrier = mbarrier_of(plan, step);
        if (mbarrier != NONE && map_add(plan->arena, &named, KEY(mbarrier)))
            row.what = with_long_name(arena, plan, mbarrier, row.what);
        VEC_PUSH(arena, report->protocol, row);
    }
}
