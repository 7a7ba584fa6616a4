/* What each thread of the host has waited for. A new thread starts with what its creator had, and a join hands it on.
 */
#ifndef WARPSPIN_CAPTURE_PRELOAD_THREADS_H
#define WARPSPIN_CAPTURE_PRELOAD_THREADS_H
#include <glib.h>
#include <stdbool.h>

typedef struct {
    GArray *behind; /* numbers of items, as uint32_t: these, and all before them, precede what it does next */
    int device;     /* the current one */
} HostThread;

/* The calling one. It lasts as long as the program. */
HostThread *host_thread(void);
/* Whether the program has ever started one. */
bool host_has_several_threads(void);

#endif
