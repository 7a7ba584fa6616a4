/* Sketches: protocols written by hand in Promela, with the library models/sketch.pml. See docs/sketches.md. */
#ifndef WARPSPIN_SKETCH_SKETCH_H
#define WARPSPIN_SKETCH_SKETCH_H
#include "base/diag.h"
#include "skeleton/skeleton.h"

/* Each of `defines` is NAME or NAME=VALUE. On failure, fills diag and returns NULL. */
const Skeleton *sketch_read(Arena *arena, Diag *diag, const char *path, Strings defines, unsigned timeout_seconds);

#endif
