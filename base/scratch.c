#include "base/scratch.h"

#include "base/vec.h"
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REMOVAL_ATTEMPTS = 100, OPEN_FOLDERS = 16 };

static GMutex lock;
static GSList *paths, *groups;
static sem_t signalled;
static atomic_int fatal_signal;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

/* Another thread may still be adding files. */
static void remove_tree(const char *path) {
    for (int attempt = 0; attempt < REMOVAL_ATTEMPTS && access(path, F_OK) == 0; attempt++)
        nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static int kill_group(pid_t leader) {
    kill(-leader, SIGKILL);
    int of_leader = SIGKILL, status;
    for (pid_t ended; (ended = waitpid(-leader, &status, 0)) > 0 || errno == EINTR;)
        if (ended == leader) of_leader = status;
    return of_leader;
}

static void remove_everything(void) {
    while (groups) {
        kill_group(GPOINTER_TO_INT(groups->data));
        groups = g_slist_delete_link(groups, groups);
    }
    for (const GSList *path = paths; path; path = path->next) remove_tree(path->data);
}

static void lock_or_die(void) {
    g_mutex_lock(&lock);
    int number = fatal_signal;
    if (!number) return;
    remove_everything();
    signal(number, SIG_DFL);
    raise(number);
    /* The first process of a container is immune to its own signals. */
    _exit(128 + number);
}

static void note_signal(int number) {
    fatal_signal = number;
    sem_post(&signalled);
}

/* A handler may do next to nothing, so this thread does the work. */
static gpointer await_signal(gpointer unused) {
    while (sem_wait(&signalled) != 0) continue;
    lock_or_die();
    return unused;
}

static void remove_at_exit(void) {
    lock_or_die();
    remove_everything();
    g_mutex_unlock(&lock);
}

static void let_write_fail(int number) { (void)number; }

/* A signal that is ignored, as under nohup, stays so. */
static void handle(int number, void (*handler)(int)) {
    struct sigaction old;
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
        sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

static void enter(void) {
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    static bool is_prepared;
    lock_or_die();
    if (is_prepared) return;
    is_prepared = true;
    sem_init(&signalled, 0, 0);
    g_thread_unref(g_thread_new("signals", await_signal, NULL));
    for (size_t index = 0; index < LENGTH(fatal); index++) handle(fatal[index], note_signal);
    handle(SIGXFSZ, let_write_fail);
    /* An ignored SIGCHLD would lose the children's statuses. */
    signal(SIGCHLD, SIG_DFL);
    /* Orphaned grandchildren become ours, so that their end can be awaited. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    atexit(remove_at_exit);
}

static void leave(void) {
    int cause = errno;
    g_mutex_unlock(&lock);
    errno = cause;
}

static void remember(const char *path) { paths = g_slist_prepend(paths, g_strdup(path)); }

static void forget(const char *path) {
    GSList *link = g_slist_find_custom(paths, path, (GCompareFunc)strcmp);
    g_assert(link);
    g_free(link->data);
    paths = g_slist_delete_link(paths, link);
}

const char *scratch_folder(Arena *arena, Diag *diag) {
    g_autofree char *parent = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    char *pattern = arena_printf(arena, "%s/warpspin-XXXXXX", parent);
    enter();
    const char *folder = g_mkdtemp(pattern);
    if (folder) remember(folder);
    leave();
    if (!folder) diag_error(diag, NOWHERE, "cannot make a temporary folder in %s: %s", parent, g_strerror(errno));
    return folder;
}

const char *scratch_write(Arena *arena, Diag *diag, const char *folder, const char *name, const void *bytes,
                          size_t size) {
    const char *path = arena_printf(arena, "%s/%s", folder, name);
    g_autoptr(GError) error = NULL;
    if (g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, &error)) return path;
    diag_error(diag, NOWHERE, "cannot write a temporary file: %s", error->message);
    return NULL;
}

int scratch_draft(char *path, int mode) {
    enter();
    int descriptor = g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, mode);
    if (descriptor >= 0) remember(path);
    leave();
    return descriptor;
}

bool scratch_keep(const char *draft, const char *path) {
    enter();
    bool renamed = rename(draft, path) == 0;
    if (renamed) forget(draft);
    leave();
    return renamed;
}

void scratch_remove(const char *path) {
    if (!path) return;
    enter();
    remove_tree(path);
    forget(path);
    leave();
}

pid_t scratch_start_group(pid_t (*start)(void *), void *data) {
    enter();
    pid_t leader = start(data);
    if (leader) groups = g_slist_prepend(groups, GINT_TO_POINTER(leader));
    leave();
    return leader;
}

int scratch_end_group(pid_t leader) {
    enter();
    int status = kill_group(leader);
    groups = g_slist_remove(groups, GINT_TO_POINTER(leader));
    leave();
    return status;
}
