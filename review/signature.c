/* A line is known by the first op that it runs. Lines that never ran rank after those that did. */
#include "review/signature.h"

#include "analysis/names.h"
#include "review/script.h"
#include "skeleton/inlining.h"
#include "skeleton/warps.h"
#include <glib.h>
#include <xxhash.h>

static uint64_t action_of_op(Arena *arena, const Skeleton *skeleton, const Op *op) {
    /* By name, since another variable may have moved this one. */
    const char *place = op->space ? place_name(arena, skeleton, op->space, op->address) : "";
    uint64_t footprint = 0;
    if (op->kind == OP_ACCESS) {
        const Shape *shape = &skeleton->shapes.at[op->access.shape];
        footprint = XXH3_64bits(shape->runs, shape->count * sizeof *shape->runs);
    }
    uint64_t route = route_hash(arena, &skeleton->sites.at[op->site]);
    return XXH3_64bits(KEY(op->kind, op->mode, g_str_hash(place), footprint, route));
}

/* One source line can hold a load and a store. */
static uint64_t place_of(const Site *site) {
    const char *opcode = site->opcode ? site->opcode : "";
    return XXH3_64bits_withSeed(opcode, strcspn(opcode, "."), place_hash(site));
}

static void add_place(Arena *arena, Signatures *signatures, const Site *site, Signature signature) {
    uint32_t *index = map_slot(arena, &signatures->places, KEY(place_of(site)));
    if (*index) return;
    VEC_PUSH(arena, signatures->list, signature);
    *index = (uint32_t)signatures->list.count;
}

Signatures signatures_of(Arena *arena, const Skeleton *skeleton) {
    Signatures signatures = {0};
    bool *has_run = NEW_ARRAY(arena, bool, skeleton->sites.count);
    EACH_OP (op, cta, skeleton) {
        if (has_run[op->site]) continue;
        has_run[op->site] = true;
        add_place(arena, &signatures, &skeleton->sites.at[op->site],
                  (Signature){action_of_op(arena, skeleton, op), .has_run = true});
    }
    VEC_EACH (site, skeleton->sites)
        if (!has_run[site - skeleton->sites.at])
            add_place(arena, &signatures, site, (Signature){.action = g_str_hash(site->opcode ? site->opcode : "")});
    Map counts = {0};
    VEC_EACH (signature, signatures.list) signature->rank = ++*map_slot(arena, &counts, KEY(signature->action));
    VEC_EACH (signature, signatures.list) signature->peers = map_get(&counts, KEY(signature->action));
    return signatures;
}

Signature signature_at(const Signatures *signatures, const Site *site) {
    uint32_t index = map_get(&signatures->places, KEY(place_of(site)));
    return index ? signatures->list.at[index - 1] : (Signature){0};
}
