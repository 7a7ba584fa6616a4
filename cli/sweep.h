/* Sweeps: `--arg 3=0..8` stands for nine sets of launch flags. So does capture's `--sweep n=0..8`. */
#ifndef WARPSPIN_CLI_SWEEP_H
#define WARPSPIN_CLI_SWEEP_H
#include "launch/launch.h"

enum { MOST_SWEEP_POINTS = 256 };

typedef struct {
    LaunchFlags flags;
    const char *label; /* "--arg 3=5 --arg 4=0"; NULL without a sweep */
} SweepPoint;
typedef VEC(SweepPoint) SweepPoints;

/* Every combination, smallest first; the first sweep varies slowest. Without a sweep there is one point. */
bool sweep_expand(Arena *arena, Diag *diag, LaunchFlags flags, SweepPoints *points);

#endif
