/* Reads a protocol in Promela: a sketch that is written by hand, or a model that was printed. See docs/models.md. */
#ifndef WARPSPIN_SKETCH_SKETCH_H
#define WARPSPIN_SKETCH_SKETCH_H
#include "base/diag.h"
#include "skeleton/skeleton.h"

/* Each of `defines` is NAME or NAME=VALUE. On failure, fills diag and returns NULL. */
const Skeleton *sketch_read(Arena *arena, Diag *diag, const char *path, Strings defines, unsigned timeout_seconds);

#endif
