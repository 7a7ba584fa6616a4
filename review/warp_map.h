/* Which warps run which statements of the source, and what to call them. */
#ifndef WARPSPIN_REVIEW_WARP_MAP_H
#define WARPSPIN_REVIEW_WARP_MAP_H
#include "skeleton/role_names.h"

typedef struct {
    const Skeleton *skeleton;
    Warps all;
    const Warps *at_site; /* those that run it, in any CTA */
    RoleNames names;
} WarpMap;

WarpMap map_warps(Arena *arena, const Skeleton *skeleton);
/* "pre_inter (warps 4-7), warp 8" */
const char *warps_text(Arena *arena, const WarpMap *map, Warps warps);

/* A statement is a site whose chain may start further out, at a call. It holds all that is inlined into it. */
bool statement_holds(const Site *statement, const Site *site);
/* The same for each site of a skeleton. */
const bool *sites_within(Arena *arena, const Skeleton *skeleton, const Site *statement);
Warps statement_warps(const WarpMap *map, const Site *statement);

#endif
