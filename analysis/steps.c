/* From a warp's ops to its steps: barriers and fences, and which file takes each other op. */
#include "analysis/builder.h"
#include "skeleton/mbarrier.h"

static uint32_t commit_kind(const Builder *b, const Op *op) {
    if (op->kind != OP_SIGNAL || op->unit != UNIT_TENSOR_CORE) return 0;
    return map_get(&b->last_commits, KEY(op->cta, op->lanes)) == op->time ? COMMIT_LAST : COMMIT_EARLIER;
}

void add_lifetime(Builder *b, const Op *op, AccessEvent event, uint32_t subject, Unit unit) {
    bool is_mbarrier = event <= EVENT_INVAL;
    Traits traits = {.event = event,
                     .subject = subject,
                     .unit = unit,
                     .mode = MODE_WRITE,
                     .space = is_mbarrier || event == EVENT_PAIRING ? SPACE_SHARED : SPACE_TMEM,
                     .flags = !is_mbarrier           ? IS_COLLECTIVE | IS_ONE_ACTION
                              : event == EVENT_INVAL ? op->flags & IS_DROP
                                                     : 0,
                     .likeness = event == EVENT_INIT ? (uint32_t)op->init.arrivals : 0,
                     .commit = event == EVENT_USE ? commit_kind(b, op) : 0};
    add_touches(b, op, traits, NONE);
    flush_accesses(b);
}

/* An inval ends a life; the time of the last one before an op names the life that the op belongs to. */
static uint32_t mbarrier_of(Builder *b, const Op *op) {
    uint32_t life = 0;
    VEC_EACH (inval, b->context->invals)
        if ((*inval)->cta == op->cta && (*inval)->address == op->address && (*inval)->time < op->time)
            life = MAX(life, (*inval)->time);
    return plan_object(
        b->plan,
        (Object){.kind = OBJECT_MBARRIER, .space = SPACE_SHARED, .cta = op->cta, .address = op->address, .life = life});
}

static void add_init(Builder *b, const Op *op) {
    uint32_t barrier = mbarrier_of(b, op);
    const Op *twin = op->lanes & (op->lanes - 1) ? op : NULL;
    VEC_EACH (other, b->context->inits)
        if ((*other)->cta == op->cta && (*other)->address == op->address && (*other)->time < op->time &&
            mbarrier_of(b, *other) == barrier)
            twin = *other;
    if (twin && twin != op)
        add_fault_if(b, op, FAULT_IF_USED, barrier,
                     (Fault){.kind = KIND_MBARRIER_UNINITIALIZED,
                             .message = "an mbarrier that is in use is initialized again with no mbarrier.inval"});
    if (twin)
        add_fault(b, op, KIND_MBARRIER_UNINITIALIZED, ASSUME_DUPLICATE_WRITES,
                  "an mbarrier is initialized more than once before its first use", twin == op ? NULL : twin);
    add_lifetime(b, op, EVENT_INIT, barrier, UNIT_THREAD);
    add_step(b, op, (PlanStep){.kind = DO_INIT, .object = (int32_t)barrier, .amount = op->init.arrivals});
}

static void add_inval(Builder *b, const Op *op) {
    uint32_t barrier = mbarrier_of(b, op);
    if (op->flags & IS_DROP)
        add_fault_if(b, op, FAULT_IF_USED, barrier,
                     (Fault){KIND_SHARED_RACE, ASSUME_REUSE_WITHOUT_INVAL,
                             "the bytes of an mbarrier are accessed as data, with no mbarrier.inval before", 0});
    add_lifetime(b, op, EVENT_INVAL, barrier, UNIT_THREAD);
}

static bool uses_mbarrier(const Op *op) { return op->kind >= OP_ARRIVE && op->kind <= OP_PROBE; }

