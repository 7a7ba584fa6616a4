/* What a model's text says that SPIN does not pass on: strings, the source lines in comments, the names of proctypes.
 */
#ifndef WARPSPIN_SKETCH_SOURCE_H
#define WARPSPIN_SKETCH_SOURCE_H
#include "base/vec.h"
#include <stdbool.h>

/* A group of the first match, or NULL. */
const char *matched(Arena *arena, const char *pattern, const char *text, int group);

/* Lines count from 1. One that does not exist is empty. */
Strings split_lines(Arena *arena, const char *text);
/* The string literal with this index on the line, or "". */
const char *string_on_line(Arena *arena, const Strings *lines, int line, unsigned index);
/* Whether the line ends in a comment that starts with FILE:LINE. */
bool source_on_line(Arena *arena, const Strings *lines, int line, const char **file, int *source_line);
/* The proctype that the line lies in, or NULL. */
const char *proctype_around(Arena *arena, const Strings *lines, int line);

#endif
