/* Whole programs, as capture folders that are written by hand. written_programs.c lists the kernels and buffers. */
#ifndef WARPSPIN_TESTS_WRITTEN_PROGRAMS_H
#define WARPSPIN_TESTS_WRITTEN_PROGRAMS_H
#include "tests/harness.h"

/* An item is "KERNEL AB", "clear A", "move AB" or "opaque A", and then any of: <N, after item N; ~N, its dependent
 * launch; ?N, after it only in this run of the host's threads; @N, on device N. Each has a stream of its own. What
 * starts with < is XML already. `items` ends with NULL. Returns the folder. */
const char *write_program(Arena *arena, const char *const *items);

#endif