/* What a lane knows only grows, so its first use stands for all against the init, and its last against the end. */
static void add_mbarrier_op(Builder *b, const Op *op) {
    static const StepKind kinds[] = {[OP_ARRIVE] = DO_ARRIVE,
                                     [OP_SIGNAL] = DO_SIGNAL,
                                     [OP_WAIT] = DO_WAIT,
                                     [OP_PROBE] = DO_PROBE,
                                     [OP_PEEK] = DO_PEEK};
    uint32_t barrier = mbarrier_of(b, op), *used = map_slot(b->plan->arena, &b->used, KEY(barrier));
    bool is_first = op->kind != OP_PEEK && op->lanes & ~*used, is_wait = op->kind >= OP_WAIT;
    bool is_last = map_get(&b->last_uses, KEY(barrier, op->kind, op->unit, op->lanes)) == op->time;
    if (op->kind != OP_PEEK) *used |= op->lanes;
    if (is_first || (is_last && op->kind == OP_ARRIVE)) add_lifetime(b, op, EVENT_USE, barrier, UNIT_THREAD);
    if (is_last && op->kind == OP_SIGNAL) add_lifetime(b, op, EVENT_USE, barrier, UNIT_COPY);
    add_step(b, op,
             (PlanStep){.kind = kinds[op->kind],
                        .object = (int32_t)barrier,
                        .order = op->order,
                        .scope = op->scope,
                        .amount = is_wait ? 0 : op->arrival.count,
                        .bytes = is_wait ? 0 : op->arrival.bytes,
                        .variant = op->unit == UNIT_ST_ASYNC ? UNIT_COPY : op->unit,
                        .flags = (op->flags & IS_DROP ? STEP_DROP : 0) |
                                 (op->flags & IS_NO_COMPLETE ? STEP_NO_COMPLETE : 0) |
                                 (!is_wait && op_arrives_by_lane(op) ? STEP_BY_LANE : 0)});
    if (is_last && is_wait && b->context->invals.count) add_lifetime(b, op, EVENT_USE, barrier, UNIT_THREAD);
}

static void add_barrier_op(Builder *b, const Op *op) {
    const Skeleton *skeleton = b->plan->skeleton;
    bool is_cluster = op->address == CLUSTER_BARRIER, arrives = op->kind == OP_BAR_ARRIVE;
    if (!is_cluster && !b->plan->survey->is_partial && !map_get(&b->context->awaited, KEY(b->cta, op->address)))
        add_fault(b, op, KIND_BARRIER_MISMATCH, ASSUME_UNWAITED_BARRIER,
                  "warps arrive at a barrier at which none ever waits", NULL);
    uint32_t barrier =
        plan_object(b->plan, (Object){.kind = OBJECT_BARRIER,
                                      .cta = is_cluster ? b->cta - b->cta % skeleton->cluster_size : b->cta,
                                      .address = op->address});
    const Op *next = op + 1;
    bool is_sync = arrives && next < b->actor->warp->ops.at + b->actor->warp->ops.count && next->kind == OP_BAR_WAIT &&
                   next->address == op->address;
    uint32_t *unwaited = map_slot(b->plan->arena, &b->unwaited, KEY(op->address));
    bool then_waits = is_sync && *unwaited;
    *unwaited = arrives && !is_sync;
    add_step(b, op,
             (PlanStep){.kind = arrives ? DO_BAR_ARRIVE : DO_BAR_WAIT,
                        .object = (int32_t)barrier,
                        .order = arrives ? op->order : ORDER_ACQUIRE,
                        .scope = is_cluster ? SCOPE_CLUSTER : SCOPE_CTA,
                        .amount = arrives ? op->bar.threads / WARP_SIZE : 0,
                        .flags = (op->flags & IS_REDUCTION ? STEP_REDUCTION : 0) | (then_waits ? STEP_THEN_WAITS : 0),
                        .bytes = !arrives || is_cluster ? 0
                                 : op->bar.threads      ? op->bar.threads
                                                        : (int32_t)skeleton->warps_per_cta * WARP_SIZE});
}

