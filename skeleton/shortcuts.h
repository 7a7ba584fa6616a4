/* What a check may leave out because it cannot change the findings. Tests switch each off, and compare. */
#ifndef WARPSPIN_SKELETON_SHORTCUTS_H
#define WARPSPIN_SKELETON_SHORTCUTS_H

typedef enum {
    SHORTCUT_OUTLINE = 1 << 0,     /* one cluster runs for all of its kind */
    SHORTCUT_EQUAL_PARTS = 1 << 1, /* parts with the same ops are searched once */
    SHORTCUT_PAIRS = 1 << 2,       /* one pair of clusters stands for all that overlap at two sites */
    SHORTCUT_SLICE = 1 << 3,       /* only what steers the kernel is computed */
    SHORTCUT_PEEKS = 1 << 4,       /* a test that only skips a wait is taken to fail */
    SHORTCUT_COUNTS = 1 << 5,  /* orders of a counter's additions and tickets that the code cannot tell apart are one */
    SHORTCUT_SPINS = 1 << 8,   /* a spin is not tried early where it is known to reject the value */
    SHORTCUT_TICKETS = 1 << 9, /* orders of tickets that have the same last one are one scenario */
    SHORTCUT_EXCERPTS = 1 << 10,   /* a large part is searched a few clusters at a time */
    SHORTCUT_PASSES = 1 << 6,      /* cheaper runs come before the exact one; see check/passes.c */
    SHORTCUT_LASTS = 1 << 11,      /* a few clusters stand for all as the one with the last ticket */
    SHORTCUT_DRAWS = 1 << 12,      /* the result of a relaxed atomic is an unknown, which stands for all orders */
    SHORTCUT_STATUSES = 1 << 16,   /* a spin on what earlier clusters write gets any value that it accepts */
    SHORTCUT_RECALL = 1 << 17,     /* the outline skips a loop whose reads it has seen in other clusters */
    SHORTCUT_TABLES = 1 << 18,     /* a read of a table that repeats an earlier one leaves no op */
    SHORTCUT_ANY_DATA = 1 << 19,   /* large buffers whose values are given are first taken to be unknown */
    SHORTCUT_SMALLER = 1 << 20,    /* at a limit, a few clusters are searched for errors */
    SHORTCUT_TILE_SLOTS = 1 << 21, /* clusters that fill an array one behind another get footprints that are apart */
    SHORTCUT_PROOF = 1 << 15,      /* a graph stands for the scenarios of every length of a loop */
} Shortcut;

#endif
