/* These run in any thread at any time, so they leave the session and its lock alone. */
#include "capture/preload/threads.h"

#include "capture/preload/api.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct {
    void *(*function)(void *);
    void *argument;
    HostThread *thread;
} Start;

static _Thread_local HostThread *current;
static _Atomic bool has_several;
static GHashTable *threads; /* those that may be joined, by pthread_t */
G_LOCK_DEFINE_STATIC(threads);

static HostThread *new_thread(void) {
    HostThread *thread = g_new0(HostThread, 1);
    thread->behind = g_array_new(false, false, sizeof(uint32_t));
    return thread;
}

HostThread *host_thread(void) {
    if (!current) current = new_thread();
    return current;
}

bool host_has_several_threads(void) { return has_several; }

static void hand_on(const HostThread *from, HostThread *to) {
    for (unsigned i = 0; i < from->behind->len; i++) {
        uint32_t item = g_array_index(from->behind, uint32_t, i);
        bool is_new = true;
        for (unsigned k = 0; k < to->behind->len; k++) is_new &= g_array_index(to->behind, uint32_t, k) != item;
        if (is_new) g_array_append_val(to->behind, item);
    }
}

static void lock_threads(void) { G_LOCK(threads); }
static void unlock_threads(void) { G_UNLOCK(threads); }

/* A child of fork must not inherit the lock from a thread that it lacks. */
__attribute__((constructor)) static void guard_against_fork(void) {
    pthread_atfork(lock_threads, unlock_threads, unlock_threads);
}

static void *run_thread(void *data) {
    Start start = *(Start *)data;
    g_free(data);
    lock_threads();
    current = start.thread;
    unlock_threads();
    return start.function(start.argument);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones
EXPORT int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    has_several = true;
    HostThread *thread = new_thread();
    hand_on(host_thread(), thread);
    Start *start = g_new(Start, 1);
    *start = (Start){function, argument, thread};
    /* The lock holds the new thread back until it is in the table. */
    lock_threads();
    int error = create(id, attributes, run_thread, start);
    if (!threads) threads = g_hash_table_new(NULL, NULL);
    if (!error) g_hash_table_insert(threads, GSIZE_TO_POINTER(*id), thread);
    unlock_threads();
    if (error) g_free(start);
    return error;
}

EXPORT int pthread_join(pthread_t id, void **result) {
    __typeof__(pthread_join) *join = dlsym(RTLD_NEXT, "pthread_join");
    /* After the join, a newer thread may have the id. */
    lock_threads();
    const HostThread *joined = threads ? g_hash_table_lookup(threads, GSIZE_TO_POINTER(id)) : NULL;
    unlock_threads();
    int error = join(id, result);
    if (joined && !error) hand_on(joined, host_thread());
    return error;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
