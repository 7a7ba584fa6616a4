/* From a warp's ops to its steps. Accesses with nothing between them that changes what their lanes know are one
 * step, and steps with the same footprint are one class. */
#include "promela/plan.h"
#include "skeleton/mbarrier.h"

#include <glib.h>

typedef struct {
    Traits traits;
    VEC(Touch) touches;
    const Op *first, *last;
    uint32_t used_at; /* see Builder */
} Batch;

/* What all the warps of a plan did, as far as one warp's steps depend on it. */
typedef struct {
    VEC(const Op *) invals, inits;
    Map flag_writers; /* by byte: 1 + the cluster of a writer */
    Map flag_edges;   /* the bytes at which some access to a flag starts or ends */
    Map overwritten;  /* see overwritten_stores */
    Map awaited;      /* named barriers, by CTA and id */
    Map flag_sites;
    Map set_apart; /* the times of accesses that the skeleton lists as apart from others */
} Context;

typedef struct {
    Plan *plan;
    const Context *context;
    uint32_t index;
    Actor *actor;
    uint32_t cta;
    VEC(Batch) batches;
    size_t open_batches;
    unsigned family;                        /* of the accesses in them */
    uint32_t groups[UNIT_COUNT][WARP_SIZE]; /* committed so far, by unit and first lane of a set */
    uint32_t bulk_stores[WARP_SIZE], bulk_done[WARP_SIZE];
    const Op *last_store;
    Map used, last_uses, duplicated;
    Map last_commits; /* by CTA and lanes: the time of the last tcgen05.commit */
    Map unwaited;     /* the named barriers at which the warp's last op was a bare arrival */
    /* The results of pending reads are used at points in the warp's ops, which are numbered from 1. */
    uint32_t *points;              /* by op: how many lie before it; NULL if there are none */
    uint32_t points_passed[WARP_SIZE]; /* by lane */
} Builder;

static void add(Builder *b, const Op *op, PlanStep step) {
    step.op = step.op ? step.op : op;
    step.actor = b->index;
    step.lanes = b->plan->in_lock_step ? b->actor->warp->lanes : step.lanes ? step.lanes : op->lanes;
    VEC_PUSH(b->plan->arena, b->actor->steps, step);
}

static void add_fault(Builder *b, const Op *op, FindingKind kind, Assumption assumption, const char *message,
                      const Op *other) {
    add(b, op, plan_fault(b->plan, op, (Fault){kind, assumption, message, other ? other->site + 1 : 0}));
}

static Unit group_unit(Unit unit) { return unit == UNIT_BULK_SOURCE || unit == UNIT_COPY ? UNIT_BULK_TARGET : unit; }

static int by_touch(const void *first, const void *second) {
    const Touch *a = first, *b = second;
    return a->address != b->address ? COMPARE(a->address, b->address)
           : a->shape != b->shape   ? COMPARE(a->shape, b->shape)
           : a->cta != b->cta       ? COMPARE(a->cta, b->cta)
                                    : COMPARE(a->lanes, b->lanes);
}

static void flush(Builder *b) {
    for (Batch *batch = b->batches.at; batch && batch < b->batches.at + b->open_batches; batch++) {
        VEC_SORT(batch->touches, by_touch);
        size_t kept = 0;
        VEC_EACH (touch, batch->touches)
            if (!kept || by_touch(touch, &batch->touches.at[kept - 1])) batch->touches.at[kept++] = *touch;
        const Traits *traits = &batch->traits;
        bool is_grouped = traits->unit != UNIT_THREAD && traits->unit != UNIT_TENSOR_CORE &&
                          (traits->unit != UNIT_COPY || traits->flags & IS_MAP_READ);
        add(b, batch->first,
            (PlanStep){.kind = DO_ACCESS,
                       .lanes = traits->lanes,
                       .op_count = (uint32_t)(batch->last - batch->first) + 1,
                       .object = (int32_t)plan_class(b->plan, *traits, batch->touches.at, kept, batch->first),
                       .turn = (int32_t)(is_grouped ? b->groups[group_unit(traits->unit)][__builtin_ctz(traits->lanes)]
                                          : batch->used_at)});
    }
    b->open_batches = 0;
}