static void add_fence(Builder *b, const Op *op) {
    bool acquires_map = op->fence.kind == FENCE_TENSORMAP_ACQUIRE;
    add_step(b, op,
             (PlanStep){.kind = DO_FENCE,
                        .variant = op->fence.kind,
                        .order = op->order,
                        .scope = MAX(op->scope, SCOPE_CTA),
                        .flags = (op->flags & IS_SEQUENTIAL ? STEP_SEQUENTIAL : 0) |
                                 (op->flags & IS_OWN_CTA ? STEP_OWN_CTA : 0),
                        .object = acquires_map ? (int32_t)map_get(&b->context->maps, KEY(op->address)) : op->space});
}

static bool is_setmaxnreg(const Op *op) { return op->kind == OP_REGISTERS; }
static bool is_wgmma(const Op *op) { return op->kind == OP_ACCESS && op->unit == UNIT_WGMMA; }

static size_t count_ops(const Warp *warp, bool (*counts)(const Op *)) {
    size_t count = 0;
    VEC_EACH (op, warp->ops) count += counts(op);
    return count;
}

/* The op at which a warp does more of these than another of its warpgroup ever does, or NULL. */
static const Op *first_unmatched(const Builder *b, bool (*counts)(const Op *)) {
    uint32_t first = b->actor->index / 4 * 4, warps = b->plan->skeleton->warps_per_cta;
    size_t fewest = SIZE_MAX;
    if (!count_ops(b->actor->warp, counts)) return NULL;
    for (uint32_t index = first; index < MIN(first + 4, warps); index++) {
        const Actor *sibling = b->actor - b->actor->index + index;
        if (sibling->finishes) fewest = MIN(fewest, count_ops(sibling->warp, counts));
    }
    if (first + 4 > warps && counts == is_wgmma) fewest = 0;
    VEC_EACH (op, b->actor->warp->ops)
        if (counts(op) && !fewest--) return op;
    return NULL;
}

static void add_op(Builder *b, const Op *op) {
    Plan *plan = b->plan;
    bool as_warpgroup = op->unit == UNIT_WGMMA && plan_policy(plan, ASSUME_WARPGROUP_COMPLETION) != POLICY_REPORT;
    pass_points_of_use(b, op);
    if (op->kind != OP_ACCESS) flush_accesses(b);
    switch (op->kind) {
    case OP_ACCESS: return add_access(b, op);
    case OP_WARP_SYNC: return add_step(b, op, (PlanStep){.kind = DO_SYNC_WARP});
    case OP_CONVERGE: return add_step(b, op, (PlanStep){.kind = DO_CONVERGE});
    case OP_FENCE: return add_fence(b, op);
    case OP_GROUP_COMMIT:
        if (as_warpgroup)
            add_step(b, op, (PlanStep){.kind = DO_COMMIT}), plan->relied_on |= UINT64_C(1)
                                                                               << ASSUME_WARPGROUP_COMPLETION;
        return commit_group(b, op->lanes, op->unit);
    case OP_GROUP_WAIT: return add_finish(b, op, op->unit, as_warpgroup ? STEP_WARPGROUP : 0);
    case OP_TMEM_USE: return add_finish(b, op, UNIT_TMEM_LOAD, STEP_BY_USE);
    case OP_BAR_ARRIVE:
    case OP_BAR_WAIT: return add_barrier_op(b, op);
    case OP_INIT: return add_init(b, op);
    case OP_INVAL: return add_inval(b, op);
    case OP_FLAG: return add_flag(b, op);
    case OP_TMEM_ALLOC:
    case OP_TMEM_FREE:
    case OP_RELINQUISH: return add_management(b, op);
    case OP_REGISTERS:
        return add_step(
            b, op,
            (PlanStep){.kind = op->registers.taken > 0 ? DO_TAKE : DO_GIVE,
                       .amount = abs(op->registers.taken),
                       .object = (int32_t)plan_object(plan, (Object){.kind = OBJECT_REGISTERS, .cta = b->cta})});
    case OP_FAULT: return add_step(b, op, plan_fault(plan, op, plan->skeleton->faults.at[op->fault.index]));
    case OP_STOP: return add_step(b, op, (PlanStep){.kind = DO_STOP});
    default: return add_mbarrier_op(b, op);
    }
}

