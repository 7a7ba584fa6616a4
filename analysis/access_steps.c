/* The steps of accesses, and of the waits for them. Accesses with nothing between them that changes what their lanes
 * know are one step, and steps with the same footprint are one class. */
#include "analysis/builder.h"

/* All bulk copies of a thread share one series of groups [PTX ISA, cp.async.bulk.wait_group]. */
static Unit group_unit(Unit unit) { return unit == UNIT_BULK_SOURCE || unit == UNIT_COPY ? UNIT_BULK_TARGET : unit; }

static int by_touch(const void *first, const void *second) {
    const Touch *a = first;
    const Touch *b = second;
    if (a->address != b->address) return COMPARE(a->address, b->address);
    if (a->shape != b->shape) return COMPARE(a->shape, b->shape);
    if (a->cta != b->cta) return COMPARE(a->cta, b->cta);
    return COMPARE(a->lanes, b->lanes);
}

/* Equal footprints must be equal lists to fall into one class. */
static void sort_without_repeats(Batch *batch) {
    VEC_SORT(batch->touches, by_touch);
    size_t kept = 0;
    VEC_EACH (touch, batch->touches)
        if (!kept || by_touch(touch, &batch->touches.at[kept - 1])) batch->touches.at[kept++] = *touch;
    batch->touches.count = kept;
}

/* A DO_FINISH with a greater phase completes the access [PTX ISA, Completion Mechanisms for Asynchronous Copy
 * Operations]. */
static uint32_t phase_of_batch(const Builder *b, const Batch *batch) {
    const Traits *traits = &batch->traits;
    bool is_grouped = traits->unit != UNIT_THREAD && traits->unit != UNIT_TENSOR_CORE &&
                      (traits->unit != UNIT_COPY || traits->flags & IS_MAP_READ);
    if (traits->flags & IS_WGMMA_OPERAND) return b->groups[UNIT_WGMMA][__builtin_ctz(traits->lanes)];
    if (!is_grouped) return batch->used_at;
    return b->groups[group_unit(traits->unit)][__builtin_ctz(traits->lanes)];
}

void flush_accesses(Builder *b) {
    assert(b->open_batches <= b->batches.count);
    for (size_t index = 0; index < b->open_batches; index++) {
        Batch *batch = &b->batches.at[index];
        assert(batch->touches.count && batch->first <= batch->last);
        sort_without_repeats(batch);
        uint32_t class = plan_class(b->plan, batch->traits, batch->touches.at, batch->touches.count, batch->first);
        add_step(b, batch->first,
                 (PlanStep){.kind = DO_ACCESS,
                            .lanes = batch->traits.lanes,
                            .op_count = (uint32_t)(batch->last - batch->first) + 1,
                            .object = (int32_t) class,
                            .phase = (int32_t)phase_of_batch(b, batch)});
    }
    b->open_batches = 0;
}

/* The index of the first op that runs after a pending read's result is used. */
static size_t use_of(const Warp *warp, const Op *read) {
    return MIN((size_t)(read - warp->ops.at) + 1 + (size_t)read->access.unused_for, warp->ops.count);
}

void find_points_of_use(Builder *b) {
    const Warp *warp = b->actor->warp;
    if (!b->is_in_focus) return;
    VEC_EACH (op, warp->ops) {
        if (!op_is_pending_read(op)) continue;
        if (!b->points) b->points = NEW_ARRAY(b->plan->arena, uint32_t, warp->ops.count + 1);
        b->points[use_of(warp, op)] = 1;
    }
    for (size_t index = 1; b->points && index <= warp->ops.count; index++) b->points[index] += b->points[index - 1];
}

/* Lanes that are apart must not wait for each other here, so each learns of a use just before its own next step. */
void pass_points_of_use(Builder *b, const Op *op) {
    if (!b->points || (op->kind == OP_ACCESS && op->unit == UNIT_THREAD)) return;
    uint32_t passed = b->points[op - b->actor->warp->ops.at];
    bool is_news = false;
    EACH_LANE (lane, op->lanes) {
        is_news |= b->points_passed[lane] < passed;
        b->points_passed[lane] = passed;
    }
    if (!is_news) return;
    flush_accesses(b);
    add_step(b, op,
             (PlanStep){.kind = DO_FINISH, .variant = UNIT_THREAD, .phase = (int32_t)passed + 1, .flags = STEP_BY_USE});
}

