/* Plays a workload's items in the order of their issue. */
#include "check/workload/player.h"

#include <glib.h>

enum {
    WINDOW = 64 << 10, /* so much is followed around a byte that is needed */
    MOST_WRITER_RUNS = 128,
    MOST_PASSES = 6, /* a writer may need bytes of a still earlier one */
};

Provenance origin_for(Player *player, const char *kernel) {
    size_t index = 0;
    while (index < player->kernels.count && !g_str_equal(player->kernels.at[index], kernel)) index++;
    if (index == player->kernels.count) VEC_PUSH(player->arena, player->kernels, kernel);
    return (Provenance)MIN(FROM_FIRST_KERNEL + index, UINT16_MAX);
}

void add_windows(Arena *arena, Intervals *windows, const Intervals *needed, const Intervals *reach) {
    Intervals around = {0};
    VEC_EACH (bytes, *needed)
        intervals_add(arena, &around,
                      (Interval){bytes->start / WINDOW * WINDOW, (bytes->end + WINDOW - 1) / WINDOW * WINDOW});
    intervals_tidy(&around);
    Intervals more = intervals_common(arena, &around, reach);
    intervals_unite(arena, windows, &more);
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
            shadow_set(shadow, interval_at(address + bounds->offset, bounds_bytes(bounds)), FROM_INPUT, NULL);
    }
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

/* False if enough have been run, or if its stores cannot be trusted. */
static bool run_for_stores(Player *player, Job *job) {
    Driver *driver = player->review->driver;
    if (!job->is_done && player->writers.count >= MOST_WRITER_RUNS) return false;
    map_add(player->arena, &player->writers, KEY(job->id));
    queue_job(driver, job);
    /* What a kernel with an error leaves is undefined. */
    return run_queued_jobs(driver) && is_whole_and_verified(job);
}

/* `writers` are the launches of the job. */
static void take_stores(Player *player, const Job *job, const Members *writers) {
    Arena *arena = player->arena;
    Intervals written = {0};
    Intervals reach = {0};
    for (size_t index = 0; index < writers->count; index++) {
        const Item *item = writers->at[index].item;
        const Intervals *own = &job->effects.footprints.at[index].all.written;
        blame(player, item, own);
        if (intervals_meet(own, &player->host_visible) || !player->last_writer)
            player->last_writer = item->work->kernel;
        intervals_unite(arena, &written, own);
        intervals_unite(arena, &reach, &item->reach);
    }
    uint64_t known = 0;
    VEC_EACH (store, job->effects.stores) {
        shadow_set(&player->shadow, interval_at(store->offset, store->size), FROM_STORED, store->bytes);
        known += store->size;
    }
    for (size_t index = 0; index < writers->count; index++)
        note_pointers(player, writers->at[index].item, &job->effects.footprints.at[index].all.written);
    Intervals wanted = intervals_common(arena, &written, &job->request.kept);
    if (known < intervals_size(&wanted)) add_windows(arena, &player->missing, &job->effects.unknown_reads, &reach);
}

/* The followed bytes that a launch can reach; none if it is known to write none of them. */
static Intervals bytes_at_stake(const Player *player, const Item *item) {
    Intervals reached = intervals_common(player->arena, &player->shadow.windows, &item->reach);
    const Footprint *footprint = footprint_of(item);
    const Job *job = job_of(item);
    if (job && job->effects.knows_written && !item->preferred &&
        !intervals_meet(&job->effects.written_buffers, &reached))
        return (Intervals){0};
    if (!footprint || !job_of(item)->effects.is_complete) return reached;
    if (item->group) return intervals_common(player->arena, &footprint->all.written, &reached);
    return intervals_meet(&footprint->all.written, &reached) ? reached : (Intervals){0};
}

static void play_writer(Player *player, const Item *item) {
    Intervals reached = bytes_at_stake(player, item);
    if (!reached.count) return;
    Job *job = item->first && !item->group ? variant_of(player, item, item->first, &reached) : NULL;
    if (job && run_for_stores(player, job))
        take_stores(player, job, &(Members){&(Member){item, job}, 1, 1});
    else
        blame_writable(player, item, &reached);
}

/* Ends the deferral of the members that `is_due` picks out for this item. */
static void settle_deferred(Player *player, const Item *item, bool (*is_due)(const Item *member, const Item *item),
                            bool blames) {
    size_t kept = 0;
    VEC_EACH (member, player->deferred) {
        if (!is_due(*member, item))
            player->deferred.at[kept++] = *member;
        else if (blames)
            play_writer(player, *member);
    }
    player->deferred.count = kept;
}

