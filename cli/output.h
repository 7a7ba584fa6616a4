/* Where a command's result goes. A file is written whole or not at all. */
#ifndef WARPSPIN_CLI_OUTPUT_H
#define WARPSPIN_CLI_OUTPUT_H
#include "base/diag.h"
#include "skeleton/skeleton.h"
#include <stdio.h>

/* Need not check its writes. */
typedef void Producer(FILE *to, const void *data);

/* A NULL path is standard output, in all of these. */
bool output_write(Diag *diag, const char *path, Producer *produce, const void *data);
bool output_text(Diag *diag, const char *path, const char *text);
bool output_skeleton(Diag *diag, const char *path, const Skeleton *skeleton);
/* Makes the folder, with its parents, unless it is there. */
bool output_folder(Diag *diag, const char *path);
/* To fail before a long check: the path can be written, and is none of the run's inputs (each a path or NULL). */
bool output_is_possible(Diag *diag, const char *path, Strings inputs);
/* Whether a person reads the stream as it is written. */
bool is_terminal(FILE *stream);

#endif
