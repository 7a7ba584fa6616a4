/* Counts what each warp did at each place in the source: its waits give the rings, and its stores the tiles. */
#include "reports/explain/coverage.h"

#include "analysis/rings.h"
#include "skeleton/inlining.h"
#include "skeleton/warps.h"
#include <assert.h>
#include <glib.h>
#include <xxhash.h>

enum { ONLY_PARITY_1 = 1 << 1, BOTH_PARITIES = 1 << 0 | 1 << 1 };

typedef struct {
    Arena *arena, *scratch;
    CoverageTally *tally;
    const Skeleton *skeleton;
    Coverage *coverage;
    const Rings *rings; /* NULL until one needs a name */
    bool is_graph;
    uint64_t *places; /* by site; 0 until it is seen to run */
} Counter;

/* What one warp has done so far. */
typedef struct {
    Map parities;              /* by mbarrier: a bit for each parity that it has waited for */
    Map awaited;               /* by place and mbarrier */
    Map stages, waits, rounds; /* by place */
    Map stores;                /* by site */
    Indexes store_sites;
} WarpCounts;

static uint32_t count_one(Counter *counter, Map *counts, uint64_t key) {
    return ++*map_slot(counter->scratch, counts, KEY(key));
}

/* Its index. Every line that waits is taken for a ring until coverage_finish. */
static size_t ring_of(Counter *counter, const Op *wait) {
    Arena *arena = counter->arena;
    uint32_t *slot = map_slot(arena, &counter->tally->ring_index, KEY(counter->places[wait->site]));
    if (!*slot) {
        if (!counter->rings) counter->rings = find_rings(counter->scratch, counter->skeleton);
        const char *name = mbarrier_name(counter->scratch, counter->rings, counter->skeleton, wait->address, false);
        Ring ring = {.name = arena_strdup(arena, name), .site = counter->skeleton->sites.at[wait->site]};
        VEC_PUSH(arena, counter->coverage->rings, ring);
        VEC_PUSH(arena, counter->tally->starts_empty, false);
        *slot = (uint32_t)counter->coverage->rings.count;
    }
    return *slot - 1;
}

/* A producer passes a new stage at once. Its next wait there may be for a second use, or only to drain the ring. */
static bool is_followed_by_use(const Warp *warp, const Op *wait) {
    for (const Op *op = wait + 1; op < warp->ops.at + warp->ops.count; op++) {
        if (!(op->lanes & wait->lanes)) continue;
        if (op->kind == OP_WAIT && op->site == wait->site) return false;
        if (op->kind == OP_BAR_ARRIVE && !op->bar.threads) return false;
        if (op->kind == OP_ARRIVE || op->kind == OP_SIGNAL) return true;
        if (op->kind == OP_ACCESS && op->space != SPACE_GLOBAL) return true;
    }
    return false;
}

static void count_wait(Counter *counter, WarpCounts *counts, const Warp *warp, const Op *wait) {
    size_t index = ring_of(counter, wait);
    uint32_t *parities = map_slot(counter->scratch, &counts->parities, KEY(wait->address));
    if (!*parities && wait->wait.parity) counter->tally->starts_empty.at[index] = true;
    bool only_drains = *parities == ONLY_PARITY_1 && !wait->wait.parity && !is_followed_by_use(warp, wait);
    if (!only_drains) *parities |= 1U << wait->wait.parity;

    Ring *ring = &counter->coverage->rings.at[index];
    uint64_t place = counter->places[wait->site];
    uint32_t waits = count_one(counter, &counts->waits, place);
    ring->waits = MAX(ring->waits, counter->is_graph ? 1 : waits);
    if (!map_add(counter->scratch, &counts->awaited, KEY(place, wait->address))) return;
    uint32_t stages = count_one(counter, &counts->stages, place);
    ring->stages = MAX(ring->stages, stages);
}

static void count_round(Counter *counter, WarpCounts *counts, const Op *arrival) {
    uint64_t place = counter->places[arrival->site];
    uint32_t rounds = count_one(counter, &counts->rounds, place);
    uint32_t *most = map_slot(counter->arena, &counter->tally->rounds, KEY(place));
    *most = MAX(*most, rounds);
}

static bool stores_results(const Op *op) {
    return op->kind == OP_ACCESS && op->space == SPACE_GLOBAL && op->mode != MODE_READ && !(op->flags & IS_ONE_ACTION);
}

/* A tile ends in stores, so a warp has taken as many as its least frequent store has run. */
static unsigned tiles_of(const WarpCounts *counts) {
    unsigned tiles = 0;
    VEC_EACH (site, counts->store_sites) {
        unsigned runs = map_get(&counts->stores, KEY(*site));
        if (!tiles || runs < tiles) tiles = runs;
    }
    return tiles;
}

