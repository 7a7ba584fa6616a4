/* The seeds of a random test. WARPSPIN_SEEDS=FIRST..LAST asks for others than its own. */
#ifndef WARPSPIN_TESTS_SEEDS_H
#define WARPSPIN_TESTS_SEEDS_H
#include <stdbool.h>

typedef struct {
    unsigned first, last;
    bool are_asked_for;
} Seeds;

Seeds seeds_or_first(unsigned count);
/* Writes a kernel on which two checks disagree to WARPSPIN_KEEP, or else to the build folder, and says so. */
void keep_kernel(unsigned seed, const char *kernel, const char *summary);

#endif
