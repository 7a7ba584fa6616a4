/* One process for each warp, unless its lanes block apart [PTX ISA, Independent Thread Scheduling]. Two steps of a warp
 * are ordered only through the lanes that they share. So a step goes to a process whose last wait it truly follows,
 * and there it first waits for the steps of its lanes that went to other processes. */
#include "analysis/plan.h"

#include <assert.h>
#include <glib.h>

/* A vector clock: by process, how many of its steps something follows. */
typedef struct {
    uint32_t of[WARP_SIZE];
} Clock;

typedef struct {
    Clock follows;    /* counts the steps that hold up others */
    uint32_t process; /* that has its last step */
    uint32_t place;   /* of that step, from 1 */
} Lane;

typedef struct {
    Clock follows; /* counts the steps that hold up others */
    Clock awaited; /* counts all steps: those that it has waited for with DO_AFTER */
    PlanSteps steps;
} Strand;

/* One warp while its steps are dealt out. Each strand becomes a process. */
typedef struct {
    Lane lanes[WARP_SIZE];
    Strand strands[WARP_SIZE];
    unsigned count;
} Split;

/* A step that may block, or that SPIN may stall, holds up those behind it. */
static bool holds_up(const PlanStep *step) {
    return step->kind == DO_TAKE || step->kind == DO_STOP || (has_phase(step) && step->kind != DO_SIGNAL);
}

/* Whether each step that others can notice follows, through its lanes, the last step that holds up. */
static bool runs_as_one(const Actor *actor) {
    Lanes following = ALL_LANES;
    VEC_EACH (step, actor->steps) {
        bool follows = step->lanes & following;
        if (!follows && is_scheduled(step)) return false;
        if (holds_up(step))
            following = step->lanes;
        else if (follows)
            following |= step->lanes;
    }
    return true;
}

static void join(const Split *split, Clock *clock, const Clock *other) {
    for (unsigned process = 0; process < split->count; process++)
        clock->of[process] = MAX(clock->of[process], other->of[process]);
}

static bool includes(const Split *split, const Clock *clock, const Clock *other) {
    for (unsigned process = 0; process < split->count; process++)
        if (other->of[process] > clock->of[process]) return false;
    return true;
}

/* The first process that would hold the step up no more than its own lanes do; otherwise a new one, if there is room.
 */
static unsigned choose_process(Split *split, const PlanStep *step, const Clock *follows) {
    for (unsigned process = 0; process < split->count; process++)
        if (includes(split, follows, &split->strands[process].follows)) return process;
    if (split->count < WARP_SIZE) return split->count++;
    return split->lanes[__builtin_ctz(step->lanes)].process;
}

static void await_other_processes(Arena *arena, Split *split, const PlanStep *step, unsigned process) {
    Strand *strand = &split->strands[process];
    Clock needed = strand->awaited;
    EACH_LANE (index, step->lanes) {
        const Lane *lane = &split->lanes[index];
        needed.of[lane->process] = MAX(needed.of[lane->process], lane->place);
    }
    for (unsigned other = 0; other < split->count; other++) {
        if (other == process || needed.of[other] == strand->awaited.of[other]) continue;
        PlanStep wait = {.kind = DO_AFTER,
                         .lanes = step->lanes,
                         .actor = step->actor,
                         .object = (int32_t)other - (int32_t)process,
                         .phase = (int32_t)needed.of[other]};
        VEC_PUSH(arena, strand->steps, wait);
    }
    strand->awaited = needed;
}

static void assign(Arena *arena, Split *split, const PlanStep *step) {
    assert(step->lanes);
    Clock follows = {0};
    EACH_LANE (lane, step->lanes) join(split, &follows, &split->lanes[lane].follows);
    unsigned process = choose_process(split, step, &follows);
    await_other_processes(arena, split, step, process);
    Strand *strand = &split->strands[process];
    VEC_PUSH(arena, strand->steps, *step);
    join(split, &strand->follows, &follows);
    strand->follows.of[process] += holds_up(step);
    EACH_LANE (lane, step->lanes) split->lanes[lane] = (Lane){strand->follows, process, (uint32_t)strand->steps.count};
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
        VEC_EACH (step, actor->steps) assign(plan->arena, split, step);
        for (unsigned process = 0; process < split->count; process++)
            add_process(plan, index, &split->strands[process].steps);
    }
}
