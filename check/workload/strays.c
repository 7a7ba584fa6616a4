/* A launch has only the buffers to which capture found pointers. An access outside them that lies in another allocation
 * may be meant for it: the kernel may have been given that as a distance, in a structure or a table. */
#include "check/workload/state.h"

static bool is_out_of_bounds(const Finding *finding) {
    return finding->kind == KIND_OUT_OF_BOUNDS && finding->severity == SEVERITY_ERROR && !finding->assumption;
}

static bool has_stray(const Job *job) {
    VEC_EACH (finding, job->report.findings)
        if (is_out_of_bounds(finding)) return true;
    return false;
}

/* The job with all allocations that exist when the item is issued. NULL if it has them already. */
static Job *with_all_memory(const Review *review, const Item *item) {
    Arena *arena = review->arena;
    const Job *job = job_of(item);
    Launch *launch = copy_of_launch(arena, job->subject.launch);
    Intervals reach = reach_of(arena, launch, &item->constants);
    Map freed = {0};
    for (const WorkItem *work = item->work; work-- > review->workload->items.at;) {
        if (!work->writes.count || work->symbol || work->writes.at->address < GLOBAL_START) continue;
        Interval bytes = interval_at(work->writes.at->address, work->writes.at->size);
        if (work->kind == WORK_FREE) map_add(arena, &freed, KEY(bytes.start));
        if (work->kind != WORK_ALLOCATE || !map_add(arena, &freed, KEY(bytes.start))) continue;
        if (intervals_touch(&reach, bytes)) continue;
        const char *name = arena_printf(arena, "the buffer at 0x%lx", bytes.start);
        VEC_PUSH(arena, launch->buffers, (Buffer){name, .address = bytes.start, .size = bytes.end - bytes.start});
    }
    if (launch->buffers.count == job->subject.launch->buffers.count) return NULL;
    Job *wider = job_with_key(review->driver, KEY((uintptr_t)job, (uintptr_t)with_all_memory));
    wider->subject = job->subject;
    wider->subject.launch = launch;
    return wider;
}

static void excuse_missing(Arena *arena, Report *report, const Report *wider) {
    size_t kept = 0;
    VEC_EACH (finding, report->findings) {
        if (!is_out_of_bounds(finding) || has_finding_like(wider, finding)) {
            report->findings.at[kept++] = *finding;
            continue;
        }
        const char *message =
            arena_printf(arena, "%s, unless it is meant for another allocation, to which capture found no pointer",
                         finding->message);
        remark_obstacle(arena, report, message, *finding_site(finding));
    }
    report->findings.count = kept;
}

void excuse_strays(const Review *review) {
    Map judged = {0};
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        Job *job = job_of(item);
        if (!job || !has_stray(job) || !map_add(review->arena, &judged, KEY(job->id))) continue;
        Job *wider = with_all_memory(review, item);
        if (!wider) continue;
        queue_job(review->driver, wider);
        if (!run_queued_jobs(review->driver)) return;
        excuse_missing(review->arena, &job->report, &wider->report);
    }
}