/* The index of the first op that runs after a pending read's result is used. */
static size_t use_of(const Warp *warp, const Op *read) {
    return MIN((size_t)(read - warp->ops.at) + 1 + (size_t)read->count, warp->ops.count);
}

static void find_points_of_use(Builder *b) {
    const Warp *warp = b->actor->warp;
    VEC_EACH (op, warp->ops) {
        if (!op_is_pending_read(op)) continue;
        if (!b->points) b->points = NEW_ARRAY(b->plan->arena, uint32_t, warp->ops.count + 1);
        b->points[use_of(warp, op)] = 1;
    }
    for (size_t index = 1; b->points && index <= warp->ops.count; index++) b->points[index] += b->points[index - 1];
}

/* Lanes that are apart must not wait for each other here, so each learns of a use just before its own next step. */
static void pass_points_of_use(Builder *b, const Op *op) {
    if (!b->points || (op->kind == OP_ACCESS && op->unit == UNIT_THREAD)) return;
    uint32_t passed = b->points[op - b->actor->warp->ops.at];
    bool is_news = false;
    EACH_LANE (lane, op->lanes) is_news |= b->points_passed[lane] < passed, b->points_passed[lane] = passed;
    if (!is_news) return;
    flush(b);
    add(b, op, (PlanStep){.kind = DO_FINISH, .variant = UNIT_THREAD, .turn = (int32_t)passed + 1, .more = MORE_BY_USE});
}

static void add_touch(Builder *b, const Op *op, Traits traits, Touch touch) {
    uint32_t used_at = traits.is_pending ? b->points[use_of(b->actor->warp, op)] : 0;
    size_t index = 0;
    while (index < b->open_batches && (b->batches.at[index].used_at != used_at ||
                                       memcmp(&b->batches.at[index].traits, &traits, sizeof traits) != 0))
        index++;
    if (index == b->batches.count) VEC_PUSH(b->plan->arena, b->batches, (Batch){0});
    Batch *batch = &b->batches.at[index];
    if (index == b->open_batches) {
        b->open_batches++;
        batch->traits = traits, batch->first = op, batch->used_at = used_at, batch->touches.count = 0;
    }
    batch->last = op;
    VEC_PUSH(b->plan->arena, batch->touches, touch);
}

/* One access for all the lanes if they act as one, and otherwise one for each set. */
static void add_touches(Builder *b, const Op *op, Traits traits, uint32_t shape) {
    traits.actor = b->index;
    if (b->plan->survey->lines) traits.line = b->plan->survey->lines[op->site];
    if (b->plan->in_lock_step) traits.flags |= IS_COLLECTIVE;
    uint32_t owner = traits.role == ROLE_PAIRING ? traits.subject : op->cta;
    Touch touch = {op->address, shape, traits.space == SPACE_GLOBAL ? 0 : owner, op->lanes, 0};
    VEC_EACH (set, b->actor->sets) {
        if (!(*set & op->lanes)) continue;
        traits.lanes = traits.flags & IS_COLLECTIVE ? traits.lanes | *set : *set;
        if (traits.flags & IS_COLLECTIVE) continue;
        touch.lanes = op->lanes & *set;
        add_touch(b, op, traits, touch);
    }
    if (traits.flags & IS_COLLECTIVE) add_touch(b, op, traits, touch);
}

static void commit_group(Builder *b, Lanes lanes, Unit unit) {
    EACH_LANE (lane, b->plan->in_lock_step ? ALL_LANES : lanes) b->groups[unit][lane]++;
}

static bool writes_flag(const Builder *b, const Op *access) {
    const Op *end = b->actor->warp->ops.at + b->actor->warp->ops.count;
    Lanes flagged = 0;
    for (const Op *op = access + 1; op < end && op->kind == OP_FLAG && op->site == access->site; op++) {
        if (op->flags & IS_GRID_BARRIER || (b->plan->in_lock_step && flagged)) break;
        flagged |= op->lanes;
    }
    return access->mode != MODE_READ && !(access->lanes & ~flagged);
}

