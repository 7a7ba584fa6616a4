/* From a warp's ops to its steps: barriers and fences, and which file takes each other op. */
#include "analysis/builder.h"
#include "skeleton/mbarrier.h"

static uint32_t commit_kind(const Builder *b, const Op *op) {
    if (op->kind != OP_SIGNAL || op->unit != UNIT_TENSOR_CORE) return 0;
    if (b->plan->graph) return COMMIT_LAST;
    return map_get(&b->last_commits, KEY(op->cta, op->lanes)) == op->time ? COMMIT_LAST : COMMIT_EARLIER;
}

static uint32_t flags_of_event(const Op *op, AccessEvent event) {
    if (event == EVENT_INVAL) return op->flags & IS_DROP;
    if (event == EVENT_INIT || event == EVENT_USE) return 0;
    /* A warp manages tensor memory as a whole [PTX ISA, tcgen05.alloc]. */
    return IS_COLLECTIVE | IS_ONE_ACTION;
}

/* An event in the life of an mbarrier or an allocation is an access, so that its order is checked as that of data is.
 */
void add_lifetime(Builder *b, const Op *op, AccessEvent event, uint32_t subject, Unit unit) {
    assert(event >= EVENT_INIT && event <= EVENT_PAIRING);
    bool is_mbarrier = event <= EVENT_INVAL;
    Traits traits = {.event = event,
                     .subject = subject,
                     .unit = unit,
                     .mode = MODE_WRITE,
                     .space = is_mbarrier || event == EVENT_PAIRING ? SPACE_SHARED : SPACE_TMEM,
                     .flags = flags_of_event(op, event)};
    if (event == EVENT_INIT) traits.likeness = (uint32_t)op->init.arrivals;
    if (event == EVENT_USE) traits.commit = commit_kind(b, op);
    add_touches(b, op, traits, NONE);
    flush_accesses(b);
}

static bool came_before_at_same_place(const Op *earlier, const Op *op) {
    return earlier->cta == op->cta && earlier->address == op->address && earlier->time < op->time;
}

/* An inval ends a life; the time of the last one before an op names the life that the op belongs to [PTX ISA, Lifecycle
 * of the mbarrier object]. */
static uint32_t mbarrier_of(Builder *b, const Op *op) {
    const Graph *graph = b->plan->graph;
    uint32_t life = graph ? graph->notes.at[op->time].life : 0;
    VEC_EACH (inval, b->context->invals)
        if (!graph && came_before_at_same_place(*inval, op)) life = MAX(life, (*inval)->time);
    return plan_object(
        b->plan,
        (Object){.kind = OBJECT_MBARRIER, .space = SPACE_SHARED, .cta = op->cta, .address = op->address, .life = life});
}

