/* The few steps of a counterexample that matter: the delay, and the chain of waits that let the failing step run. */
#include "reports/explain/parts.h"

#include "reports/explain/words.h"
#include "reports/wording.h"
#include <assert.h>
#include <glib.h>

enum { MOST_HOPS = 3 };

/* When a step takes effect in the undisturbed run. */
static uint32_t moment(const PlanStep *step) { return step->kind == DO_SIGNAL ? step->landed : step->time; }

int by_moment(const void *a, const void *b) {
    return COMPARE(moment(*(const PlanStep *const *)a), moment(*(const PlanStep *const *)b));
}

bool is_wait(const PlanStep *step) {
    if (step->kind == DO_WAIT) return step->phase != 0;
    if (step->kind == DO_FLAG) return step->flags & STEP_READS;
    return step->kind == DO_BAR_WAIT || step->kind == DO_PROBE;
}

bool is_arrival(const PlanStep *step) {
    if (step->kind == DO_FLAG) return step->flags & STEP_WRITES;
    return step->kind == DO_ARRIVE || step->kind == DO_SIGNAL || step->kind == DO_BAR_ARRIVE;
}

bool arrives_for(const PlanStep *step, const PlanStep *wait) {
    return step->op && is_arrival(step) && step->object == wait->object;
}

bool releases(const PlanStep *arrival, const PlanStep *wait) {
    if (!is_arrival(arrival) || !is_wait(wait) || !arrival->time) return false;
    return arrival->object == wait->object && arrival->phase == wait->phase - 1;
}

const PlanStep *wait_before(const Plan *plan, const PlanStep *step) {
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
        /* Earlier rounds of one barrier tell nothing new. */
        if (!wait || (chain.count && wait->kind == DO_BAR_WAIT && wait->object == chain.at[0]->object)) break;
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

bool stand_on_one_line(const Skeleton *skeleton, const Op *a, const Op *b) {
    if (a->site == b->site) return true;
    const Site *one = &skeleton->sites.at[a->site];
    const Site *other = &skeleton->sites.at[b->site];
    return one->source && other->source && one->source->line == other->source->line && is_same_place(one, other);
}

/* The accesses and copies of one line count as one visit until other synchronization comes. */
unsigned nth_visit(const Plan *plan, const PlanStep *step, const Op *op) {
    const Warp *warp = plan->actors.at[step->actor].warp;
    if (!op || !warp) return 0;
    bool comes_in_bursts = op->kind == OP_ACCESS || op->kind == OP_SIGNAL || op->kind == OP_INIT;
    unsigned visits = 0;
    unsigned nth = 0;
    bool is_within = false;
    VEC_EACH (other, warp->ops) {
        if (!(other->lanes & op->lanes & -op->lanes)) continue;
        if (!stand_on_one_line(plan->skeleton, other, op)) {
            is_within &= !op_is_scheduled(other);
        } else if (other->kind == op->kind) {
            visits += !is_within;
            is_within = comes_in_bursts;
        }
        if (other == op) nth = visits;
    }
    return visits > 1 ? nth : 0;
}

/* `rows` has the steps of the rows so far. */
static void add_row(const Explainer *explainer, StepList *rows, const PlanStep *step, const Op *op, StepMark mark,
                    Finding *finding) {
    assert(finding->schedule.count == rows->count);
    Arena *arena = explainer->arena;
    const Plan *plan = explainer->trail->plan;
    ScheduleStep row = {.site = site_of(plan->skeleton, op), .mark = mark, .released_by = -1};
    row.who = who_text(arena, who_takes(plan, explainer->roles, step));
    row.what = agreeing(arena, row.who, step_words(explainer, step, op));
    row.unit = unit_words(step);
    row.nth = nth_visit(plan, step, op);
    VEC_EACH (earlier, *rows)
        if (mark == STEP_RUNS && releases(*earlier, step)) row.released_by = (int)(earlier - rows->at);
    VEC_PUSH(plan->arena, *rows, step);
    VEC_PUSH(arena, finding->schedule, row);
    introduce_mbarrier(explainer, step, finding);
}

static const PlanStep *delayed_step(const Trail *trail, const PlanStep *failing, bool is_race) {
    const Counterexample *counterexample = trail->counterexample;
    if (is_race) return watched_step(trail);
    if (counterexample->delayed == NONE) return NULL;
    /* SPIN may come upon a failure with a delay that it does not need: that of the undisturbed run, or one that comes
     * only after the delay is over. */
    bool is_needed = counterexample->kind == VIOLATION_DEADLOCK
                         ? !failing || failing->time
                         : counterexample->still_held && failing->kind != DO_FAULT;
    return is_needed ? step_at(trail, counterexample->delayed) : NULL;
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
    const PlanStep *delayed = delayed_step(trail, failing, is_race);
    if (delayed == failing) delayed = NULL;
    StepList chain = chain_to(trail, failing, delayed, is_race);
    StepList rows = {0};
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
