/* The settings of this capture, and the way to tell the command what happened. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_SESSION_H
#define WARPSPIN_CAPTURE_PRELOAD_SESSION_H
#include "base/arena.h"
#include "capture/protocol.h"
#include <glib.h>
#include <stdbool.h>

typedef struct {
    Arena *arena; /* lasts as long as the program */
    const char *folder, *kernel, *label;
    unsigned arch, sms; /* 0 for the default */
    unsigned launches;
    int devices;
    bool assume_unchanged;
    int events; /* a file descriptor */
} Session;

const Session *session(void);

/* The first statement of every exported function that touches the library's state. */
#define LOCK_SESSION g_autoptr(GRecMutexLocker) locker_ = session_lock()
GRecMutexLocker *session_lock(void);

/* Tells each distinct event once. */
void session_tell(EventKind kind, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Ends the program, whose remaining work would be of no use. */
_Noreturn void session_stop(void);

#endif
