/* Things that begin and end: allocations of tensor memory, and CTAs. */
#include "analysis/plan.h"

static int by_time(const void *a, const void *b) {
    return COMPARE(((const Allocation *)a)->time, ((const Allocation *)b)->time);
}

uint32_t plan_allocation_at(const Plan *plan, uint32_t cta, uint64_t column, uint64_t count, uint32_t time) {
    uint32_t found = NONE;
    VEC_EACH (allocation, plan->allocations)
        if (allocation->cta == cta && allocation->column <= column &&
            column + count <= allocation->column + allocation->count && (found == NONE || allocation->time <= time))
            found = (uint32_t)(allocation - plan->allocations.at);
    return found;
}

void plan_allocations(Plan *plan) {
    VEC_EACH (actor, plan->actors)
        VEC_EACH (op, actor->warp->ops)
            if (op->kind == OP_TMEM_ALLOC && !(op->flags & IS_STUCK))
                VEC_PUSH(plan->arena, plan->allocations,
                         (Allocation){plan->ctas.at[actor->cta], (uint32_t)op->address, (uint32_t)op->tmem.columns,
                                      op->time, op, 0, 0});
    VEC_SORT(plan->allocations, by_time);
    VEC_EACH (allocation, plan->allocations)
        for (const Allocation *earlier = plan->allocations.at; earlier < allocation; earlier++)
            allocation->number += earlier->cta == allocation->cta;
    VEC_EACH (actor, plan->actors)
        VEC_EACH (op, actor->warp->ops) {
            uint32_t index = op->kind == OP_TMEM_FREE ? plan_allocation_at(plan, plan->ctas.at[actor->cta], op->address,
                                                                           (uint64_t)op->tmem.columns, op->time)
                                                      : NONE;
            uint32_t *freed_at = index == NONE ? NULL : &plan->allocations.at[index].freed_at;
            if (freed_at && (!*freed_at || op->time < *freed_at)) *freed_at = op->time;
        }
}

/* Whether something may touch a CTA's shared memory that its own warps' program order does not cover. */
static bool outlives_warps(const Plan *plan, const Class *class, uint32_t cta) {
    const Traits *traits = &class->traits;
    if (traits->space != SPACE_SHARED) return false;
    VEC_EACH (touch, class->touches)
        if (touch->cta == cta && (cta != cta_of_actor(plan, traits->actor) || traits->unit != UNIT_THREAD)) return true;
    return false;
}

static void push(Plan *plan, PlanSteps *steps, uint32_t actor, PlanStep step) {
    step.actor = actor;
    step.lanes = step.lanes                               ? step.lanes
                 : plan->actors.at[actor].sets.count == 1 ? plan->actors.at[actor].sets.at[0]
                                                          : plan->actors.at[actor].warp->lanes;
    VEC_PUSH(plan->arena, *steps, step);
}

static PlanStep built_in(StepKind kind, uint32_t object, int32_t amount) {
    return (PlanStep){.kind = kind,
                      .object = (int32_t)object,
                      .amount = amount,
                      .order = kind == DO_BAR_WAIT ? ORDER_ACQUIRE : ORDER_RELEASE,
                      .scope = SCOPE_CTA,
                      .flags = kind == DO_TAKE || kind == DO_BAR_ARRIVE ? STEP_BUILT_IN : 0};
}

static PlanStep lifetime_access(Plan *plan, uint32_t lifetime, AccessEvent event) {
    Traits traits = {.actor = lifetime,
                     .lanes = ALL_LANES,
                     .flags = IS_COLLECTIVE,
                     .event = event,
                     .mode = MODE_WRITE,
                     .subject = cta_of_actor(plan, lifetime)};
    return (PlanStep){.kind = DO_ACCESS, .object = (int32_t)plan_class(plan, traits, NULL, 0, NULL)};
}

static void add_cta_lifetime(Plan *plan, uint32_t cta, bool waits_for_room) {
    const Skeleton *skeleton = plan->skeleton;
    uint32_t lifetime = (uint32_t)plan->actors.count, warps = skeleton->warps_per_cta;
    Actor actor = {.cta = cta, .index = CTA_LIFETIME, .finishes = true};
    VEC_PUSH(plan->arena, actor.sets, ALL_LANES);
    VEC_PUSH(plan->arena, plan->actors, actor);
    uint32_t start = plan_object(plan, (Object){.kind = OBJECT_START, .cta = plan->ctas.at[cta]});
    uint32_t exit = plan_object(plan, (Object){.kind = OBJECT_EXIT, .cta = plan->ctas.at[cta]});
    uint32_t slots =
        waits_for_room
            ? plan_object(plan, (Object){.kind = OBJECT_SLOTS,
                                         .cta = plan->ctas.at[0],
                                         .capacity = (int32_t)(skeleton->resident_clusters * skeleton->cluster_size)})
            : NONE;
    bool starts_cluster = waits_for_room && cta % skeleton->cluster_size == 0;
    PlanSteps steps = {0};
    /* CTAs are given room in index order: each lifetime waits for the first two steps of the one before. */
    if (waits_for_room)
        push(plan, &steps, lifetime, (PlanStep){.kind = DO_AFTER, .object = cta ? -1 : 0, .phase = cta ? 2 : 0});
    if (waits_for_room)
        push(plan, &steps, lifetime, built_in(DO_TAKE, slots, starts_cluster ? (int32_t)skeleton->cluster_size : 0));
    push(plan, &steps, lifetime, lifetime_access(plan, lifetime, EVENT_START));
    push(plan, &steps, lifetime, built_in(DO_BAR_ARRIVE, start, 1));
    push(plan, &steps, lifetime, built_in(DO_BAR_WAIT, exit, 0));
    push(plan, &steps, lifetime, lifetime_access(plan, lifetime, EVENT_EXIT));
    if (waits_for_room) push(plan, &steps, lifetime, built_in(DO_GIVE, slots, 1));
    plan->actors.at[lifetime].steps = steps;
    for (uint32_t index = cta * warps; index < (cta + 1) * warps; index++) {
        steps = (PlanSteps){0};
        push(plan, &steps, index, built_in(DO_BAR_WAIT, start, 0));
        VEC_EACH (step, plan->actors.at[index].steps) VEC_PUSH(plan->arena, steps, *step);
        if (plan->actors.at[index].finishes) push(plan, &steps, index, built_in(DO_BAR_ARRIVE, exit, (int32_t)warps));
        plan->actors.at[index].steps = steps;
    }
}

void plan_cta_lifetimes(Plan *plan) {
    bool waits_for_room = plan->ctas.count > (size_t)plan->skeleton->resident_clusters * plan->skeleton->cluster_size;
    for (uint32_t cta = 0; cta < plan->ctas.count; cta++) {
        bool is_needed = waits_for_room;
        VEC_EACH (class, plan->classes) is_needed = is_needed || outlives_warps(plan, class, plan->ctas.at[cta]);
        if (is_needed) add_cta_lifetime(plan, cta, waits_for_room);
    }
}