static void add_stores_at_exit(Builder *b) {
    Fault fault = {KIND_EARLY_EXIT, ASSUME_EXIT_CLEANUP, "the CTA may exit while this store still writes global memory",
                   0};
    VEC_EACH (set, b->actor->sets) {
        uint32_t groups = 0;
        EACH_LANE (lane, *set) groups = MAX(groups, b->bulk_stores[lane]);
        if (!groups) continue;
        PlanStep step = plan_fault(b->plan, b->last_store, fault);
        step.variant = FAULT_IF_IN_FLIGHT;
        step.lanes = *set;
        step.phase = (int32_t)groups - 1;
        add_step(b, b->last_store, step);
    }
}

static void build(Plan *plan, const Context *context, uint32_t index) {
    Builder b = {.plan = plan,
                 .context = context,
                 .index = index,
                 .actor = &plan->actors.at[index],
                 .cta = cta_of_actor(plan, index)};
    const Warp *warp = b.actor->warp;
    VEC_EACH (op, warp->ops) {
        if (uses_mbarrier(op))
            *map_slot(plan->arena, &b.last_uses, KEY(mbarrier_of(&b, op), op->kind, op->unit, op->lanes)) = op->time;
        if (op->kind == OP_SIGNAL && op->unit == UNIT_TENSOR_CORE)
            *map_slot(plan->arena, &b.last_commits, KEY(op->cta, op->lanes)) = op->time;
    }
    find_points_of_use(&b);
    const Op *unmatched[] = {first_unmatched(&b, is_setmaxnreg), first_unmatched(&b, is_wgmma)};
    VEC_EACH (op, warp->ops) {
        if (op == unmatched[0] || op == unmatched[1])
            add_fault(&b, op, KIND_BARRIER_MISMATCH, ASSUME_NOTHING,
                      "all four warps of a warpgroup must run this, but some never do", NULL);
        add_op(&b, op);
        /* Nothing is known of what follows, should another schedule or an edit get these lanes past it. */
        if (op->flags & IS_STUCK) add_step(&b, op, (PlanStep){.kind = DO_STOP});
    }
    flush_accesses(&b);
    if (b.actor->finishes) add_stores_at_exit(&b);
}

static void note_map(Plan *plan, Context *context, const Op *op) {
    bool names_map = op->kind == OP_FENCE ? op->fence.kind == FENCE_TENSORMAP_ACQUIRE
                                          : op->kind == OP_ACCESS && op->flags & IS_MAP_READ;
    if (!names_map || map_get(&context->maps, KEY(op->address))) return;
    VEC_PUSH(plan->arena, plan->maps, op->address);
    *map_slot(plan->arena, &context->maps, KEY(op->address)) = (uint32_t)plan->maps.count;
}

void plan_steps(Plan *plan) {
    Context context = {.overwritten = overwritten_stores(plan)};
    VEC_EACH (apart, plan->skeleton->apart) {
        *map_slot(plan->arena, &context.set_apart, KEY(apart->first)) = 1;
        *map_slot(plan->arena, &context.set_apart, KEY(apart->second)) = 1;
    }
    VEC_EACH (actor, plan->actors)
        VEC_EACH (op, actor->warp->ops) {
            if (op->kind == OP_INVAL) VEC_PUSH(plan->arena, context.invals, op);
            if (op->kind == OP_INIT) VEC_PUSH(plan->arena, context.inits, op);
            if (op->kind == OP_BAR_WAIT)
                *map_slot(plan->arena, &context.awaited, KEY(plan->ctas.at[actor->cta], op->address)) = 1;
            if (op->kind == OP_FLAG) note_flag(plan, &context, actor, op);
            note_map(plan, &context, op);
        }
    for (uint32_t index = 0; index < plan->actors.count; index++) build(plan, &context, index);
}
