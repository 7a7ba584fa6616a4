/* Sorts warps into roles by the sites that they run, and has each role folded. */
#include "skeleton/roles.h"

#include "skeleton/fold.h"
#include "skeleton/guess_flow.h"
#include <glib.h>

/* What a warp does, as far as its role goes. */
typedef struct {
    Indexes sites; /* sorted */
    const char *name;
} Profile;

typedef struct {
    Arena *scratch;
    const Skeleton *skeleton;
    bool *is_repeated;     /* by site: some warp comes back to it */
    uint32_t *visitors;    /* by site: the stamp of the last warp to run it */
    uint32_t stamp;        /* a new one for each pass over a warp */
    VEC(Profile) founders; /* by role: of its first member */
    Map known;             /* from a warp's sites and index to 1 + its role */
} Sorting;

const char *given_role_name(const Skeleton *skeleton, uint32_t warp) {
    const char *name = NULL;
    VEC_EACH (role, skeleton->roles)
        if (role->warps >> warp & 1) name = role->name;
    return name;
}

static void note_repeats(Sorting *sorting, const Warp *warp) {
    sorting->stamp++;
    VEC_EACH (op, warp->ops) {
        if (sorting->visitors[op->site] == sorting->stamp && op[-1].site != op->site)
            sorting->is_repeated[op->site] = true;
        sorting->visitors[op->site] = sorting->stamp;
    }
}

static int by_number(const void *a, const void *b) { return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b); }

static void list_sites(Sorting *sorting, const Warp *warp, Indexes *sites) {
    sorting->stamp++;
    sites->count = 0;
    VEC_EACH (op, warp->ops) {
        if (sorting->visitors[op->site] != sorting->stamp) VEC_PUSH(sorting->scratch, *sites, op->site);
        sorting->visitors[op->site] = sorting->stamp;
    }
    VEC_SORT(*sites, by_number);
}

/* Whether two sets share half of their union. With `counts`, only those sites do. */
static bool are_much_alike(Indexes a, Indexes b, const bool *counts) {
    size_t in_both = 0;
    size_t in_either = 0;
    for (size_t i = 0, j = 0; i < a.count || j < b.count;) {
        uint32_t from_a = i < a.count ? a.at[i] : UINT32_MAX;
        uint32_t from_b = j < b.count ? b.at[j] : UINT32_MAX;
        i += from_a <= from_b;
        j += from_b <= from_a;
        if (counts && !counts[MIN(from_a, from_b)]) continue;
        in_either++;
        in_both += from_a == from_b;
    }
    return 2 * in_both >= in_either;
}

/* Their loops must be alike too, or a long prologue would put an idle warp in with a busy one. */
static bool share_a_role(const Sorting *sorting, const Profile *a, const Profile *b) {
    return g_strcmp0(a->name, b->name) == 0 && are_much_alike(a->sites, b->sites, NULL) &&
           are_much_alike(a->sites, b->sites, sorting->is_repeated);
}

/* The first role that suits the warp, which may be a new one. `sites` is only room to work in. */
static size_t role_of(Sorting *sorting, const Warp *warp, uint32_t index, Indexes *sites) {
    list_sites(sorting, warp, sites);
    size_t count = sites->count;
    VEC_PUSH(sorting->scratch, *sites, index);
    uint32_t *known = map_slot(sorting->scratch, &sorting->known, sites->at, sites->count * sizeof *sites->at);
    if (*known) return *known - 1;

    Profile profile = {{sites->at, count, count}, given_role_name(sorting->skeleton, index)};
    size_t role = 0;
    while (role < sorting->founders.count && !share_a_role(sorting, &sorting->founders.at[role], &profile)) role++;
    if (role == sorting->founders.count) {
        profile.sites.at = arena_copy(sorting->scratch, sites->at, count * sizeof *sites->at);
        VEC_PUSH(sorting->scratch, sorting->founders, profile);
    }
    *known = (uint32_t)role + 1;
    return role;
}

static RolePrograms sort_into_roles(Arena *arena, const Skeleton *skeleton, const Indexes *ctas) {
    Arena *scratch = arena_new();
    Sorting sorting = {scratch, skeleton, .is_repeated = NEW_ARRAY(scratch, bool, skeleton->sites.count),
                       .visitors = NEW_ARRAY(scratch, uint32_t, skeleton->sites.count)};
    VEC_EACH (cta, *ctas)
        for (uint32_t index = 0; index < skeleton->warps_per_cta; index++)
            note_repeats(&sorting, &skeleton->ctas.at[*cta].warps[index]);

    RolePrograms roles = {0};
    Indexes sites = {0};
    for (uint32_t cta = 0; cta < ctas->count; cta++)
        for (uint32_t index = 0; index < skeleton->warps_per_cta; index++) {
            const Warp *warp = &skeleton->ctas.at[ctas->at[cta]].warps[index];
            if (!warp->ops.count) continue;
            size_t role = role_of(&sorting, warp, index, &sites);
            while (role >= roles.count) VEC_PUSH(arena, roles, (Role){0});
            VEC_PUSH(arena, roles.at[role].members, (Member){cta, index});
        }
    arena_free(scratch);
    return roles;
}

RolePrograms fold_roles(Arena *arena, const Skeleton *skeleton, const Indexes *ctas) {
    RolePrograms roles = sort_into_roles(arena, skeleton, ctas);
    VEC_EACH (role, roles) {
        Arena *scratch = arena_new();
        Traces traces = {0};
        VEC_EACH (member, role->members) {
            const Warp *warp = &skeleton->ctas.at[ctas->at[member->cta]].warps[member->warp];
            bool has_positions = warp->positions.count == warp->ops.count;
            VEC_PUSH(scratch, traces,
                     (Trace){warp->ops.at, has_positions ? warp->positions.at : NULL, warp->ops.count,
                             .at = {{(int32_t)member->cta, (int32_t)member->warp}}});
        }
        Flow flow = flow_covers(&skeleton->flow, traces) ? skeleton->flow : guess_flow(scratch, skeleton, traces);
        role->body = fold_traces(arena, &flow, traces);
        arena_free(scratch);
    }
    return roles;
}
