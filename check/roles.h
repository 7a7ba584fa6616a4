/* Which warps run which code, and what to call them. A set of warps has a bit for each index within a CTA. */
#ifndef WARPSPIN_CHECK_ROLES_H
#define WARPSPIN_CHECK_ROLES_H
#include "skeleton/skeleton.h"

typedef uint32_t Warps;
#define ALL_WARPS UINT32_MAX

/* `warp` points at each warp of each CTA in turn; `cta` at its CTA. */
#define EACH_WARP(cta, warp, skeleton)                                                                                 \
    VEC_EACH (cta, (skeleton)->ctas)                                                                                   \
        for (Warp *warp = cta->warps; warp < cta->warps + (skeleton)->warps_per_cta; warp++)

typedef struct {
    const Skeleton *skeleton;
    Warps all;
    Warps *at_site;               /* those that run it, in any CTA */
    const char *names[WARP_SIZE]; /* NULL where neither the user nor the inlining chains give one */
} Roles;

Roles roles_of(Arena *arena, const Skeleton *skeleton);
/* "pre_inter (warps 4-7), warp 8" */
const char *roles_text(Arena *arena, const Roles *roles, Warps warps);

/* A statement is a site whose chain may start further out, at a call. It holds all that is inlined into it. */
bool statement_holds(const Site *statement, const Site *site);
Warps statement_warps(const Roles *roles, const Site *statement);

#endif
