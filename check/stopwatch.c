#include "check/stopwatch.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdio.h>

static _Atomic int64_t microseconds[STAGE_END];

void enter_stage(Stage stage) {
    static _Thread_local Stage current;
    static _Thread_local int64_t since;
    int64_t now = g_get_monotonic_time();
    if (current) microseconds[current] += now - since;
    current = stage, since = now;
}

__attribute__((destructor)) static void print_times(void) {
#define AS_STAGE_NAME(id, name) [STAGE_##id] = name,
    static const char *const names[] = {STAGES(AS_STAGE_NAME)};
    for (Stage stage = STAGE_NONE + 1; g_getenv("WARPSPIN_TIMES") && stage < STAGE_END; stage++)
        fprintf(stderr, "time %s %.4f\n", names[stage], (double)microseconds[stage] / G_USEC_PER_SEC);
}