static void add_init(Builder *b, const Op *op) {
    uint32_t barrier = mbarrier_of(b, op);
    const Op *earlier = NULL;
    /* In a graph, an earlier time may be on another walk. Its shortest walks are checked for this instead. */
    VEC_EACH (other, b->context->inits)
        if (!b->plan->graph && came_before_at_same_place(*other, op) && mbarrier_of(b, *other) == barrier)
            earlier = *other;
    if (earlier)
        add_fault_if(b, op, FAULT_IF_USED, barrier,
                     (Fault){.kind = KIND_MBARRIER_UNINITIALIZED,
                             .message = "an mbarrier that is in use is initialized again with no mbarrier.inval"});
    if (earlier || __builtin_popcount(op->lanes) > 1)
        add_fault(b, op, KIND_MBARRIER_UNINITIALIZED, ASSUME_DUPLICATE_WRITES,
                  "an mbarrier is initialized more than once before its first use", earlier);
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

static PlanStep mbarrier_step(const Op *op, uint32_t barrier) {
    static const StepKind kinds[] = {[OP_ARRIVE] = DO_ARRIVE,
                                     [OP_SIGNAL] = DO_SIGNAL,
                                     [OP_WAIT] = DO_WAIT,
                                     [OP_PROBE] = DO_PROBE,
                                     [OP_PEEK] = DO_PEEK};
    assert(op->kind >= OP_ARRIVE && op->kind <= OP_PEEK);
    PlanStep step = {.kind = kinds[op->kind],
                     .object = (int32_t)barrier,
                     .order = op->order,
                     .scope = op->scope,
                     .variant = op->unit == UNIT_ST_ASYNC ? UNIT_COPY : op->unit};
    if (op->flags & IS_DROP) step.flags |= STEP_DROP;
    if (op->flags & IS_NO_COMPLETE) step.flags |= STEP_NO_COMPLETE;
    if (op->kind != OP_ARRIVE && op->kind != OP_SIGNAL) return step;
    step.amount = op->arrival.count;
    step.bytes = op->arrival.bytes;
    if (op_arrives_by_lane(op)) step.flags |= STEP_BY_LANE;
    return step;
}

/* What a lane knows only grows, so its first use stands for all against the init, and its last against the end. */
static void add_mbarrier_op(Builder *b, const Op *op) {
    uint32_t barrier = mbarrier_of(b, op);
    uint32_t *used = map_slot(b->plan->arena, &b->used, KEY(barrier));
    bool is_first = uses_mbarrier(op) && op->lanes & ~*used;
    bool is_last = map_get(&b->last_uses, KEY(barrier, op->kind, op->unit, op->lanes)) == op->time;
    /* In a graph, any use may be the last of some walk. */
    is_last |= b->plan->graph && uses_mbarrier(op);
    if (uses_mbarrier(op)) *used |= op->lanes;
    if (is_first || (is_last && op->kind == OP_ARRIVE)) add_lifetime(b, op, EVENT_USE, barrier, UNIT_THREAD);
    if (is_last && op->kind == OP_SIGNAL) add_lifetime(b, op, EVENT_USE, barrier, UNIT_COPY);
    add_step(b, op, mbarrier_step(op, barrier));
    /* A wait uses the mbarrier until it returns. */
    bool is_wait = op->kind >= OP_WAIT;
    if (is_last && is_wait && b->context->invals.count) add_lifetime(b, op, EVENT_USE, barrier, UNIT_THREAD);
}

/* A bar.sync is an arrival with its wait right behind it [PTX ISA, bar, barrier]. */
static bool begins_sync(const Builder *b, const Op *op) {
    const Op *next = op + 1;
    return op->kind == OP_BAR_ARRIVE && next < end_of_ops(b) && next->kind == OP_BAR_WAIT &&
           next->address == op->address;
}

/* With no count given, a named barrier is for all the threads of the CTA [PTX ISA, bar, barrier]. */
static int32_t stated_threads(const Builder *b, const Op *arrival) {
    if (arrival->address == CLUSTER_BARRIER) return 0;
    if (arrival->bar.threads) return arrival->bar.threads;
    return (int32_t)b->plan->skeleton->warps_per_cta * WARP_SIZE;
}

static void add_barrier_op(Builder *b, const Op *op) {
    bool is_cluster = op->address == CLUSTER_BARRIER;
    if (!is_cluster && !b->plan->survey->is_partial && !map_get(&b->context->awaited, KEY(b->cta, op->address)))
        add_fault(b, op, KIND_BARRIER_MISMATCH, ASSUME_UNWAITED_BARRIER,
                  "warps arrive at a barrier at which none ever waits", NULL);
    uint32_t owner = is_cluster ? b->cta - b->cta % b->plan->skeleton->cluster_size : b->cta;
    uint32_t barrier = plan_object(b->plan, (Object){.kind = OBJECT_BARRIER, .cta = owner, .address = op->address});
    PlanStep step = {.kind = DO_BAR_WAIT,
                     .object = (int32_t)barrier,
                     .order = ORDER_ACQUIRE,
                     .scope = is_cluster ? SCOPE_CLUSTER : SCOPE_CTA};
    if (op->kind == OP_BAR_ARRIVE) {
        step.kind = DO_BAR_ARRIVE;
        step.order = op->order;
        step.amount = op->bar.threads / WARP_SIZE;
        step.bytes = stated_threads(b, op);
    }
    if (op->flags & IS_REDUCTION) step.flags |= STEP_REDUCTION;
    uint32_t *unwaited = map_slot(b->plan->arena, &b->unwaited, KEY(op->address));
    bool is_sync = begins_sync(b, op);
    if (is_sync && *unwaited) step.flags |= STEP_THEN_WAITS;
    *unwaited = op->kind == OP_BAR_ARRIVE && !is_sync;
    add_step(b, op, step);
}

static void add_fence(Builder *b, const Op *op) {
    PlanStep step = {.kind = DO_FENCE,
                     .variant = op->fence.kind,
                     .order = op->order,
                     .scope = MAX(op->scope, SCOPE_CTA),
                     .object = op->space};
    if (op->fence.kind == FENCE_TENSORMAP_ACQUIRE) step.object = (int32_t)map_get(&b->context->maps, KEY(op->address));
    if (op->flags & IS_SEQUENTIAL) step.flags |= STEP_SEQUENTIAL;
    if (op->flags & IS_OWN_CTA) step.flags |= STEP_OWN_CTA;
    add_step(b, op, step);
}

/* A warp that wants more registers blocks until others of its CTA have given theirs up [PTX ISA, setmaxnreg]. */
static void add_register_change(Builder *b, const Op *op) {
    uint32_t pool = plan_object(b->plan, (Object){.kind = OBJECT_REGISTERS, .cta = b->cta});
    StepKind kind = op->registers.taken > 0 ? DO_TAKE : DO_GIVE;
    add_step(b, op, (PlanStep){.kind = kind, .object = (int32_t)pool, .amount = abs(op->registers.taken)});
}

/* Whether one warp's wait is taken to complete the wgmmas of all four [PTX ISA, wgmma.wait_group]. */
static bool completes_as_warpgroup(const Builder *b, const Op *op) {
    return op->unit == UNIT_WGMMA && plan_policy(b->plan, ASSUME_WARPGROUP_COMPLETION) != POLICY_REPORT;
}

static void add_group_commit(Builder *b, const Op *op) {
    if (completes_as_warpgroup(b, op)) {
        if (!b->plan->graph) add_step(b, op, (PlanStep){.kind = DO_COMMIT});
        b->plan->relied_on |= UINT64_C(1) << ASSUME_WARPGROUP_COMPLETION;
    }
    commit_group(b, op, op->unit);
}

static bool is_setmaxnreg(const Op *op) { return op->kind == OP_REGISTERS; }
static bool is_wgmma(const Op *op) { return op->kind == OP_ACCESS && op->unit == UNIT_WGMMA; }
static bool is_wgmma_commit(const Op *op) { return op->kind == OP_GROUP_COMMIT && op->unit == UNIT_WGMMA; }

static size_t count_ops(const Warp *warp, bool (*counts)(const Op *)) {
    size_t count = 0;
    VEC_EACH (op, warp->ops) count += counts(op);
    return count;
}

/* The op at which a warp does more of these than another of its warpgroup ever does, or NULL [PTX ISA, setmaxnreg;
 * wgmma.mma_async; wgmma.commit_group]. */
static const Op *first_unmatched(const Builder *b, bool (*counts)(const Op *)) {
    uint32_t first = b->actor->index / 4 * 4;
    uint32_t warps = b->plan->skeleton->warps_per_cta;
    size_t fewest = SIZE_MAX;
    if (b->plan->graph || !count_ops(b->actor->warp, counts)) return NULL;
    for (uint32_t index = first; index < MIN(first + 4, warps); index++) {
        const Actor *sibling = b->actor - b->actor->index + index;
        if (sibling->finishes) fewest = MIN(fewest, count_ops(sibling->warp, counts));
    }
    /* A warpgroup that lacks a warp can run no wgmma. */
    if (first + 4 > warps && counts == is_wgmma) fewest = 0;
    VEC_EACH (op, b->actor->warp->ops)
        if (counts(op) && !fewest--) return op;
    return NULL;
}

/* What came before an edge in the list need not have run before it. */
static void enter_edge(Builder *b, const Op *op) {
    const Graph *graph = b->plan->graph;
    if (op->time < b->end_of_edge) return;
    flush_accesses(b);
    b->used = (Map){0};
    b->end_of_edge = graph->edges.at[graph_edge_at(graph, op->time)].end_time;
}

static void add_op(Builder *b, const Op *op) {
    Plan *plan = b->plan;
    if (plan->graph) enter_edge(b, op);
    pass_points_of_use(b, op);
    if (op->kind != OP_ACCESS) flush_accesses(b);
    switch (op->kind) {
    case OP_ACCESS: return add_access(b, op);
    case OP_WARP_SYNC: return add_step(b, op, (PlanStep){.kind = DO_SYNC_WARP});
    case OP_CONVERGE: return add_step(b, op, (PlanStep){.kind = DO_CONVERGE});
    case OP_FENCE: return add_fence(b, op);
    case OP_GROUP_COMMIT: return add_group_commit(b, op);
    case OP_GROUP_WAIT: return add_finish(b, op, op->unit, completes_as_warpgroup(b, op) ? STEP_WARPGROUP : 0);
    case OP_USE:
        if (op->unit != UNIT_WGMMA) add_finish(b, op, UNIT_TMEM_LOAD, STEP_BY_USE);
        return;
    case OP_BAR_ARRIVE:
    case OP_BAR_WAIT: return add_barrier_op(b, op);
    case OP_INIT: return add_init(b, op);
    case OP_INVAL: return add_inval(b, op);
    case OP_FLAG: return add_flag(b, op);
    case OP_TMEM_ALLOC:
    case OP_TMEM_FREE:
    case OP_RELINQUISH: return add_management(b, op);
    case OP_REGISTERS: return add_register_change(b, op);
    case OP_FAULT: return add_step(b, op, plan_fault(plan, op, plan->skeleton->faults.at[op->fault.index]));
    case OP_STOP: return add_step(b, op, (PlanStep){.kind = DO_STOP});
    default: return add_mbarrier_op(b, op);
    }
}

/* Only a wait without .read shows that a bulk store has written [PTX ISA, cp.async.bulk.wait_group]. */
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

static void add_steps_of_warp(Plan *plan, const Context *context, uint32_t index) {
    Builder b = {.plan = plan,
                 .context = context,
                 .index = index,
                 .actor = &plan->actors.at[index],
                 .cta = cta_of_actor(plan, index),
                 .is_in_focus = is_in_focus(plan, cta_of_actor(plan, index))};
    const Warp *warp = b.actor->warp;
    VEC_EACH (op, warp->ops) {
        if (uses_mbarrier(op))
            *map_slot(plan->arena, &b.last_uses, KEY(mbarrier_of(&b, op), op->kind, op->unit, op->lanes)) = op->time;
        if (op->kind == OP_SIGNAL && op->unit == UNIT_TENSOR_CORE)
            *map_slot(plan->arena, &b.last_commits, KEY(op->cta, op->lanes)) = op->time;
    }
    find_points_of_use(&b);
    const Op *unmatched_setmaxnreg = first_unmatched(&b, is_setmaxnreg);
    const Op *unmatched_wgmma = first_unmatched(&b, is_wgmma);
    const Op *unmatched_commit = first_unmatched(&b, is_wgmma_commit);
    VEC_EACH (op, warp->ops) {
        if (op == unmatched_setmaxnreg || op == unmatched_wgmma || op == unmatched_commit)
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
    bool acquires_map = op->kind == OP_FENCE && op->fence.kind == FENCE_TENSORMAP_ACQUIRE;
    bool reads_map = op->kind == OP_ACCESS && op->flags & IS_MAP_READ;
    if (!(acquires_map || reads_map) || map_get(&context->maps, KEY(op->address))) return;
    VEC_PUSH(plan->arena, plan->maps, op->address);
    *map_slot(plan->arena, &context->maps, KEY(op->address)) = (uint32_t)plan->maps.count;
}

/* The skeleton has those of every part, which may be millions. */
static void find_own_aparts(Plan *plan) {
    if (!plan->skeleton->apart.count) return;
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    VEC_EACH (actor, plan->actors)
        VEC_EACH (op, actor->warp->ops) {
            first = MIN(first, op->time);
            last = MAX(last, op->time);
        }
    VEC_EACH (apart, plan->skeleton->apart)
        if (first <= apart->first && apart->first <= last) VEC_PUSH(plan->arena, plan->apart, *apart);
}

void plan_steps(Plan *plan) {
    Context context = {.overwritten = plan->graph ? (Map){0} : overwritten_stores(plan)};
    if (plan->options.whole) plan->flag_uses = plan->options.whole->flag_uses;
    find_own_aparts(plan);
    VEC_EACH (apart, plan->apart) {
        *map_slot(plan->arena, &context.set_apart, KEY(apart->first)) = 1;
        *map_slot(plan->arena, &context.set_apart, KEY(apart->second)) = 1;
    }
    VEC_EACH (actor, plan->actors)
        VEC_EACH (op, actor->warp->ops) {
            if (op->kind == OP_INVAL) VEC_PUSH(plan->arena, context.invals, op);
            if (op->kind == OP_INIT) VEC_PUSH(plan->arena, context.inits, op);
            if (op->kind == OP_BAR_WAIT)
                *map_slot(plan->arena, &context.awaited, KEY(plan->ctas.at[actor->cta], op->address)) = 1;
            if (op->kind == OP_FLAG && !plan->options.whole) note_flag(plan, actor, op);
            note_map(plan, &context, op);
        }
    for (uint32_t index = 0; index < plan->actors.count; index++) add_steps_of_warp(plan, &context, index);
}
