/* Unless the user names it, a role is named after the outermost of the user's functions in which its warps first wait
 * on an mbarrier, provided that other warps never enter it and that it touches data, as a wrapper of the wait does not.
 */
#include "check/roles.h"

#include "base/demangle.h"
#include "check/words.h"
#include "reports/sources.h"
#include <glib.h>

typedef struct {
    Arena *arena;
    Map warps, accesses; /* by mangled name */
} Functions;

static void note_functions(Functions *functions, const Site *site, Warps warps, bool is_access) {
    for (const SourceLine *frame = site->source; frame; frame = frame->caller) {
        if (!frame->function) continue;
        size_t length = strlen(frame->function);
        *map_slot(functions->arena, &functions->warps, frame->function, length) |= warps;
        *map_slot(functions->arena, &functions->accesses, frame->function, length) |= is_access;
    }
}

static const char *name_at(Arena *arena, const Functions *functions, const Site *site, Warps all) {
    Chain chain = site_chain(functions->arena, site);
    VEC_EACH (frame, chain.own) {
        const char *function = (*frame)->function;
        if (!function || map_get(&functions->warps, function, strlen(function)) == all ||
            !map_get(&functions->accesses, function, strlen(function)))
            continue;
        const char *name = demangle_briefly(arena, function), *colon = strrchr(name, ':');
        if (!strstr(name, "operator")) return colon ? colon + 1 : name;
    }
    return NULL;
}

Roles roles_of(Arena *arena, const Skeleton *skeleton) {
    Roles roles = {.skeleton = skeleton, .at_site = NEW_ARRAY(arena, Warps, skeleton->sites.count)};
    Functions functions = {.arena = arena_new()};
    bool *is_access = NEW_ARRAY(functions.arena, bool, skeleton->sites.count);
    const Op *first_wait[WARP_SIZE] = {0};
    EACH_WARP (cta, warp, skeleton) {
        size_t index = (size_t)(warp - cta->warps);
        roles.all |= LANE_BIT(index);
        VEC_EACH (op, warp->ops) {
            roles.at_site[op->site] |= LANE_BIT(index);
            is_access[op->site] |= op->kind == OP_ACCESS;
            if (op->kind == OP_WAIT && !first_wait[index]) first_wait[index] = op;
        }
    }
    for (size_t site = 0; site < skeleton->sites.count; site++)
        if (roles.at_site[site])
            note_functions(&functions, &skeleton->sites.at[site], roles.at_site[site], is_access[site]);
    EACH_LANE (index, roles.all)
        if (first_wait[index])
            roles.names[index] = name_at(arena, &functions, &skeleton->sites.at[first_wait[index]->site], roles.all);
    VEC_EACH (role, skeleton->roles)
        EACH_LANE (index, role->warps) roles.names[index] = role->name;
    arena_free(functions.arena);
    return roles;
}

const char *roles_text(Arena *arena, const Roles *roles, Warps warps) {
    if (warps == roles->all && warps != 1) return "every warp";
    return who_text(arena, (Who){.warps = warps, .roles = roles->names});
}

static bool chains_are_equal(const SourceLine *a, const SourceLine *b) {
    while (a && b && compiled_line(a) == compiled_line(b) && g_str_equal(a->file, b->file))
        a = a->caller, b = b->caller;
    return !a && !b;
}

bool statement_holds(const Site *statement, const Site *site) {
    if (!statement->source) return statement->ptx_line == site->ptx_line;
    for (const SourceLine *frame = site->source; frame; frame = frame->caller)
        if (chains_are_equal(frame, statement->source)) return true;
    return false;
}

Warps statement_warps(const Roles *roles, const Site *statement) {
    Warps warps = 0;
    for (size_t site = 0; site < roles->skeleton->sites.count; site++)
        if (roles->at_site[site] & ~warps && statement_holds(statement, &roles->skeleton->sites.at[site]))
            warps |= roles->at_site[site];
    return warps;
}
