/* The bytes that an access touches: the runs of its shape, laid out from its address. */
#ifndef WARPSPIN_ANALYSIS_FOOTPRINT_H
#define WARPSPIN_ANALYSIS_FOOTPRINT_H
#include "base/interval.h"
#include "skeleton/skeleton.h"

#include <assert.h>

/* `run` points at each run of a shape in turn, whether or not the lanes of some access take part in it. */
#define EACH_RUN(run, shape) for (const Run *run = (shape)->runs; run < (shape)->runs + (shape)->count; run++)

static inline const Shape *shape_of(const Skeleton *skeleton, const Op *access) {
    assert(access->kind == OP_ACCESS);
    return &skeleton->shapes.at[access->access.shape];
}

static inline Interval run_bytes(uint64_t address, const Run *run) {
    return interval_at(address + (uint64_t)run->offset, run->length);
}

static inline bool is_global_access(const Op *op) { return op->kind == OP_ACCESS && op->space == SPACE_GLOBAL; }

#endif
