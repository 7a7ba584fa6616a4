#include "check/alternatives.h"

#include <glib.h>
#include <xxhash.h>

typedef struct {
    uint32_t time;
    Turn turn;
} TimedTurn;

static int by_time(const void *a, const void *b) {
    return COMPARE(((const TimedTurn *)a)->time, ((const TimedTurn *)b)->time);
}

/* The time up to which each lane has run, with or without the counterexample's own step. Some ops have no step, so
 * whatever came before a step on its lanes, or on lanes that met them, has run too. */
static void find_horizons(const Scene *scene, uint32_t actor, bool with_own, uint32_t horizons[WARP_SIZE]) {
    const PlanStep *own = step_at(scene, scene->counterexample->step);
    VEC_EACH (process, scene->plan->processes)
        for (const PlanStep *step = step_at(scene, process->first);
             process->actor == actor && step < step_at(scene, process->end); step++) {
            if (!step->op || !(has_run(scene, step) || step == own)) continue;
            if (step->kind >= DO_TAKE && (with_own || has_run(scene, step)))
                EACH_LANE (lane, step->op->lanes) horizons[lane] = MAX(horizons[lane], step->op->time);
            else if (!with_own)
                EACH_LANE (lane, step->op->lanes & step->lanes)
                    horizons[lane] = MAX(horizons[lane], step->op->time - 1);
        }
    const Warp *warp = scene->plan->actors.at[actor].warp;
    for (size_t index = warp->ops.count; index--;) {
        const Op *op = &warp->ops.at[index];
        bool is_past = false;
        EACH_LANE (lane, op->kind == OP_CONVERGE || op->kind == OP_WARP_SYNC ? op->lanes : 0)
            is_past |= op->time <= horizons[lane];
        EACH_LANE (lane, is_past ? op->lanes : 0) horizons[lane] = MAX(horizons[lane], op->time);
    }
}

/* What one step saw or did, in terms that hold across scenarios. */
static uint64_t step_hash(const Plan *plan, const PlanStep *step, uint64_t seed) {
    const Object *object = &plan->objects.at[step->object];
    return XXH3_64bits_withSeed(KEY(cta_of_actor(plan, step->actor), plan->actors.at[step->actor].index, step->op->site,
                                    step->op->lanes, object->cta, object->address,
                                    step->kind == DO_FLAG ? (uint64_t)step->op->flag.age : 0),
                                seed);
}

uint64_t detour_hash(const Scene *scene) {
    const Plan *plan = scene->plan;
    uint64_t hash = 0;
    VEC_EACH (step, plan->steps) {
        if (!step->op || !has_phase(step) || !has_landed(scene, step) ||
            (step->kind == DO_BAR_ARRIVE && step->more & MORE_STEADY) || step->kind == DO_BAR_WAIT)
            continue;
        hash += step_hash(plan, step, (uint64_t)step->phase);
    }
    return step_hash(plan, step_at(scene, scene->counterexample->step), hash);
}

static bool is_flying(const Scene *scene, const Op *op) {
    VEC_EACH (index, scene->counterexample->flying)
        if (step_at(scene, *index)->op == op) return true;
    return false;
}

/* The cluster barrier also waits for the exits of warps that never come, which the model leaves out as they order no
 * memory. So the way to a lack of order that lies behind it takes in all that ran before it. */
static uint32_t last_wait_for_exits(const Scene *scene) {
    const Plan *plan = scene->plan;
    uint32_t time = 0;
    bool is_of_order =
        scene->counterexample->kind == VIOLATION_RACE || scene->counterexample->kind == VIOLATION_UNINITIALIZED;
    VEC_EACH (step, plan->steps) {
        if (!is_of_order || step->kind != DO_BAR_WAIT || !step->op || !has_run(scene, step)) continue;
        const PlanStep *arrival = step;
        while (arrival > plan->steps.at && (arrival->kind != DO_BAR_ARRIVE || arrival->object != step->object))
            arrival--;
        if (step->op->address == CLUSTER_BARRIER &&
            arrival->amount < (int32_t)(plan->skeleton->warps_per_cta * plan->skeleton->cluster_size))
            time = MAX(time, step->op->time);
    }
    return time;
}

