/* A spin on bytes that no captured kernel writes need be no bug: another process, or the host, may write them. */
#include "check/workload/state.h"

#include "launch/contents.h"
#include <glib.h>

/* A kernel is let past so many spins in a row. */
enum { MOST_PROBES = 4 };

static bool is_hang(const Finding *finding) {
    return finding->kind == KIND_DEADLOCK && finding->severity == SEVERITY_ERROR && !finding->assumption;
}

static bool hangs_on_flags(const Job *job) {
    VEC_EACH (finding, job->report.findings)
        if (is_hang(finding)) return job->effects.stuck_flags.count != 0;
    return false;
}

static void add_written(Arena *arena, Intervals *written, const Job *job) {
    VEC_EACH (footprint, job->effects.footprints) intervals_unite(arena, written, &footprint->all.written);
}

/* The job with these flags unknown, so that some of its scenarios get past the spins. */
static Job *probe_of(Driver *driver, const Job *job, const Intervals *flags) {
    Job *probe = job_with_key(driver, KEY((uintptr_t)job, (uintptr_t)probe_of));
    if (probe->subject.launch) return probe;
    Launch *launch = copy_of_launch(driver->arena, job->subject.launch);
    VEC_EACH (buffer, launch->buffers) {
        Interval whole = interval_at(buffer_address(launch, buffer), buffer->size);
        VEC_EACH (flag, *flags)
            if (intervals_overlap(whole, *flag))
                contents_forget(driver->arena, &buffer->contents, flag->start - whole.start, flag->end - flag->start);
    }
    probe->subject = job->subject;
    probe->subject.launch = launch;
    probe->purpose = JOB_HELPS;
    demand_footprints(driver, probe);
    return probe;
}

/* Adds what a job writes, also beyond its spins. */
static void find_written(Driver *driver, const Job *job, Intervals *written) {
    for (int round = 0; round < MOST_PROBES; round++) {
        const Job *probe = probe_of(driver, job, &job->effects.stuck_flags);
        if (!run_queued_jobs(driver)) return;
        add_written(driver->arena, written, probe);
        if (intervals_size(&probe->effects.stuck_flags) <= intervals_size(&job->effects.stuck_flags)) return;
        job = probe;
    }
}

/* A module's variable is out of any peer's reach. */
static bool is_in_buffer(const Job *job, Interval flag) {
    VEC_EACH (buffer, job->subject.launch->buffers)
        if (!buffer->symbol && interval_holds(interval_at(buffer->address, buffer->size), flag.start)) return true;
    return false;
}

/* An earlier kernel that clears a flag is no peer, so only work that is still to end counts. */
static bool lacks_writer(const Review *review, const Ordering *ordering, uint32_t waiter) {
    const Job *job = job_of(&review->items[waiter]);
    Intervals written = {0};
    Map asked = {0};
    for (uint32_t index = 0; index < review->count; index++) {
        const Item *item = &review->items[index];
        const Job *other = job_of(item);
        bool has_ended = index < waiter && ordering && order_between(ordering, index, waiter) == ORDER_FULL;
        if (!other || has_ended || !intervals_meet(&item->reach, &job->effects.stuck_flags)) continue;
        if (map_add(review->arena, &asked, KEY(other->id))) find_written(review->driver, other, &written);
    }
    VEC_EACH (flags, job->effects.stuck_flags)
        if (!intervals_cover(&written, *flags) && is_in_buffer(job, *flags)) return true;
    return false;
}

/* Whether the flags may be written meanwhile by the host, a copy or a kernel that cannot be run. */
static bool has_unseen_writer(const Review *review, const Ordering *ordering, uint32_t waiter) {
    const Intervals *flags = &job_of(&review->items[waiter])->effects.stuck_flags;
    for (uint32_t index = 0; index < review->count; index++) {
        const Item *item = &review->items[index];
        if (item->work->is_host_visible) {
            Intervals bytes = bytes_of_ranges(review->arena, &item->work->writes);
            if (intervals_meet(&bytes, flags)) return true;
        }
        bool is_opaque = is_launch(item) && !item->entry;
        if (!is_opaque && item->work->kind != WORK_COPY) continue;
        if (!intervals_meet(is_opaque ? &item->reach : &item->plain.all.written, flags)) continue;
        if (!ordering || order_between(ordering, MIN(index, waiter), MAX(index, waiter)) != ORDER_FULL) return true;
    }
    return false;
}

/* Why a hang on flags may be none, or NULL. */
static const char *excuse_for(const Review *review, const Ordering *ordering, uint32_t waiter) {
    if (review->items[waiter].refusal) return "unless a launch that runs beside it writes that";
    Intervals shared = shared_bytes(review);
    if (intervals_meet(&shared, &job_of(&review->items[waiter])->effects.stuck_flags))
        return "unless another process, which shares that memory, writes it";
    if (has_unseen_writer(review, ordering, waiter))
        return "unless the host, a copy or a kernel that is not checked writes that";
    if (!lacks_writer(review, ordering, waiter)) return NULL;
    return "which no captured kernel has an instruction to write; the wait may be for an absent peer";
}

static void excuse_hangs(Arena *arena, Report *report, const char *why) {
    size_t kept = 0;
    VEC_EACH (finding, report->findings) {
        if (is_hang(finding))
            remark_obstacle(arena, report, arena_printf(arena, "%s, %s", finding->message, why),
                            *finding_site(finding));
        else
            report->findings.at[kept++] = *finding;
    }
    report->findings.count = kept;
}

void excuse_absent_peers(const Review *review) {
    const Ordering *ordering = NULL;
    Map judged = {0};
    for (uint32_t index = 0; index < review->count; index++) {
        const Item *item = &review->items[index];
        Job *job = job_of(item);
        if (!job || !hangs_on_flags(job) || !map_add(review->arena, &judged, KEY(job->id))) continue;
        if (!ordering) ordering = order_items(review, AS_ON_HARDWARE);
        const char *why = excuse_for(review, ordering, index);
        if (!why) continue;
        excuse_hangs(review->arena, &job->report, why);
        if (item->preferred) excuse_hangs(review->arena, &item->preferred->report, why);
    }
}