static void add_access(Builder *b, const Op *op) {
    Plan *plan = b->plan;
    const Shape *shape = &plan->skeleton->shapes.at[op->shape];
    if (op->unit == UNIT_BULK_TARGET) {
        EACH_LANE (lane, op->lanes) b->bulk_stores[lane] = b->groups[UNIT_BULK_TARGET][lane] + 1;
        b->last_store = op;
    }
    if (!shape->count || !survey_may_be_written(plan->survey, op)) return;
    Traits traits = {.tag = op->tag,
                     .flags = op->flags,
                     .unit = op->unit,
                     .mode = op->mode,
                     .space = op->space,
                     .scope = op->scope,
                     .writes_flag = writes_flag(b, op),
                     .is_pending = op_is_pending_read(op),
                     .is_overwritten = map_get(&b->context->overwritten, KEY(op->time)),
                     .alone = map_get(&b->context->set_apart, KEY(op->time)) ? op->time : 0};
    /* Code for lock-step warps marks plain data volatile, from before that made an access strong. */
    if (plan->in_lock_step && op->flags & IS_VOLATILE && !map_get(&b->context->flag_sites, KEY(op->site)))
        traits.scope = SCOPE_WEAK;
    if (op->space == SPACE_SHARED && plan->skeleton->cluster_size > 1 && !uses_async_proxy(op->unit))
        traits.subject = op->cta + 1;
    if (op->space == SPACE_TMEM) {
        const Run *last = &shape->runs[shape->count - 1];
        uint64_t first = (op->address + (uint64_t)shape->runs[0].offset) / TMEM_LANES,
                 end = (op->address + (uint64_t)last->offset + last->length - 1) / TMEM_LANES + 1;
        /* Allocations may lie side by side, so each end of the access needs one. */
        traits.subject = plan_allocation_at(plan, op->cta, first, 1, op->time);
        if (traits.subject == NONE || plan_allocation_at(plan, op->cta, end - 1, 1, op->time) == NONE) {
            if (!plan->survey->is_partial)
                add_fault(b, op, KIND_TMEM_UNALLOCATED, ASSUME_NOTHING,
                          "tensor memory columns are used that the CTA has not allocated", NULL);
            traits.subject = NONE;
        }
    }
    /* The order among accesses matters across units, and where one may overwrite another that is unfinished. */
    bool stands_alone = op->flags & IS_DUPLICATE ||
                        (op->mode != MODE_READ && op->unit != UNIT_THREAD && op->unit != UNIT_TENSOR_CORE) ||
                        op->unit == UNIT_TMEM_LOAD;
    unsigned family =
        op->unit == UNIT_TENSOR_CORE && op->space != SPACE_TMEM && b->family % UNIT_COUNT == UNIT_TENSOR_CORE
            ? b->family
            : op->unit + UNIT_COUNT * (op->unit == UNIT_TENSOR_CORE && op->tag < TAG_FIRST_ACCUMULATOR &&
                                               op->tag > TAG_MMA_OPERAND
                                           ? op->tag
                                           : 0);
    if (op->flags & IS_NONCOHERENT) family += UNIT_COUNT;
    if (family != b->family || stands_alone) flush(b);
    if (op->flags & IS_DUPLICATE && op->mode == MODE_WRITE && !plan->in_lock_step &&
        !(*map_slot(plan->arena, &b->duplicated, KEY(op->site)))++)
        add_fault(b, op, op->space == SPACE_GLOBAL ? KIND_GLOBAL_RACE : KIND_SHARED_RACE, ASSUME_DUPLICATE_WRITES,
                  "several lanes write one value to one place", NULL);
    b->family = family;
    add_touches(b, op, traits, op->shape);
    if (stands_alone) flush(b);
    if (op->unit == UNIT_TMEM_LOAD || op->unit == UNIT_TMEM_STORE) commit_group(b, op->lanes, op->unit);
}