Turns schedule_turns(const Scene *scene, bool with_own) {
    const Plan *plan = scene->plan;
    const Op *early = with_own ? step_at(scene, scene->counterexample->step)->op : NULL;
    VEC(TimedTurn) timed = {0};
    uint32_t settled = last_wait_for_exits(scene);
    for (uint32_t index = 0; index < plan->actors.count && plan->actors.at[index].warp; index++) {
        const Actor *actor = &plan->actors.at[index];
        uint32_t horizons[WARP_SIZE] = {0}, signals[WARP_SIZE] = {0};
        find_horizons(scene, index, with_own, horizons);
        VEC_EACH (op, actor->warp->ops) {
            unsigned lane = (unsigned)__builtin_ctz(op->lanes);
            Turn turn = {plan->ctas.at[actor->cta], actor->index, op->lanes,
                         op->kind == OP_SIGNAL ? ++signals[lane] : 0,
                         op->kind == OP_FLAG && op != early ? op->flag.age : 0};
            bool has_happened = (turn.signal ? op->arrival.landed : op->time) < settled ||
                                (op->time <= horizons[lane] && (op == early || !is_flying(scene, op)));
            if (!op_is_scheduled(op) || !has_happened || (op->flags & IS_STUCK && !with_own)) continue;
            VEC_PUSH(plan->arena, timed,
                     (TimedTurn){op == early   ? UINT32_MAX
                                 : turn.signal ? op->arrival.landed
                                               : op->time,
                                 turn});
        }
    }
    VEC_SORT(timed, by_time);
    Turns turns = {0};
    VEC_EACH (entry, timed) VEC_PUSH(with_own ? scene->arena : plan->arena, turns, entry->turn);
    return turns;
}

Turns late_turns(Arena *arena, const Plan *plan, const LateAccess *late) {
    uint32_t now = plan->steps.at[late->step].time;
    Counterexample counterexample = {.kind = VIOLATION_REORDERING, .step = late->step};
    VEC_EACH (process, plan->processes) {
        uint32_t next = process->first;
        for (; next < process->end && plan->steps.at[next].time && plan->steps.at[next].time < now; next++)
            if (plan->steps.at[next].landed > now) VEC_PUSH(plan->arena, counterexample.flying, next);
        VEC_PUSH(plan->arena, counterexample.at, next);
    }
    Turns turns = schedule_turns(&(Scene){arena, plan, &counterexample, false}, true);
    g_assert(turns.count);
    VEC_LAST(turns).age = late->age;
    return turns;
}

Skeleton *detour_skeleton(Arena *arena, const Scene *scene) {
    const Plan *plan = scene->plan;
    const Op *early = step_at(scene, scene->counterexample->step)->op;
    uint32_t last = 0;
    VEC_EACH (step, plan->steps) {
        if (step->kind == DO_FLAG || step->kind == DO_PROBE) return NULL;
        if (step->op) last = MAX(last, MAX(step->op->time, step->kind == DO_SIGNAL ? step->op->arrival.landed : 0));
    }
    if (last > UINT32_MAX / 4) return NULL;
    Skeleton *copy = arena_copy(arena, plan->skeleton, sizeof *copy);
    copy->ctas.at = arena_copy(arena, copy->ctas.at, copy->ctas.count * sizeof *copy->ctas.at);
    VEC_EACH (cta, plan->ctas)
        copy->ctas.at[*cta].warps = arena_copy(arena, copy->ctas.at[*cta].warps, copy->warps_per_cta * sizeof(Warp));
    for (uint32_t index = 0; index < plan->actors.count && plan->actors.at[index].warp; index++) {
        const Actor *actor = &plan->actors.at[index];
        Warp *warp = &copy->ctas.at[plan->ctas.at[actor->cta]].warps[actor->index];
        uint32_t horizons[WARP_SIZE] = {0};
        find_horizons(scene, index, true, horizons);
        warp->ops.at = arena_copy(arena, warp->ops.at, warp->ops.count * sizeof(Op));
        VEC_EACH (op, warp->ops) {
            const Op *original = &actor->warp->ops.at[op - warp->ops.at];
            bool is_late = op->time > horizons[__builtin_ctz(op->lanes)];
            if (op->kind == OP_SIGNAL)
                op->arrival.landed = original == early
                                         ? last + 1
                                         : op->arrival.landed + (is_late || is_flying(scene, original) ? last + 1 : 0);
            op->time = original == early && op->kind != OP_SIGNAL ? last + 1 : op->time + (is_late ? last + 1 : 0);
        }
    }
    return copy;
}
