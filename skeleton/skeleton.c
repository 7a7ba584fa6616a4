#include "skeleton/skeleton.h"

#include <glib.h>
#include <string.h>

uint32_t skeleton_shape(Arena *arena, Skeleton *skeleton, const Run *runs, size_t count) {
    uint32_t *slot = map_slot(arena, &skeleton->shape_index, runs, count * sizeof *runs);
    if (!*slot) {
        VEC_PUSH(arena, skeleton->shapes, (Shape){arena_copy(arena, runs, count * sizeof *runs), count});
        *slot = (uint32_t)skeleton->shapes.count;
    }
    return *slot - 1;
}

uint32_t skeleton_fault(Arena *arena, Skeleton *skeleton, Fault fault) {
    VEC_EACH (known, skeleton->faults)
        if (known->kind == fault.kind && known->assumption == fault.assumption &&
            known->other_site == fault.other_site && strcmp(known->message, fault.message) == 0)
            return (uint32_t)(known - skeleton->faults.at);
    VEC_PUSH(arena, skeleton->faults, fault);
    return (uint32_t)skeleton->faults.count - 1;
}

OpOperands op_operands(const Op *op) {
    switch (op->kind) {
    case OP_ACCESS:
        return (OpOperands){{op->access.shape, op->access.likeness, op->access.pipe, (uint32_t)op->access.unused_for}};
    case OP_FENCE: return (OpOperands){{op->fence.kind}};
    case OP_ARRIVE:
    case OP_SIGNAL: return (OpOperands){{(uint32_t)op->arrival.count, (uint32_t)op->arrival.bytes}};
    case OP_FLAG: {
        uint32_t halves = (uint32_t)op->flag.bytes | (uint32_t)op->flag.awaited << 16;
        return (OpOperands){{halves, op->flag.age, op->flag.addend, op->flag.excess}};
    }
    case OP_FAULT:
    case OP_STOP: return (OpOperands){{op->fault.index}};
    default: break;
    }
    Op copy = *op;
    const int32_t *count = op_count(&copy);
    return (OpOperands){{count ? (uint32_t)*count : 0}};
}

int32_t *op_count(Op *op) {
    switch (op->kind) {
    case OP_GROUP_WAIT:
    case OP_USE: return &op->group.pending;
    case OP_BAR_ARRIVE: return &op->bar.threads;
    case OP_INIT: return &op->init.arrivals;
    case OP_ARRIVE:
    case OP_SIGNAL: return &op->arrival.count;
    case OP_WAIT:
    case OP_PROBE:
    case OP_PEEK: return &op->wait.parity;
    case OP_TMEM_ALLOC:
    case OP_TMEM_FREE: return &op->tmem.columns;
    case OP_REGISTERS: return &op->registers.taken;
    default: return NULL;
    }
}

bool op_is_scheduled(const Op *op) {
    switch (op->kind) {
    case OP_BAR_ARRIVE:
    case OP_ARRIVE:
    case OP_SIGNAL:
    case OP_WAIT:
    case OP_PROBE:
    case OP_FLAG:
    case OP_TMEM_ALLOC:
    case OP_TMEM_FREE:
    case OP_REGISTERS: return true;
    default: return false;
    }
}

int64_t bytes_of_all_lanes(const Skeleton *skeleton, const Op *access) {
    const Shape *shape = &skeleton->shapes.at[access->access.shape];
    int64_t bytes = 0;
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++)
        bytes += (int64_t)run->length * __builtin_popcount(run->lanes & access->lanes);
    return bytes;
}

Interval access_hull(const Skeleton *skeleton, const Op *access) {
    const Shape *shape = &skeleton->shapes.at[access->access.shape];
    if (!shape->count) return (Interval){0};
    Interval bytes = interval_at(access->address + (uint64_t)shape->runs[0].offset, 0);
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++)
        bytes.end = MAX(bytes.end, access->address + (uint64_t)run->offset + run->length);
    return bytes;
}

static int by_offset(const void *a, const void *b) {
    return COMPARE(((const Run *)a)->offset, ((const Run *)b)->offset);
}

void skeleton_move_access(Arena *arena, Skeleton *skeleton, Op *access, Run *runs, size_t count) {
    qsort(runs, count, sizeof *runs, by_offset);
    int64_t start = runs->offset;
    for (size_t index = 0; index < count; index++) runs[index].offset -= start;
    access->address = (uint64_t)start;
    access->access.shape = skeleton_shape(arena, skeleton, runs, count);
}
