/* The files that a report points into: what they are called, and what their lines say. */
#ifndef WARPSPIN_REPORTS_SOURCES_H
#define WARPSPIN_REPORTS_SOURCES_H
#include "base/map.h"
#include "base/site.h"
#include "base/vec.h"
#include "skeleton/inlining.h"
#include <stdbool.h>

/* Reads each file once. Only `arena` needs setting. */
typedef struct {
    Arena *arena;
    const char *ptx_path; /* relative names are also tried beside it; may be NULL */
    Map index;            /* from a path to 1 + its place in `files` */
    VEC(Strings) files;
} Sources;

/* A line without the space around it, or NULL if it cannot be read. */
const char *source_text(Sources *sources, const char *file, int line);
/* The whole statement that starts at a frame's line, on one line; or NULL likewise. */
const char *source_statement(Sources *sources, const SourceLine *frame);
/* How many earlier lines of the file have the same text as this one, which must be readable. */
unsigned source_repeats(Sources *sources, const char *file, int line);

/* The path in messages and reports of PTX that was made from a source or a program and then removed. */
const char *unkept_name(Arena *arena, const char *origin);
/* That source or program, or NULL for any other path. */
const char *unkept_origin(Arena *arena, const char *ptx_path);

/* Without "..", and relative to the current folder if it lies there. */
const char *tidy_path(Arena *arena, const char *path);

#endif
