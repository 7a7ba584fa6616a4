#include "capture/run.h"

#include "capture/folder.h"
#include "capture/protocol.h"
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <sys/personality.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIBRARY_NAME "libwarpspin-capture.so"
enum { LONGEST_QUOTE = 300 };

typedef struct {
    Arena *arena;
    Diag *diag;
    const CaptureSettings *settings;
    const char *scratch; /* holds the event file and the library's names */
    const char *events;
} Run;

static const char *find_library(Run *run) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL), *folder = g_path_get_dirname(self ? self : "");
    const char *beside = arena_printf(run->arena, "%s/" LIBRARY_NAME, folder);
    const char *installed = arena_printf(run->arena, "%s/../lib/warpspin/" LIBRARY_NAME, folder);
    if (access(beside, R_OK) == 0) return beside;
    if (access(installed, R_OK) == 0) return installed;
    diag_error(run->diag, NOWHERE, "the capture library %s is missing; `make` builds it", beside);
    return NULL;
}

/* The real runtime is used where there is one, so that a program may mention functions that the library lacks. */
static Strings names_to_offer(Run *run, const char *program) {
    Strings names = {0};
    VEC_PUSH(run->arena, names, LIBRARY_NAME);
    VEC_PUSH(run->arena, names, "libcuda.so.1");
    g_autofree char *path = g_find_program_in_path(program), *needed = NULL;
    const char *ldd[] = {"ldd", "--", path, NULL};
    if (!path || !g_spawn_sync(NULL, (char **)ldd, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                               &needed, NULL, NULL, NULL))
        return names;
    if (strstr(needed, "libcudart.so.12 => not found")) VEC_PUSH(run->arena, names, "libcudart.so.12");
    if (strstr(needed, "libcudart.so.13 => not found")) VEC_PUSH(run->arena, names, "libcudart.so.13");
    return names;
}

static bool prepare_scratch(Run *run, const char *program) {
    const char *library = find_library(run);
    if (!library) return false;
    Strings names = names_to_offer(run, program);
    bool made = g_file_set_contents(run->events, "", 0, NULL);
    VEC_EACH (name, names) made = made && symlink(library, arena_printf(run->arena, "%s/%s", run->scratch, *name)) == 0;
    return made || diag_error(run->diag, NOWHERE, "cannot write to %s: %s", run->scratch, g_strerror(errno));
}

static void set(GStrv *environment, const char *name, const char *value) {
    *environment = value ? g_environ_setenv(*environment, name, value, true) : g_environ_unsetenv(*environment, name);
}

static const char *in_front_of(Arena *arena, const char *item, const char *list) {
    return list && *list ? arena_printf(arena, "%s:%s", item, list) : item;
}

static GStrv make_environment(const Run *run) {
    const CaptureSettings *settings = run->settings;
    Arena *arena = run->arena;
    GStrv environment = g_get_environ();
    /* By bare name, since LD_PRELOAD cannot hold a path with spaces. */
    set(&environment, "LD_PRELOAD", in_front_of(arena, LIBRARY_NAME, getenv("LD_PRELOAD")));
    set(&environment, "LD_LIBRARY_PATH", in_front_of(arena, run->scratch, getenv("LD_LIBRARY_PATH")));
    set(&environment, SETTING_FOLDER, settings->folder);
    set(&environment, SETTING_EVENTS, run->events);
    set(&environment, SETTING_LAUNCHES, arena_printf(arena, "%u", settings->launches));
    set(&environment, SETTING_ARCH, arena_printf(arena, "%u", settings->arch));
    set(&environment, SETTING_SMS, arena_printf(arena, "%u", settings->sms));
    set(&environment, SETTING_KERNEL, settings->kernel);
    set(&environment, SETTING_LABEL, settings->label);
    set(&environment, SETTING_ASSUME_UNCHANGED, settings->assume_unchanged ? "1" : NULL);
    return environment;
}

static void prepare_child(void *seconds) {
    /* Padding in parameters is stack garbage, mostly addresses. This makes it much the same in every run. */
    personality(ADDR_NO_RANDOMIZE);
    alarm(*(unsigned *)seconds);
}

static const char *last_line(Arena *arena, int file, off_t start) {
    char tail[LONGEST_QUOTE + 1] = {0};
    if (pread(file, tail, LONGEST_QUOTE, MAX(start, lseek(file, 0, SEEK_END) - LONGEST_QUOTE)) <= 0) return NULL;
    const char *newline = strrchr(g_strchomp(tail), '\n');
    return *tail ? arena_strdup(arena, newline ? newline + 1 : tail) : NULL;
}

static const char *describe_ending(const Run *run, int status) {
    if (WIFEXITED(status)) return arena_printf(run->arena, "exited with status %d", WEXITSTATUS(status));
    if (WTERMSIG(status) == SIGALRM) return arena_printf(run->arena, "ran past --timeout %u", run->settings->seconds);
    return arena_printf(run->arena, "was ended by signal %d (%s)", WTERMSIG(status), g_strsignal(WTERMSIG(status)));
}

static bool run_program(Run *run, const char *const *argv, CaptureOutcome *outcome) {
    const char *log_path = arena_printf(run->arena, "%s/" PROGRAM_LOG, run->settings->folder);
    int log = open(log_path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666), status = 0;
    if (log < 0) return diag_error(run->diag, NOWHERE, "cannot write %s: %s", log_path, g_strerror(errno));
    off_t start = lseek(log, 0, SEEK_END);
    g_auto(GStrv) environment = make_environment(run);
    g_autoptr(GError) error = NULL;
    unsigned seconds = run->settings->seconds;
    GPid child;
    if (g_spawn_async_with_fds(NULL, (char **)argv, environment,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN,
                               prepare_child, &seconds, &child, -1, log, log, &error)) {
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
        outcome->ending = describe_ending(run, status);
        outcome->ended_by_signal = WIFSIGNALED(status);
        outcome->last_output = last_line(run->arena, log, start);
    }
    close(log);
    return !error || diag_error(run->diag, NOWHERE, "%s", error->message);
}

static bool read_events(Run *run, CaptureOutcome *outcome) {
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(run->events, &text, NULL, &error))
        return diag_error(run->diag, NOWHERE, "%s", error->message);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (**line == EVENT_REGISTERED) outcome->registered = true;
        if (**line == EVENT_FULL) outcome->full = true;
        if (**line == EVENT_PROBLEM) VEC_PUSH(run->arena, outcome->problems, arena_strdup(run->arena, *line + 1));
        if (**line == EVENT_OTHER_KERNEL)
            VEC_PUSH(run->arena, outcome->other_kernels, arena_strdup(run->arena, *line + 1));
    }
    return true;
}

bool capture_run(Arena *arena, Diag *diag, const CaptureSettings *settings, const char *const *argv,
                 CaptureOutcome *outcome) {
    *outcome = (CaptureOutcome){0};
    g_autoptr(GError) error = NULL;
    g_autofree char *made = g_dir_make_tmp("warpspin-capture-XXXXXX", &error);
    if (!made) return diag_error(diag, NOWHERE, "%s", error->message);
    g_autofree char *scratch = g_canonicalize_filename(made, NULL);
    Run run = {arena, diag, settings, scratch, arena_printf(arena, "%s/events", scratch)};
    bool ran = prepare_scratch(&run, argv[0]) && run_program(&run, argv, outcome) && read_events(&run, outcome);
    remove_flat_folder(scratch);
    return ran;
}