static bool is_in_group_of(const Item *member, const Item *item) { return member->group == item->group; }

static bool is_interrupted_by(const Item *member, const Item *item) {
    return member->group != item->group && intervals_meet(&member->reach, &item->reach);
}

/* NULL if it need not be run, or if its stores cannot be trusted. */
static const Job *run_group_for_stores(Player *player, const Members *members) {
    Review *review = player->review;
    Intervals kept = {0};
    VEC_EACH (member, *members) {
        Intervals reached = bytes_at_stake(player, member->item);
        intervals_unite(player->arena, &kept, &reached);
    }
    if (!kept.count) return NULL;
    if (!player->ordering) player->ordering = order_items(review, AS_ON_HARDWARE);
    if (!player->ordering) return NULL;
    Job *job = joint_job(review, player->ordering, members, &kept);
    if (!run_for_stores(player, job)) return NULL;
    VEC_EACH (member, *members)
        if (is_disturbed(review, member->item, &job->effects.footprints.at[member->item->member])) return NULL;
    return job;
}

/* A group's stores are known only once its last member has been played. */
static void play_member(Player *player, const Item *item) {
    Members *members = &player->groups[item->group - 1];
    VEC_PUSH(player->arena, *members, (Member){item, variant_of(player, item, item->first, NULL)});
    VEC_PUSH(player->arena, player->deferred, item);
    if (members->count < item->joint->subject.launch->members.count) return;
    const Job *job = run_group_for_stores(player, members);
    settle_deferred(player, item, is_in_group_of, !job);
    if (job) take_stores(player, job, members);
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

/* Another process may write these bytes between any two items. Reports put "the earlier kernel" before the name. */
static void forget_shared(Player *player) {
    Intervals exposed = intervals_common(player->arena, &player->shadow.windows, &player->shared);
    VEC_EACH (bytes, exposed) shadow_set(&player->shadow, *bytes, origin_for(player, "of another process"), NULL);
}

static void play_other(Player *player, const Item *item) {
    const WorkItem *work = item->work;
    if (work->stream_kind == STREAM_HOST && work->after.count) play_host_wait(player);
    if (work->kind != WORK_ALLOCATE && work->kind != WORK_SHARE) return play_copy(player, item);
    Intervals bytes = bytes_of_ranges(player->arena, &work->writes);
    if (work->kind == WORK_SHARE) return intervals_unite(player->arena, &player->shared, &bytes);
    if (work->is_host_visible) intervals_unite(player->arena, &player->host_visible, &bytes);
    if (!work->symbol)
        VEC_EACH (interval, bytes) shadow_set(&player->shadow, *interval, FROM_INPUT, NULL);
}

/* The order of issue says nothing of what these bytes hold. */
static void blame_overtaken(Player *player) {
    const Overtaken *overtaken = &player->review->overtaken;
    VEC_EACH (bytes, overtaken->bytes) shadow_set(&player->shadow, *bytes, origin_for(player, overtaken->writer), NULL);
}

/* Plays the items up to `last`, and fills in the jobs of those that need earlier stores. */
static void play(Player *player, uint32_t last, Variants *variants) {
    const Review *review = player->review;
    for (uint32_t index = 0; index <= last && !review->driver->diag->failed; index++) {
        const Item *item = &review->items[index];
        settle_deferred(player, item, is_interrupted_by, true);
        forget_shared(player);
        if (!is_launch(item)) {
            play_other(player, item);
            continue;
        }
        if (item->first) take_launch_file(player, item);
        if (index >= review->overtaken.first) blame_overtaken(player);
        if (item->needs_earlier_stores) {
            variants[index].alone = variant_of(player, item, item->first, NULL);
            if (item->preferred) variants[index].preferred = variant_of(player, item, item->first_preferred, NULL);
            find_pointed_at(player, item, &variants[index]);
        }
        if (index == last) return;
        if (item->joint)
            play_member(player, item);
        else
            play_writer(player, item);
    }
}

void find_variants(Review *review, uint32_t last, Variants *variants) {
    Intervals memory = all_buffers(review);
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        Arena *arena = arena_new();
        Player player = {review, arena, .shadow = shadow_new(arena, review->carried), .memory = memory};
        player.groups = NEW_ARRAY(arena, Members, review->count);
        play(&player, last, variants);
        intervals_unite(arena, &player.missing, &review->carried);
        uint64_t size = intervals_size(&player.missing);
        bool goes_on = size > intervals_size(&review->carried) && size <= MOST_CARRIED;
        if (goes_on) intervals_unite(review->arena, &review->carried, &player.missing);
        arena_free(arena);
        if (!goes_on) return;
    }
}
