/* Whether the program's other threads have run, as the kernel tells [proc_pid_status(5)]. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_SLEEPERS_H
#define WARPSPIN_CAPTURE_PRELOAD_SLEEPERS_H
#include "base/vec.h"
#include <stdbool.h>

typedef struct {
    const char *path; /* of its status */
    uint64_t naps;    /* how often it has gone to sleep; 0 if it is awake */
} Sleeper;
typedef VEC(Sleeper) Sleepers;

/* Returns all other threads once each sleeps or is held up at a call of CUDA. It gives up on one that spins. */
Sleepers await_sleepers(Arena *arena);
bool has_any_woken(const Sleepers *sleepers);

#endif
