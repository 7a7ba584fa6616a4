/* Runs numbered tasks on threads, and shares a number of jobs out among them. */
#ifndef WARPSPIN_BASE_PARALLEL_H
#define WARPSPIN_BASE_PARALLEL_H
#include "base/arena.h"
#include "base/diag.h"

/* No task that runs at the same time has the same arena or diag. The arena lasts as long as the caller's. */
typedef struct {
    Arena *arena;
    Diag *diag;
    size_t index;
    unsigned jobs; /* how many it may use itself */
} Task;

/* Fails by filling the task's diag. */
typedef void TaskBody(const Task *task, void *data);

/* No task starts after one has failed, and diag gets the error of the lowest index, as it would from a loop. */
bool parallel_run(Arena *arena, Diag *diag, size_t count, unsigned jobs, TaskBody *body, void *data);

#endif
