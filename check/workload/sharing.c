/* Each process of a capture is checked by itself, so the verdict must own up to the memory that others can reach. */
#include "check/workload/state.h"

#include <glib.h>

/* Whenever it was shared: work that was issued before an export may still be running after it. */
Intervals shared_bytes(const Review *review) {
    Intervals shared = {0};
    VEC_EACH (work, review->workload->items) {
        if (work->kind != WORK_SHARE) continue;
        Intervals bytes = bytes_of_ranges(review->arena, &work->writes);
        intervals_unite(review->arena, &shared, &bytes);
    }
    return shared;
}

static void rely_on_running_alone(const Review *review, Report *report, const char *memory) {
    if (!report) return;
    Arena *arena = review->arena;
    remark_note(arena, report,
                arena_printf(arena,
                             "%s is shared with another process, so its contents count as unknown; the order between "
                             "the work of different processes is not recorded, and races between them are outside the "
                             "verdict",
                             memory));
    report->relied_on[ASSUME_LAUNCH_RUNS_ALONE] = true;
    if (review->driver->agenda->options->policies.of[ASSUME_LAUNCH_RUNS_ALONE] != POLICY_REPORT) return;
    const char *name = assumption_info(ASSUME_LAUNCH_RUNS_ALONE)->name;
    remark_obstacle(arena, report, arena_printf(arena, "the check cannot do without the assumption %s", name),
                    (Site){0});
}

static void remark_on_launch(const Review *review, const Item *item, const Intervals *shared) {
    Report *report = remarks_on(review, item, NULL);
    const Launch *launch = item->alone->subject.launch;
    VEC_EACH (buffer, launch->buffers)
        if (intervals_touch(shared, interval_at(buffer->address, buffer->size)))
            rely_on_running_alone(review, report, buffer->name);
    /* Even a spin that this process ends may be ended sooner, or never, by what the other one writes. */
    const Effects *effects = &job_of(item)->effects;
    if (intervals_meet(shared, &effects->spun_flags) && !intervals_meet(shared, &effects->stuck_flags))
        remark_obstacle(review->arena, report, "the launch spins on a flag that another process can write", (Site){0});
}

void remark_on_sharing(const Review *review) {
    Intervals shared = shared_bytes(review);
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        if (!intervals_meet(&item->reach, &shared)) continue;
        if (item->alone)
            remark_on_launch(review, item, &shared);
        else if (item->work->kind == WORK_COPY || item->work->kind == WORK_CLEAR)
            rely_on_running_alone(review, remarks_on_workload(review), "memory that the program copies or clears");
    }
}
