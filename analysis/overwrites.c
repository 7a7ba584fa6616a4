/* Stores whose bytes an mma reads only after other writes have taken their place. That those writes are ordered after
 * the store, and before the mma, is for the search to show; so the run's own order tells which write is the last. */
#include "analysis/plan.h"

#include <glib.h>

typedef VEC(const Op *) Ops;

static bool is_mma_read(const Op *op) { return op->unit == UNIT_WGMMA || op->unit == UNIT_TENSOR_CORE; }
static bool is_store(const Op *op) { return op->unit == UNIT_THREAD && op->mode != MODE_READ; }

static int by_time(const void *a, const void *b) {
    return COMPARE((*(const Op *const *)a)->time, (*(const Op *const *)b)->time);
}

/* The stores, cp.async writes and mma reads of one CTA's shared memory, in order; none unless there are all three. */
static Ops ops_on(const Plan *plan, Arena *arena, uint32_t cta, uint64_t *end) {
    Ops ops = {0};
    bool has_stores = false, has_copies = false, has_reads = false;
    VEC_EACH (actor, plan->actors)
        VEC_EACH (op, actor->warp->ops) {
            if (op->kind != OP_ACCESS || op->space != SPACE_SHARED || op->cta != cta) continue;
            if (!is_store(op) && !is_mma_read(op) && op->unit != UNIT_CP_ASYNC) continue;
            has_stores |= is_store(op), has_copies |= op->unit == UNIT_CP_ASYNC, has_reads |= is_mma_read(op);
            VEC_PUSH(arena, ops, op);
        }
    if (!has_stores || !has_copies || !has_reads) return (Ops){0};
    VEC_EACH (op, ops) {
        const Shape *shape = &plan->skeleton->shapes.at[(*op)->access.shape];
        for (const Run *run = shape->runs; run < shape->runs + shape->count; run++)
            if (run->lanes & (*op)->lanes) *end = MAX(*end, (*op)->address + (uint64_t)run->offset + run->length);
    }
    VEC_SORT(ops, by_time);
    return ops;
}

static void find_in_cta(const Plan *plan, uint32_t cta, Map *overwritten) {
    Arena *arena = arena_new();
    uint64_t end = 0;
    Ops ops = ops_on(plan, arena, cta, &end);
    /* By byte: 1 + the index of the store that wrote it last, or 0. */
    uint32_t *last = NEW_ARRAY(arena, uint32_t, end);
    bool *is_read = NEW_ARRAY(arena, bool, ops.count + 1);
    for (uint32_t index = 0; index < ops.count; index++) {
        const Op *op = ops.at[index];
        /* A write that may not happen takes no other's place, and might itself be read. */
        if (op->flags & IS_UNCERTAIN && !is_mma_read(op)) {
            is_read[index + 1] = true;
            continue;
        }
        const Shape *shape = &plan->skeleton->shapes.at[op->access.shape];
        for (const Run *run = shape->runs; run < shape->runs + shape->count; run++) {
            uint64_t start = op->address + (uint64_t)run->offset;
            for (uint64_t byte = start; run->lanes & op->lanes && byte < start + run->length; byte++)
                if (is_mma_read(op))
                    is_read[last[byte]] = true;
                else
                    last[byte] = is_store(op) ? index + 1 : 0;
        }
    }
    for (uint32_t index = 0; index < ops.count; index++)
        if (is_store(ops.at[index]) && !is_read[index + 1])
            *map_slot(plan->arena, overwritten, KEY(ops.at[index]->time)) = 1;
    arena_free(arena);
}

Map overwritten_stores(const Plan *plan) {
    Map overwritten = {0};
    VEC_EACH (cta, plan->ctas) find_in_cta(plan, *cta, &overwritten);
    return overwritten;
}
