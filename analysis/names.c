#include "analysis/names.h"

const char *place_name(Arena *arena, const Skeleton *skeleton, Space space, uint64_t address) {
    const Region *best = NULL;
    uint64_t nearest = UINT64_MAX;
    VEC_EACH (region, skeleton->regions) {
        /* Only a buffer of unknown size is used below its address. */
        uint64_t distance =
            address < region->address && !region->size ? region->address - address : address - region->address;
        if (region->space == space && distance < nearest) best = region, nearest = distance;
    }
    if (!best) return arena_printf(arena, "0x%lx", address);
    return nearest ? arena_printf(arena, "%s%+ld", best->name, (int64_t)(address - best->address)) : best->name;
}

const char *object_name(Arena *arena, const Plan *plan, uint32_t index) {
    const Object *object = &plan->objects.at[index];
    const char *owner =
        plan->ctas.count > 1 && object->space != SPACE_GLOBAL ? arena_printf(arena, " of CTA %u", object->cta) : "";
    switch (object->kind) {
    case OBJECT_MBARRIER:
    case OBJECT_FLAG:
        return arena_printf(arena, "%s %s%s", object->kind == OBJECT_FLAG ? "flag" : "mbarrier",
                            place_name(arena, plan->skeleton, object->space, object->address), owner);
    case OBJECT_BARRIER:
        if (object->address == GRID_BARRIER) return "the grid barrier";
        if (object->address >= CLUSTER_BARRIER)
            return object->address == CLUSTER_BARRIER ? "the cluster barrier" : "the meeting of the CTA pair";
        return arena_printf(arena, "barrier %lu%s", object->address, owner);
    case OBJECT_START: return arena_printf(arena, "the start%s", owner);
    case OBJECT_EXIT: return arena_printf(arena, "the exit%s", owner);
    case OBJECT_REGISTERS: return arena_printf(arena, "the register pool%s", owner);
    case OBJECT_COLUMNS: return "the SM's tensor memory";
    default: return "room on an SM";
    }
}