static void add_finish(Builder *b, const Op *op, Unit unit, uint8_t more) {
    const uint32_t *groups = b->groups[group_unit(unit)];
    for (Lanes left = op->lanes, alike; left; left &= ~alike) {
        uint32_t committed = groups[__builtin_ctz(left)], done = committed - MIN(committed, (uint32_t)op->count);
        alike = 0;
        EACH_LANE (lane, left) alike |= (Lanes)(groups[lane] == committed) << lane;
        EACH_LANE (lane, unit == UNIT_BULK_TARGET ? alike : 0) b->bulk_done[lane] = MAX(b->bulk_done[lane], done);
        if (done)
            add(b, op,
                (PlanStep){.kind = DO_FINISH, .lanes = alike, .variant = unit, .turn = (int32_t)done, .more = more});
    }
}

static uint32_t commit_tag(const Builder *b, const Op *op) {
    if (op->kind != OP_SIGNAL || op->unit != UNIT_TENSOR_CORE) return 0;
    return map_get(&b->last_commits, KEY(op->cta, op->lanes)) == op->time ? TAG_COMMIT : TAG_EARLIER_COMMIT;
}

static void add_lifetime(Builder *b, const Op *op, Role role, uint32_t subject, Unit unit) {
    bool is_mbarrier = role <= ROLE_INVAL;
    Traits traits = {.role = role,
                     .subject = subject,
                     .unit = unit,
                     .mode = MODE_WRITE,
                     .space = is_mbarrier || role == ROLE_PAIRING ? SPACE_SHARED : SPACE_TMEM,
                     .flags = !is_mbarrier         ? IS_COLLECTIVE | IS_ONE_ACTION
                              : role == ROLE_INVAL ? op->flags & IS_DROP
                                                   : 0,
                     .tag = role == ROLE_USE ? commit_tag(b, op)
                            : is_mbarrier    ? (uint32_t)op->count
                                             : 0};
    add_touches(b, op, traits, NONE);
    flush(b);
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
    if (twin)
        add_fault(b, op, KIND_MBARRIER_UNINITIALIZED, ASSUME_DUPLICATE_WRITES,
                  "an mbarrier is initialized more than once before its first use", twin == op ? NULL : twin);
    add_lifetime(b, op, ROLE_INIT, barrier, UNIT_THREAD);
    add(b, op, (PlanStep){.kind = DO_INIT, .object = (int32_t)barrier, .amount = op->count});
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
    if (is_first || (is_last && op->kind == OP_ARRIVE)) add_lifetime(b, op, ROLE_USE, barrier, UNIT_THREAD);
    if (is_last && op->kind == OP_SIGNAL) add_lifetime(b, op, ROLE_USE, barrier, UNIT_COPY);
    add(b, op,
        (PlanStep){.kind = kinds[op->kind],
                   .object = (int32_t)barrier,
                   .order = op->order,
                   .scope = op->scope,
                   .amount = is_wait ? 0 : op->count,
                   .tx = op->bytes,
                   .variant = op->unit == UNIT_ST_ASYNC ? UNIT_COPY : op->unit,
                   .more =
                       (op->flags & IS_DROP ? MORE_DROP : 0) | (op->flags & IS_NO_COMPLETE ? MORE_NO_COMPLETE : 0) | (!is_wait && op_arrives_by_lane(op) ? MORE_BY_LANE : 0)});
    if (is_last && is_wait && b->context->invals.count) add_lifetime(b, op, ROLE_USE, barrier, UNIT_THREAD);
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
    add(b, op,
        (PlanStep){.kind = arrives ? DO_BAR_ARRIVE : DO_BAR_WAIT,
                   .object = (int32_t)barrier,
                   .order = arrives ? op->order : ORDER_ACQUIRE,
                   .scope = is_cluster ? SCOPE_CLUSTER : SCOPE_CTA,
                   .amount = arrives ? op->count / WARP_SIZE : 0,
                   .more = (op->flags & IS_REDUCTION ? MORE_REDUCTION : 0) | (then_waits ? MORE_THEN_WAITS : 0),
                   .tx = !arrives || is_cluster ? 0
                         : op->count            ? op->count
                                                : (int32_t)skeleton->warps_per_cta * WARP_SIZE});
}

