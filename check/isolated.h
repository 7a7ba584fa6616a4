/* check_subject in a worker of base/supervisor.h, from which the report comes back as JSON. */
#ifndef WARPSPIN_CHECK_ISOLATED_H
#define WARPSPIN_CHECK_ISOLATED_H
#include "base/supervisor.h"
#include "check/check.h"

/* Tasks with the jobs and the limits of the options. */
Batch batch_of(const CheckOptions *options, size_t count, WorkerBody *body, void *data);
/* In a worker: the options with the time that it has left. */
CheckOptions options_in_time(const CheckOptions *options);

/* A worker's body: checks the subject with the task's jobs, and returns the report as text. */
const char *check_in_worker(const Task *task, const Subject *subject, const CheckOptions *options);
/* The report of such a worker. It is inconclusive if the worker was stopped. */
Report report_of_worker(Arena *arena, const WorkerEnd *end, const Subject *subject, const CheckOptions *options);
/* For a check that was stopped. `subject` is NULL if that was before the input had been read. */
Report stopped_report(Arena *arena, const char *why, const Subject *subject, const CheckOptions *options);

#endif
