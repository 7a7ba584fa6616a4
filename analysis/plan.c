#include "analysis/plan.h"

#include <glib.h>
#include <string.h>

Policy plan_policy(const Plan *plan, Assumption assumption) {
    Policy policy = plan->survey->policies->of[assumption];
    return policy != POLICY_BY_ARCH ? policy : plan->in_lock_step ? POLICY_ASSUME : POLICY_WARN;
}

uint32_t plan_object(Plan *plan, Object object) {
    uint32_t *slot = map_slot(plan->arena, &plan->object_index,
                              KEY(object.kind, object.space, object.cta, object.address, object.life));
    if (!*slot) {
        VEC_PUSH(plan->arena, plan->objects, object);
        *slot = (uint32_t)plan->objects.count;
    }
    return *slot - 1;
}

uint32_t plan_class(Plan *plan, Traits traits, const Touch *touches, size_t count, const Op *example) {
    g_autofree char *key = g_malloc(sizeof traits + count * sizeof *touches);
    memcpy(key, &traits, sizeof traits);
    if (count) memcpy(key + sizeof traits, touches, count * sizeof *touches);
    uint32_t *slot = map_slot(plan->arena, &plan->class_index, key, sizeof traits + count * sizeof *touches);
    if (!*slot) {
        VEC_PUSH(plan->arena, plan->classes,
                 (Class){traits,
                         {arena_copy(plan->arena, touches, count * sizeof *touches), count, count},
                         .example = example});
        *slot = (uint32_t)plan->classes.count;
    }
    plan->classes.at[*slot - 1].uses++;
    return *slot - 1;
}

PlanStep plan_fault(Plan *plan, const Op *op, Fault fault) {
    size_t index = 0;
    while (index < plan->faults.count && (plan->faults.at[index].other_site != fault.other_site ||
                                          strcmp(plan->faults.at[index].message, fault.message) != 0))
        index++;
    if (index == plan->faults.count) VEC_PUSH(plan->arena, plan->faults, fault);
    return (PlanStep){.kind = DO_FAULT,
                      .lanes = op->lanes,
                      .op = op,
                      .object = (int32_t)index,
                      .flags = plan_policy(plan, fault.assumption) == POLICY_REPORT ? 0 : STEP_EXCUSED};
}

/* Accesses that are complete when their own lanes say so need not be told apart by lane. */
static bool divides_lanes(const Op *op) {
    if (op->kind == OP_ACCESS) return op->flags & (IS_COLLECTIVE | IS_SCATTERED) || op->unit == UNIT_TENSOR_CORE;
    return op->kind != OP_INIT && op->kind != OP_INVAL && op->kind != OP_FAULT && op->kind != OP_STOP;
}

static void add_actor(Plan *plan, uint32_t cta, uint32_t index, const Warp *warp) {
    Actor actor = {.cta = cta, .index = index, .warp = warp, .finishes = true};
    VEC_PUSH(plan->arena, actor.sets, warp->lanes);
    VEC_EACH (op, warp->ops) {
        actor.finishes &= op->kind != OP_STOP && !(op->flags & IS_STUCK);
        plan->has_pairs |= (op->flags & IS_PAIR) != 0;
        for (size_t set = 0, count = actor.sets.count; set < count && !plan->in_lock_step && divides_lanes(op); set++) {
            Lanes inside = actor.sets.at[set] & op->lanes, outside = actor.sets.at[set] & ~op->lanes;
            if (!inside || !outside) continue;
            actor.sets.at[set] = inside;
            VEC_PUSH(plan->arena, actor.sets, outside);
        }
    }
    VEC_PUSH(plan->arena, plan->actors, actor);
}

Plan *plan_part(Arena *arena, const Survey *survey, const Indexes *clusters, bool pairs_block) {
    const Skeleton *skeleton = survey->skeleton;
    Plan *plan = NEW(arena, Plan);
    *plan = (Plan){.arena = arena, .survey = survey, .skeleton = skeleton, .pairs_block = pairs_block};
    plan->in_lock_step = is_lock_step(survey->policies, skeleton->arch);
    if (plan->in_lock_step) plan->relied_on |= UINT64_C(1) << ASSUME_LOCK_STEP_WARPS;
    VEC_EACH (cluster, *clusters)
        for (uint32_t rank = 0; rank < skeleton->cluster_size; rank++) {
            uint32_t cta = *cluster * skeleton->cluster_size + rank;
            for (uint32_t index = 0; index < skeleton->warps_per_cta; index++)
                add_actor(plan, (uint32_t)plan->ctas.count, index, &skeleton->ctas.at[cta].warps[index]);
            VEC_PUSH(arena, plan->ctas, cta);
            *map_slot(arena, &plan->cta_index, KEY(cta)) = (uint32_t)plan->ctas.count;
        }
    if (plan->actors.count > MOST_PROCESSES) {
        plan->processes.count = plan->actors.count;
        return plan;
    }
    plan_allocations(plan);
    plan_steps(plan);
    plan_cta_lifetimes(plan);
    plan_conflicts(plan);
    plan_processes(plan);
    if (plan->processes.count <= MOST_PROCESSES) plan_phases(plan);
    return plan;
}
