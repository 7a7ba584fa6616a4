/* Checks of a skeleton's program, for the suites that have skeletons to hand. */
#ifndef WARPSPIN_TESTS_FOLDED_H
#define WARPSPIN_TESTS_FOLDED_H
#include "skeleton/roles.h"
#include "tests/harness.h"

/* Flags that are not the launch's are left out. NULL if there is a launch file, or no skeleton. */
const Skeleton *extracted(Arena *arena, Diag *diag, const char *flags, const char *ptx);
/* The roles of all its CTAs. Asserts that running them gives back every warp's ops. */
RolePrograms folded_exactly(Arena *arena, const Skeleton *skeleton);
/* The path of a file that holds it. */
const char *written(const Skeleton *skeleton);
/* Asserts that its file gives the same ops, in the same order of time. */
void assert_survives_writing(Arena *arena, const Skeleton *skeleton);
/* Loops count as one, besides their bodies. */
size_t statement_count(RolePrograms roles);

#endif
