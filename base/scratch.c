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
/* How long a worker has to clean up, before it is killed. */
enum { STOP_LOOKS = 2000, STOP_LOOK_MICROSECONDS = 1000 };

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

static GMutex lock;
static GSList *paths, *groups, *workers;
static GSList *shells; /* folders that go only if they are empty */
static bool is_prepared;
static sem_t signalled, watching;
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

static int reap(pid_t worker) {
    int status = 0;
    while (waitpid(worker, &status, 0) < 0 && errno == EINTR) continue;
    workers = g_slist_remove(workers, GINT_TO_POINTER(worker));
    return status;
}

/* Only the worker knows its children and its files, so it is asked first. */
static void stop_worker(pid_t worker) {
    kill(worker, SIGTERM);
    for (int look = 0; look < STOP_LOOKS; look++) {
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)worker, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid) break;
        g_usleep(STOP_LOOK_MICROSECONDS);
    }
    kill(worker, SIGKILL);
    reap(worker);
}

static void remove_everything(void) {
    while (workers) stop_worker(GPOINTER_TO_INT(workers->data));
    while (groups) {
        kill_group(GPOINTER_TO_INT(groups->data));
        groups = g_slist_delete_link(groups, groups);
    }
    for (const GSList *path = paths; path; path = path->next) remove_tree(path->data);
    for (const GSList *shell = shells; shell; shell = shell->next) rmdir(shell->data);
}

/* With the lock held. */
static void die_if_signalled(void) {
    int number = fatal_signal;
    if (!number) return;
    remove_everything();
    signal(number, SIG_DFL);
    raise(number);
    /* The first process of a container is immune to its own signals. */
    _exit(128 + number);
}

static void lock_or_die(void) {
    g_mutex_lock(&lock);
    die_if_signalled();
}

static void note_signal(int number) {
    fatal_signal = number;
    sem_post(&signalled);
}

/* A handler may do next to nothing, so this thread does the work. */
static gpointer await_signal(gpointer unused) {
    sem_post(&watching);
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
    lock_or_die();
    if (is_prepared) return;
    is_prepared = true;
    sem_init(&signalled, 0, 0);
    sem_init(&watching, 0, 0);
    /* With no memory for the thread, a signal must still end the program. */
    GThread *thread = g_thread_try_new("signals", await_signal, NULL, NULL);
    for (size_t index = 0; thread && index < LENGTH(fatal_signals); index++) handle(fatal_signals[index], note_signal);
    /* A thread takes locks as it starts, and a fork would inherit them held. */
    while (thread && sem_wait(&watching) != 0) continue;
    if (thread) g_thread_unref(thread);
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

static void remember(GSList **list, const char *path) { *list = g_slist_prepend(*list, g_strdup(path)); }

/* Whether the list had it. */
static bool forget(GSList **list, const char *path) {
    GSList *link = g_slist_find_custom(*list, path, (GCompareFunc)strcmp);
    if (!link) return false;
    g_free(link->data);
    *list = g_slist_delete_link(*list, link);
    return true;
}

const char *scratch_folder(Arena *arena, Diag *diag) {
    g_autofree char *parent = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    char *pattern = arena_printf(arena, "%s/warpspin-XXXXXX", parent);
    enter();
    const char *folder = g_mkdtemp(pattern);
    if (folder) remember(&paths, folder);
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
    if (descriptor >= 0) remember(&paths, path);
    leave();
    return descriptor;
}

bool scratch_keep(const char *draft, const char *path) {
    enter();
    bool renamed = rename(draft, path) == 0;
    if (renamed) forget(&paths, draft);
    leave();
    return renamed;
}

void scratch_adopt(const char *path, bool only_if_empty) {
    enter();
    remember(only_if_empty ? &shells : &paths, path);
    leave();
}

void scratch_remove(const char *path) {
    if (!path) return;
    enter();
    if (forget(&shells, path)) {
        rmdir(path);
    } else {
        bool was_temporary = forget(&paths, path);
        g_assert(was_temporary);
        remove_tree(path);
    }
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

/* A fork has its parent's lists and handlers, but not the thread that acts on them. */
static void become_worker(pid_t parent) {
    paths = shells = groups = workers = NULL;
    is_prepared = false;
    for (size_t index = 0; index < LENGTH(fatal_signals); index++) {
        struct sigaction old;
        sigaction(fatal_signals[index], NULL, &old);
        if (old.sa_handler == note_signal || fatal_signals[index] == SIGTERM) signal(fatal_signals[index], SIG_DFL);
    }
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (fatal_signal || getppid() != parent) _exit(EXIT_FAILURE);
}

pid_t scratch_fork_worker(void) {
    /* Or both would write what is buffered. */
    fflush(NULL);
    enter();
    pid_t parent = getpid(), worker = fork();
    if (worker == 0) become_worker(parent);
    if (worker > 0) workers = g_slist_prepend(workers, GINT_TO_POINTER(worker));
    leave();
    return worker;
}

/* The exit handlers are the parent's, and other threads may still be at work. */
void scratch_leave_worker(void) {
    lock_or_die();
    remove_everything();
    _exit(EXIT_SUCCESS);
}

int scratch_await_worker(pid_t worker) {
    enter();
    int status = reap(worker);
    for (size_t index = 0; index < LENGTH(fatal_signals); index++)
        if (WIFSIGNALED(status) && WTERMSIG(status) == fatal_signals[index]) fatal_signal = fatal_signals[index];
    die_if_signalled();
    leave();
    return status;
}

void scratch_stop_worker(pid_t worker) {
    enter();
    stop_worker(worker);
    leave();
}
