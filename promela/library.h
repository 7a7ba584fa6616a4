/* The Promela library of models/, which is built into the program. */
#ifndef WARPSPIN_PROMELA_LIBRARY_H
#define WARPSPIN_PROMELA_LIBRARY_H
#include "base/arena.h"
#include <stdint.h>

/* The text of sketch.pml and of warpspin.pml has this. */
#define LIBRARY_MARK "#define WARPSPIN_SKETCH_PML"
/* In the text of sketch.pml, this ends each name that is not for sketches, so that a sketch is free to use it. */
#define LIBRARY_SUFFIX "__ws"

/* A file of the library, with the text of all that it includes in place, once each. */
const char *library_text(Arena *arena, const char *name);
/* Changes with the search that `check` runs. */
uint64_t library_hash(void);

#endif
