/* What the library's macros print when SPIN runs a sketch. */
#ifndef WARPSPIN_SKETCH_LISTING_H
#define WARPSPIN_SKETCH_LISTING_H
#include "base/diag.h"
#include "base/vec.h"

enum { MOST_ARGUMENTS = 3 };

/* One use of a macro. */
typedef struct {
    const char *verb, *name; /* only a declaration has a name */
    int line, warp, lanes, arguments[MOST_ARGUMENTS];
} Entry;
typedef VEC(Entry) Listing;

/* Fails unless the sketch has exactly one run, which ends without an error. */
bool sketch_list(Arena *arena, Diag *diag, const char *path, Strings defines, unsigned timeout_seconds,
                 Listing *listing);

#endif
