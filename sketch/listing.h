/* What the library's macros print when SPIN runs a model. */
#ifndef WARPSPIN_SKETCH_LISTING_H
#define WARPSPIN_SKETCH_LISTING_H
#include "base/diag.h"
#include "base/vec.h"

/* See models/messages.h. */
typedef struct {
    const char *name; /* of the statement, or of the array that it declares; NULL for a clause */
    int line, verb, a, b, c, d, e, f;
} Message;

typedef struct {
    VEC(Message) messages;
    Strings lines; /* of the model's text */
} Transcript;

/* Fails unless the model has exactly one run, which ends without an error. */
bool sketch_list(Arena *arena, Diag *diag, const char *path, Strings defines, unsigned timeout_seconds,
                 Transcript *transcript);

#endif