static void add_touch(Builder *b, const Op *op, Traits traits, Touch touch) {
    assert(!traits.is_pending || b->points);
    uint32_t used_at = traits.is_pending ? b->points[use_of(b->actor->warp, op)] : 0;
    if (traits.is_pending && op->access.unused_for == UNUSED_FOR_EVER) used_at = NEVER_USED;
    size_t index = 0;
    while (index < b->open_batches && (b->batches.at[index].used_at != used_at ||
                                       memcmp(&b->batches.at[index].traits, &traits, sizeof traits) != 0))
        index++;
    if (index == b->batches.count) VEC_PUSH(b->plan->arena, b->batches, (Batch){0});
    Batch *batch = &b->batches.at[index];
    if (index == b->open_batches) {
        b->open_batches++;
        batch->traits = traits;
        batch->first = op;
        batch->used_at = used_at;
        batch->touches.count = 0;
    }
    batch->last = op;
    VEC_PUSH(b->plan->arena, batch->touches, touch);
}

/* One access for all the lanes if they act as one, and otherwise one for each set. */
void add_touches(Builder *b, const Op *op, Traits traits, uint32_t shape) {
    if (!b->is_in_focus) return;
    traits.actor = b->index;
    if (b->plan->survey->lines) traits.line = b->plan->survey->lines[op->site];
    if (b->plan->in_lock_step) traits.flags |= IS_COLLECTIVE;
    uint32_t owner = traits.event == EVENT_PAIRING ? traits.subject : op->cta;
    Touch touch = {
        .address = op->address, .shape = shape, .cta = traits.space == SPACE_GLOBAL ? 0 : owner, .lanes = op->lanes};
    if (traits.flags & IS_COLLECTIVE) {
        VEC_EACH (set, b->actor->sets)
            if (*set & op->lanes) traits.lanes |= *set;
        return add_touch(b, op, traits, touch);
    }
    VEC_EACH (set, b->actor->sets) {
        traits.lanes = *set;
        touch.lanes = op->lanes & *set;
        if (touch.lanes) add_touch(b, op, traits, touch);
    }
}

void commit_group(Builder *b, const Op *op, Unit unit) {
    if (b->plan->graph) return add_step(b, op, (PlanStep){.kind = DO_COMMIT, .variant = unit});
    EACH_LANE (lane, b->plan->in_lock_step ? ALL_LANES : op->lanes) b->groups[unit][lane]++;
}

/* Whether the ops right after a write are its value side, for all its lanes. */
static bool writes_flag(const Builder *b, const Op *access) {
    const Op *end = end_of_ops(b);
    Lanes flagged = 0;
    for (const Op *op = access + 1; op < end && op->kind == OP_FLAG && op->site == access->site; op++) {
        if (op->flags & IS_GRID_BARRIER || (b->plan->in_lock_step && flagged)) break;
        flagged |= op->lanes;
    }
    return access->mode != MODE_READ && !(access->lanes & ~flagged);
}

