#include "base/supervisor.h"

#include "base/resident.h"
#include "base/scratch.h"
#include "base/status.h"
#include "base/vec.h"
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* The promise is 10% or 2 s over the time, whichever is more, and a quarter over the memory. A worker is stopped well
 * within that, since noticing and stopping take time too. */
enum { GRACE_PERCENT = 7, LEAST_GRACE_MICROSECONDS = 1400 * 1000, MEMORY_GRACE_DIVISOR = 10 };
/* The next look comes before a worker that grows this fast could use up its room. */
enum { FASTEST_BYTES_PER_MILLISECOND = 8 << 20, LONGEST_LOOK_MILLISECONDS = 50 };
enum { CHUNK = 64 * 1024 };

/* The page that a worker shares with its supervisor. */
typedef struct {
    _Atomic(const char *) stage; /* a literal has the same address in both */
    _Atomic int64_t origin;      /* when its clock showed zero, in monotonic microseconds */
    atomic_bool is_paused;
    atomic_bool was_refused_memory, has_finished;
    Diag diag;
} Board;

/* This process as a worker. `board` is NULL if it is none. */
static struct {
    Board *board;
    unsigned seconds, memory_mib;
    int64_t paused_at;
} self;

static int64_t own_time(void) {
    if (!self.board) return 0;
    return (self.board->is_paused ? self.paused_at : g_get_monotonic_time()) - self.board->origin;
}

const char *worker_enter(const char *stage) { return self.board ? atomic_exchange(&self.board->stage, stage) : stage; }

void worker_pause(void) {
    if (!self.board || self.board->is_paused) return;
    self.paused_at = g_get_monotonic_time();
    self.board->is_paused = true;
}

static void set_clock(int64_t spent) {
    if (!self.board) return;
    self.board->origin = g_get_monotonic_time() - spent;
    self.board->is_paused = false;
}

void worker_resume(void) { set_clock(own_time()); }
void worker_restart(void) { set_clock(0); }

unsigned worker_seconds_left(unsigned seconds) {
    if (!self.board) return seconds;
    int64_t left = (int64_t)self.seconds - (own_time() + G_USEC_PER_SEC / 2) / G_USEC_PER_SEC;
    return (unsigned)CLAMP(left, 1, (int64_t)seconds);
}

unsigned worker_memory_left(unsigned mib) {
    if (!self.board) return MAX(mib, 1);
    uint64_t held_mib = MIN(resident_bytes(getpid()) >> 20, self.memory_mib);
    return (unsigned)MAX(mib * (self.memory_mib - held_mib) / self.memory_mib, 1);
}

bool worker_is_at_memory_limit(void) { return self.board && resident_bytes(getpid()) >> 20 >= self.memory_mib; }

void worker_out_of_memory(void) {
    if (!self.board) {
        fputs("warpspin: inconclusive: out of memory\n", stderr);
        exit(STATUS_INCONCLUSIVE);
    }
    self.board->was_refused_memory = true;
    scratch_leave_worker();
}

/* A place for one worker at a time. */
typedef struct {
    pid_t pid; /* 0 while it is free */
    size_t index;
    unsigned jobs;
    Board *board;
    int pipe; /* brings the result, and its end tells of the worker's */
    VEC(char) result;
} Slot;

typedef struct {
    Arena *arena;
    Batch batch;
    WorkerEnd *ends;
    Slot *slots;
    size_t slot_count;
    size_t started, done;
    Diag failure;
    size_t failed_index;
} Supervisor;

static _Noreturn void work(const Supervisor *supervisor, const Slot *slot, int pipe) {
    const Batch *batch = &supervisor->batch;
    self.board = slot->board;
    self.seconds = batch->seconds;
    self.memory_mib = batch->memory_mib;
    Task task = {arena_new(), &slot->board->diag, slot->index, slot->jobs};
    const char *result = batch->body(&task, batch->data);
    worker_pause();
    FILE *stream = fdopen(pipe, "w");
    slot->board->has_finished = task.diag->failed || (stream && fputs(result, stream) >= 0 && fflush(stream) == 0);
    scratch_leave_worker();
}

static void fail(Supervisor *supervisor, size_t index, const Diag *diag) {
    if (supervisor->failure.failed && supervisor->failed_index < index) return;
    supervisor->failure = *diag;
    supervisor->failed_index = index;
}

/* False, with errno set, if the system refuses. */
static bool start_worker(Supervisor *supervisor, Slot *slot) {
    const int64_t *spent = supervisor->batch.spent;
    memset(slot->board, 0, sizeof *slot->board);
    slot->board->stage = "starting";
    slot->board->origin = g_get_monotonic_time() - (spent ? spent[slot->index] : own_time());
    if (supervisor->batch.origin) slot->board->origin = supervisor->batch.origin;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return false;
    pid_t pid = scratch_fork_worker();
    if (pid == 0) work(supervisor, slot, ends[1]);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    slot->pid = pid;
    slot->pipe = ends[0];
    slot->result.count = 0;
    return true;
}

static void fill_slots(Supervisor *supervisor) {
    for (Slot *slot = supervisor->slots; slot < supervisor->slots + supervisor->slot_count; slot++) {
        if (slot->pid || supervisor->failure.failed || supervisor->started == supervisor->batch.count) continue;
        slot->index = supervisor->started;
        if (start_worker(supervisor, slot)) {
            supervisor->started++;
        } else if (supervisor->started == supervisor->done) {
            /* While others run, a process that the system refuses only costs time. */
            diag_error(&supervisor->failure, NOWHERE, "cannot start a process: %s", g_strerror(errno));
        }
    }
}

