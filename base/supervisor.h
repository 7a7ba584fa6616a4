/* The one place where --timeout and --memory are enforced. A task runs in a worker, which is a copy of this process.
 * Its supervisor watches the clock and the memory of the worker and its children, and stops it whatever it is doing.
 * That comes a little after the limit, so that a stage which minds the limit itself can end first and keep what it
 * has found. */
#ifndef WARPSPIN_BASE_SUPERVISOR_H
#define WARPSPIN_BASE_SUPERVISOR_H
#include "base/parallel.h"
#include <stdint.h>

/* Returns its result as text: nothing else that it does to memory is seen outside. Fails by filling the task's diag. */
typedef const char *WorkerBody(const Task *task, void *data);

typedef struct {
    size_t count;
    unsigned jobs;
    unsigned seconds, memory_mib; /* for each task */
    WorkerBody *body;
    void *data;
    void (*progress)(size_t done, void *data); /* may be NULL */
    /* The microseconds that each task has used before it starts. If NULL, those that the caller has used. */
    const int64_t *spent;
    int64_t origin; /* if not 0, the time of every task counts from this monotonic time instead */
} Batch;

typedef struct {
    const char *result;  /* NULL if the task was stopped */
    const char *stopped; /* then why: the limit, the stage and the flag that helps */
    int64_t spent;       /* microseconds, with those from before it started */
} WorkerEnd;

/* One end for each task. NULL if a task failed, and diag is then as from parallel_run. No other thread may be at work.
 * A caller that is a worker itself is paused from here on. */
const WorkerEnd *supervisor_run(Arena *arena, Diag *diag, Batch batch);

/* The rest is for a worker, and does no harm elsewhere. */

/* Names what it does from now on, in a string literal that can follow "while". Returns the stage before. */
const char *worker_enter(const char *stage);

/* Suspends both limits, for a step that has its own or that waits for the user. */
void worker_pause(void);
void worker_resume(void);
/* Resumes with all of its time. */
void worker_restart(void);

/* What is left of a timeout, for a stage that minds the limit itself: from 1 to `seconds`. */
unsigned worker_seconds_left(unsigned seconds);
/* `mib`, less the fraction of the limit that the worker itself now holds: at least 1. */
unsigned worker_memory_left(unsigned mib);
/* Whether it holds all that it may. It is stopped only some way past that. */
bool worker_is_at_memory_limit(void);

/* For when the system refuses memory. Any thread may call it. Outside a worker, the process ends as inconclusive. */
_Noreturn void worker_out_of_memory(void);

#endif