/* As a flag it would have a scenario for each order of arrivals, and all of them alike. */
static void add_grid_barrier(Builder *b, const Op *op) {
    Plan *plan = b->plan;
    bool arrives = op->mode != MODE_READ;
    uint32_t barrier =
        plan_object(plan, (Object){.kind = OBJECT_BARRIER, .cta = plan->ctas.at[0], .address = GRID_BARRIER});
    add(b, op,
        (PlanStep){.kind = arrives ? DO_BAR_ARRIVE : DO_BAR_WAIT,
                   .object = (int32_t)barrier,
                   .order = arrives ? ORDER_RELEASE : ORDER_ACQUIRE,
                   .scope = SCOPE_CLUSTER,
                   .amount = arrives ? (int32_t)plan->skeleton->ctas.count : 0});
}

static void add_flag_cell(Builder *b, const Op *op, uint64_t address) {
    const Skeleton *skeleton = b->plan->skeleton;
    uint32_t writer = map_get(&b->context->flag_writers, KEY(op->space, op->cta, address));
    if (!writer && !(op->flags & IS_STUCK)) return;
    b->plan->relied_on |= UINT64_C(1) << ASSUME_FLAGS_IN_ONE_ORDER;
    if (writer && writer - 1 != b->cta / skeleton->cluster_size && op->flags & IS_SPINNING && op->mode == MODE_READ &&
        !skeleton->cooperative)
        add_fault(b, op, KIND_DEADLOCK, ASSUME_CTA_LAUNCH_ORDER,
                  arena_printf(b->plan->arena,
                               "a CTA waits for another without a cooperative launch, which ends only if CTAs start in "
                               "index order with room for %u at once",
                               skeleton->resident_clusters * skeleton->cluster_size),
                  NULL);
    uint32_t flag = plan_object(b->plan, (Object){.kind = OBJECT_FLAG,
                                                  .space = op->space,
                                                  .cta = op->space == SPACE_GLOBAL ? b->plan->ctas.at[0] : op->cta,
                                                  .address = address});
    bool reads = op->mode == MODE_READ || (op->mode == MODE_UPDATE && !(op->flags & IS_COMMUTING));
    add(b, op,
        (PlanStep){.kind = DO_FLAG,
                   .object = (int32_t)flag,
                   .order = op->order,
                   .scope = op->scope,
                   .more = (reads ? MORE_READS : 0) | (op->mode != MODE_READ ? MORE_WRITES : 0) |
                           (op->flags & IS_STUCK ? MORE_STUCK : 0)});
}

/* Accesses of different widths cut a flag into cells, each of which is an object with a history of its own. */
static void add_flag(Builder *b, const Op *op) {
    if (op->flags & IS_GRID_BARRIER) return add_grid_barrier(b, op);
    for (uint64_t address = op->address; address < op->address + (uint64_t)op->bytes; address++)
        if (map_get(&b->context->flag_edges, KEY(op->space, op->cta, address))) add_flag_cell(b, op, address);
}

static bool cta_finishes(const Plan *plan, uint32_t cta) {
    VEC_EACH (actor, plan->actors)
        if (plan->ctas.at[actor->cta] == cta && !actor->finishes) return false;
    return true;
}

static unsigned count_alike(const Plan *plan, uint32_t cta, const Op *like) {
    unsigned count = 0;
    VEC_EACH (actor, plan->actors)
        if (plan->ctas.at[actor->cta] == cta)
            VEC_EACH (op, actor->warp->ops)
                count += op->kind == like->kind && op->count == like->count && op->flags & IS_PAIR;
    return count;
}

