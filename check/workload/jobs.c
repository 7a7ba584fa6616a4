/* Jobs wait in a queue, so that those of one stage run side by side. */
#include "check/workload/state.h"

#include "check/family/family.h"
#include "check/isolated.h"
#include "reports/render.h"
#include <assert.h>
#include <glib.h>
#include <string.h>
#include <xxhash.h>

/* A job that only helps gets this share of the time, and so many scenarios. */
enum { HELPER_TIME_DIVISOR = 4, HELPER_SCENARIOS = 64 };

Job *job_with_key(Driver *driver, const void *key, size_t size) {
    uint32_t *id = map_slot(driver->arena, &driver->job_index, key, size);
    if (*id) return driver->jobs.at[*id - 1];
    Job *job = NEW(driver->arena, Job);
    VEC_PUSH(driver->arena, driver->jobs, job);
    *id = (uint32_t)driver->jobs.count;
    job->id = *id;
    return job;
}

uint64_t digest_of_bytes(const Intervals *bytes) { return XXH3_64bits(bytes->at, bytes->count * sizeof *bytes->at); }

void queue_job(Driver *driver, Job *job) {
    if (job->is_queued || job->is_done) return;
    job->is_queued = true;
    VEC_PUSH(driver->arena, driver->queue, job);
}

void demand_footprints(Driver *driver, Job *job) {
    if (!job->request.wants_footprints || (job->effects.footprints.count && job->effects.footprints.at->is_coarse))
        job->is_done = false;
    job->request.wants_footprints = true;
    job->request.may_be_coarse = false;
    queue_job(driver, job);
}

bool has_large_grid(const Job *job) { return launch_clusters(job->subject.launch) > FEW_CLUSTERS; }

void demand_coarse_footprints(Driver *driver, const Item *item) {
    Job *job = item->alone;
    if (job->request.wants_footprints) return;
    demand_footprints(driver, job);
    job->request.may_be_coarse = has_large_grid(job);
    job->request.reach = item->reach;
}

void drop_launch_order(Report *report) {
    size_t kept = 0;
    VEC_EACH (finding, report->findings)
        if (finding->assumption != ASSUME_CTA_LAUNCH_ORDER) report->findings.at[kept++] = *finding;
    report->findings.count = kept;
    report->relied_on[ASSUME_CTA_LAUNCH_ORDER] = false;
}

bool is_whole_and_verified(Job *job) {
    if (job->subject.launch->members.count) drop_launch_order(&job->report);
    return job->effects.is_complete && report_verdict(&job->report) == VERDICT_VERIFIED;
}

static CheckOptions options_for(const Job *job, const CheckOptions *given, unsigned jobs) {
    CheckOptions options = options_in_time(given);
    options.jobs = jobs;
    if (job->purpose == JOB_CHECKS) return options;
    options.timeout_seconds = MAX(options.timeout_seconds / HELPER_TIME_DIVISOR, 1);
    options.max_scenarios = MIN(options.max_scenarios, HELPER_SCENARIOS);
    return options;
}

/* The result is a line of effects, and then the report. */
static const char *run_job(const Task *task, void *data) {
    const Driver *driver = data;
    const Agenda *agenda = driver->agenda;
    const Job *job = driver->queue.at[task->index];
    CheckOptions options = options_for(job, agenda->options, task->jobs);
    Report report;
    Effects effects = {0};
    bool is_checked = false;
    if (may_have_family(task->arena, &job->subject))
        is_checked = check_family(task->arena, task->diag, &job->subject, &options, &job->request, &report, &effects);
    else if (agenda->processes.count)
        is_checked =
            check_with_effects(task->arena, task->diag, &job->subject, &options, &job->request, &report, &effects);
    else
        is_checked = check_subject(task->arena, task->diag, &job->subject, &options, &report);
    if (!is_checked && job->purpose == JOB_CHECKS) {
        if (agenda->advise) agenda->advise(task->arena, task->diag, &job->subject);
        return NULL;
    }
    if (!is_checked) {
        report = stopped_report(task->arena, arena_strdup(task->arena, diag_cause(task->diag)), NULL, &options);
        task->diag->failed = false;
    }
    worker_enter("writing the report");
    return arena_printf(task->arena, "%s\n%s", effects_to_text(task->arena, &effects),
                        report_render(task->arena, &report, FORMAT_JSON));
}

static void show_progress(size_t done, void *data) {
    const Driver *driver = data;
    if (driver->agenda->progress) driver->agenda->progress(done, driver->queue.count);
}

static void take_result(Driver *driver, Job *job, WorkerEnd end) {
    job->effects = (Effects){0};
    if (end.result) {
        const char *report = strchr(end.result, '\n');
        assert(report);
        g_autofree char *line = g_strndup(end.result, (size_t)(report - end.result));
        job->effects = effects_from_text(driver->arena, line);
        add_texture_reads(driver->arena, job->subject.launch, &job->effects);
        end.result = report;
    }
    job->report = report_of_worker(driver->arena, &end, &job->subject, driver->agenda->options);
    job->is_queued = false;
    job->is_done = true;
}

bool run_queued_jobs(Driver *driver) {
    if (driver->diag->failed) return false;
    if (!driver->queue.count) return true;
    Batch batch = batch_of(driver->agenda->options, driver->queue.count, run_job, driver);
    batch.progress = show_progress;
    batch.origin = driver->agenda->origin;
    show_progress(0, driver);
    const WorkerEnd *ends = supervisor_run(driver->arena, driver->diag, batch);
    if (!ends) return false;
    VEC_EACH (job, driver->queue) take_result(driver, *job, *ends++);
    driver->queue.count = 0;
    return true;
}

#define OWN_COPY(arena, vec)                                                                                           \
    do {                                                                                                               \
        (vec).at = (vec).count ? arena_copy(arena, (vec).at, (vec).count * sizeof *(vec).at) : NULL;                   \
        (vec).capacity = (vec).count;                                                                                  \
    } while (0)

Launch *copy_of_launch(Arena *arena, const Launch *launch) {
    Launch *copy = arena_copy(arena, launch, sizeof *launch);
    OWN_COPY(arena, copy->buffers);
    OWN_COPY(arena, copy->homes);
    OWN_COPY(arena, copy->uncomputed);
    OWN_COPY(arena, copy->members);
    OWN_COPY(arena, copy->arguments);
    VEC_EACH (buffer, copy->buffers) {
        OWN_COPY(arena, buffer->contents.extents);
        OWN_COPY(arena, buffer->contents.bounds);
    }
    return copy;
}

uint64_t buffer_address(const Launch *launch, const Buffer *buffer) {
    if (!buffer->symbol) return buffer->address;
    VEC_EACH (home, launch->homes)
        if (g_str_equal(home->variable->name, buffer->symbol)) return home->address;
    return buffer->address;
}
