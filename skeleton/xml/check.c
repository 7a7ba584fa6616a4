#include "skeleton/xml/check.h"

/* Shared addresses have gaps and do not start at 0, so shared_bytes does not bound them. */
enum { SHARED_ADDRESS_END = 1 << 20, MBARRIER_BYTES = 8 };
/* Low enough that no sum of an address and an offset wraps. */
#define ADDRESS_END (UINT64_C(1) << 62)

static int64_t size_of(Space space) {
    if (space == SPACE_SHARED) return SHARED_ADDRESS_END;
    return space == SPACE_TMEM ? TMEM_LANES * TMEM_COLUMNS : (int64_t)ADDRESS_END;
}

static bool lies_within(Space space, uint64_t address, Reach reach) {
    int64_t size = size_of(space);
    return address < ADDRESS_END && (int64_t)address + reach.low >= 0 && (int64_t)address + reach.high <= size;
}

static bool access_lies_within(const Skeleton *skeleton, Reach whole, const Op *op) {
    if (lies_within(op->space, op->address, whole)) return true;
    /* The runs of lanes that take no part may lie anywhere. */
    const Shape *shape = &skeleton->shapes.at[op->access.shape];
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++)
        if (((run->lanes & op->lanes) || (op->flags & IS_COLLECTIVE)) &&
            !lies_within(op->space, op->address, (Reach){run->offset, run->offset + run->length}))
            return false;
    return op->address < ADDRESS_END;
}

static const char *owner_complaint(const Skeleton *skeleton, uint32_t cta, const Op *op) {
    return op->cta / skeleton->cluster_size == cta / skeleton->cluster_size ? NULL : "names a CTA of another cluster";
}

static const char *memory_complaint(const Skeleton *skeleton, const Reach *reaches, uint32_t cta, const Op *op) {
    if (!op->mode) return "needs a mode";
    if (op->space == SPACE_ANY) return "needs a space";
    if (op->kind == OP_ACCESS && !skeleton->shapes.at[op->access.shape].count) return "has a shape with no run";
    bool inside = op->kind == OP_FLAG ? lies_within(op->space, op->address, (Reach){0, op->flag.bytes})
                                      : access_lies_within(skeleton, reaches[op->access.shape], op);
    if (!inside) return "lies outside its memory";
    return op->space == SPACE_GLOBAL ? NULL : owner_complaint(skeleton, cta, op);
}

static const char *mbarrier_complaint(const Skeleton *skeleton, uint32_t cta, const Op *op) {
    if (op->address % MBARRIER_BYTES) return "needs an address that is a multiple of 8";
    if (!lies_within(SPACE_SHARED, op->address, (Reach){0, MBARRIER_BYTES})) return "lies outside its memory";
    return owner_complaint(skeleton, cta, op);
}

const char *op_complaint(const Skeleton *skeleton, const Reach *reaches, uint32_t cta, const Warp *warp, const Op *op) {
    if (!op->lanes) return "has no lanes";
    if (op->lanes & ~warp->lanes) return "has lanes that its warp lacks";
    switch (op->kind) {
    case OP_ACCESS:
    case OP_FLAG: return memory_complaint(skeleton, reaches, cta, op);
    case OP_INIT:
    case OP_INVAL:
    case OP_ARRIVE:
    case OP_SIGNAL:
    case OP_WAIT:
    case OP_PROBE:
    case OP_PEEK: return mbarrier_complaint(skeleton, cta, op);
    case OP_BAR_ARRIVE:
    case OP_BAR_WAIT: return op->address > CLUSTER_BARRIER ? "needs an id from 0 to 15, or 16 for the cluster" : NULL;
    case OP_TMEM_ALLOC:
    case OP_TMEM_FREE: return op->address > (uint64_t)(TMEM_COLUMNS - op->tmem.columns) ? "goes past column 511" : NULL;
    default: return NULL;
    }
}
