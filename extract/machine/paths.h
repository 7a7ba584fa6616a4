/* Running one warp. */
#ifndef WARPSPIN_EXTRACT_MACHINE_PATHS_H
#define WARPSPIN_EXTRACT_MACHINE_PATHS_H
#include "extract/machine/machine.h"

/* Runs until its lanes have all blocked or exited, or until it yields. */
void run_warp(Machine *machine, RunningWarp *warp, bool past_blocked_lanes);

#define LONG_LOOP "a long loop was followed only for its first rounds"

#endif
