/* What the tests against tests/recordings share. */
#ifndef WARPSPIN_TESTS_RECORDED_RUN_H
#define WARPSPIN_TESTS_RECORDED_RUN_H
#include "skeleton/skeleton.h"
#include "tests/harness.h"

typedef VEC(Strings) Recording;

/* The tab-separated fields of each line of tests/recordings/NAME.txt. */
Recording read_recording(Arena *arena, const char *name);
/* Runs the only kernel of `ptx`, under the children of a <launch> element. It must be followed to its end. */
const Skeleton *run_recorded(Arena *arena, Diag *diag, const char *ptx, const char *launch_elements);
/* As record.py makes it. */
const char *recorded_digest(Arena *arena, const void *bytes, size_t size);

#endif
