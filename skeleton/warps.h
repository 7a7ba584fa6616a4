/* Sets of warps. A set has a bit for each index within a CTA, and means those warps of every CTA. */
#ifndef WARPSPIN_SKELETON_WARPS_H
#define WARPSPIN_SKELETON_WARPS_H
#include "skeleton/skeleton.h"

typedef uint32_t Warps;
#define ALL_WARPS UINT32_MAX

/* `warp` points at each warp of each CTA in turn; `cta` at its CTA. */
#define EACH_WARP(cta, warp, skeleton)                                                                                 \
    VEC_EACH (cta, (skeleton)->ctas)                                                                                   \
        for (Warp *warp = cta->warps; warp < cta->warps + (skeleton)->warps_per_cta; warp++)

/* `op` points at each op of each warp in turn; `cta` is the index of its CTA. */
#define EACH_OP(op, cta, skeleton)                                                                                     \
    for (uint32_t cta = 0; cta < (skeleton)->ctas.count; cta++)                                                        \
        for (uint32_t warp_ = 0; warp_ < (skeleton)->warps_per_cta; warp_++)                                           \
            VEC_EACH (op, (skeleton)->ctas.at[cta].warps[warp_].ops)

/* Those that a CTA has. */
static inline Warps all_warps(const Skeleton *skeleton) {
    return (Warps)((UINT64_C(1) << skeleton->warps_per_cta) - 1);
}

/* By site: the warps that have an op there. */
Warps *warps_by_site(Arena *arena, const Skeleton *skeleton);

#endif
