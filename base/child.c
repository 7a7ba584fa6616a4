#include "base/child.h"

#include "base/scratch.h"
#include "base/vec.h"
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUT, ERR, STREAMS };
enum { LOOK_MILLISECONDS = 20, LAST_LOOK_MICROSECONDS = 200, CHUNK = 64 * 1024, KEPT_OF_LOG = 16 << 20 };

typedef struct {
    Child child;
    pid_t parent;
    const char *const *environment; /* NULL unless the program is the user's */
    int input, log;                 /* with a log of -1, its output comes through the pipes */
    off_t log_start;
    struct pollfd pipes[STREAMS];
    VEC(char) texts[STREAMS];
    GError *error;
} Running;

static void prepare(gpointer data) {
    const Running *running = data;
    if (running->environment) {
        /* In a mere group of its own, it would be stopped when it reads the terminal. */
        setsid();
        personality(ADDR_NO_RANDOMIZE);
    } else {
        setpgid(0, 0);
    }
    /* For when we are killed with no chance to clean up. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != running->parent) _exit(EXIT_FAILURE);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    rlim_t bytes = (rlim_t)running->child.memory_mib << 20;
    if (bytes) setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes});
}

static pid_t start(void *data) {
    Running *running = data;
    const Child *child = &running->child;
    g_auto(GStrv) settings = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
    if (child->folder) settings = g_environ_setenv(settings, "TMPDIR", child->folder, true);
    const char *const *environment = running->environment ? running->environment : (const char *const *)settings;
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES;
    int *out = running->log >= 0 ? NULL : &running->pipes[OUT].fd;
    int *err = running->log >= 0 ? NULL : &running->pipes[ERR].fd;
    GPid pid;
    bool started = g_spawn_async_with_pipes_and_fds(child->folder, child->argv, environment, flags, prepare, running,
                                                    running->input, running->log, running->log, NULL, NULL, 0, &pid,
                                                    NULL, out, err, &running->error);
    return started ? pid : 0;
}

/* Both its streams come through one pipe. */
static pid_t start_without_fork(void *data) {
    Running *running = data;
    const Child *child = &running->child;
    assert(!child->memory_mib && !running->environment);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, running->input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    if (child->folder) posix_spawn_file_actions_addchdir_np(&actions, child->folder);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    pid_t pid;
    int failure = posix_spawn(&pid, child->argv[0], &actions, &attributes, (char **)child->argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        errno = failure;
        return 0;
    }
    running->pipes[OUT].fd = ends[0];
    return pid;
}

/* Whether there was anything to take. */
static bool take_output(Arena *arena, Running *running, int milliseconds) {
    if (poll(running->pipes, STREAMS, milliseconds) <= 0) return false;
    for (int stream = 0; stream < STREAMS; stream++) {
        struct pollfd *from = &running->pipes[stream];
        __typeof__(*running->texts) *text = &running->texts[stream];
        if (!from->revents) continue;
        while (text->capacity <= text->count + CHUNK)
            text->at = vec_with_room(arena, text->at, text->capacity, &text->capacity, 1);
        ssize_t size = read(from->fd, text->at + text->count, CHUNK);
        if (size > 0) text->count += (size_t)size;
        text->at[text->count] = '\0';
        if (size != 0) continue;
        close(from->fd);
        from->fd = -1;
    }
    return true;
}

static bool said_too_much(const Running *running) {
    return running->texts[OUT].count + running->texts[ERR].count > MOST_CHILD_OUTPUT;
}

/* It is not reaped here, so that its number stays reserved for its group. */
static bool has_ended(pid_t pid) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/* A program whose kernels do not run may complain of every element. It appends, so its last lines follow the cut. */
static bool trim_log(const Running *running) {
    off_t kept = running->log_start + KEPT_OF_LOG;
    return lseek(running->log, 0, SEEK_END) <= kept + KEPT_OF_LOG || ftruncate(running->log, kept) == 0;
}

static bool ends_in_time(Arena *arena, Running *running, pid_t pid) {
    bool trims = running->log >= 0;
    while (!has_ended(pid) && !said_too_much(running)) {
        trims = trims && trim_log(running);
        if (running->child.deadline && g_get_monotonic_time() >= running->child.deadline) return false;
        if (!running->environment && running->pipes[OUT].fd < 0 && running->pipes[ERR].fd < 0)
            g_usleep(LAST_LOOK_MICROSECONDS);
        else
            take_output(arena, running, LOOK_MILLISECONDS);
    }
    return true;
}

/* It takes over the descriptor of the input. An input of -1 comes with errno. */
static bool run(Arena *arena, Diag *diag, Running running, ChildResult *result) {
    const char *name = running.child.argv[0];
    *result = (ChildResult){.out = "", .err = "", .status = -1};
    running.parent = getpid();
    running.pipes[OUT] = running.pipes[ERR] = (struct pollfd){.fd = -1, .events = POLLIN};
    pid_t (*starter)(void *) = running.child.guards_itself ? start_without_fork : start;
    pid_t pid = running.input < 0 ? 0 : scratch_start_group(starter, &running);
    g_autoptr(GError) error = running.error;
    if (!pid) diag_error(diag, NOWHERE, "cannot run '%s': %s", name, error ? error->message : g_strerror(errno));
    if (running.input >= 0) close(running.input);
    if (!pid) return false;

    result->timed_out = !ends_in_time(arena, &running, pid);
    int status = scratch_end_group(pid);
    while (!said_too_much(&running) && take_output(arena, &running, 0)) continue;
    for (int stream = 0; stream < STREAMS; stream++)
        if (running.pipes[stream].fd >= 0) close(running.pipes[stream].fd);
    if (running.texts[OUT].at) result->out = running.texts[OUT].at;
    if (running.texts[ERR].at) result->err = running.texts[ERR].at;
    if (WIFEXITED(status)) result->status = WEXITSTATUS(status);
    if (WIFSIGNALED(status)) result->signal = WTERMSIG(status);
    result->said_too_much = said_too_much(&running);
    result->succeeded = result->status == 0 && !result->timed_out && !result->said_too_much;
    return true;
}

bool child_run(Arena *arena, Diag *diag, Child child, ChildResult *result) {
    int input = open(child.input ? child.input : "/dev/null", O_RDONLY | O_CLOEXEC);
    return run(arena, diag, (Running){child, .input = input, .log = -1}, result);
}

bool child_run_logged(Arena *arena, Diag *diag, Child child, const char *const *environment, const char *log,
                      ChildResult *result) {
    int output = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (output < 0) return diag_error(diag, NOWHERE, "cannot write %s: %s", log, g_strerror(errno));
    int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    Running running = {child, .environment = environment, .input = input, .log = output,
                       .log_start = lseek(output, 0, SEEK_END)};
    bool has_run = run(arena, diag, running, result);
    close(output);
    return has_run;
}
