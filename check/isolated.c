/* A check that runs out of time or memory is killed, so its report is made by the process that supervises it. */
#include "check/isolated.h"

#include "reports/json_read.h"
#include "reports/render.h"

Batch batch_of(const CheckOptions *options, size_t count, WorkerBody *body, void *data) {
    return (Batch){.count = count,
                   .jobs = options->jobs,
                   .seconds = options->timeout_seconds,
                   .memory_mib = options->memory_mib,
                   .body = body,
                   .data = data};
}

CheckOptions options_in_time(const CheckOptions *options) {
    CheckOptions own = *options;
    own.timeout_seconds = worker_seconds_left(options->timeout_seconds);
    return own;
}

const char *check_in_worker(const Task *task, const Subject *subject, const CheckOptions *options) {
    CheckOptions own = options_in_time(options);
    own.jobs = task->jobs;
    Report report;
    if (!check_subject(task->arena, task->diag, subject, &own, &report)) return NULL;
    worker_enter("writing the report");
    return report_render(task->arena, &report, FORMAT_JSON);
}

Report stopped_report(Arena *arena, const char *why, const Subject *subject, const CheckOptions *options) {
    Report report = {.search = search_name(options->search)};
    VEC_PUSH(arena, report.obstacles, (Obstacle){.message = why});
    if (subject && subject->skeleton) {
        report.kernel = subject->skeleton->kernel;
        report.ptx_path = subject->skeleton->ptx_path;
        report.launch = subject->skeleton->launch;
    } else if (subject) {
        report.kernel = subject->kernel->name;
        report.ptx_path = subject->module->path;
        report.launch = launch_describe(arena, subject->launch);
    }
    return report;
}

Report report_of_worker(Arena *arena, const WorkerEnd *end, const Subject *subject, const CheckOptions *options) {
    if (end->stopped) return stopped_report(arena, end->stopped, subject, options);
    Report report = report_from_own_json(arena, end->result);
    /* JSON has only UTF-8, and the file must still be found. */
    if (report.ptx_path && subject->module) report.ptx_path = subject->module->path;
    return report;
}
