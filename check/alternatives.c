/* A trail is in steps, and the interpreter takes turns of ops. The link is each lane's horizon: the time in the
 * skeleton up to which it has run. */
#include "check/alternatives.h"

#include <assert.h>
#include <glib.h>
#include <xxhash.h>

typedef struct {
    uint32_t of[WARP_SIZE];
} Horizons;

static void extend(Horizons *horizons, Lanes lanes, uint32_t time) {
    EACH_LANE (lane, lanes) horizons->of[lane] = MAX(horizons->of[lane], time);
}

/* Lanes that met in the past have all run up to that meeting. */
static void extend_over_meetings(Horizons *horizons, const Warp *warp) {
    for (size_t index = warp->ops.count; index--;) {
        const Op *op = &warp->ops.at[index];
        if (op->kind != OP_CONVERGE && op->kind != OP_WARP_SYNC) continue;
        bool is_past = false;
        EACH_LANE (lane, op->lanes) is_past |= op->time <= horizons->of[lane];
        if (is_past) extend(horizons, op->lanes, op->time);
    }
}

/* With or without the failing step. Some ops have no step, so whatever came before a step on its lanes has run too. */
static Horizons horizons_of(const Trail *trail, uint32_t actor, bool with_failing) {
    Horizons horizons = {0};
    VEC_EACH (process, trail->plan->processes) {
        if (process->actor != actor) continue;
        for (uint32_t index = process->first; index < process->end; index++) {
            const PlanStep *step = step_at(trail, index);
            bool ran = has_run(trail, step);
            bool is_reached = index == trail->counterexample->step || index == trail->counterexample->watched;
            if (!step->op || !(ran || is_reached)) continue;
            if (is_scheduled(step) && (ran || with_failing))
                extend(&horizons, step->op->lanes, step->op->time);
            else if (!with_failing)
                extend(&horizons, step->op->lanes & step->lanes, step->op->time - 1);
        }
    }
    extend_over_meetings(&horizons, trail->plan->actors.at[actor].warp);
    return horizons;
}

static bool is_within(const Horizons *horizons, const Op *op) {
    return op->time <= horizons->of[__builtin_ctz(op->lanes)];
}

static bool is_flying(const Trail *trail, const Op *op) {
    VEC_EACH (index, trail->counterexample->flying)
        if (step_at(trail, *index)->op == op) return true;
    return false;
}

/* When an op takes effect in the skeleton. */
static uint32_t moment_of(const Op *op) { return op->kind == OP_SIGNAL ? op->arrival.landed : op->time; }

/* The actors that are warps come first. */
static uint32_t count_warps(const Plan *plan) { return (uint32_t)plan->ctas.count * plan->skeleton->warps_per_cta; }

/* What one step saw or did, in terms that hold across scenarios. */
static uint64_t step_hash(const Plan *plan, const PlanStep *step, uint64_t seed) {
    const Object *object = &plan->objects.at[step->object];
    uint32_t warp = plan->actors.at[step->actor].index;
    uint32_t age = step->kind == DO_FLAG ? step->op->flag.age : 0;
    return XXH3_64bits_withSeed(
        KEY(cta_of_actor(plan, step->actor), warp, step->op->site, step->op->lanes, object->cta, object->address, age),
        seed);
}

uint64_t alternative_hash(const Trail *trail) {
    const Plan *plan = trail->plan;
    uint64_t hash = 0;
    VEC_EACH (step, plan->steps) {
        if (!step->op || !has_phase(step) || !has_landed(trail, step)) continue;
        /* These meet the same phase in every schedule. */
        if (step->kind == DO_BAR_WAIT || (step->kind == DO_BAR_ARRIVE && step->flags & STEP_STEADY)) continue;
        hash += step_hash(plan, step, (uint64_t)step->phase);
    }
    return step_hash(plan, failing_step(trail), hash);
}

static bool waits_for_exits(const Plan *plan, const PlanStep *wait) {
    if (wait->op->address != CLUSTER_BARRIER) return false;
    const PlanStep *arrival = wait;
    while (arrival > plan->steps.at && (arrival->kind != DO_BAR_ARRIVE || arrival->object != wait->object)) arrival--;
    return arrival->amount < (int32_t)(plan->skeleton->warps_per_cta * plan->skeleton->cluster_size);
}

/* The cluster barrier also waits for the exits of warps that never come [PTX ISA, barrier.cluster], which the model
 * leaves out as they order no memory. So the way to a lack of order that lies behind it takes in all that ran before.
 */
static uint32_t last_wait_for_exits(const Trail *trail) {
    Violation kind = trail->counterexample->kind;
    if (kind != VIOLATION_RACE && kind != VIOLATION_UNINITIALIZED) return 0;
    uint32_t time = 0;
    VEC_EACH (step, trail->plan->steps)
        if (step->kind == DO_BAR_WAIT && step->op && has_run(trail, step) && waits_for_exits(trail->plan, step))
            time = MAX(time, step->op->time);
    return time;
}

typedef struct {
    uint32_t time;
    Turn turn;
} TimedTurn;

static int by_time(const void *a, const void *b) {
    return COMPARE(((const TimedTurn *)a)->time, ((const TimedTurn *)b)->time);
}

typedef struct {
    const Trail *trail;
    const Op *early;         /* that of the failing step, if it is to run; otherwise NULL */
    uint32_t all_ran_before; /* see last_wait_for_exits */
    VEC(TimedTurn) turns;
} Schedule;

