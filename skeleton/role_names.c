/* Unless the user names it, a role is named after the outermost of the user's functions in which its warps first wait
 * on an mbarrier, provided that other warps never enter it and that it touches data, as a wrapper of the wait does not.
 */
#include "skeleton/role_names.h"

#include "base/demangle.h"
#include "skeleton/inlining.h"
#include <string.h>

/* What happens within each function, by its mangled name. */
typedef struct {
    Map warps;
    Map touches_data;
} Functions;

static Functions survey_functions(Arena *arena, const Skeleton *skeleton) {
    const Warps *warps = warps_by_site(arena, skeleton);
    bool *is_access = NEW_ARRAY(arena, bool, skeleton->sites.count);
    EACH_WARP (cta, warp, skeleton)
        VEC_EACH (op, warp->ops) is_access[op->site] |= op->kind == OP_ACCESS;
    Functions functions = {0};
    for (size_t site = 0; site < skeleton->sites.count; site++) {
        if (!warps[site]) continue;
        for (const SourceLine *frame = skeleton->sites.at[site].source; frame; frame = frame->caller) {
            if (!frame->function) continue;
            size_t length = strlen(frame->function);
            *map_slot(arena, &functions.warps, frame->function, length) |= warps[site];
            *map_slot(arena, &functions.touches_data, frame->function, length) |= is_access[site];
        }
    }
    return functions;
}

/* In the first CTA in which that warp waits at all. NULL if there is none. */
static const Site *first_wait(const Skeleton *skeleton, uint32_t warp) {
    VEC_EACH (cta, skeleton->ctas)
        VEC_EACH (op, cta->warps[warp].ops)
            if (op->kind == OP_WAIT) return &skeleton->sites.at[op->site];
    return NULL;
}

static const char *name_at(Arena *arena, const Functions *functions, const Site *wait, Warps all) {
    Chain chain = site_chain(arena, wait);
    VEC_EACH (frame, chain.own) {
        const char *function = (*frame)->function;
        if (!function) continue;
        if (map_get(&functions->warps, function, strlen(function)) == all) continue;
        if (!map_get(&functions->touches_data, function, strlen(function))) continue;
        const char *name = demangle_briefly(arena, function);
        if (strstr(name, "operator")) continue;
        const char *colon = strrchr(name, ':');
        return colon ? colon + 1 : name;
    }
    return NULL;
}

RoleNames role_names(Arena *arena, const Skeleton *skeleton) {
    Arena *scratch = arena_new();
    Functions functions = survey_functions(scratch, skeleton);
    RoleNames names = {0};
    for (uint32_t warp = 0; warp < skeleton->warps_per_cta; warp++) {
        const Site *wait = first_wait(skeleton, warp);
        const char *name = wait ? name_at(scratch, &functions, wait, all_warps(skeleton)) : NULL;
        if (name) names.of[warp] = arena_strdup(arena, name);
    }
    VEC_EACH (role, skeleton->roles)
        EACH_LANE (warp, role->warps) names.of[warp] = arena_strdup(arena, role->name);
    arena_free(scratch);
    return names;
}
