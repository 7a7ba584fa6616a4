/* Temporary folders and files that do not outlive the program. They go at exit, and on SIGINT, SIGTERM, SIGHUP or
 * SIGPIPE, which also kill the children of base/child.h before the program dies of that signal. Once such a signal
 * has come, no function here or there returns, so nothing is concluded from a child that was killed for it.
 * Any thread may call these. */
#ifndef WARPSPIN_BASE_SCRATCH_H
#define WARPSPIN_BASE_SCRATCH_H
#include "base/arena.h"
#include "base/diag.h"
#include <sys/types.h>

/* The absolute path of a new, private folder under $TMPDIR, or NULL with the cause in diag. */
const char *scratch_folder(Arena *arena, Diag *diag);
/* Writes a file in such a folder and returns its path, or NULL with the cause in diag. */
const char *scratch_write(Arena *arena, Diag *diag, const char *folder, const char *name, const void *bytes,
                          size_t size);

/* Replaces the XXXXXX that ends `path` and opens that new file for writing. Returns -1 and sets errno if it cannot. */
int scratch_draft(char *path, int mode);
/* Renames a draft, which is then no longer temporary. Returns false and sets errno if it cannot. */
bool scratch_keep(const char *draft, const char *path);

/* Makes a folder that the caller has just created temporary. With `only_if_empty` it goes last, and stays if it then
 * holds anything. */
void scratch_adopt(const char *path, bool only_if_empty);

/* Removes a draft, or a temporary folder. NULL is allowed. */
void scratch_remove(const char *path);

/* For base/child.c. `start` returns the leader of a new process group, or 0. No signal is acted on meanwhile. */
pid_t scratch_start_group(pid_t (*start)(void *), void *data);
/* Kills what is left of the group, waits until it is gone, and returns the leader's wait status. */
int scratch_end_group(pid_t leader);

/* For base/supervisor.c. As fork, but the worker has temporary files and children of its own, and does not outlive
 * this process. */
pid_t scratch_fork_worker(void);
/* Ends the worker that calls it. */
_Noreturn void scratch_leave_worker(void);
/* Returns the wait status of a worker that is ending. If one of the signals above ended it, that ends us too. */
int scratch_await_worker(pid_t worker);
/* Returns once it is gone, with its children and its files. */
void scratch_stop_worker(pid_t worker);

#endif