static void meet_peer(Builder *b, const Op *op) {
    Plan *plan = b->plan;
    if (!(op->flags & IS_PAIR)) {
        if (plan->has_pairs)
            add_fault(b, op, KIND_TMEM_PAIR_MISMATCH, ASSUME_NOTHING, "a kernel mixes cta_group::1 and cta_group::2",
                      NULL);
        return;
    }
    uint32_t first = b->cta - b->cta % plan->skeleton->cluster_size, peer = first + ((b->cta - first) ^ 1);
    if (op->kind == OP_TMEM_ALLOC) add_lifetime(b, op, ROLE_PAIRING, peer, UNIT_THREAD);
    if (count_alike(plan, b->cta, op) > count_alike(plan, peer, op)) {
        if (cta_finishes(plan, peer))
            add_fault(b, op, KIND_TMEM_PAIR_MISMATCH, ASSUME_NOTHING,
                      "the other CTA of the pair does not match this with the same instruction and count", NULL);
    } else if (plan->pairs_block && count_alike(plan, b->cta, op) == count_alike(plan, peer, op)) {
        uint32_t barrier = plan_object(
            plan, (Object){.kind = OBJECT_BARRIER, .cta = MIN(b->cta, peer), .address = CLUSTER_BARRIER + op->kind});
        add(b, op,
            (PlanStep){.kind = DO_BAR_ARRIVE,
                       .object = (int32_t)barrier,
                       .amount = 2,
                       .scope = SCOPE_CLUSTER,
                       .more = MORE_BUILT_IN});
        add(b, op, (PlanStep){.kind = DO_BAR_WAIT, .object = (int32_t)barrier, .scope = SCOPE_CLUSTER});
    }
}

static void add_management(Builder *b, const Op *op) {
    Plan *plan = b->plan;
    meet_peer(b, op);
    if (op->kind == OP_RELINQUISH) return add_lifetime(b, op, ROLE_RELINQUISH, NONE, UNIT_THREAD);
    bool shares_sm = plan->skeleton->ctas_per_sm > 1;
    int32_t pool = (int32_t)plan_object(plan, (Object){.kind = OBJECT_COLUMNS,
                                                       .cta = shares_sm ? plan->ctas.at[0] : b->cta,
                                                       .address = shares_sm ? plan->skeleton->ctas.at[b->cta].sm : 0,
                                                       .capacity = TMEM_COLUMNS});
    uint32_t index = plan_allocation_at(plan, b->cta, op->address, (uint64_t)op->count, op->time);
    const Allocation *allocation = index == NONE ? NULL : &plan->allocations.at[index];
    if (op->kind == OP_TMEM_ALLOC) {
        add(b, op, (PlanStep){.kind = DO_TAKE, .object = pool, .amount = op->count});
        if (op->flags & IS_STUCK || !allocation) return;
        add_lifetime(b, op, ROLE_ALLOC, index, UNIT_THREAD);
        if (!allocation->freed_at && cta_finishes(plan, b->cta))
            add_fault(b, op, KIND_TMEM_LEAK, ASSUME_NOTHING, "the CTA exits without freeing this allocation", NULL);
    } else if (!allocation || allocation->column != op->address || allocation->count != (uint32_t)op->count) {
        if (!plan->survey->is_partial)
            add_fault(b, op, KIND_TMEM_UNALLOCATED, ASSUME_NOTHING,
                      "the columns that are freed are not those of an allocation", allocation ? allocation->op : NULL);
    } else {
        add_lifetime(b, op, ROLE_FREE, index, UNIT_THREAD);
        if (allocation->freed_at == op->time)
            add(b, op, (PlanStep){.kind = DO_GIVE, .object = pool, .amount = op->count});
    }
}

