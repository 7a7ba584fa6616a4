#include "capture/run.h"

#include "base/child.h"
#include "base/map.h"
#include "base/scratch.h"
#include "capture/folder.h"
#include "capture/protocol.h"
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY_NAME "libwarpspin-capture.so"
#define UNDEFINED "undefined symbol: "
enum { LONGEST_QUOTE = 300, LOADER_FAILED = 127 };

typedef struct {
    Arena *arena;
    Diag *diag;
    const CaptureSettings *settings;
    const char *scratch; /* holds the event file and the library's names */
    const char *events;
    int64_t deadline;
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
    VEC_PUSH(run->arena, names, "libcuda.so");
    g_autofree char *path = g_find_program_in_path(program);
    Child ldd = {(const char *[]){"ldd", "--", path, NULL}, .deadline = run->deadline};
    ChildResult needed;
    if (!path || !child_run(run->arena, NEW(run->arena, Diag), ldd, &needed)) return names;
    if (strstr(needed.out, "libcudart.so.12 => not found")) VEC_PUSH(run->arena, names, "libcudart.so.12");
    if (strstr(needed.out, "libcudart.so.13 => not found")) VEC_PUSH(run->arena, names, "libcudart.so.13");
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

/* Python then runs the module's sitecustomize.py before any script, which is how Triton is served. */
static void offer_python_module(Arena *arena, GStrv *environment) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "");
    const char *python = arena_printf(arena, "%s/python", folder);
    if (!g_file_test(python, G_FILE_TEST_IS_DIR)) python = arena_printf(arena, "%s/../share/warpspin/python", folder);
    const char *both = arena_printf(arena, "%s/startup:%s", python, python);
    set(environment, "PYTHONPATH", in_front_of(arena, both, getenv("PYTHONPATH")));
}

static GStrv make_environment(const Run *run) {
    const CaptureSettings *settings = run->settings;
    Arena *arena = run->arena;
    GStrv environment = g_get_environ();
    /* By bare name, since LD_PRELOAD cannot hold a path with spaces. */
    set(&environment, "LD_PRELOAD", in_front_of(arena, LIBRARY_NAME, getenv("LD_PRELOAD")));
    set(&environment, "LD_LIBRARY_PATH", in_front_of(arena, run->scratch, getenv("LD_LIBRARY_PATH")));
    offer_python_module(arena, &environment);
    set(&environment, SETTING_FOLDER, settings->folder);
    set(&environment, SETTING_EVENTS, run->events);
    set(&environment, SETTING_LAUNCHES, arena_printf(arena, "%u", settings->launches));
    set(&environment, SETTING_ARCH, arena_printf(arena, "%u", settings->arch));
    set(&environment, SETTING_SMS, arena_printf(arena, "%u", settings->sms));
    set(&environment, SETTING_DEVICES, arena_printf(arena, "%u", settings->devices));
    set(&environment, SETTING_KERNEL, settings->kernel);
    set(&environment, SETTING_LABEL, settings->label);
    set(&environment, SETTING_ASSUME_UNCHANGED, settings->assume_unchanged ? "1" : NULL);
    return environment;
}

static off_t size_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

/* Of what follows `start`. */
static const char *last_line(Arena *arena, const char *path, off_t start) {
    char tail[LONGEST_QUOTE + 1] = {0};
    off_t last_bytes = size_of(path) - LONGEST_QUOTE;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return NULL;
    ssize_t size = pread(file, tail, LONGEST_QUOTE, MAX(start, last_bytes));
    close(file);
    if (size <= 0) return NULL;
    const char *newline = strrchr(g_strchomp(tail), '\n');
    return *tail ? arena_strdup(arena, newline ? newline + 1 : tail) : NULL;
}

static const char *describe_ending(const Run *run, const ChildResult *result) {
    if (result->timed_out)
        return arena_printf(run->arena, "ran past %s %u", run->settings->time_flag, run->settings->seconds);
    if (!result->signal) return arena_printf(run->arena, "exited with status %d", result->status);
    return arena_printf(run->arena, "was ended by signal %d (%s)", result->signal, g_strsignal(result->signal));
}

/* Padding in parameters is stack garbage, mostly addresses. With none randomized it is much the same in every run. */
static bool run_program(Run *run, const char *const *argv, CaptureOutcome *outcome) {
    const char *log = arena_printf(run->arena, "%s/" PROGRAM_LOG, run->settings->folder);
    off_t start = size_of(log);
    g_auto(GStrv) environment = make_environment(run);
    Child program = {argv, .deadline = run->deadline};
    ChildResult result;
    if (!child_run_logged(run->arena, run->diag, program, (const char *const *)environment, log, &result)) return false;
    outcome->ending = describe_ending(run, &result);
    outcome->ended_by_signal = result.signal || result.timed_out;
    outcome->timed_out = result.timed_out;
    outcome->failed = outcome->ended_by_signal || result.status != 0;
    outcome->last_output = last_line(run->arena, log, start);
    const char *symbol = outcome->last_output ? strstr(outcome->last_output, UNDEFINED "cuda") : NULL;
    if (symbol && result.status == LOADER_FAILED) {
        symbol += strlen(UNDEFINED);
        outcome->missing_call = arena_strndup(run->arena, symbol, strcspn(symbol, ", "));
        VEC_PUSH(run->arena, outcome->problems, arena_printf(run->arena, STOPPED_AT_CALL, outcome->missing_call));
    }
    return true;
}

static Strings *list_of(CaptureOutcome *outcome, char event) {
    switch (event) {
    case EVENT_GAP:
    case EVENT_PROBLEM: return &outcome->problems;
    case EVENT_OTHER_KERNEL: return &outcome->other_kernels;
    case EVENT_UNCHECKED: return &outcome->unchecked;
    case EVENT_WORKLOAD: return &outcome->workloads;
    case EVENT_UNLAUNCHED: return &outcome->unlaunched;
    default: return NULL;
    }
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool read_events(Run *run, CaptureOutcome *outcome) {
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(run->events, &text, NULL, &error))
        return diag_error(run->diag, NOWHERE, "%s", error->message);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    Map launched = {0};
    for (char **line = lines; *line; line++)
        if (**line == EVENT_LAUNCHED) map_add(run->arena, &launched, *line + 1, strlen(*line + 1));
    for (char **line = lines; *line; line++) {
        if (**line == EVENT_REGISTERED) outcome->registered = true;
        if (**line == EVENT_FULL) outcome->full = true;
        if (**line == EVENT_UNLAUNCHED && !map_add(run->arena, &launched, *line + 1, strlen(*line + 1))) continue;
        Strings *list = list_of(outcome, **line);
        if (list) VEC_PUSH(run->arena, *list, arena_strdup(run->arena, *line + 1));
        if (**line == EVENT_PROBLEM) VEC_PUSH(run->arena, outcome->unrecorded, VEC_LAST(outcome->problems));
    }
    VEC_SORT(outcome->unlaunched, compare_names);
    return true;
}

bool capture_run(Arena *arena, Diag *diag, const CaptureSettings *settings, const char *const *argv,
                 CaptureOutcome *outcome) {
    *outcome = (CaptureOutcome){0};
    const char *scratch = scratch_folder(arena, diag);
    if (!scratch) return false;
    int64_t deadline = g_get_monotonic_time() + (int64_t)settings->seconds * G_USEC_PER_SEC;
    Run run = {arena, diag, settings, scratch, arena_printf(arena, "%s/events", scratch), deadline};
    bool ran = prepare_scratch(&run, argv[0]) && run_program(&run, argv, outcome) && read_events(&run, outcome);
    scratch_remove(scratch);
    return ran;
}
