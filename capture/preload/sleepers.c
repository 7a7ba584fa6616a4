#include "capture/preload/sleepers.h"

#include <glib.h>
#include <unistd.h>

#define TASKS "/proc/self/task"
#define NAPS "\nvoluntary_ctxt_switches:"

enum { PAUSE_MICROSECONDS = 1000, MOST_PAUSES = 2000 };

/* 0 also for a thread that has ended. */
static uint64_t count_naps(const char *path) {
    g_autofree char *status = NULL;
    if (!g_file_get_contents(path, &status, NULL, NULL) || strstr(status, "\nState:\tR")) return 0;
    const char *line = strstr(status, NAPS);
    return line ? 1 + g_ascii_strtoull(line + strlen(NAPS), NULL, 10) : 0;
}

static Sleepers list_others(Arena *arena) {
    Sleepers others = {0};
    g_autoptr(GDir) tasks = g_dir_open(TASKS, 0, NULL);
    for (const char *task; tasks && (task = g_dir_read_name(tasks));) {
        if (strtol(task, NULL, 10) == gettid()) continue;
        const char *path = arena_printf(arena, TASKS "/%s/status", task);
        VEC_PUSH(arena, others, (Sleeper){path, count_naps(path)});
    }
    return others;
}

bool has_any_woken(const Sleepers *sleepers) {
    VEC_EACH (sleeper, *sleepers)
        if (!sleeper->naps || count_naps(sleeper->path) != sleeper->naps) return true;
    return false;
}

Sleepers await_sleepers(Arena *arena) {
    static bool has_given_up;
    Sleepers others = list_others(arena);
    for (unsigned pauses = 0; !has_given_up && has_any_woken(&others); pauses++) {
        has_given_up = pauses == MOST_PAUSES;
        g_usleep(PAUSE_MICROSECONDS);
        others = list_others(arena);
    }
    return others;
}
