/* What earlier kernels wrote. A launch that is verified with those bytes unknown is right whatever they hold. For any
 * other, the workload is played from its start on a shadow of the bytes that it needs, and each kernel that can reach
 * them is run for its stores. */
#include "check/workload/state.h"

#include "base/demangle.h"
#include "check/workload/shadow.h"
#include "launch/contents.h"
#include <assert.h>
#include <glib.h>
#include <string.h>
#include <xxhash.h>

enum {
    WINDOW = 64 << 10,       /* so much is followed around a byte that is needed */
    MOST_CARRIED = 16 << 20, /* bytes in all windows */
    MOST_RUNS = 4096,        /* pieces in one buffer */
    MOST_VARIANTS = 16,      /* of one launch, with different bytes */
    MOST_WRITER_RUNS = 128,
    POINTER_MARGIN = 1 << 28, /* a pointer may lie so far outside its buffer */
    MOST_PASSES = 6,          /* a writer may need bytes of a still earlier one */
};

typedef struct {
    Review *review;
    Arena *arena; /* of this pass */
    Shadow shadow;
    Strings kernels; /* by origin, from FROM_FIRST_KERNEL */
    Intervals host_visible;
    const char *last_writer; /* of bytes that the host can see */
    Intervals missing;       /* the windows that a further pass must add */
    Map variant_counts;      /* by first job */
    Map variants;            /* by first job and digest: its number among them */
    Map writers;             /* the jobs that were run for their stores */
    Intervals memory;        /* all the buffers of the workload */
    Map pointers;            /* that kernels have stored, by value: the origin for that kernel */
} Player;

static Provenance origin_for(Player *player, const char *kernel) {
    size_t index = 0;
    while (index < player->kernels.count && !g_str_equal(player->kernels.at[index], kernel)) index++;
    if (index == player->kernels.count) VEC_PUSH(player->arena, player->kernels, kernel);
    return (Provenance)MIN(FROM_FIRST_KERNEL + index, UINT16_MAX);
}

static void add_windows(Arena *arena, Intervals *windows, const Intervals *needed, const Intervals *reach) {
    Intervals around = {0};
    VEC_EACH (bytes, *needed)
        intervals_add(arena, &around,
                      (Interval){bytes->start / WINDOW * WINDOW, (bytes->end + WINDOW - 1) / WINDOW * WINDOW});
    intervals_tidy(&around);
    Intervals more = intervals_common(arena, &around, reach);
    intervals_unite(arena, windows, &more);
}

/* Also for a constant, which lies where the workload says. 0 if that is not known. */
static uint64_t address_in(const Review *review, const Item *item, const Launch *launch, const Buffer *buffer) {
    uint64_t address = buffer_address(launch, buffer);
    if (address || !buffer->symbol || !item->constants.count) return address;
    for (const WorkItem *work = review->workload->items.at; work < item->work; work++)
        if (g_strcmp0(work->symbol, buffer->symbol) == 0 && work->writes.count &&
            intervals_touch(&item->constants, interval_at(work->writes.at->address, 1)))
            return work->writes.at->address;
    return 0;
}

/* A launch file knows what the host has written, and wins over what was there before. */
static void take_launch_file(Player *player, const Item *item) {
    Shadow *shadow = &player->shadow;
    const Launch *launch = item->first->subject.launch;
    VEC_EACH (home, launch->homes)
        if (home->variable->initial && !home->variable->relocations.count &&
            !launch_find_buffer(launch, home->variable->name))
            shadow_set(shadow, interval_at(home->address, home->variable->size), FROM_HOST, home->variable->initial);
    VEC_EACH (buffer, launch->buffers) {
        uint64_t address = address_in(player->review, item, launch, buffer);
        if (!address || !intervals_touch(&shadow->windows, interval_at(address, buffer->size))) continue;
        VEC_EACH (extent, buffer->contents.extents)
            shadow_set(shadow, interval_at(address + extent->offset, extent->size), FROM_HOST, extent->bytes);
        VEC_EACH (bounds, buffer->contents.bounds)
            shadow_set(shadow, interval_at(address + bounds->offset, bounds->size), FROM_INPUT, NULL);
    }
}