static Traits traits_of(const Builder *b, const Op *op) {
    const Plan *plan = b->plan;
    Traits traits = {.likeness = op->access.likeness,
                     .pipe = op->access.pipe,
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
    if (plan->in_lock_step && op->flags & IS_VOLATILE && !map_get(&plan->flag_uses.sites, KEY(op->site)))
        traits.scope = SCOPE_WEAK;
    if (op->space == SPACE_SHARED && plan->skeleton->cluster_size > 1 && !uses_async_proxy(op->unit))
        traits.subject = op->cta + 1;
    /* An acquire covers one tensor map, so the writes of two are never one class [PTX ISA, fence.proxy.tensormap]. */
    if (op->space == SPACE_GLOBAL && op->mode != MODE_READ)
        traits.subject = map_get(&b->context->maps, KEY(op->address - op->address % TENSOR_MAP_SIZE));
    return traits;
}

/* The allocation that an access to tensor memory uses, or NONE. Allocations may lie side by side, so each end of the
 * access needs one. */
static uint32_t allocation_of(const Plan *plan, const Op *op, const Shape *shape) {
    const Run *last = &shape->runs[shape->count - 1];
    uint64_t first_column = (op->address + (uint64_t)shape->runs[0].offset) / TMEM_LANES;
    uint64_t last_column = (op->address + (uint64_t)last->offset + last->length - 1) / TMEM_LANES;
    if (plan_allocation_at(plan, op->cta, last_column, 1, op->time) == NONE) return NONE;
    return plan_allocation_at(plan, op->cta, first_column, 1, op->time);
}

/* The order among accesses matters across units, and between the tensor core's sorts of operation [PTX ISA, Pipelined
 * tcgen05 Instructions]. So only accesses of one family are batched together. A family is a unit, plus a multiple of
 * UNIT_COUNT that tells its sorts apart. */
static unsigned family_of(const Builder *b, const Op *op) {
    if (op->unit != UNIT_TENSOR_CORE) return op->flags & IS_NONCOHERENT ? op->unit + UNIT_COUNT : op->unit;
    /* An operand in shared memory goes with the operation before it. */
    if (op->space != SPACE_TMEM && b->family % UNIT_COUNT == UNIT_TENSOR_CORE) return b->family;
    bool copies_or_shifts = op->access.pipe > PIPE_MMA_OPERAND && op->access.pipe < PIPE_FIRST_ACCUMULATOR;
    return copies_or_shifts ? op->unit + UNIT_COUNT * op->access.pipe : op->unit;
}

/* The order also matters where one access may overwrite another that is unfinished. */
static bool stands_alone(const Op *op) {
    bool writes_later = op->mode != MODE_READ && op->unit != UNIT_THREAD && op->unit != UNIT_TENSOR_CORE;
    return writes_later || op->flags & IS_DUPLICATE || op->unit == UNIT_TMEM_LOAD;
}

/* Once for each instruction. */
static void add_duplicate_fault(Builder *b, const Op *op) {
    uint32_t *earlier = map_slot(b->plan->arena, &b->duplicated, KEY(op->site));
    if ((*earlier)++) return;
    add_fault(b, op, op->space == SPACE_GLOBAL ? KIND_GLOBAL_RACE : KIND_SHARED_RACE, ASSUME_DUPLICATE_WRITES,
              "several lanes write one value to one place", NULL);
}

void add_access(Builder *b, const Op *op) {
    assert(op->kind == OP_ACCESS);
    if (!b->is_in_focus) return;
    Plan *plan = b->plan;
    const Shape *shape = &plan->skeleton->shapes.at[op->access.shape];
    if (op->unit == UNIT_BULK_TARGET) {
        EACH_LANE (lane, op->lanes) b->bulk_stores[lane] = b->groups[UNIT_BULK_TARGET][lane] + 1;
        b->last_store = op;
    }
    if (!shape->count || !survey_may_be_written(plan->survey, op)) return;
    Traits traits = traits_of(b, op);
    if (op->space == SPACE_TMEM) {
        traits.subject = allocation_of(plan, op, shape);
        if (traits.subject == NONE && !plan->survey->is_partial)
            add_fault(b, op, KIND_TMEM_UNALLOCATED, ASSUME_NOTHING,
                      "tensor memory columns are used that the CTA has not allocated", NULL);
    }
    unsigned family = family_of(b, op);
    if (family != b->family || stands_alone(op)) flush_accesses(b);
    if (op->flags & IS_DUPLICATE && op->mode == MODE_WRITE && !plan->in_lock_step) add_duplicate_fault(b, op);
    b->family = family;
    add_touches(b, op, traits, op->access.shape);
    if (stands_alone(op)) flush_accesses(b);
    /* A wait covers all earlier ones, as if each were a group [PTX ISA, tcgen05.wait]. */
    if (op->unit == UNIT_TMEM_LOAD || op->unit == UNIT_TMEM_STORE) commit_group(b, op, op->unit);
}

/* Each thread has its own groups, so lanes that have committed different numbers of them get steps of their own. */
void add_finish(Builder *b, const Op *op, Unit unit, uint8_t flags) {
    if (b->plan->graph)
        return add_step(b, op,
                        (PlanStep){.kind = DO_FINISH, .variant = unit, .amount = op->group.pending, .flags = flags});
    const uint32_t *groups = b->groups[group_unit(unit)];
    Lanes left = op->lanes;
    while (left) {
        uint32_t committed = groups[__builtin_ctz(left)];
        uint32_t done = committed - MIN(committed, (uint32_t)op->group.pending);
        PlanStep step = {.kind = DO_FINISH, .variant = unit, .phase = (int32_t)done, .flags = flags};
        EACH_LANE (lane, left)
            if (groups[lane] == committed) step.lanes |= LANE_BIT(lane);
        if (done) add_step(b, op, step);
        left &= ~step.lanes;
    }
}
