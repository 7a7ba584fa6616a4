#include "reports/explain/coverage.h"

#include "reports/explain/words.h"
#include <glib.h>

typedef struct {
    Arena *arena, *scratch;
    CoverageTally *tally;
    const Skeleton *skeleton;
    Coverage *coverage;
    uint64_t *places; /* by site; 0 until it is seen to run */
} Count;

static Ring *ring_of(Count *count, const Op *wait) {
    uint32_t *slot = map_slot(count->arena, &count->tally->ring_index, KEY(count->places[wait->site]));
    if (!*slot) {
        VEC_PUSH(
            count->arena, count->coverage->rings,
            (Ring){arena_strdup(count->arena, place_name(count->scratch, count->skeleton, SPACE_SHARED, wait->address)),
                   count->skeleton->sites.at[wait->site], 0, 0, false});
        VEC_PUSH(count->arena, count->tally->starts_empty, false);
        *slot = (uint32_t)count->coverage->rings.count;
    }
    return &count->coverage->rings.at[*slot - 1];
}

/* A producer passes a new stage at once. Its next wait there may be for a second use, or only to drain the ring. */
static bool is_followed_by_use(const Warp *warp, const Op *wait) {
    for (const Op *op = wait + 1; op < warp->ops.at + warp->ops.count; op++) {
        if (!(op->lanes & wait->lanes)) continue;
        if (op->kind == OP_WAIT && op->site == wait->site) return false;
        if (op->kind == OP_ARRIVE || op->kind == OP_SIGNAL || (op->kind == OP_ACCESS && op->space != SPACE_GLOBAL))
            return true;
        if (op->kind == OP_BAR_ARRIVE && !op->bar.threads) return false;
    }
    return false;
}

/* A tile ends in stores, so a warp has taken as many as its least frequent store has run. */
static unsigned count_warp(Count *count, const Warp *warp) {
    Map parities = {0}, stages = {0}, totals = {0}, stores = {0};
    Indexes store_sites = {0};
    VEC_EACH (op, warp->ops) {
        uint64_t *place = &count->places[op->site];
        if (!*place)
            *map_slot(count->arena, &count->tally->ran,
                      KEY(*place = place_hash(&count->skeleton->sites.at[op->site]))) = 1;
        if (op->kind == OP_ACCESS && op->space == SPACE_GLOBAL && op->mode != MODE_READ &&
            !(op->flags & IS_ONE_ACTION) && !(*map_slot(count->scratch, &stores, KEY(op->site)))++)
            VEC_PUSH(count->scratch, store_sites, op->site);
        if (op->kind == OP_BAR_ARRIVE) {
            uint32_t rounds = ++*map_slot(count->scratch, &totals, KEY(*place, 2));
            uint32_t *most = map_slot(count->arena, &count->tally->rounds, KEY(*place));
            *most = MAX(*most, rounds);
        }
        if (op->kind != OP_WAIT) continue;
        Ring *ring = ring_of(count, op);
        uint32_t *seen = map_slot(count->scratch, &parities, KEY(op->address));
        count->tally->starts_empty.at[ring - count->coverage->rings.at] |= !*seen && op->wait.parity;
        bool only_drains = *seen == 1U << 1 && !op->wait.parity && !is_followed_by_use(warp, op);
        if (!only_drains) *seen |= 1U << op->wait.parity;
        ring->wrapped |= *seen == 3;
        bool is_new = !(*map_slot(count->scratch, &stages, KEY(*place, op->address)))++;
        uint32_t stage_count = *map_slot(count->scratch, &totals, KEY(*place, 0)) += is_new,
                 waits = ++*map_slot(count->scratch, &totals, KEY(*place, 1));
        ring->stages = MAX(ring->stages, stage_count), ring->waits = MAX(ring->waits, waits);
    }
    /* Another line of the same warp may take the second lap. */
    VEC_EACH (op, warp->ops)
        if (op->kind == OP_WAIT && map_get(&parities, KEY(op->address)) == 3) ring_of(count, op)->wrapped = true;
    unsigned tiles = 0;
    VEC_EACH (site, store_sites)
        tiles = tiles ? MIN(tiles, map_get(&stores, KEY(*site))) : map_get(&stores, KEY(*site));
    return tiles;
}