static Intervals given_bytes(Arena *arena, const Buffer *buffer, uint64_t address) {
    Intervals given = {0};
    VEC_EACH (extent, buffer->contents.extents)
        intervals_add(arena, &given, interval_at(address + extent->offset, extent->size));
    intervals_tidy(&given);
    return given;
}

static bool points_near(const Intervals *buffers, uint64_t word) {
    return word >= GLOBAL_START && word < GLOBAL_END &&
           intervals_touch(buffers, (Interval){word - POINTER_MARGIN, word + POINTER_MARGIN});
}

static uint64_t first_word(const ShadowRun *run) { return (run->bytes.start + 7) / 8 * 8; }

static uint64_t word_at(const ShadowRun *run, uint64_t address) {
    uint64_t word;
    memcpy(&word, run->values + (address - run->bytes.start), sizeof word);
    return word;
}

static void note_pointers(Player *player, const Item *item, const Intervals *written) {
    VEC_EACH (bytes, *written) {
        ShadowRuns runs = shadow_runs(player->arena, &player->shadow, *bytes);
        VEC_EACH (run, runs)
            for (uint64_t at = first_word(run); run->origin == FROM_STORED && at + 8 <= run->bytes.end; at += 8)
                if (points_near(&player->memory, word_at(run, at)))
                    *map_slot(player->arena, &player->pointers, KEY(word_at(run, at))) =
                        origin_for(player, item->work->kernel);
    }
}

