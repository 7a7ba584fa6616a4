/* Global memory, for a finished graph. Every access must keep to its buffer, and each byte that is written must belong
 * to one thread. */
#include "extract/instructions/boxes.h"
#include "extract/proof/ownership.h"

enum { FEW_CLUSTERS = 8 };

static void doubt_access(Proof *proof, const Edge *edge, const GlobalAccess *access, Value also, const char *message) {
    Values conditions = {0};
    for (size_t index = 0; index < access->conditions; index++)
        VEC_PUSH(proof->round, conditions, edge->conditions.at[index]);
    VEC_PUSH(proof->round, conditions, also);
    add_doubt(proof, access->pc, &conditions, message);
}

static void check_bounds(Proof *proof, const Edge *edge, const GlobalAccess *access) {
    Terms *t = proof->unknowns.terms;
    const Area *area = access->area;
    /* A bulk copy may have any multiple of 16 bytes. */
    uint32_t alignment = MIN(access->size & -access->size, access->is_async ? 16 : 32);
    Value strays = known(0);
    EACH_LANE (lane, access->lanes) {
        Value address = access->addresses[lane];
        Value is_bad = apply(t, T_ULT, known(0), apply_to(t, T_AND, address, alignment - 1));
        Value offset = apply_to(t, T_SUB, address, area->address);
        if (area->sized) {
            is_bad = apply(t, T_OR, is_bad, apply_to(t, T_SLT, offset, 0));
            is_bad = apply(t, T_OR, is_bad, apply(t, T_SLT, known(area->size - access->size), offset));
        }
        strays = apply(t, T_OR, strays, apply(t, T_AND, is_bad, access->guards[lane]));
    }
    Values conditions = {edge->conditions.at, access->conditions, access->conditions};
    if (integers_allow(proof->unknowns.integers, &conditions, strays))
        doubt_access(proof, edge, access, strays, "this may be misaligned, or lie outside its buffer");
}

static bool tells_whose(const Term *term) { return is_tile(term) || is_cluster(term); }

static bool depends_only_on(Ownership *o, Value value, uint32_t leaf) {
    Indexes leaves = {0};
    term_leaves(o->terms, o->arena, value, &leaves);
    return leaves.count == 1 && leaves.at[0] == leaf;
}

static unsigned value_count(const GlobalAccess *access) { return access->map ? TENSOR_MAP_RANKS : WARP_SIZE; }

/* False if the access mixes several tiles. */
static bool find_use(Ownership *o, BufferUse *use) {
    const GlobalAccess *access = use->access;
    Indexes leaves = {0};
    for (unsigned index = 0; index < value_count(access); index++)
        term_leaves(o->terms, o->arena, access->addresses[index], &leaves);
    if (!proof_takes_tiles(o->proof)) use->tile = cluster_value(&o->proof->unknowns).term;
    VEC_EACH (leaf, leaves) {
        if (!tells_whose(&o->terms->all.at[*leaf]) || *leaf == use->tile) continue;
        if (use->tile) return false;
        use->tile = *leaf;
    }
    for (size_t index = 0; index < access->conditions; index++)
        if (depends_only_on(o, use->edge->conditions.at[index], use->tile))
            VEC_PUSH(o->arena, use->conditions, use->edge->conditions.at[index]);
    return true;
}

static bool find_uses(Ownership *o) {
    Map seen = {0};
    VEC_EACH (edge, o->proof->edges)
        VEC_EACH (access, (*edge)->globals) {
            if (access->area != o->area) continue;
            BufferUse use = {access, .edge = *edge};
            if (!find_use(o, &use)) {
                doubt_access(o->proof, *edge, access, known(1), "this address depends on more than one tile");
                return false;
            }
            uint64_t hash = hash_values(access->addresses, value_count(access), access->size);
            if (access->map) hash = XXH3_64bits_withSeed(access->map, sizeof *access->map, hash);
            hash = hash_values(&access->serial, 1, hash);
            hash = hash_values(access->guards, access->guards ? WARP_SIZE : 0, hash);
            hash = hash_values((*edge)->conditions.at, access->conditions, hash);
            if (map_add(o->arena, &seen, KEY(access->actor, access->pc, access->lanes, hash)))
                VEC_PUSH(o->arena, o->uses, use);
        }
    return true;
}

