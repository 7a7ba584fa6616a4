/* Workers are forked, so they add their times to a page that they share with the process that prints them. */
#include "check/stopwatch.h"

#include "base/supervisor.h"
#include <glib.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

/* By stage, shared with the workers. NULL unless the times are wanted. */
static _Atomic int64_t *microseconds;

__attribute__((constructor)) static void share_times(void) {
    if (!g_getenv("WARPSPIN_TIMES")) return;
    void *page =
        mmap(NULL, STAGE_END * sizeof *microseconds, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) microseconds = page;
}

void enter_stage(Stage stage) {
#define AS_STAGE_ACTIVITY(id, name, activity) [STAGE_##id] = activity,
    static const char *const activities[] = {[STAGE_NONE] = "working on the results", STAGES(AS_STAGE_ACTIVITY)};
    static _Thread_local Stage current;
    static _Thread_local int64_t since;
    worker_enter(activities[stage]);
    int64_t now = g_get_monotonic_time();
    if (current && microseconds) microseconds[current] += now - since;
    current = stage;
    since = now;
}

__attribute__((destructor)) static void print_times(void) {
#define AS_STAGE_NAME(id, name, activity) [STAGE_##id] = name,
    static const char *const names[] = {STAGES(AS_STAGE_NAME)};
    if (!microseconds) return;
    for (Stage stage = STAGE_NONE + 1; stage < STAGE_END; stage++)
        fprintf(stderr, "time %s %.4f\n", names[stage], (double)microseconds[stage] / G_USEC_PER_SEC);
}