/* A stored pointer to a buffer that the launch file lacks would seem to point at nothing, so it counts as unknown. */
static void add_news(Arena *arena, const Player *player, const Item *item, ShadowRun run, ShadowRuns *news) {
    bool may_point = run.origin == FROM_STORED && player->pointers.count;
    for (uint64_t at = first_word(&run); may_point && at + 8 <= run.bytes.end; at += 8) {
        uint64_t word = word_at(&run, at);
        Provenance origin = (Provenance)map_get(&player->pointers, KEY(word));
        if (!origin || intervals_touch(&item->reach, (Interval){word - 1, word + 1})) continue;
        if (at > run.bytes.start) VEC_PUSH(arena, *news, (ShadowRun){{run.bytes.start, at}, run.origin, run.values});
        VEC_PUSH(arena, *news, (ShadowRun){interval_at(at, 8), origin, NULL});
        run.values += at + 8 - run.bytes.start;
        run.bytes.start = at + 8;
    }
    if (run.bytes.start < run.bytes.end) VEC_PUSH(arena, *news, run);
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
                add_news(arena, player, item, *run, &news);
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

/* `first` with what the shadow now holds. With `kept`, a job that computes its stores to those bytes. */
static Job *variant_of(Player *player, const Item *item, Job *first, const Intervals *kept) {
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
    uint64_t wanted = kept ? XXH3_64bits(kept->at, kept->count * sizeof *kept->at) : 0;
    Job *job = first;
    if (news.count || kept) job = job_with_key(player->review->driver, KEY((uintptr_t)first, digest, wanted, 0));
    if (!job->subject.launch) {
        job->subject = first->subject;
        job->subject.launch = launch_with(player, item, first->subject.launch, &news);
        job->purpose = kept ? JOB_HELPS : first->purpose;
        job->request.wants_footprints = kept || first->request.wants_footprints;
        if (kept) intervals_unite(player->review->arena, &job->request.kept, kept);
    }
    arena_free(scratch);
    return job;
}

static void blame(Player *player, const Item *item, const Intervals *bytes) {
    Provenance origin = origin_for(player, item->work->kernel);
    VEC_EACH (interval, *bytes) shadow_set(&player->shadow, *interval, origin, NULL);
}

/* No kernel writes its constants. */
static void blame_writable(Player *player, const Item *item, const Intervals *reached) {
    Provenance origin = origin_for(player, item->work->kernel);
    VEC_EACH (bytes, *reached)
        if (!intervals_cover(&item->constants, *bytes)) shadow_set(&player->shadow, *bytes, origin, NULL);
}

/* NULL if the item cannot be run alone, or enough have been. */
static const Job *run_for_stores(Player *player, const Item *item, const Intervals *reached) {
    Driver *driver = player->review->driver;
    if (!item->first || item->group) return NULL;
    Job *job = variant_of(player, item, item->first, reached);
    if (!job->is_done && player->writers.count >= MOST_WRITER_RUNS) return NULL;
    map_add(player->arena, &player->writers, KEY(job->id));
    queue_job(driver, job);
    if (!run_queued_jobs(driver)) return NULL;
    /* What a kernel with an error leaves is undefined. */
    return job->effects.is_complete && report_verdict(&job->report) == VERDICT_VERIFIED ? job : NULL;
}

static bool has_unknown_stores(Arena *arena, const Job *job, const Intervals *reached) {
    Intervals written = intervals_common(arena, &job->effects.footprints.at[0].all.written, reached);
    uint64_t known = 0;
    VEC_EACH (store, job->effects.stores) known += store->size;
    return known < intervals_size(&written);
}

static void play_writer(Player *player, const Item *item) {
    Intervals reached = intervals_common(player->arena, &player->shadow.windows, &item->reach);
    const Footprint *footprint = footprint_of(item);
    if (footprint && job_of(item)->effects.is_complete) {
        if (!intervals_meet(&footprint->all.written, &reached)) return;
        if (item->group) reached = intervals_common(player->arena, &footprint->all.written, &reached);
    }
    const Job *job = reached.count ? run_for_stores(player, item, &reached) : NULL;
    if (!job) return blame_writable(player, item, &reached);
    blame(player, item, &job->effects.footprints.at[0].all.written);
    VEC_EACH (store, job->effects.stores)
        shadow_set(&player->shadow, interval_at(store->offset, store->size), FROM_STORED, store->bytes);
    note_pointers(player, item, &job->effects.footprints.at[0].all.written);
    if (intervals_meet(&job->effects.footprints.at[0].all.written, &player->host_visible) || !player->last_writer)
        player->last_writer = item->work->kernel;
    if (has_unknown_stores(player->arena, job, &reached))
        add_windows(player->arena, &player->missing, &job->effects.unknown_reads, &item->reach);
}

/* What the host copies in shows in the next launch file. */
static void play_copy(Player *player, const Item *item) {
    const WorkItem *work = item->work;
    const Bytes *bytes = &item->plain.all;
    if (!intervals_meet(&bytes->written, &player->shadow.windows)) return;
    size_t sources = work->reads_pageable ? 0 : bytes->read.count;
    bool is_linear = work->kind == WORK_COPY && sources == 1 && bytes->written.count == 1 &&
                     intervals_size(&bytes->read) == intervals_size(&bytes->written);
    uint64_t distance = is_linear ? bytes->written.at[0].start - bytes->read.at[0].start : 0;
    Intervals targets = intervals_common(player->arena, &bytes->written, &player->shadow.windows);
    VEC_EACH (target, targets) {
        /* Rows are not matched up, so what they bring from a device counts as computed. */
        if (!is_linear) {
            Provenance origin = sources ? origin_for(player, work->site.call ? work->site.call : "copy") : FROM_INPUT;
            if (work->results_of) origin = origin_for(player, work->results_of);
            shadow_set(&player->shadow, *target, origin, NULL);
            continue;
        }
        Interval source = {target->start - distance, target->end - distance};
        intervals_add(player->arena, &player->missing, source);
        ShadowRuns runs = shadow_runs(player->arena, &player->shadow, source);
        shadow_set(&player->shadow, *target, FROM_INPUT, NULL);
        VEC_EACH (run, runs) {
            /* The host may have changed its own bytes since the last launch file. */
            bool is_stale = run->origin == FROM_HOST && intervals_touch(&player->host_visible, run->bytes);
            Interval moved = {run->bytes.start + distance, run->bytes.end + distance};
            shadow_set(&player->shadow, moved, is_stale ? FROM_INPUT : run->origin, run->values);
        }
    }
    intervals_tidy(&player->missing);
}

/* Once the host has waited, it may write its own memory unseen, if it writes what capture still holds there. */
static void play_host_wait(Player *player) {
    Intervals exposed = intervals_common(player->arena, &player->shadow.windows, &player->host_visible);
    VEC_EACH (bytes, exposed) {
        ShadowRuns runs = shadow_runs(player->arena, &player->shadow, *bytes);
        VEC_EACH (run, runs)
            if (run->origin == FROM_STORED)
                shadow_set(&player->shadow, run->bytes, origin_for(player, player->last_writer), NULL);
    }
}

static void play_other(Player *player, const Item *item) {
    const WorkItem *work = item->work;
    if (work->stream_kind == STREAM_HOST && work->after.count) play_host_wait(player);
    if (work->kind != WORK_ALLOCATE) return play_copy(player, item);
    Intervals bytes = bytes_of_ranges(player->arena, &work->writes);
    if (work->is_host_visible) intervals_unite(player->arena, &player->host_visible, &bytes);
    if (!work->symbol)
        VEC_EACH (interval, bytes) shadow_set(&player->shadow, *interval, FROM_INPUT, NULL);
}

typedef struct {
    Job *alone, *preferred;
} Variants;

/* Plays the items up to `last`, and fills in the jobs of those that need earlier stores. */
static void play(Player *player, uint32_t last, Variants *variants) {
    const Review *review = player->review;
    for (uint32_t index = 0; index <= last && !review->driver->diag->failed; index++) {
        const Item *item = &review->items[index];
        if (!is_launch(item)) {
            play_other(player, item);
            continue;
        }
        if (item->first) take_launch_file(player, item);
        if (item->needs_earlier_stores) {
            variants[index].alone = variant_of(player, item, item->first, NULL);
            if (item->preferred) variants[index].preferred = variant_of(player, item, item->first_preferred, NULL);
        }
        if (index < last) play_writer(player, item);
    }
}

static bool has_uncertain_accesses(const Job *job) {
    VEC_EACH (footprint, job->effects.footprints)
        VEC_EACH (access, footprint->accesses)
            if (intervals_size(&access->certain) != intervals_size(&access->possible)) return true;
    return false;
}

/* Those that its launch file does not give. A run does not tell which of them it reads. */
static Intervals unknown_constants(const Review *review, const Item *item) {
    Intervals unknown = {0};
    const Launch *launch = item->first->subject.launch;
    VEC_EACH (buffer, launch->buffers) {
        uint64_t address = address_in(review, item, launch, buffer);
        Interval bytes = interval_at(address, buffer->size);
        if (!address || !intervals_touch(&item->constants, bytes)) continue;
        Intervals given = given_bytes(review->arena, buffer, address);
        if (!intervals_cover(&given, bytes)) intervals_add(review->arena, &unknown, bytes);
    }
    intervals_tidy(&unknown);
    return unknown;
}

static bool is_in_doubt(const Job *job, const Intervals *constants) {
    if (!job || (!job->effects.unknown_reads.count && !constants->count)) return false;
    return job->report.findings.count || job->report.obstacles.count || has_uncertain_accesses(job);
}

/* Marks the items that need earlier stores, and adds their windows. Returns whether anything is new. */
static bool find_needs(Review *review, uint32_t *last) {
    uint64_t size = intervals_size(&review->carried);
    bool has_new_item = false;
    Map asked = {0}; /* by job and member: 1 + whether it is in doubt */
    for (uint32_t index = 0; index < review->count; index++) {
        Item *item = &review->items[index];
        const Job *job = job_of(item);
        if (!job) continue;
        uint32_t *answer = map_slot(review->arena, &asked, KEY(job->id, item->member));
        if (!*answer) {
            Intervals constants = unknown_constants(review, item);
            *answer = 1 + (is_in_doubt(job, &constants) || is_in_doubt(item->preferred, &constants));
            if (*answer > 1) add_windows(review->arena, &review->carried, &constants, &item->reach);
            if (*answer > 1) add_windows(review->arena, &review->carried, &job->effects.unknown_reads, &item->reach);
        }
        has_new_item |= *answer > 1 && !item->needs_earlier_stores;
        item->needs_earlier_stores |= *answer > 1;
        if (item->needs_earlier_stores) *last = index;
    }
    return has_new_item || intervals_size(&review->carried) > size;
}

/* With too many bytes to follow, all that earlier kernels can reach is theirs. */
static void blame_all(Review *review, Variants *variants) {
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

static Intervals all_buffers(const Review *review) {
    Intervals buffers = {0};
    Map seen = {0};
    for (const Item *item = review->items; item < review->items + review->count; item++)
        if (item->first && map_add(review->arena, &seen, KEY((uintptr_t)item->reach.at)))
            VEC_EACH (bytes, item->reach) intervals_add(review->arena, &buffers, *bytes);
    intervals_tidy(&buffers);
    return buffers;
}

static void find_variants(Review *review, uint32_t last, Variants *variants) {
    Intervals memory = all_buffers(review);
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        Arena *arena = arena_new();
        Player player = {review, arena, .shadow = shadow_new(arena, review->carried), .memory = memory};
        play(&player, last, variants);
        intervals_unite(arena, &player.missing, &review->carried);
        uint64_t size = intervals_size(&player.missing);
        bool goes_on = size > intervals_size(&review->carried) && size <= MOST_CARRIED;
        if (goes_on) intervals_unite(review->arena, &review->carried, &player.missing);
        arena_free(arena);
        if (!goes_on) return;
    }
}

/* A run takes unknown constants for free input, so what it shows for some of their values may never happen. */
static void withdraw_witnesses(Arena *arena, Job *job, const char *kernel) {
    VEC_EACH (footprint, job->effects.footprints)
        VEC_EACH (access, footprint->accesses) {
            access->witnessed = access->certain;
            access->somewhere = (Interval){0};
        }
    size_t kept = 0;
    VEC_EACH (finding, job->report.findings) {
        if (finding->severity != SEVERITY_ERROR) {
            job->report.findings.at[kept++] = *finding;
            continue;
        }
        const char *message = arena_printf(arena,
                                           "an error was found that may rest on constants which come from the earlier "
                                           "kernel %s, and their values could not be worked out",
                                           demangle_briefly(arena, kernel));
        remark_obstacle(arena, &job->report, message, (Site){0});
    }
    job->report.findings.count = kept;
}

static void doubt_uncomputed_constants(const Review *review) {
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        if (!item->needs_earlier_stores) continue;
        Intervals constants = unknown_constants(review, item);
        VEC_EACH (bytes, constants) {
            const char *kernel = launch_earlier_writer(item->alone->subject.launch, *bytes);
            if (kernel) withdraw_witnesses(review->arena, job_of(item), kernel);
            if (kernel && item->preferred) withdraw_witnesses(review->arena, item->preferred, kernel);
        }
    }
}

