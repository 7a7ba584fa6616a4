/* One process for each warp, unless its lanes block apart. Two steps of a warp are ordered only through the lanes that
 * they share, so a step goes to a process whose last wait it truly follows, and waits for its lanes' other steps. */
#include "analysis/plan.h"

#include <glib.h>
#include <string.h>

/* How many of each process's holding steps something follows. */
typedef struct {
    uint32_t of[WARP_SIZE];
} Clock;

typedef struct {
    Clock lanes[WARP_SIZE], processes[WARP_SIZE];
    Clock joined[WARP_SIZE]; /* by process: the steps of the others that it has waited for */
    uint32_t last_process[WARP_SIZE], last_place[WARP_SIZE];
    PlanSteps steps[WARP_SIZE];
    unsigned count;
} Split;

/* A step that may block, or that SPIN may stall, holds up those behind it. */
static bool holds_up(const PlanStep *step) {
    return step->kind == DO_TAKE || step->kind == DO_STOP || (has_phase(step) && step->kind != DO_SIGNAL);
}
static bool is_visible(const PlanStep *step) { return step->kind >= DO_TAKE; }

static bool runs_as_one(const Actor *actor) {
    Lanes following = ALL_LANES;
    VEC_EACH (step, actor->steps) {
        bool follows = step->lanes & following;
        if (!follows && is_visible(step)) return false;
        following = holds_up(step) ? step->lanes : follows ? following | step->lanes : following;
    }
    return true;
}

static bool follows_all(const Split *split, const Clock *step, unsigned process) {
    for (unsigned other = 0; other < split->count; other++)
        if (split->processes[process].of[other] > step->of[other]) return false;
    return true;
}

static void assign(Plan *plan, Split *split, const PlanStep *step) {
    Clock clock = {0};
    EACH_LANE (lane, step->lanes)
        for (unsigned process = 0; process < split->count; process++)
            clock.of[process] = MAX(clock.of[process], split->lanes[lane].of[process]);
    unsigned process = 0;
    while (process < split->count && !follows_all(split, &clock, process)) process++;
    if (process == WARP_SIZE) process = split->last_process[__builtin_ctz(step->lanes)];
    split->count = MAX(split->count, process + 1);
    Clock wanted = split->joined[process];
    EACH_LANE (lane, step->lanes)
        wanted.of[split->last_process[lane]] = MAX(wanted.of[split->last_process[lane]], split->last_place[lane]);
    for (unsigned other = 0; other < split->count; other++)
        if (other != process && wanted.of[other] > split->joined[process].of[other])
            VEC_PUSH(plan->arena, split->steps[process],
                     (PlanStep){.kind = DO_AFTER,
                                .lanes = step->lanes,
                                .actor = step->actor,
                                .object = (int32_t)other - (int32_t)process,
                                .phase = (int32_t)wanted.of[other]});
    split->joined[process] = wanted;
    VEC_PUSH(plan->arena, split->steps[process], *step);
    for (unsigned other = 0; other < split->count; other++)
        clock.of[other] = MAX(clock.of[other], split->processes[process].of[other]);
    clock.of[process] += holds_up(step);
    split->processes[process] = clock;
    EACH_LANE (lane, step->lanes) {
        split->lanes[lane] = clock;
        split->last_process[lane] = process;
        split->last_place[lane] = (uint32_t)split->steps[process].count;
    }
}

static void add_process(Plan *plan, uint32_t actor, const PlanSteps *steps) {
    Process process = {actor, (uint32_t)plan->steps.count, (uint32_t)(plan->steps.count + steps->count)};
    VEC_EACH (step, *steps) {
        VEC_PUSH(plan->arena, plan->steps, *step);
        VEC_LAST(plan->steps).process = (uint32_t)plan->processes.count;
    }
    VEC_PUSH(plan->arena, plan->processes, process);
}

void plan_processes(Plan *plan) {
    for (uint32_t index = 0; index < plan->actors.count; index++) {
        const Actor *actor = &plan->actors.at[index];
        if (runs_as_one(actor)) {
            add_process(plan, index, &actor->steps);
            continue;
        }
        Split *split = NEW(plan->arena, Split);
        VEC_EACH (step, actor->steps) assign(plan, split, step);
        for (unsigned process = 0; process < split->count; process++) add_process(plan, index, &split->steps[process]);
    }
}
