/* An instruction comes from a chain of inlined calls. This tells which lines of the chain are the user's own, and when
 * two instructions come from one place in the source. */
#ifndef WARPSPIN_SKELETON_INLINING_H
#define WARPSPIN_SKELETON_INLINING_H
#include "base/site.h"
#include "base/vec.h"
#include <stdbool.h>

typedef enum {
    ORIGIN_USER,
    ORIGIN_LIBRARY,   /* the body of a library's kernel */
    ORIGIN_PRIMITIVE, /* wrappers of single instructions, layout algebra and launch shims */
} Origin;

Origin file_origin(const char *file);

typedef VEC(const SourceLine *) Frames;

/* An inlining chain in two parts, each outermost first. A frame is `own` if no other is nearer to the user, so a
 * kernel that lies wholly in a library has own frames too. */
typedef struct {
    Frames own, library;
} Chain;

Chain site_chain(Arena *arena, const Site *site);
/* A path without its folders. */
const char *file_name(const char *path);

/* False for no place, and for a line of a sketch, whose number is in ptx_line too. */
bool site_has_ptx(const Site *site);

/* Whether two sites are one place in the source, as the copies in an unrolled loop are. */
bool is_same_place(const Site *a, const Site *b);
uint64_t place_hash(const Site *site);

#endif
