/* The one error that bad input gets: its place and its cause. Only the command line prints it. */
#ifndef WARPSPIN_BASE_DIAG_H
#define WARPSPIN_BASE_DIAG_H
#include <stdbool.h>

/* A NULL file, or a line or column of 0, is left out of the message. */
typedef struct {
    const char *file;
    int line, column;
} Loc;

#define NOWHERE ((Loc){0})

typedef struct {
    bool failed;
    bool is_limit;   /* time or memory ran out, which is no fault of the input */
    char text[8192]; /* "file:line:column: error: cause" */
} Diag;

/* Keeps the first error only. Returns false, so that a caller can `return diag_error(...)`. */
bool diag_error(Diag *diag, Loc loc, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* The same for a limit that was reached. */
bool diag_limit(Diag *diag, const char *cause);
/* The error without its place. */
const char *diag_cause(const Diag *diag);

#endif