bool carry_earlier_stores(Review *review) {
    doubt_uncomputed_constants(review);
    uint32_t last = 0;
    if (!find_needs(review, &last)) return false;
    Variants *variants = NEW_ARRAY(review->arena, Variants, review->count);
    if (intervals_size(&review->carried) <= MOST_CARRIED)
        find_variants(review, last, variants);
    else
        blame_all(review, variants);
    bool has_new_jobs = false;
    for (uint32_t index = 0; index < review->count; index++) {
        Item *item = &review->items[index];
        if (!variants[index].alone) continue;
        has_new_jobs |= variants[index].alone != item->alone;
        item->alone = variants[index].alone;
        if (variants[index].preferred) item->preferred = variants[index].preferred;
    }
    return has_new_jobs;
}

void name_earlier_writers(const Review *review) {
    Arena *arena = review->arena;
    Map done = {0};
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        const Job *job = job_of(item);
        if (!job || !job->report.obstacles.count || !map_add(arena, &done, KEY(job->id, item->member))) continue;
        VEC_EACH (uncomputed, job->subject.launch->uncomputed) {
            if (!intervals_touch(&job->effects.unknown_reads, uncomputed->bytes)) continue;
            const char *message = arena_printf(arena,
                                               "this launch needs bytes that the earlier kernel %s may write, and "
                                               "their values could not be worked out",
                                               demangle_briefly(arena, uncomputed->kernel));
            remark_obstacle(arena, remarks_on(review, item, NULL), message, (Site){0});
        }
    }
}
