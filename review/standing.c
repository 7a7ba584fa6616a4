#include "review/standing.h"

#include "analysis/names.h"
#include "review/protocol.h"
#include "review/warp_map.h"
#include "skeleton/inlining.h"
#include <glib.h>
#include <xxhash.h>

static uint64_t deed_of_op(Arena *arena, const Skeleton *skeleton, const Op *op) {
    /* By name, since another variable may have moved this one. */
    const char *place = op->space ? place_name(arena, skeleton, op->space, op->address) : "";
    uint64_t footprint = 0;
    if (op->kind == OP_ACCESS) {
        const Shape *shape = &skeleton->shapes.at[op->access.shape];
        footprint = XXH3_64bits(shape->runs, shape->count * sizeof *shape->runs);
    }
    uint64_t route = route_hash(arena, &skeleton->sites.at[op->site]);
    return XXH3_64bits((uint64_t[]){op->kind, op->mode, g_str_hash(place), footprint, route}, 5 * sizeof(uint64_t));
}

/* One source line can hold a load and a store. */
static uint64_t place_of(const Site *site) {
    const char *opcode = site->opcode ? site->opcode : "";
    return XXH3_64bits_withSeed(opcode, strcspn(opcode, "."), place_hash(site));
}

static void add_place(Arena *arena, Standings *standings, const Site *site, Standing standing) {
    uint32_t *index = map_slot(arena, &standings->places, KEY(place_of(site)));
    if (*index) return;
    VEC_PUSH(arena, standings->list, standing);
    *index = (uint32_t)standings->list.count;
}

Standings standings_of(Arena *arena, const Skeleton *skeleton) {
    Standings standings = {0};
    bool *has_run = NEW_ARRAY(arena, bool, skeleton->sites.count);
    EACH_WARP (cta, warp, skeleton)
        VEC_EACH (op, warp->ops) {
            if (has_run[op->site]) continue;
            has_run[op->site] = true;
            add_place(arena, &standings, &skeleton->sites.at[op->site],
                      (Standing){deed_of_op(arena, skeleton, op), .has_run = true});
        }
    VEC_EACH (site, skeleton->sites)
        if (!has_run[site - skeleton->sites.at])
            add_place(arena, &standings, site, (Standing){.deed = g_str_hash(site->opcode ?: "")});
    Map counts = {0};
    VEC_EACH (standing, standings.list) standing->rank = ++*map_slot(arena, &counts, KEY(standing->deed));
    VEC_EACH (standing, standings.list) standing->peers = map_get(&counts, KEY(standing->deed));
    return standings;
}

Standing standing_at(const Standings *standings, const Site *site) {
    uint32_t index = map_get(&standings->places, KEY(place_of(site)));
    return index ? standings->list.at[index - 1] : (Standing){0};
}
