#include "skeleton/skeleton.h"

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
