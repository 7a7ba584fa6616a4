/* Skeletons as XML, which people may edit. skeleton.xsd and docs/skeleton.md describe the format. */
#ifndef WARPSPIN_SKELETON_XML_H
#define WARPSPIN_SKELETON_XML_H
#include "base/diag.h"
#include "skeleton/skeleton.h"
#include <stdio.h>

/* Writes it as a program. The caller checks the stream for errors. */
void skeleton_write(FILE *to, const Skeleton *skeleton);
/* Every index and range of the result has been checked. On failure, fills diag and returns NULL. */
const Skeleton *skeleton_read(Arena *arena, Diag *diag, const char *path);
/* Likewise, with another limit than MOST_PROGRAM_OPS on the ops that roles and loops make. */
const Skeleton *skeleton_read_within(Arena *arena, Diag *diag, const char *path, uint32_t most_ops);
enum { MOST_PROGRAM_OPS = 1 << 25 };

/* The name of a file's root element, or NULL if the file does not start as XML. It reads no further. */
const char *xml_root_name(Arena *arena, const char *path);

#endif
