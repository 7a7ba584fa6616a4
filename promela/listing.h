/* A plan as the numbers that models/verifier.pml reads. */
#ifndef WARPSPIN_PROMELA_LISTING_H
#define WARPSPIN_PROMELA_LISTING_H
#include "analysis/plan.h"

/* The ROOM_FOR_* of models/room.h. */
/* clang-format off */
#define ROOMS(X) \
    X(PROCESSES, processes) X(WARPS, warps) X(SETS, sets) X(OBJECTS, objects) X(FLAG_WRITES, flag_writes) \
    X(FLIGHT, flight) X(STATE, state) X(STEPS, steps) X(PHASES, phases) X(CLASSES, classes) X(CONFLICTS, conflicts)
/* clang-format on */
#define AS_ROOM_FIELD(macro, field) int32_t field;

typedef struct {
    ROOMS(AS_ROOM_FIELD)
} Room;

typedef struct {
    VEC(int32_t) words;
    uint64_t hash[2];
} Listing;

/* What a verifier needs for the plan. `full`: for all interleavings. */
Room room_for_plan(const Plan *plan, bool full);
Listing model_listing(Arena *arena, const Plan *plan);

#endif
