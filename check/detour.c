#include "check/detour.h"

#include <glib.h>

typedef struct {
    uint32_t time;
    Turn turn;
} TimedTurn;

static int by_time(const void *a, const void *b) {
    return COMPARE(((const TimedTurn *)a)->time, ((const TimedTurn *)b)->time);
}

/* Some ops have no step, so an op has run if its lanes have got at least that far. */
static void find_horizons(const Scene *scene, uint32_t actor, uint32_t horizons[WARP_SIZE]) {
    const PlanStep *early = step_at(scene, scene->trouble->step);
    VEC_EACH (step, scene->plan->steps)
        if (step->actor == actor && step->op && (has_run(scene, step) || step == early) && step->kind >= DO_TAKE)
            EACH_LANE (lane, step->op->lanes) horizons[lane] = MAX(horizons[lane], step->op->time);
}

static bool is_flying(const Scene *scene, const Op *op) {
    VEC_EACH (index, scene->trouble->flying)
        if (step_at(scene, *index)->op == op) return true;
    return false;
}

Turns detour_turns(const Scene *scene) {
    const Plan *plan = scene->plan;
    const Op *early = step_at(scene, scene->trouble->step)->op;
    VEC(TimedTurn) timed = {0};
    for (uint32_t index = 0; index < plan->actors.count && plan->actors.at[index].warp; index++) {
        const Actor *actor = &plan->actors.at[index];
        uint32_t horizons[WARP_SIZE] = {0}, signals[WARP_SIZE] = {0};
        find_horizons(scene, index, horizons);
        VEC_EACH (op, actor->warp->ops) {
            unsigned lane = (unsigned)__builtin_ctz(op->lanes);
            Turn turn = {plan->ctas.at[actor->cta], actor->index, op->lanes,
                         op->kind == OP_SIGNAL ? ++signals[lane] : 0};
            if (!op_is_scheduled(op) || op->time > horizons[lane] || (op != early && is_flying(scene, op))) continue;
            VEC_PUSH(plan->arena, timed,
                     (TimedTurn){op == early   ? UINT32_MAX
                                 : turn.signal ? op->landed
                                               : op->time,
                                 turn});
        }
    }
    VEC_SORT(timed, by_time);
    Turns turns = {0};
    VEC_EACH (entry, timed) VEC_PUSH(scene->arena, turns, entry->turn);
    return turns;
}

Skeleton *detour_skeleton(Arena *arena, const Scene *scene) {
    const Plan *plan = scene->plan;
    const Op *early = step_at(scene, scene->trouble->step)->op;
    uint32_t last = 0;
    VEC_EACH (step, plan->steps) {
        if (step->kind == DO_FLAG || step->kind == DO_PROBE) return NULL;
        if (step->op) last = MAX(last, MAX(step->op->time, step->kind == DO_SIGNAL ? step->op->landed : 0));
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
        find_horizons(scene, index, horizons);
        warp->ops.at = arena_copy(arena, warp->ops.at, warp->ops.count * sizeof(Op));
        VEC_EACH (op, warp->ops) {
            const Op *original = &actor->warp->ops.at[op - warp->ops.at];
            bool is_late = op->time > horizons[__builtin_ctz(op->lanes)];
            if (op->kind == OP_SIGNAL)
                op->landed =
                    original == early ? last + 1 : op->landed + (is_late || is_flying(scene, original) ? last + 1 : 0);
            op->time = original == early && op->kind != OP_SIGNAL ? last + 1 : op->time + (is_late ? last + 1 : 0);
        }
    }
    return copy;
}
