#include "capture/preload/session.h"

#include "base/map.h"
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const char *text_setting(Arena *arena, const char *name) {
    const char *value = getenv(name);
    return value ? arena_strdup(arena, value) : NULL;
}

static unsigned number_setting(const char *name) {
    const char *value = getenv(name);
    return value ? (unsigned)strtoul(value, NULL, 10) : 0;
}

const Session *session(void) {
    static Session current;
    if (current.arena) return &current;
    Arena *arena = arena_new();
    const char *events = getenv(SETTING_EVENTS);
    current = (Session){.arena = arena,
                        .folder = text_setting(arena, SETTING_FOLDER),
                        .kernel = text_setting(arena, SETTING_KERNEL),
                        .label = text_setting(arena, SETTING_LABEL),
                        .arch = number_setting(SETTING_ARCH),
                        .sms = number_setting(SETTING_SMS),
                        .launches = number_setting(SETTING_LAUNCHES),
                        .devices = CLAMP((int)number_setting(SETTING_DEVICES), 1, MOST_DEVICES),
                        .assume_unchanged = getenv(SETTING_ASSUME_UNCHANGED) != NULL,
                        .events = events ? open(events, O_WRONLY | O_APPEND | O_CLOEXEC) : -1};
    if (current.folder && current.events >= 0) return &current;
    fputs("warpspin: error: the capture library works only under `warpspin capture`\n", stderr);
    _exit(EXIT_FAILURE);
}

GRecMutexLocker *session_lock(void) {
    static GRecMutex mutex;
    return g_rec_mutex_locker_new(&mutex);
}

void session_tell(EventKind kind, const char *format, ...) {
    static Map told;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = g_strdup_printf("%c%s\n", kind, g_strdelimit(text, "\n", ' '));
    size_t length = strlen(line);
    if ((*map_slot(session()->arena, &told, line, length))++) return;
    if (write(session()->events, line, length) != (ssize_t)length) perror("warpspin: error: cannot record an event");
}

void session_stop(void) {
    fflush(stdout);
    _exit(EXIT_SUCCESS);
}
