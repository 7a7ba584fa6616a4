/* Stores whose bytes an mma reads only after other writes have taken their place. That those writes are ordered after
 * the store, and before the mma, is for the search to show; so the run's own order tells which write is the last. */
#include "analysis/plan.h"

#include "analysis/footprint.h"
#include <glib.h>

typedef VEC(const Op *) Ops;

static bool is_mma_read(const Op *op) { return op->unit == UNIT_WGMMA || op->unit == UNIT_TENSOR_CORE; }
static bool is_store(const Op *op) { return op->unit == UNIT_THREAD && op->mode != MODE_READ; }

static int by_time(const void *a, const void *b) {
    return COMPARE((*(const Op *const *)a)->time, (*(const Op *const *)b)->time);
}

/* The stores, cp.async writes and mma reads of one CTA's shared memory, in order; none unless there are all three. */
static Ops ops_on(const Plan *plan, Arena *arena, uint32_t cta) {
    Ops ops = {0};
    bool has_stores = false;
    bool has_copies = false;
    bool has_reads = false;
    VEC_EACH (actor, plan->actors)
        VEC_EACH (op, actor->warp->ops) {
            if (op->kind != OP_ACCESS || op->space != SPACE_SHARED || op->cta != cta) continue;
            if (!is_store(op) && !is_mma_read(op) && op->unit != UNIT_CP_ASYNC) continue;
            has_stores |= is_store(op);
            has_copies |= op->unit == UNIT_CP_ASYNC;
            has_reads |= is_mma_read(op);
            VEC_PUSH(arena, ops, op);
        }
    if (!has_stores || !has_copies || !has_reads) return (Ops){0};
    VEC_SORT(ops, by_time);
    return ops;
}

/* Past the last byte that any of them touches. */
static uint64_t end_of(const Skeleton *skeleton, Ops ops) {
    uint64_t end = 0;
    VEC_EACH (op, ops) {
        const Shape *shape = shape_of(skeleton, *op);
        EACH_RUN (run, shape)
            if (run->lanes & (*op)->lanes) end = MAX(end, run_bytes((*op)->address, run).end);
    }
    return end;
}

/* One CTA's shared memory as the run goes on. Ops are numbered from 1, and 0 stands for any write but a store. */
typedef struct {
    uint32_t *last_store; /* by byte */
    bool *is_read;        /* by number: an mma reads what it stored */
} Memory;

static void apply(Memory *memory, const Skeleton *skeleton, const Op *op, uint32_t number) {
    /* A write that may not happen takes no other's place, and might itself be read. */
    if (op->flags & IS_UNCERTAIN && !is_mma_read(op)) {
        memory->is_read[number] = true;
        return;
    }
    const Shape *shape = shape_of(skeleton, op);
    EACH_RUN (run, shape) {
        if (!(run->lanes & op->lanes)) continue;
        Interval bytes = run_bytes(op->address, run);
        for (uint64_t byte = bytes.start; byte < bytes.end; byte++) {
            if (is_mma_read(op))
                memory->is_read[memory->last_store[byte]] = true;
            else
                memory->last_store[byte] = is_store(op) ? number : 0;
        }
    }
}

static void find_in_cta(const Plan *plan, uint32_t cta, Map *overwritten) {
    Arena *arena = arena_new();
    Ops ops = ops_on(plan, arena, cta);
    Memory memory = {.last_store = NEW_ARRAY(arena, uint32_t, end_of(plan->skeleton, ops)),
                     .is_read = NEW_ARRAY(arena, bool, ops.count + 1)};
    for (uint32_t index = 0; index < ops.count; index++) apply(&memory, plan->skeleton, ops.at[index], index + 1);
    for (uint32_t index = 0; index < ops.count; index++)
        if (is_store(ops.at[index]) && !memory.is_read[index + 1])
            map_add(plan->arena, overwritten, KEY(ops.at[index]->time));
    arena_free(arena);
}

Map overwritten_stores(const Plan *plan) {
    Map overwritten = {0};
    VEC_EACH (cta, plan->ctas)
        if (is_in_focus(plan, *cta)) find_in_cta(plan, *cta, &overwritten);
    return overwritten;
}
