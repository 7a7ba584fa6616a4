#include "skeleton/warps.h"

Warps *warps_by_site(Arena *arena, const Skeleton *skeleton) {
    Warps *warps = NEW_ARRAY(arena, Warps, skeleton->sites.count);
    EACH_WARP (cta, warp, skeleton)
        VEC_EACH (op, warp->ops) warps[op->site] |= LANE_BIT(warp - cta->warps);
    return warps;
}
