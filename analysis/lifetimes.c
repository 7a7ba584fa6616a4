/* Things that begin and end: allocations of tensor memory, and CTAs. */
#include "analysis/plan.h"

#include <assert.h>

static int by_time(const void *a, const void *b) {
    return COMPARE(((const Allocation *)a)->time, ((const Allocation *)b)->time);
}

/* Of the allocations that hold the columns, it is the last before `time`, or else the first. */
uint32_t plan_allocation_at(const Plan *plan, uint32_t cta, uint64_t column, uint64_t count, uint32_t time) {
    uint32_t found = NONE;
    VEC_EACH (allocation, plan->allocations) {
        bool holds_columns = allocation->column <= column && column + count <= allocation->column + allocation->count;
        if (allocation->cta != cta || !holds_columns) continue;
        if (found == NONE || allocation->time <= time) found = (uint32_t)(allocation - plan->allocations.at);
    }
    return found;
}

static void note_free(Plan *plan, uint32_t cta, const Op *op) {
    uint32_t index = plan_allocation_at(plan, cta, op->address, (uint64_t)op->tmem.columns, op->time);
    if (index == NONE) return;
    Allocation *allocation = &plan->allocations.at[index];
    if (!allocation->freed_at || op->time < allocation->freed_at) allocation->freed_at = op->time;
}

/* Several edges of a graph may each make the same allocation, and no walk has two. */
static bool is_repeated(const Plan *plan, const Actor *actor, const Op *op) {
    return plan->graph && plan_allocation_at(plan, plan->ctas.at[actor->cta], op->address, 1, op->time) != NONE;
}

void plan_allocations(Plan *plan) {
    VEC_EACH (actor, plan->actors)
        VEC_EACH (op, actor->warp->ops)
            if (op->kind == OP_TMEM_ALLOC && !(op->flags & IS_STUCK) && !is_repeated(plan, actor, op))
                VEC_PUSH(plan->arena, plan->allocations,
                         (Allocation){.cta = plan->ctas.at[actor->cta],
                                      .column = (uint32_t)op->address,
                                      .count = (uint32_t)op->tmem.columns,
                                      .time = op->time,
                                      .op = op});
    VEC_SORT(plan->allocations, by_time);
    VEC_EACH (allocation, plan->allocations)
        for (const Allocation *earlier = plan->allocations.at; earlier < allocation; earlier++)
            allocation->number += earlier->cta == allocation->cta;
    VEC_EACH (actor, plan->actors)
        VEC_EACH (op, actor->warp->ops)
            if (op->kind == OP_TMEM_FREE) note_free(plan, plan->ctas.at[actor->cta], op);
}

/* Whether something may touch a CTA's shared memory that its own warps' program order does not cover. */
static bool outlives_warps(const Plan *plan, const Class *class, uint32_t cta) {
    const Traits *traits = &class->traits;
    if (traits->space != SPACE_SHARED) return false;
    VEC_EACH (touch, class->touches)
        if (touch->cta == cta && (cta != cta_of_actor(plan, traits->actor) || traits->unit != UNIT_THREAD)) return true;
    return false;
}

/* Adds a step of all the actor's lanes. */
static void push(Plan *plan, uint32_t index, PlanStep step) {
    Actor *actor = &plan->actors.at[index];
    step.actor = index;
    step.lanes = actor->warp ? actor->warp->lanes : ALL_LANES;
    VEC_PUSH(plan->arena, actor->steps, step);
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

/* CTAs are given room in index order, a cluster at a time. Returns the pool of room. */
static uint32_t wait_for_room(Plan *plan, uint32_t cta, uint32_t lifetime) {
    const Skeleton *skeleton = plan->skeleton;
    assert(!plan->actors.at[lifetime].steps.count);
    int32_t capacity = (int32_t)(skeleton->resident_clusters * skeleton->cluster_size);
    uint32_t slots = plan_object(plan, (Object){.kind = OBJECT_SLOTS, .cta = plan->ctas.at[0], .capacity = capacity});
    /* Each lifetime waits for these two steps of the one before. */
    PlanStep after_previous = {.kind = DO_AFTER, .object = -1, .phase = 2};
    push(plan, lifetime, cta ? after_previous : (PlanStep){.kind = DO_AFTER});
    bool starts_cluster = cta % skeleton->cluster_size == 0;
    push(plan, lifetime, built_in(DO_TAKE, slots, starts_cluster ? (int32_t)skeleton->cluster_size : 0));
    return slots;
}

/* Puts a warp's steps between the start and the exit of its CTA. */
static void enclose_warp(Plan *plan, uint32_t index, uint32_t start, uint32_t exit) {
    Actor *actor = &plan->actors.at[index];
    PlanSteps own = actor->steps;
    actor->steps = (PlanSteps){NEW_ARRAY(plan->arena, PlanStep, own.count + 2), .capacity = own.count + 2};
    push(plan, index, built_in(DO_BAR_WAIT, start, 0));
    VEC_EACH (step, own) VEC_PUSH(plan->arena, actor->steps, *step);
    if (actor->finishes) push(plan, index, built_in(DO_BAR_ARRIVE, exit, (int32_t)plan->skeleton->warps_per_cta));
}

/* A CTA's lifetime is an actor that starts its warps and waits for their end. The start and the exit are accesses,
 * since its shared memory exists only between them [PTX ISA, Shared State Space]. */
static void add_cta_lifetime(Plan *plan, uint32_t cta, bool waits_for_room) {
    uint32_t lifetime = (uint32_t)plan->actors.count;
    Actor actor = {.cta = cta, .index = CTA_LIFETIME, .finishes = true};
    VEC_PUSH(plan->arena, actor.sets, ALL_LANES);
    VEC_PUSH(plan->arena, plan->actors, actor);
    uint32_t start = plan_object(plan, (Object){.kind = OBJECT_START, .cta = plan->ctas.at[cta]});
    uint32_t exit = plan_object(plan, (Object){.kind = OBJECT_EXIT, .cta = plan->ctas.at[cta]});
    uint32_t slots = waits_for_room ? wait_for_room(plan, cta, lifetime) : NONE;
    push(plan, lifetime, lifetime_access(plan, lifetime, EVENT_START));
    push(plan, lifetime, built_in(DO_BAR_ARRIVE, start, 1));
    push(plan, lifetime, built_in(DO_BAR_WAIT, exit, 0));
    push(plan, lifetime, lifetime_access(plan, lifetime, EVENT_EXIT));
    if (waits_for_room) push(plan, lifetime, built_in(DO_GIVE, slots, 1));
    uint32_t warps = plan->skeleton->warps_per_cta;
    for (uint32_t index = cta * warps; index < (cta + 1) * warps; index++) enclose_warp(plan, index, start, exit);
}

void plan_cta_lifetimes(Plan *plan) {
    bool waits_for_room = plan->ctas.count > (size_t)plan->skeleton->resident_clusters * plan->skeleton->cluster_size;
    for (uint32_t cta = 0; cta < plan->ctas.count; cta++) {
        bool is_needed = waits_for_room;
        VEC_EACH (class, plan->classes) is_needed = is_needed || outlives_warps(plan, class, plan->ctas.at[cta]);
        if (is_needed) add_cta_lifetime(plan, cta, waits_for_room);
    }
}
