/* A place is named after the nearest variable or buffer that starts at or below it. */
#include "analysis/names.h"

#include <assert.h>

/* Only a buffer of unknown size is used below its address. From any other region the distance then wraps round. */
static uint64_t distance_to(const Region *region, uint64_t address) {
    return address < region->address && !region->size ? region->address - address : address - region->address;
}

const char *place_name(Arena *arena, const Skeleton *skeleton, Space space, uint64_t address) {
    const Region *nearest = NULL;
    uint64_t distance = UINT64_MAX;
    VEC_EACH (region, skeleton->regions) {
        if (region->space != space || distance_to(region, address) >= distance) continue;
        nearest = region;
        distance = distance_to(region, address);
    }
    if (!nearest) return arena_printf(arena, "0x%lx", address);
    if (!distance) return nearest->name;
    return arena_printf(arena, "%s%+ld", nearest->name, (int64_t)(address - nearest->address));
}

static const char *barrier_name(Arena *arena, uint64_t id, const char *owner) {
    if (id == GRID_BARRIER) return "the grid barrier";
    if (id == CLUSTER_BARRIER) return "the cluster barrier";
    if (id > CLUSTER_BARRIER) return "the meeting of the CTA pair";
    return arena_printf(arena, "barrier %lu%s", id, owner);
}

const char *object_name(Arena *arena, const Plan *plan, uint32_t index) {
    assert(index < plan->objects.count);
    const Object *object = &plan->objects.at[index];
    const char *owner = "";
    if (plan->ctas.count > 1 && object->space != SPACE_GLOBAL) owner = arena_printf(arena, " of CTA %u", object->cta);
    switch (object->kind) {
    case OBJECT_MBARRIER:
    case OBJECT_FLAG:
        return arena_printf(arena, "%s %s%s", object->kind == OBJECT_FLAG ? "flag" : "mbarrier",
                            place_name(arena, plan->skeleton, object->space, object->address), owner);
    case OBJECT_BARRIER: return barrier_name(arena, object->address, owner);
    case OBJECT_START: return arena_printf(arena, "the start%s", owner);
    case OBJECT_EXIT: return arena_printf(arena, "the exit%s", owner);
    case OBJECT_REGISTERS: return arena_printf(arena, "the register pool%s", owner);
    case OBJECT_COLUMNS: return "the SM's tensor memory";
    default: return "room on an SM";
    }
}
