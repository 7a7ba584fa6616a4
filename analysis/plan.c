/* Makes a plan: one actor for each warp, and then the passes in order. It also has the tables that the passes share, in
 * which equal things get one number. */
#include "analysis/plan.h"

#include <assert.h>
#include <glib.h>
#include <string.h>

Policy plan_policy(const Plan *plan, Assumption assumption) {
    Policy policy = plan->survey->policies->of[assumption];
    if (policy != POLICY_BY_ARCH) return policy;
    return plan->in_lock_step ? POLICY_ASSUME : POLICY_WARN;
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
    size_t bytes = count * sizeof *touches;
    g_autofree char *key = g_malloc(sizeof traits + bytes);
    memcpy(key, &traits, sizeof traits);
    if (count) memcpy(key + sizeof traits, touches, bytes);
    uint32_t *slot = map_slot(plan->arena, &plan->class_index, key, sizeof traits + bytes);
    if (!*slot) {
        Class class = {
            .traits = traits, .touches = {arena_copy(plan->arena, touches, bytes), count, count}, .example = example};
        VEC_PUSH(plan->arena, plan->classes, class);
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

/* Splits each set that has lanes both in and outside these. The lanes of one set then always know the same. */
static void divide_sets(Plan *plan, Actor *actor, Lanes lanes) {
    size_t count = actor->sets.count;
    for (size_t set = 0; set < count; set++) {
        Lanes inside = actor->sets.at[set] & lanes;
        Lanes outside = actor->sets.at[set] & ~lanes;
        if (!inside || !outside) continue;
        actor->sets.at[set] = inside;
        VEC_PUSH(plan->arena, actor->sets, outside);
    }
}

static void add_actor(Plan *plan, uint32_t cta, uint32_t index, const Warp *warp) {
    Actor actor = {.cta = cta, .index = index, .warp = warp, .finishes = true};
    VEC_PUSH(plan->arena, actor.sets, warp->lanes);
    VEC_EACH (op, warp->ops) {
        actor.finishes &= op->kind != OP_STOP && !(op->flags & IS_STUCK);
        plan->has_pairs |= (op->flags & IS_PAIR) != 0;
        if (!plan->in_lock_step && divides_lanes(op)) divide_sets(plan, &actor, op->lanes);
    }
    assert(actor.sets.count <= WARP_SIZE);
    VEC_PUSH(plan->arena, plan->actors, actor);
}

Plan *plan_actors(Arena *arena, const Survey *survey, const Indexes *clusters, PlanOptions options) {
    const Skeleton *skeleton = survey->skeleton;
    Plan *plan = NEW(arena, Plan);
    *plan = (Plan){.arena = arena, .options = options, .survey = survey, .skeleton = skeleton};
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
    if (plan->actors.count > options.most_processes) plan->processes.count = plan->actors.count;
    return plan;
}

Plan *plan_part(Arena *arena, const Survey *survey, const Indexes *clusters, bool pairs_block) {
    return plan_with(arena, survey, clusters, pairs_block, (PlanOptions){.most_processes = MOST_PROCESSES});
}

Plan *plan_with(Arena *arena, const Survey *survey, const Indexes *clusters, bool pairs_block, PlanOptions options) {
    Plan *plan = plan_actors(arena, survey, clusters, options);
    plan->pairs_block = pairs_block;
    if (plan->processes.count > options.most_processes) return plan;
    plan_allocations(plan);
    plan_steps(plan);
    plan_cta_lifetimes(plan);
    plan_conflicts(plan);
    plan_processes(plan);
    if (plan->processes.count <= options.most_processes) plan_phases(plan);
    return plan;
}
