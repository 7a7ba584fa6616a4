/* The order of the stages, and the merging of what they find into one report for each entry. */
#include "check/workload/state.h"

#include "reports/statements.h"
#include <glib.h>

/* What earlier kernels wrote may show new flags, and a joint run may need further bytes. */
enum { MOST_ROUNDS = 12, MOST_RESTARTS = 3 };

typedef VEC(Review) Reviews;

/* Runs the jobs whose verdicts hold for the items, as far as they are new. */
static bool run_jobs_of_items(const Review *review) {
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        if (item->joint || item->alone != item->first) queue_job(review->driver, job_of(item));
        if (!item->joint && item->preferred != item->first_preferred) queue_job(review->driver, item->preferred);
    }
    return run_queued_jobs(review->driver);
}

/* A job that was called off, and that nothing has replaced, now runs to its end. Returns whether there is one. */
static bool resume_jobs(const Review *review) {
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        Job *job = job_of(item);
        if (!job || !job->effects.is_called_off) continue;
        job->request.awaited = (Intervals){0};
        job->is_done = false;
        queue_job(review->driver, job);
    }
    return review->driver->queue.count != 0;
}

static void demand_footprints_of_items(Review *review) {
    demand_footprints_of_rivals(review);
    demand_footprints_after_frees(review);
    demand_footprints_of_fetchers(review);
    review->has_new_reach = false;
}

static bool refine_footprints(const Review *review) {
    refine_footprints_of_rivals(review);
    return run_queued_jobs(review->driver);
}

static bool settle_jobs(Review *review) {
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (!refine_footprints(review)) return false;
        bool has_changed = join_launches(review);
        if (!run_jobs_of_items(review)) return false;
        if (carry_earlier_stores(review)) {
            has_changed = true;
            /* A member's new memory makes a new joint launch. */
            rejoin_groups(review);
            demand_footprints_of_fetchers(review);
        }
        if (review->has_new_reach) demand_footprints_of_items(review);
        if (!run_jobs_of_items(review)) return false;
        if (!has_changed && !resume_jobs(review)) return true;
        if (!run_queued_jobs(review->driver)) return false;
    }
    resume_jobs(review);
    remark_obstacle(review->arena, remarks_on_workload(review),
                    "the launches depend on each other in more steps than are followed", (Site){0});
    return run_queued_jobs(review->driver);
}

/* Only the jobs can tell which bytes are overtaken, and they must then be run without them. */
static bool settle_memory(Review *review) {
    for (int restart = 0; settle_jobs(review); restart++) {
        Overtaken more = restart < MOST_RESTARTS ? find_overtaken(review) : (Overtaken){0};
        if (!more.bytes.count) return true;
        forget_overtaken(review, more);
        rejoin_groups(review);
        if (!run_jobs_of_items(review)) return false;
    }
    return false;
}

static bool review_workload(Review *review) {
    if (!settle_memory(review) || !refine_footprints(review)) return false;
    excuse_strays(review);
    excuse_absent_peers(review);
    remark_on_groups(review);
    find_conflicts(review);
    find_uses_after_free(review);
    find_stale_maps(review);
    find_bad_fetches(review);
    name_earlier_writers(review);
    remark_on_sharing(review);
    remark_on_gaps(review);
    return !review->driver->diag->failed;
}

typedef struct {
    Driver *driver;
    Report *reports; /* by entry; `search` is NULL until a job is merged */
    Map merged;      /* by entry and job */
} Merger;

/* The first job gives the report its heading and its coverage. */
static void merge_job(Merger *merger, const Entry *entry, const Job *job) {
    Arena *arena = merger->driver->arena;
    size_t index = (size_t)(entry - merger->driver->agenda->entries.at);
    if (!entry->is_reported || !map_add(arena, &merger->merged, KEY(index, job->id))) return;
    Report *report = &merger->reports[index];
    if (!report->search) {
        *report = (Report){.kernel = job->report.kernel,
                           .ptx_path = job->report.ptx_path,
                           .launch = job->report.launch,
                           .search = job->report.search,
                           .coverage = job->report.coverage,
                           .protocol = job->report.protocol};
        VEC_EACH (obstacle, job->report.obstacles) VEC_PUSH(arena, report->obstacles, *obstacle);
    }
    if (job->subject.launch && job->subject.launch->members.count) {
        report->kernel = entry->subject.kernel->name;
        report->launch = launch_describe(arena, entry->subject.launch);
    }
    add_to_report(arena, report, &job->report);
}

static void merge_item(Merger *merger, const Item *item) {
    if (!item->entry) return;
    merge_job(merger, item->entry, job_of(item));
    if (!item->preferred) return;
    const Entry *preferred = &merger->driver->agenda->entries.at[item->entry->preferred - 1];
    merge_job(merger, preferred, item->joint ? item->joint : item->preferred);
}

/* By entry: a job for each one that no item has, and otherwise NULL. */
static Job **queue_lone_entries(Driver *driver) {
    const Agenda *agenda = driver->agenda;
    bool *has_item = NEW_ARRAY(driver->arena, bool, agenda->entries.count + 1);
    VEC_EACH (process, agenda->processes)
        for (size_t index = 0; index < process->workload->items.count; index++) {
            uint32_t entry = process->entries[index];
            has_item[entry] = true;
            if (entry) has_item[agenda->entries.at[entry - 1].preferred] = true;
        }
    Job **jobs = NEW_ARRAY(driver->arena, Job *, agenda->entries.count);
    for (size_t index = 0; index < agenda->entries.count; index++) {
        const Entry *entry = &agenda->entries.at[index];
        if (has_item[index + 1] || !entry->is_reported) continue;
        jobs[index] = job_with_key(driver, KEY((uintptr_t)entry));
        jobs[index]->subject = entry->subject;
        queue_job(driver, jobs[index]);
    }
    return jobs;
}

static Report *merge_reports(Driver *driver, const Reviews *reviews, Job *const *lone_jobs) {
    Arena *arena = driver->arena;
    const Agenda *agenda = driver->agenda;
    Merger merger = {driver, .reports = NEW_ARRAY(arena, Report, agenda->entries.count)};
    VEC_EACH (review, *reviews)
        for (uint32_t index = 0; index < review->count; index++) merge_item(&merger, &review->items[index]);
    for (size_t index = 0; index < agenda->entries.count; index++) {
        Report *report = &merger.reports[index];
        Report *remarks = &driver->remarks[index];
        if (lone_jobs[index]) *report = lone_jobs[index]->report;
        remarks->ptx_path = report->ptx_path;
        find_statements(arena, NULL, remarks);
        add_to_report(arena, report, remarks);
    }
    return merger.reports;
}

Report *check_agenda(Arena *arena, Diag *diag, const Agenda *agenda) {
    Driver driver = {arena, diag, agenda, .remarks = NEW_ARRAY(arena, Report, agenda->entries.count)};
    Reviews reviews = {0};
    VEC_EACH (process, agenda->processes) {
        VEC_PUSH(arena, reviews, review_of(&driver, process));
        demand_footprints_of_items(&VEC_LAST(reviews));
    }
    Job **lone_jobs = queue_lone_entries(&driver);
    if (!run_queued_jobs(&driver)) return NULL;
    VEC_EACH (review, reviews)
        if (!review_workload(review)) return NULL;
    return merge_reports(&driver, &reviews, lone_jobs);
}