static void add_fence(Builder *b, const Op *op) {
    Addresses *maps = &b->plan->maps;
    size_t map = 0;
    while (map < maps->count && maps->at[map] != op->address) map++;
    bool acquires_map = op->fence == FENCE_TENSORMAP_ACQUIRE;
    if (acquires_map && map == maps->count) VEC_PUSH(b->plan->arena, *maps, op->address);
    add(b, op,
        (PlanStep){.kind = DO_FENCE,
                   .variant = op->fence,
                   .order = op->order,
                   .scope = MAX(op->scope, SCOPE_CTA),
                   .more = (op->flags & IS_SEQUENTIAL ? MORE_SEQUENTIAL : 0) | (op->flags & IS_OWN_CTA ? MORE_OWN_CTA : 0),
                   .object = acquires_map ? (int32_t)map + 1 : op->space});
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
    bool as_warpgroup = op->unit == UNIT_WGMMA && plan_stance(plan, ASSUME_WARPGROUP_COMPLETION) != STANCE_REPORT;
    pass_points_of_use(b, op);
    if (op->kind != OP_ACCESS) flush(b);
    switch ((OpKind)op->kind) {
    case OP_ACCESS: return add_access(b, op);
    case OP_WARP_SYNC: return add(b, op, (PlanStep){.kind = DO_SYNC_WARP});
    case OP_CONVERGE: return add(b, op, (PlanStep){.kind = DO_CONVERGE});
    case OP_FENCE: return add_fence(b, op);
    case OP_GROUP_COMMIT:
        if (as_warpgroup)
            add(b, op, (PlanStep){.kind = DO_COMMIT}), plan->relied_on |= UINT64_C(1) << ASSUME_WARPGROUP_COMPLETION;
        return commit_group(b, op->lanes, op->unit);
    case OP_GROUP_WAIT: return add_finish(b, op, op->unit, as_warpgroup ? MORE_WARPGROUP : 0);
    case OP_TMEM_USE: return add_finish(b, op, UNIT_TMEM_LOAD, MORE_BY_USE);
    case OP_BAR_ARRIVE:
    case OP_BAR_WAIT: return add_barrier_op(b, op);
    case OP_INIT: return add_init(b, op);
    case OP_INVAL: return add_lifetime(b, op, ROLE_INVAL, mbarrier_of(b, op), UNIT_THREAD);
    case OP_FLAG: return add_flag(b, op);
    case OP_TMEM_ALLOC:
    case OP_TMEM_FREE:
    case OP_RELINQUISH: return add_management(b, op);
    case OP_REGISTERS:
        return add(b, op,
                   (PlanStep){.kind = op->count > 0 ? DO_TAKE : DO_GIVE,
                              .amount = abs(op->count),
                              .object = (int32_t)plan_object(plan, (Object){.kind = OBJECT_REGISTERS, .cta = b->cta})});
    case OP_FAULT: return add(b, op, plan_fault(plan, op, plan->skeleton->faults.at[op->tag]));
    case OP_STOP: return add(b, op, (PlanStep){.kind = DO_STOP});
    default: return add_mbarrier_op(b, op);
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
        if (op->flags & IS_STUCK) add(&b, op, (PlanStep){.kind = DO_STOP});
    }
    flush(&b);
    bool leaves_stores = false;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) leaves_stores |= b.bulk_stores[lane] > b.bulk_done[lane];
    if (leaves_stores && b.actor->finishes)
        add_fault(&b, b.last_store, KIND_EARLY_EXIT, ASSUME_EXIT_CLEANUP,
                  "the CTA may exit while this store still writes global memory", NULL);
}

static void note_flag(Plan *plan, Context *context, const Actor *actor, const Op *op) {
    uint64_t end = op->address + (uint64_t)op->bytes;
    *map_slot(plan->arena, &context->flag_sites, KEY(op->site)) = 1;
    *map_slot(plan->arena, &context->flag_edges, KEY(op->space, op->cta, op->address)) = 1;
    *map_slot(plan->arena, &context->flag_edges, KEY(op->space, op->cta, end)) = 1;
    for (uint64_t address = op->address; op->mode != MODE_READ && address < end; address++)
        *map_slot(plan->arena, &context->flag_writers, KEY(op->space, op->cta, address)) =
            plan->ctas.at[actor->cta] / plan->skeleton->cluster_size + 1;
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
        }
    for (uint32_t index = 0; index < plan->actors.count; index++) build(plan, &context, index);
}
