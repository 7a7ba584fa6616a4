#include "base/parallel.h"

#include <glib.h>
#include <stdatomic.h>

typedef struct {
    TaskBody *body;
    void *data;
    size_t count;
    atomic_size_t next;
} Queue;

typedef struct {
    Queue *queue;
    Task task;
    GThread *thread;
} Worker;

static gpointer work(gpointer data) {
    Worker *worker = data;
    Queue *queue = worker->queue;
    while ((worker->task.index = atomic_fetch_add(&queue->next, 1)) < queue->count) {
        queue->body(&worker->task, queue->data);
        if (!worker->task.diag->failed) continue;
        atomic_store(&queue->next, queue->count);
        break;
    }
    return NULL;
}

bool parallel_run(Arena *arena, Diag *diag, size_t count, unsigned jobs, TaskBody *body, void *data) {
    Queue queue = {body, data, count, 0};
    unsigned threads = (unsigned)MAX(MIN(count, jobs), 1);
    Worker *workers = NEW_ARRAY(arena, Worker, threads);
    for (unsigned i = 0; i < threads; i++) {
        unsigned share = jobs / threads + (i < jobs % threads);
        workers[i] = (Worker){&queue, {arena_within(arena), NEW(arena, Diag), .jobs = MAX(share, 1)}, NULL};
    }
    /* The caller is a worker too, so a thread that the system refuses only costs time. */
    for (unsigned i = 1; i < threads; i++) workers[i].thread = g_thread_try_new("task", work, &workers[i], NULL);
    work(workers);
    const Task *failed = NULL;
    for (Worker *worker = workers; worker < workers + threads; worker++) {
        if (worker->thread) g_thread_join(worker->thread);
        if (worker->task.diag->failed && (!failed || worker->task.index < failed->index)) failed = &worker->task;
    }
    if (failed && !diag->failed) *diag = *failed->diag;
    return !failed;
}
