/* One part of a skeleton, as a model states it. Nothing in it depends on when the ops ran. */
#ifndef WARPSPIN_PROMELA_MODEL_OPS_H
#define WARPSPIN_PROMELA_MODEL_OPS_H
#include "analysis/plan.h"

/* The ops differ from the plan's in this:
 *
 * - The CTAs are the plan's alone, numbered from 0.
 * - Global addresses and shapes are packed below 2^30.
 * - A flag has an op for each cell, whose `age` is the writes that it comes after, or AFTER_ANY_WRITES. IS_AT_LEAST
 *   marks a spin that more writes would end too, and a probe whose answer is yes. IS_BLOCKING takes the place of
 *   `awaited`.
 * - `unused_for` counts releases.
 * - `likeness` and the accumulators' `pipe` are small numbers.
 * - There are no reads of global memory that nothing writes, and no invals that stores of data imply. */
typedef struct {
    Skeleton *skeleton;
    Map identities; /* by time: a number from 1 for each access that a pair in `apart` or `solved` names */
} ModelOps;

ModelOps model_ops(Arena *arena, const Plan *plan);

#endif
