/* The few steps of a counterexample that matter: the delay, and the chain of waits that let the failing step run. */
#include "reports/explain/findings.h"

#include "reports/explain/mbarriers.h"
#include "reports/wording.h"
#include <glib.h>

enum { MOST_HOPS = 3, PROTOCOL_STEPS = 60 };

typedef VEC(const PlanStep *) Links;

static uint32_t moment(const PlanStep *step) { return step->kind == DO_SIGNAL ? step->landed : step->time; }
static int by_moment(const void *a, const void *b) {
    return COMPARE(moment(*(const PlanStep *const *)a), moment(*(const PlanStep *const *)b));
}

static bool is_wait(const PlanStep *step) {
    return (step->kind == DO_WAIT && step->phase) || step->kind == DO_BAR_WAIT || step->kind == DO_PROBE ||
           (step->kind == DO_FLAG && step->more & MORE_READS);
}

static bool releases(const PlanStep *step, const PlanStep *wait) {
    bool arrives = step->kind == DO_ARRIVE || step->kind == DO_SIGNAL || step->kind == DO_BAR_ARRIVE ||
                   (step->kind == DO_FLAG && step->more & MORE_WRITES);
    return arrives && is_wait(wait) && step->object == wait->object && step->phase == wait->phase - 1 && step->time;
}

static const PlanStep *wait_before(const Plan *plan, const PlanStep *step) {
    const PlanStep *first = &plan->steps.at[plan->processes.at[step->process].first];
    while (step-- > first)
        if (is_wait(step)) return step;
    return NULL;
}

/* Of the arrivals that a wait needed, the last one by another warp. */
static const PlanStep *releaser(const Plan *plan, const PlanStep *wait) {
    const PlanStep *best = NULL;
    VEC_EACH (step, plan->steps)
        if (releases(step, wait) && (step->actor != wait->actor || step->kind == DO_SIGNAL) &&
            (!best || moment(step) > moment(best)))
            best = step;
    return best;
}

static void add_link(const Scene *scene, Links *chain, const PlanStep *step) {
    if (!step || !step->op || !has_landed(scene, step)) return;
    VEC_EACH (known, *chain)
        if (*known == step) return;
    VEC_PUSH(scene->arena, *chain, step);
}

static ScheduleStep told(Arena *arena, const Plan *plan, const Links *before, const PlanStep *step, const Op *op,
                         StepMark mark) {
    const char *who = who_text(arena, who_takes(arena, plan, step));
    ScheduleStep result = {
        site_of(plan->skeleton, op), who, agreeing(arena, who, step_words(arena, plan, step, op)), mark, -1, NULL};
    if (step->kind == DO_SIGNAL) result.unit = step->variant == UNIT_TENSOR_CORE ? "tensor core" : "copy engine";
    VEC_EACH (earlier, *before)
        if (releases(*earlier, step) && mark == STEP_RUNS) result.released_by = (int)(earlier - before->at);
    return result;
}

static void tell(const Scene *scene, Links *done, const PlanStep *step, const Op *op, StepMark mark, Finding *finding) {
    VEC_PUSH(scene->arena, finding->schedule, told(scene->arena, scene->plan, done, step, op, mark));
    VEC_PUSH(scene->arena, *done, step);
    introduce_mbarrier(scene, step, finding);
}

void tell_schedule(const Scene *scene, const PlanStep *failing, const Collision *collision, Finding *finding) {
    if (scene->is_brief) return;
    const Plan *plan = scene->plan;
    const Counterexample *counterexample = scene->counterexample;
    uint32_t picked = counterexample->watched != NONE && collision ? counterexample->watched : counterexample->delayed;
    const PlanStep *delayed = picked == NONE || step_at(scene, picked) == failing ? NULL : step_at(scene, picked);
    Links chain = {0}, done = {0};
    const PlanStep *link = failing;
    for (int hop = 0; link && hop < MOST_HOPS; hop++) {
        const PlanStep *wait = wait_before(plan, link);
        add_link(scene, &chain, wait);
        add_link(scene, &chain, link = wait ? releaser(plan, wait) : NULL);
    }
    if (delayed) add_link(scene, &chain, wait_before(plan, delayed));
    /* What the watched warp did next shows how it failed to pass the news on. */
    for (const PlanStep *next = delayed;
         collision && next && next < &plan->steps.at[plan->processes.at[delayed->process].end]; next++)
        if (has_phase(next)) {
            add_link(scene, &chain, next);
            break;
        }
    VEC_SORT(chain, by_moment);
    size_t index = 0;
    for (; delayed && index < chain.count && moment(chain.at[index]) < delayed->time; index++)
        tell(scene, &done, chain.at[index], chain.at[index]->op, STEP_RUNS, finding);
    if (delayed) {
        bool is_slow =
            counterexample->still_held || !collision || plan->classes.at[delayed->object].traits.unit != UNIT_THREAD;
        tell(scene, &done, delayed, collision ? collision->watched : delayed->op, is_slow ? STEP_DELAYED : STEP_RUNS,
             finding);
    }
    for (; index < chain.count; index++) tell(scene, &done, chain.at[index], chain.at[index]->op, STEP_RUNS, finding);
    if (failing) tell(scene, &done, failing, collision ? collision->rival : failing->op, STEP_FAILS, finding);
}

/* A picture has no notes, so the first step to name an mbarrier gives its long name. */
static const char *with_long_name(Arena *arena, const Plan *plan, uint32_t mbarrier, const char *words) {
    const char *origin = mbarrier_origin(plan->arena, plan, mbarrier), *name = object_name(plan->arena, plan, mbarrier);
    const char *found = strstr(words, name);
    if (!origin || !found) return words;
    const char *rest = found + strlen(name);
    return arena_printf(arena, "%.*s (%s)%s", (int)(rest - words), words, origin, rest);
}

/* One warp stands for all that run the same line. */
void tell_protocol(Arena *arena, const Plan *plan, Report *report) {
    Links chain = {0}, done = {0};
    Map speakers = {0}, named = {0};
    VEC_EACH (step, plan->steps) {
        if (!step->op || !step->time || !has_phase(step) || (step->kind == DO_WAIT && !step->phase)) continue;
        uint32_t *speaker = map_slot(plan->arena, &speakers, KEY(step->op->site));
        if (!*speaker) *speaker = step->actor + 1;
        if (*speaker == step->actor + 1) VEC_PUSH(plan->arena, chain, step);
    }
    VEC_SORT(chain, by_moment);
    for (size_t index = 0; index < MIN(chain.count, PROTOCOL_STEPS); index++) {
        ScheduleStep step = told(arena, plan, &done, chain.at[index], chain.at[index]->op, STEP_RUNS);
        uint32_t mbarrier = mbarrier_of(plan, chain.at[index]);
        if (mbarrier != NONE && !(*map_slot(plan->arena, &named, KEY(mbarrier)))++)
            step.what = with_long_name(arena, plan, mbarrier, step.what);
        VEC_PUSH(arena, report->protocol, step);
        VEC_PUSH(plan->arena, done, chain.at[index]);
    }
}
