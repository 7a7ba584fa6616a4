#include "base/child.h"

#include "base/scratch.h"
#include "base/vec.h"
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUT, ERR, STREAMS };
enum { LOOK_MILLISECONDS = 20, LAST_LOOK_MICROSECONDS = 200, CHUNK = 64 * 1024 };

typedef struct {
    Child child;
    pid_t parent;
    int input;
    struct pollfd pipes[STREAMS];
    VEC(char) texts[STREAMS];
    GError *error;
} Running;

static void prepare(gpointer data) {
    const Running *running = data;
    setpgid(0, 0);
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
    GPid pid;
    return g_spawn_async_with_pipes_and_fds(child->folder, child->argv, (const char *const *)settings,
                                            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
                                            prepare, running, running->input, -1, -1, NULL, NULL, 0, &pid, NULL,
                                            &running->pipes[OUT].fd, &running->pipes[ERR].fd, &running->error)
               ? pid
               : 0;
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

static bool ends_in_time(Arena *arena, Running *running, pid_t pid) {
    while (!has_ended(pid) && !said_too_much(running)) {
        if (running->child.deadline && g_get_monotonic_time() >= running->child.deadline) return false;
        if (running->pipes[OUT].fd < 0 && running->pipes[ERR].fd < 0)
            g_usleep(LAST_LOOK_MICROSECONDS);
        else
            take_output(arena, running, LOOK_MILLISECONDS);
    }
    return true;
}

bool child_run(Arena *arena, Diag *diag, Child child, ChildResult *result) {
    *result = (ChildResult){.out = "", .err = "", .status = -1};
    Running running = {child, getpid(), open(child.input ? child.input : "/dev/null", O_RDONLY | O_CLOEXEC),
                       .pipes = {{.events = POLLIN}, {.events = POLLIN}}};
    if (running.input < 0) return diag_error(diag, NOWHERE, "cannot run '%s': %s", child.argv[0], g_strerror(errno));
    pid_t pid = scratch_start_group(start, &running);
    close(running.input);
    g_autoptr(GError) error = running.error;
    if (!pid) return diag_error(diag, NOWHERE, "cannot run '%s': %s", child.argv[0], error->message);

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