/* Of all the tiles that tickets could name, the kernel uses only the first. */
static uint64_t count_tiles(Ownership *o) {
    Unknowns *unknowns = &o->proof->unknowns;
    if (!o->proof->counter || unknowns->clusters < o->proof->counter->end) return unknowns->clusters;
    uint64_t tiles = 2;
    VEC_EACH (use, o->uses) {
        Values conditions = {use->edge->conditions.at, use->access->conditions, use->access->conditions};
        while (use->tile && tiles < unknowns->clusters &&
               integers_allow(unknowns->integers, &conditions,
                              apply(o->terms, T_ULT, known(tiles - 1), (Value){0, use->tile})))
            tiles *= 2;
    }
    return MIN(tiles, unknowns->clusters);
}

/* The solver is the quicker on a large grid, and remainders on a small one. Each sees some things that the other does
 * not. */
static bool is_owned(Ownership *o) {
    o->tiles = count_tiles(o);
    if (tiling_keeps_all_apart(o)) return true;
    bool is_small = o->tiles <= FEW_CLUSTERS;
    if (is_small && remainders_keep_all_apart(o)) return true;
    if (solver_keeps_clusters_apart(o) && remainders_keep_threads_apart(o)) return true;
    return rows_keep_all_apart(o) || (!is_small && remainders_keep_all_apart(o));
}

static Value any_lane_runs(Terms *terms, const GlobalAccess *access) {
    Value runs = known(!access->guards);
    EACH_LANE (lane, access->guards ? access->lanes : 0) runs = apply(terms, T_OR, runs, access->guards[lane]);
    return runs;
}

static void check_ownership(Proof *proof, const Area *area) {
    Ownership o = {proof, proof->unknowns.terms, arena_new(), .area = area};
    if (find_uses(&o) && !is_owned(&o)) {
        const char *message =
            "this and another access may meet in global memory, where no order is followed through loops";
        for (size_t index = 0; index < LENGTH(o.suspects); index++) {
            const BufferUse *use = o.suspects[index] ?: o.uses.at;
            doubt_access(proof, use->edge, use->access, any_lane_runs(o.terms, use->access), message);
        }
        if (o.meeting.count) add_doubt(proof, NO_PC, &o.meeting, message);
    }
    VEC_EACH (use, o.uses)
        proof->leaves_out_order |= !o.is_order_moot && use->access->is_async && use->access->mode != MODE_READ;
    arena_free(o.arena);
}

/* A box is cut to its tensor, so it keeps to its buffer if the whole tensor does. */
static void check_tensor(Proof *proof, const GlobalAccess *access) {
    const Area *area = access->area;
    if (area->sized && access->map->address + tensor_extent(access->map) > area->address + area->size)
        add_doubt(proof, access->pc, NULL, "this tensor map reaches past the end of its buffer");
}

void check_global_memory(Proof *proof, const Intervals *written) {
    const Extractor *extractor = proof->extractor;
    bool *is_written = NEW_ARRAY(proof->round, bool, extractor->areas.count);
    VEC_EACH (edge, proof->edges)
        VEC_EACH (access, (*edge)->globals) {
            if (proof->doubts.count) return;
            if (may_touch_counter(proof, access))
                add_doubt(proof, access->pc, NULL, "this may touch the counter that hands out the tiles");
            else if (access->map)
                check_tensor(proof, access);
            else
                check_bounds(proof, *edge, access);
            is_written[access->area - extractor->areas.at] |= access->mode != MODE_READ;
            proof->has_async_writes |= access->is_async && access->mode != MODE_READ;
        }
    VEC_EACH (area, extractor->areas) {
        uint32_t load = map_get(&proof->read_areas, KEY(area->address));
        bool changes = is_written[area - extractor->areas.at];
        bool may_change = map_get(&proof->written_areas, KEY(area->address)) || map_get(&proof->written_areas, KEY(0));
        if (load && (changes || may_change || intervals_touch(written, area_reach(area))))
            add_doubt(proof, load - 1, NULL, "the kernel is steered by a buffer that it also writes");
        else if (changes && !proof->doubts.count)
            check_ownership(proof, area);
    }
}
