/* Runs another program to its end or to a deadline, with no shell. Neither it nor any process that it starts outlives
 * the call or, as base/scratch.h tells, a signal. Any thread may call this. */
#ifndef WARPSPIN_BASE_CHILD_H
#define WARPSPIN_BASE_CHILD_H
#include "base/arena.h"
#include "base/diag.h"
#include <stdint.h>

/* A child that prints more is killed. */
enum { MOST_CHILD_OUTPUT = 256 << 20 };

typedef struct {
    const char *const *argv; /* ends with NULL; a first word with no slash is looked up in PATH */
    const char *folder;      /* its working folder and its TMPDIR, from scratch_folder; NULL keeps ours */
    const char *input;       /* the path of its standard input; NULL is empty */
    int64_t deadline;        /* as g_get_monotonic_time counts; 0 is none */
    unsigned memory_mib;     /* the address space of each of its processes; 0 is no limit */
    /* It sets its own PR_SET_PDEATHSIG and needs no limit, so it can start with no fork, whose cost grows with our
     * memory. It is named by its path, keeps our environment, and all that it prints is `out`. */
    bool guards_itself;
} Child;

typedef struct {
    const char *out, *err; /* in the C locale; never NULL */
    bool succeeded;        /* it exited with 0, and all its output is here */
    bool timed_out, said_too_much;
    int status; /* if it exited, else -1 */
    int signal; /* that ended it, else 0 */
} ChildResult;

/* False, with the cause in diag, only if the program could not be started. */
bool child_run(Arena *arena, Diag *diag, Child child, ChildResult *result);
/* Likewise for a program of the user's. It has that environment and our standard input, no address in it is
 * randomized, and what it prints is appended to the file `log`. */
bool child_run_logged(Arena *arena, Diag *diag, Child child, const char *const *environment, const char *log,
                      ChildResult *result);

#endif
