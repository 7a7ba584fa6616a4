/* Jobs for a launch with the bytes that earlier kernels have left. */
#include "check/workload/player.h"

#include <assert.h>
#include <glib.h>
#include <xxhash.h>

enum {
    MOST_RUNS = 4096,   /* pieces in one buffer */
    MOST_VARIANTS = 16, /* of one launch, with different bytes */
};

Intervals given_bytes(Arena *arena, const Buffer *buffer, uint64_t address) {
    Intervals given = {0};
    VEC_EACH (extent, buffer->contents.extents)
        intervals_add(arena, &given, interval_at(address + extent->offset, extent->size));
    intervals_tidy(&given);
    return given;
}

/* The runs of the shadow that say more than the launch file does. */
static ShadowRuns news_for(Arena *arena, const Player *player, const Item *item, const Launch *launch) {
    ShadowRuns news = {0};
    VEC_EACH (buffer, launch->buffers) {
        uint64_t address = address_in(player->review, item, launch, buffer);
        ShadowRuns runs = shadow_runs(arena, &player->shadow, interval_at(address, address ? buffer->size : 0));
        Intervals given = runs.count ? given_bytes(arena, buffer, address) : (Intervals){0};
        VEC_EACH (run, runs)
            if (run->origin != FROM_INPUT && !intervals_cover(&given, run->bytes))
                add_without_loose_pointers(arena, player, item, *run, &news);
    }
    return news;
}

static uint64_t digest_of(const Player *player, const ShadowRuns *news) {
    uint64_t digest = 0;
    VEC_EACH (run, *news) {
        uint64_t contents = run->origin < FROM_FIRST_KERNEL
                                ? XXH3_64bits(run->values, run->bytes.end - run->bytes.start)
                                : g_str_hash(player->kernels.at[run->origin - FROM_FIRST_KERNEL]);
        digest = XXH3_64bits(KEY(digest, run->bytes.start, run->bytes.end, contents));
    }
    return digest;
}

static const Launch *launch_with(const Player *player, const Item *item, const Launch *given, const ShadowRuns *news) {
    Arena *arena = player->review->arena;
    Launch *launch = copy_of_launch(arena, given);
    VEC_EACH (run, *news) {
        if (run->origin >= FROM_FIRST_KERNEL) {
            VEC_PUSH(arena, launch->uncomputed,
                     (Uncomputed){run->bytes, player->kernels.at[run->origin - FROM_FIRST_KERNEL]});
            continue;
        }
        uint64_t size = run->bytes.end - run->bytes.start;
        VEC_EACH (buffer, launch->buffers) {
            uint64_t address = address_in(player->review, item, launch, buffer);
            if (!address || !interval_holds(interval_at(address, buffer->size), run->bytes.start)) continue;
            VEC_PUSH(arena, buffer->contents.extents,
                     (Extent){run->bytes.start - address, size, arena_copy(arena, run->values, size)});
        }
    }
    return launch;
}

/* All that the launch file lacks, as the unknown work of one kernel. */
static ShadowRuns blurred(Arena *arena, Player *player, const Item *item, const ShadowRuns *news) {
    Provenance origin = origin_for(player, item->work->kernel);
    VEC_EACH (run, *news)
        if (run->origin >= FROM_FIRST_KERNEL) origin = run->origin;
    ShadowRuns runs = {0};
    Intervals reached = intervals_common(arena, &player->shadow.windows, &item->reach);
    VEC_EACH (bytes, reached) VEC_PUSH(arena, runs, (ShadowRun){*bytes, origin, NULL});
    return runs;
}

Job *variant_of(Player *player, const Item *item, Job *first, const Intervals *kept) {
    assert(first);
    Arena *scratch = arena_new();
    ShadowRuns news = news_for(scratch, player, item, first->subject.launch);
    uint64_t digest = digest_of(player, &news);
    uint32_t *number = map_slot(player->arena, &player->variants, KEY(first->id, digest));
    if (!*number) *number = ++*map_slot(player->arena, &player->variant_counts, KEY(first->id));
    if (news.count > MOST_RUNS || *number > MOST_VARIANTS) {
        news = blurred(scratch, player, item, &news);
        digest = digest_of(player, &news);
    }
    uint64_t wanted = kept ? digest_of_bytes(kept) : 0;
    Job *job = first;
    if (news.count || kept) job = job_with_key(player->review->driver, KEY((uintptr_t)first, digest, wanted, 0));
    if (!job->subject.launch) {
        job->subject = first->subject;
        job->subject.launch = launch_with(player, item, first->subject.launch, &news);
        job->purpose = kept ? JOB_HELPS : first->purpose;
        job->request.wants_footprints = kept || first->request.wants_footprints;
        job->request.may_be_coarse = !kept && first->request.may_be_coarse;
        job->request.reach = first->request.reach;
        if (kept) intervals_unite(player->review->arena, &job->request.kept, kept);
    }
    arena_free(scratch);
    return job;
}

void blame_all(Review *review, Variants *variants) {
    Arena *arena = review->arena;
    Launch before = {0};
    Map seen = {0};
    for (uint32_t index = 0; index < review->count; index++) {
        const Item *item = &review->items[index];
        if (item->needs_earlier_stores && before.uncomputed.count) {
            Job *job = job_with_key(review->driver, KEY((uintptr_t)item->first, before.uncomputed.count, 0, 1));
            Launch *launch = copy_of_launch(arena, item->first->subject.launch);
            launch->uncomputed = before.uncomputed;
            if (!job->subject.launch) {
                job->subject = item->first->subject;
                job->subject.launch = launch;
                job->purpose = item->first->purpose;
                job->request.wants_footprints = item->first->request.wants_footprints;
            }
            variants[index].alone = job;
        }
        const char *kernel = is_launch(item) ? item->work->kernel : item->work->results_of;
        if (!kernel || !map_add(arena, &seen, KEY((uintptr_t)item->reach.at))) continue;
        VEC_EACH (bytes, item->reach) VEC_PUSH(arena, before.uncomputed, (Uncomputed){*bytes, kernel});
    }
}
