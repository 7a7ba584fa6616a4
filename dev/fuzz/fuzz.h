/* What the libFuzzer targets share. Each is one file that defines fuzz_one. docs/evidence.md describes them. */
#ifndef WARPSPIN_FUZZ_FUZZ_H
#define WARPSPIN_FUZZ_FUZZ_H
#include "base/arena.h"
#include "base/diag.h"

/* Returns whether the reader took the input. It must have filled diag if, and only if, it did not. */
bool fuzz_one(Arena *arena, Diag *diag, const char *bytes, size_t size);

/* The path of a file with these bytes, for readers that take a path. The next call writes over it. */
const char *fuzz_file(const char *bytes, size_t size);

#endif
