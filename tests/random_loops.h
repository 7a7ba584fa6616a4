/* Random kernels whose loops run as often as their third parameter says, or as launch control gives them tiles. */
#ifndef WARPSPIN_TESTS_RANDOM_LOOPS_H
#define WARPSPIN_TESTS_RANDOM_LOOPS_H
#include "base/arena.h"
#include <stdbool.h>

typedef enum {
    LOOP_STORES,
    LOOP_CP_ASYNC,
    LOOP_BULK,
    LOOP_MULTICAST,
    LOOP_WGMMA,
    LOOP_TCGEN05,
    LOOP_SYNCTHREADS,
    LOOP_NAMED_BARRIERS,
    LOOP_FAMILIES
} LoopFamily;

typedef struct {
    LoopFamily family;
    const char *body;  /* for tests/kernels/frame.ptx */
    const char *flags; /* all but the parameter, or under launch control the grid */
    unsigned period;   /* in sizes: after it every ring is back at its first stage and parity */
    bool has_launch_control, is_damaged, has_stray_store;
} LoopProtocol;

/* Damage that strikes at some round or size does so later by `delay`. */
LoopProtocol random_loop_protocol(Arena *arena, unsigned seed, unsigned delay);
const char *loop_family_name(LoopFamily family);

#endif
