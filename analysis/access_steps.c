/* The steps of accesses, and of the waits for them. Accesses with nothing between them that changes what their lanes
 * know are one step, and steps with the same footprint are one class. */
#include "analysis/builder.h"

static Unit group_unit(Unit unit) { return unit == UNIT_BULK_SOURCE || unit == UNIT_COPY ? UNIT_BULK_TARGET : unit; }

static int by_touch(const void *first, const void *second) {
    const Touch *a = first, *b = second;
    return a->address != b->address ? COMPARE(a->address, b->address)
           : a->shape != b->shape   ? COMPARE(a->shape, b->shape)
           : a->cta != b->cta       ? COMPARE(a->cta, b->cta)
                                    : COMPARE(a->lanes, b->lanes);
}

void flush_accesses(Builder *b) {
    for (Batch *batch = b->batches.at; batch && batch < b->batches.at + b->open_batches; batch++) {
        VEC_SORT(batch->touches, by_touch);
        size_t kept = 0;
        VEC_EACH (touch, batch->touches)
            if (!kept || by_touch(touch, &batch->touches.at[kept - 1])) batch->touches.at[kept++] = *touch;
        const Traits *traits = &batch->traits;
        bool is_grouped = traits->unit != UNIT_THREAD && traits->unit != UNIT_TENSOR_CORE &&
                          (traits->unit != UNIT_COPY || traits->flags & IS_MAP_READ);
        add_step(
            b, batch->first,
            (PlanStep){.kind = DO_ACCESS,
                       .lanes = traits->lanes,
                       .op_count = (uint32_t)(batch->last - batch->first) + 1,
                       .object = (int32_t)plan_class(b->plan, *traits, batch->touches.at, kept, batch->first),
                       .phase = (int32_t)(is_grouped ? b->groups[group_unit(traits->unit)][__builtin_ctz(traits->lanes)]
                                                     : batch->used_at)});
    }
    b->open_batches = 0;
}

/* The index of the first op that runs after a pending read's result is used. */
static size_t use_of(const Warp *warp, const Op *read) {
    return MIN((size_t)(read - warp->ops.at) + 1 + (size_t)read->access.unused_for, warp->ops.count);
}

void find_points_of_use(Builder *b) {
    const Warp *warp = b->actor->warp;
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
    EACH_LANE (lane, op->lanes) is_news |= b->points_passed[lane] < passed, b->points_passed[lane] = passed;
    if (!is_news) return;
    flush_accesses(b);
    add_step(b, op,
             (PlanStep){.kind = DO_FINISH, .variant = UNIT_THREAD, .phase = (int32_t)passed + 1, .flags = STEP_BY_USE});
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
void add_touches(Builder *b, const Op *op, Traits traits, uint32_t shape) {
    traits.actor = b->index;
    if (b->plan->survey->lines) traits.line = b->plan->survey->lines[op->site];
    if (b->plan->in_lock_step) traits.flags |= IS_COLLECTIVE;
    uint32_t owner = traits.event == EVENT_PAIRING ? traits.subject : op->cta;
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

void commit_group(Builder *b, Lanes lanes, Unit unit) {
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

void add_access(Builder *b, const Op *op) {
    Plan *plan = b->plan;
    const Shape *shape = &plan->skeleton->shapes.at[op->access.shape];
    if (op->unit == UNIT_BULK_TARGET) {
        EACH_LANE (lane, op->lanes) b->bulk_stores[lane] = b->groups[UNIT_BULK_TARGET][lane] + 1;
        b->last_store = op;
    }
    if (!shape->count || !survey_may_be_written(plan->survey, op)) return;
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
    if (plan->in_lock_step && op->flags & IS_VOLATILE && !map_get(&b->context->flag_sites, KEY(op->site)))
        traits.scope = SCOPE_WEAK;
    if (op->space == SPACE_SHARED && plan->skeleton->cluster_size > 1 && !uses_async_proxy(op->unit))
        traits.subject = op->cta + 1;
    /* An acquire covers one tensor map, so the writes of two are never one class. */
    if (op->space == SPACE_GLOBAL && op->mode != MODE_READ)
        traits.subject = map_get(&b->context->maps, KEY(op->address - op->address % TENSOR_MAP_SIZE));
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
            : op->unit + UNIT_COUNT * (op->unit == UNIT_TENSOR_CORE && op->access.pipe < PIPE_FIRST_ACCUMULATOR &&
                                               op->access.pipe > PIPE_MMA_OPERAND
                                           ? op->access.pipe
                                           : 0);
    if (op->flags & IS_NONCOHERENT) family += UNIT_COUNT;
    if (family != b->family || stands_alone) flush_accesses(b);
    if (op->flags & IS_DUPLICATE && op->mode == MODE_WRITE && !plan->in_lock_step &&
        !(*map_slot(plan->arena, &b->duplicated, KEY(op->site)))++)
        add_fault(b, op, op->space == SPACE_GLOBAL ? KIND_GLOBAL_RACE : KIND_SHARED_RACE, ASSUME_DUPLICATE_WRITES,
                  "several lanes write one value to one place", NULL);
    b->family = family;
    add_touches(b, op, traits, op->access.shape);
    if (stands_alone) flush_accesses(b);
    if (op->unit == UNIT_TMEM_LOAD || op->unit == UNIT_TMEM_STORE) commit_group(b, op->lanes, op->unit);
}

void add_finish(Builder *b, const Op *op, Unit unit, uint8_t flags) {
    const uint32_t *groups = b->groups[group_unit(unit)];
    for (Lanes left = op->lanes, alike; left; left &= ~alike) {
        uint32_t committed = groups[__builtin_ctz(left)],
                 done = committed - MIN(committed, (uint32_t)op->group.pending);
        alike = 0;
        EACH_LANE (lane, left) alike |= (Lanes)(groups[lane] == committed) << lane;
        if (done)
            add_step(
                b, op,
                (PlanStep){.kind = DO_FINISH, .lanes = alike, .variant = unit, .phase = (int32_t)done, .flags = flags});
    }
}