void coverage_add(Arena *arena, CoverageTally *tally, const Extraction *extraction, Coverage *coverage) {
    const Skeleton *skeleton = extraction->skeleton;
    tally->looped_barriers.count = 0;
    VEC_EACH (site, extraction->looped_barriers) VEC_PUSH(arena, tally->looped_barriers, skeleton->sites.at[*site]);
    if (extraction->index_readers.count && skeleton->ctas.count == 1)
        tally->lone_index_reader = skeleton->sites.at[extraction->index_readers.at[0]];
    Count count = {arena, arena_new(), tally, skeleton, coverage, NULL};
    count.places = NEW_ARRAY(count.scratch, uint64_t, skeleton->sites.count);
    for (size_t index = tally->sync_sites.count; index < skeleton->sync_sites.count; index++)
        VEC_PUSH(arena, tally->sync_sites, skeleton->sites.at[skeleton->sync_sites.at[index]]);
    coverage->ctas = skeleton->ctas.count;
    VEC_EACH (cta, skeleton->ctas)
        for (uint32_t warp = 0; warp < skeleton->warps_per_cta; warp++) {
            unsigned tiles = count_warp(&count, &cta->warps[warp]);
            coverage->most_tiles = MAX(coverage->most_tiles, tiles);
        }
    arena_free(count.scratch);
}

static void warn_of_size(Arena *arena, Report *report, const char *message, Site site, const char *what) {
    Finding finding = {.kind = KIND_LAUNCH_TOO_SMALL, .severity = SEVERITY_WARNING, .message = message};
    VEC_PUSH(arena, finding.sites, (FindingSite){site, "a warp", what});
    VEC_PUSH(arena, report->findings, finding);
}

static void warn_of_single_runs(Arena *arena, const CoverageTally *tally, Report *report) {
    VEC_EACH (site, tally->looped_barriers) {
        if (map_get(&tally->rounds, KEY(place_hash(site))) != 1) continue;
        warn_of_size(arena, report,
                     "a loop with a barrier runs only once, so the order between its rounds goes unchecked; enlarge it",
                     *site, "passes this barrier once");
        break;
    }
    if (tally->lone_index_reader.ptx_line)
        warn_of_size(arena, report,
                     "the kernel reads its CTA's index, but the grid has one CTA, so races between CTAs go unchecked; "
                     "enlarge --grid",
                     tally->lone_index_reader, "reads %ctaid");
}

void coverage_finish(Arena *arena, const CoverageTally *tally, Report *report) {
    Coverage *coverage = &report->coverage;
    Map listed = {0};
    VEC_EACH (site, tally->sync_sites) {
        if ((*map_slot(arena, &listed, KEY(place_hash(site))))++) continue;
        coverage->sync_sites++;
        if (!map_get(&tally->ran, KEY(place_hash(site)))) VEC_PUSH(arena, coverage->never_ran, *site);
    }
    if (!coverage->rings.count) coverage->most_tiles = 0;
    Finding finding = {.kind = KIND_LAUNCH_TOO_SMALL, .severity = SEVERITY_WARNING};
    size_t kept = 0;
    for (size_t index = 0; index < coverage->rings.count; index++) {
        Ring ring = coverage->rings.at[index];
        /* One wait for one phase is no ring. */
        if (!ring.wrapped && ring.stages < 2 && !tally->starts_empty.at[index]) continue;
        coverage->rings.at[kept++] = ring;
        if (!ring.wrapped && finding.sites.count < 4)
            VEC_PUSH(arena, finding.sites,
                     (FindingSite){ring.site, "a warp",
                                   arena_printf(arena, "uses no stage of the ring at %s twice", ring.name)});
    }
    coverage->rings.count = kept;
    finding.message = "a ring never wraps, so the reuse of its stages goes unchecked; enlarge the loop around this "
                      "wait, or give each CTA more tiles with a smaller --sms";
    if (report_verdict(report) == VERDICT_VIOLATION) return;
    if (finding.sites.count) VEC_PUSH(arena, report->findings, finding);
    warn_of_single_runs(arena, tally, report);
}
