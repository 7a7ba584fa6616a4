/* A plan as the numbers that models/verifier.pml reads: the same model as its Promela text, less names and lines. */
#ifndef WARPSPIN_PROMELA_LISTING_H
#define WARPSPIN_PROMELA_LISTING_H
#include "analysis/plan.h"

/* In the order of verifier.pml's Sizes. */
/* clang-format off */
#define MODEL_SIZES(X) \
    X(AGENTS, agents) X(WARPS, warps) X(SETS, sets) X(CLUSTER_SIZE, cluster_size) X(STEPS, steps) \
    X(OBJECTS, objects) X(TURNS, turns) X(CLASSES, classes) X(CONFLICTS, conflicts) X(RULES, rules) \
    X(FLAG_WRITES, flag_writes) X(FENCES, fences) X(WARPGROUPS, warpgroups)
/* clang-format on */
#define AS_SIZE_FIELD(macro, field) int32_t field;

typedef struct {
    MODEL_SIZES(AS_SIZE_FIELD)
    int32_t flight;
} Sizes;

typedef struct {
    Sizes sizes; /* of the stall search */
    VEC(int32_t) words;
    uint64_t hash[2];
} Listing;

Sizes model_sizes(const Plan *plan, bool full);
Listing model_listing(Arena *arena, const Plan *plan);
/* The knowledge that a rule demands on pain of an error, or else of a warning. */
unsigned rule_mask(const Plan *plan, const Rule *rule, bool is_error);

#endif