/* The worker is gone. It has a result unless `stopped` says why not. */
static void conclude(Supervisor *supervisor, Slot *slot, const char *stopped) {
    WorkerEnd *end = &supervisor->ends[slot->index];
    *end = (WorkerEnd){.stopped = stopped, .spent = g_get_monotonic_time() - slot->board->origin};
    if (!stopped) end->result = arena_strndup(supervisor->arena, slot->result.at, slot->result.count);
    if (!stopped && slot->board->diag.failed) fail(supervisor, slot->index, &slot->board->diag);
    close(slot->pipe);
    slot->pid = 0;
    supervisor->done++;
    if (supervisor->batch.progress) supervisor->batch.progress(supervisor->done, supervisor->batch.data);
}

/* NULL if it finished. A library may abort or exit when memory is refused, and the kernel may kill. */
static const char *why_it_ended(Arena *arena, const Board *board, int status) {
    if (board->has_finished) return NULL;
    if (board->was_refused_memory)
        return arena_printf(arena,
                            "the system refused memory while %s, before --memory was reached; allow the process more "
                            "or make the launch smaller",
                            board->stage);
    const char *how = WIFSIGNALED(status) ? arena_printf(arena, "signal %d", WTERMSIG(status))
                                          : arena_printf(arena, "status %d", WEXITSTATUS(status));
    return arena_printf(arena,
                        "the check ended with %s while %s; either the system has less memory than --memory, or this "
                        "is a bug in warpspin",
                        how, board->stage);
}

static void take_result(Supervisor *supervisor, Slot *slot) {
    __typeof__(slot->result) *text = &slot->result;
    while (text->capacity < text->count + CHUNK)
        text->at = vec_with_room(supervisor->arena, text->at, text->capacity, &text->capacity, 1);
    ssize_t size = read(slot->pipe, text->at + text->count, CHUNK);
    if (size > 0) text->count += (size_t)size;
    if (size != 0) return;
    int status = scratch_await_worker(slot->pid);
    conclude(supervisor, slot, why_it_ended(supervisor->arena, slot->board, status));
}

/* Stops a worker that is past a limit. Returns the milliseconds until it needs another look. */
static int enforce_limits(Supervisor *supervisor, Slot *slot) {
    const Batch *batch = &supervisor->batch;
    if (slot->board->is_paused) return LONGEST_LOOK_MILLISECONDS;
    int64_t time = (int64_t)batch->seconds * G_USEC_PER_SEC;
    int64_t grace = MAX(time * GRACE_PERCENT / 100, LEAST_GRACE_MICROSECONDS);
    bool is_late = g_get_monotonic_time() - slot->board->origin > time + grace;
    int64_t memory = (int64_t)batch->memory_mib << 20;
    int64_t room = memory + memory / MEMORY_GRACE_DIVISOR - (int64_t)resident_bytes_with_children(slot->pid);
    if (!is_late && room >= 0) return (int)CLAMP(room / FASTEST_BYTES_PER_MILLISECOND, 1, LONGEST_LOOK_MILLISECONDS);

    const char *stage = slot->board->stage;
    scratch_stop_worker(slot->pid);
    const char *limit = is_late ? "time" : "memory", *flag = is_late ? "--timeout" : "--memory";
    conclude(supervisor, slot,
             arena_printf(supervisor->arena, "%s ran out while %s; raise %s from %u or make the launch smaller", limit,
                          stage, flag, is_late ? batch->seconds : batch->memory_mib));
    return 0;
}

static void watch_slots(Supervisor *supervisor, struct pollfd *pipes) {
    int milliseconds = LONGEST_LOOK_MILLISECONDS;
    for (size_t i = 0; i < supervisor->slot_count; i++) {
        Slot *slot = &supervisor->slots[i];
        int until_next_look = slot->pid ? enforce_limits(supervisor, slot) : milliseconds;
        milliseconds = MIN(milliseconds, until_next_look);
        pipes[i] = (struct pollfd){.fd = slot->pid ? slot->pipe : -1, .events = POLLIN};
    }
    if (poll(pipes, supervisor->slot_count, milliseconds) <= 0) return;
    for (size_t i = 0; i < supervisor->slot_count; i++)
        if (pipes[i].revents) take_result(supervisor, &supervisor->slots[i]);
}

const WorkerEnd *supervisor_run(Arena *arena, Diag *diag, Batch batch) {
    g_assert(batch.jobs && batch.seconds && batch.memory_mib);
    size_t slot_count = CLAMP(batch.count, 1, batch.jobs);
    Board *boards = mmap(NULL, slot_count * sizeof *boards, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (boards == MAP_FAILED) worker_out_of_memory();
    Supervisor supervisor = {arena, batch, NEW_ARRAY(arena, WorkerEnd, batch.count), NEW_ARRAY(arena, Slot, slot_count),
                             .slot_count = slot_count};
    for (size_t i = 0; i < slot_count; i++) {
        size_t share = batch.jobs / slot_count + (i < batch.jobs % slot_count);
        supervisor.slots[i] = (Slot){.jobs = (unsigned)share, .board = &boards[i]};
    }
    struct pollfd *pipes = NEW_ARRAY(arena, struct pollfd, slot_count);
    worker_pause();
    for (fill_slots(&supervisor); supervisor.done < supervisor.started; fill_slots(&supervisor))
        watch_slots(&supervisor, pipes);
    munmap(boards, slot_count * sizeof *boards);
    if (!supervisor.failure.failed) return supervisor.ends;
    if (!diag->failed) *diag = supervisor.failure;
    return NULL;
}
