/* A statement is told by its inlining chain, so that it stands for all its copies in unrolled or inlined code. */
#include "review/warp_map.h"

#include "reports/explain/who.h"
#include <glib.h>

WarpMap map_warps(Arena *arena, const Skeleton *skeleton) {
    return (WarpMap){skeleton, all_warps(skeleton), warps_by_site(arena, skeleton), role_names(arena, skeleton)};
}

const char *warps_text(Arena *arena, const WarpMap *map, Warps warps) {
    if (warps == map->all && warps != 1) return "every warp";
    return who_text(arena, (Who){.warps = warps, .roles = &map->names});
}

static bool chains_are_equal(const SourceLine *a, const SourceLine *b) {
    while (a && b && compiled_line(a) == compiled_line(b) && g_str_equal(a->file, b->file)) {
        a = a->caller;
        b = b->caller;
    }
    return !a && !b;
}

bool statement_holds(const Site *statement, const Site *site) {
    if (!statement->source) return statement->ptx_line == site->ptx_line;
    for (const SourceLine *frame = site->source; frame; frame = frame->caller)
        if (chains_are_equal(frame, statement->source)) return true;
    return false;
}

const bool *sites_within(Arena *arena, const Skeleton *skeleton, const Site *statement) {
    bool *within = NEW_ARRAY(arena, bool, skeleton->sites.count);
    VEC_EACH (site, skeleton->sites) within[site - skeleton->sites.at] = statement_holds(statement, site);
    return within;
}

Warps statement_warps(const WarpMap *map, const Site *statement) {
    Warps warps = 0;
    for (size_t site = 0; site < map->skeleton->sites.count; site++)
        if (map->at_site[site] & ~warps && statement_holds(statement, &map->skeleton->sites.at[site]))
            warps |= map->at_site[site];
    return warps;
}