static bool has_happened(const Schedule *schedule, const Horizons *horizons, const Op *op) {
    if (op->flags & IS_STUCK && !schedule->early) return false;
    if (moment_of(op) < schedule->all_ran_before) return true;
    return is_within(horizons, op) && (op == schedule->early || !is_flying(schedule->trail, op));
}

static void add_turns_of(Schedule *schedule, uint32_t index) {
    const Plan *plan = schedule->trail->plan;
    const Actor *actor = &plan->actors.at[index];
    assert(actor->warp);
    Horizons horizons = horizons_of(schedule->trail, index, schedule->early != NULL);
    uint32_t signals[WARP_SIZE] = {0}; /* so far, by their first lane */
    VEC_EACH (op, actor->warp->ops) {
        Turn turn = {.cta = plan->ctas.at[actor->cta], .warp = actor->index, .lanes = op->lanes};
        if (op->kind == OP_SIGNAL) turn.signal = ++signals[__builtin_ctz(op->lanes)];
        if (!op_is_scheduled(op) || !has_happened(schedule, &horizons, op)) continue;
        bool comes_last = op == schedule->early;
        if (op->kind == OP_FLAG && !comes_last) turn.age = op->flag.age;
        VEC_PUSH(plan->arena, schedule->turns, (TimedTurn){comes_last ? UINT32_MAX : moment_of(op), turn});
    }
}

static Turns turns_of(Arena *arena, const Trail *trail, const Op *early) {
    Schedule schedule = {.trail = trail, .early = early, .all_ran_before = last_wait_for_exits(trail)};
    for (uint32_t actor = 0; actor < count_warps(trail->plan); actor++) add_turns_of(&schedule, actor);
    VEC_SORT(schedule.turns, by_time);
    Turns turns = {0};
    VEC_EACH (timed, schedule.turns) VEC_PUSH(arena, turns, timed->turn);
    return turns;
}

Turns turns_before_failure(Arena *arena, const Trail *trail) { return turns_of(arena, trail, NULL); }

Turns alternative_turns(Arena *arena, const Trail *trail) {
    assert(failing_step(trail)->op);
    return turns_of(arena, trail, failing_step(trail)->op);
}

/* As if the undisturbed run had failed at this step. */
static Counterexample reference_run_up_to(const Plan *plan, uint32_t step) {
    uint32_t now = plan->steps.at[step].time;
    Counterexample counterexample = {.kind = VIOLATION_REORDERING, .step = step};
    VEC_EACH (process, plan->processes) {
        uint32_t next = process->first;
        for (; next < process->end; next++) {
            const PlanStep *earlier = &plan->steps.at[next];
            if (!earlier->time || earlier->time >= now) break;
            if (earlier->landed > now) VEC_PUSH(plan->arena, counterexample.flying, next);
        }
        VEC_PUSH(plan->arena, counterexample.at, next);
    }
    return counterexample;
}

Turns late_access_turns(Arena *arena, const Plan *plan, const LateAccess *late) {
    Counterexample counterexample = reference_run_up_to(plan, late->step);
    Turns turns = alternative_turns(arena, &(Trail){plan, &counterexample});
    assert(turns.count);
    VEC_LAST(turns).age = late->age;
    return turns;
}

/* What had run keeps its time, the failing step takes effect at `pivot`, and all else is put off by as much. */
static void retime_warp(Arena *arena, const Trail *trail, uint32_t actor, uint32_t pivot, Warp *copy) {
    const Op *originals = trail->plan->actors.at[actor].warp->ops.at;
    Horizons horizons = horizons_of(trail, actor, true);
    copy->ops.at = arena_copy(arena, originals, copy->ops.count * sizeof(Op));
    for (size_t index = 0; index < copy->ops.count; index++) {
        const Op *original = &originals[index];
        Op *op = &copy->ops.at[index];
        bool is_put_off = !is_within(&horizons, original);
        if (is_put_off) op->time += pivot;
        if (op->kind == OP_SIGNAL && (is_put_off || is_flying(trail, original))) op->arrival.landed += pivot;
        if (original != failing_step(trail)->op) continue;
        if (op->kind == OP_SIGNAL)
            op->arrival.landed = pivot;
        else
            op->time = pivot;
    }
}

Skeleton *alternative_skeleton(Arena *arena, const Trail *trail) {
    const Plan *plan = trail->plan;
    uint32_t last = 0;
    VEC_EACH (step, plan->steps) {
        if (step->kind == DO_FLAG || step->kind == DO_PROBE) return NULL;
        if (step->op) last = MAX(last, step->op->time);
        if (step->op && step->kind == DO_SIGNAL) last = MAX(last, step->op->arrival.landed);
    }
    /* Each alternative doubles the times, which must not overflow. */
    if (last > UINT32_MAX / 4) return NULL;
    Skeleton *copy = arena_copy(arena, plan->skeleton, sizeof *copy);
    copy->ctas.at = arena_copy(arena, copy->ctas.at, copy->ctas.count * sizeof *copy->ctas.at);
    VEC_EACH (cta, plan->ctas)
        copy->ctas.at[*cta].warps = arena_copy(arena, copy->ctas.at[*cta].warps, copy->warps_per_cta * sizeof(Warp));
    for (uint32_t actor = 0; actor < count_warps(plan); actor++) {
        Warp *warp = &copy->ctas.at[cta_of_actor(plan, actor)].warps[plan->actors.at[actor].index];
        retime_warp(arena, trail, actor, last + 1, warp);
    }
    return copy;
}