static void count_warp(Counter *counter, const Warp *warp) {
    WarpCounts counts = {0};
    VEC_EACH (op, warp->ops) {
        if (!counter->places[op->site]) {
            counter->places[op->site] = place_hash(&counter->skeleton->sites.at[op->site]);
            map_add(counter->arena, &counter->tally->ran, KEY(counter->places[op->site]));
        }
        if (stores_results(op) && count_one(counter, &counts.stores, op->site) == 1)
            VEC_PUSH(counter->scratch, counts.store_sites, op->site);
        if (op->kind == OP_BAR_ARRIVE) count_round(counter, &counts, op);
        if (op->kind == OP_WAIT) count_wait(counter, &counts, warp, op);
    }
    /* A ring has wrapped whichever line of the warp took the second lap. */
    VEC_EACH (op, warp->ops) {
        if (op->kind != OP_WAIT || map_get(&counts.parities, KEY(op->address)) != BOTH_PARITIES) continue;
        size_t ring = ring_of(counter, op);
        counter->coverage->rings.at[ring].wrapped = true;
    }
    unsigned tiles = counter->is_graph ? 0 : tiles_of(&counts);
    counter->coverage->most_tiles = MAX(counter->coverage->most_tiles, tiles);
}

static void count_skeleton(Counter counter) {
    counter.scratch = arena_new();
    counter.places = NEW_ARRAY(counter.scratch, uint64_t, counter.skeleton->sites.count);
    EACH_WARP (cta, warp, counter.skeleton) count_warp(&counter, warp);
    arena_free(counter.scratch);
}

void coverage_add(Arena *arena, CoverageTally *tally, const Skeleton *skeleton, Indexes looped_barriers,
                  Indexes index_readers, Coverage *coverage) {
    const Site *sites = skeleton->sites.at;
    tally->looped_barriers.count = 0;
    VEC_EACH (site, looped_barriers) VEC_PUSH(arena, tally->looped_barriers, sites[*site]);
    if (index_readers.count && skeleton->ctas.count == 1) tally->lone_index_reader = sites[index_readers.at[0]];
    for (size_t index = tally->sync_sites.count; index < skeleton->sync_sites.count; index++)
        VEC_PUSH(arena, tally->sync_sites, sites[skeleton->sync_sites.at[index]]);
    note_wrappers(arena, &tally->wrappers, skeleton);
    coverage->ctas = skeleton->ctas.count;
    count_skeleton((Counter){.arena = arena, .tally = tally, .skeleton = skeleton, .coverage = coverage});
}

void coverage_add_graph(Arena *arena, CoverageTally *tally, const Skeleton *skeleton, Coverage *coverage) {
    count_skeleton(
        (Counter){.arena = arena, .tally = tally, .skeleton = skeleton, .coverage = coverage, .is_graph = true});
}

/* Equal for the copies of one instruction of one line, however they came to be inlined. */
static uint64_t line_key(Arena *arena, const CoverageTally *tally, const Site *site) {
    const SourceLine *line = useful_line(arena, &tally->wrappers, site);
    if (!line || !site->opcode) return place_hash(site);
    size_t length = strcspn(site->opcode, ".");
    if (site->opcode[length]) length += 1 + strcspn(site->opcode + length + 1, ".");
    return XXH3_64bits_withSeed(site->opcode, length, (uint64_t)g_str_hash(line->file) << 32 | (uint32_t)line->line);
}

static void list_never_ran(Arena *arena, const CoverageTally *tally, Coverage *coverage) {
    Map ran = {0};
    VEC_EACH (site, tally->sync_sites)
        if (map_get(&tally->ran, KEY(place_hash(site)))) map_add(arena, &ran, KEY(line_key(arena, tally, site)));
    Map listed = {0};
    VEC_EACH (site, tally->sync_sites) {
        uint64_t line = line_key(arena, tally, site);
        if (!map_add(arena, &listed, KEY(line))) continue;
        coverage->sync_sites++;
        if (!map_get(&ran, KEY(line))) VEC_PUSH(arena, coverage->never_ran, *site);
    }
}

void coverage_finish(Arena *arena, const CoverageTally *tally, Coverage *coverage) {
    assert(tally->starts_empty.count == coverage->rings.count);
    list_never_ran(arena, tally, coverage);
    if (!coverage->rings.count) coverage->most_tiles = 0;
    size_t kept = 0;
    for (size_t index = 0; index < coverage->rings.count; index++) {
        Ring ring = coverage->rings.at[index];
        /* One wait for one phase is no ring. */
        if (ring.wrapped || ring.stages > 1 || tally->starts_empty.at[index]) coverage->rings.at[kept++] = ring;
    }
    coverage->rings.count = kept;
}
