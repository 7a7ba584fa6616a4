/* A warp's script is its lines in the order in which it first reaches them. Accesses are in it only to show what a
 * release has moved past. */
#ifndef WARPSPIN_REVIEW_SCRIPT_H
#define WARPSPIN_REVIEW_SCRIPT_H
#include "review/warp_map.h"

enum { SHOWN_PARITIES = 8, LANDMARKS = 5 };

typedef struct Line {
    const Op *op;     /* the first that ran there */
    const Site *site; /* with its wrappers marked */
    uint64_t route;
    const char *words; /* what it does */
    /* Hashes of its text, and of the source and the PTX on either side; 0 if unknown. They tell like lines apart. */
    uint64_t landmarks[LANDMARKS];
    unsigned runs;
    char parities[SHOWN_PARITIES + 1]; /* of a wait's first runs, as digits */
    /* These are set by align_scripts. */
    const struct Line *partner; /* in the other script */
    bool is_moved;
    size_t steps_before; /* the aligned lines before it that are not accesses */
} Line;
typedef VEC(Line) Script;

typedef struct {
    Script of[WARP_SIZE]; /* by index within a CTA, over all CTAs */
    Warps cut_short;      /* those that hang or stop in some CTA, so that the rest of their script is unknown */
} Scripts;

Scripts scripts_of(Arena *arena, const WarpMap *map);
/* Pairs lines by what they do and by the functions that they lie in, never by line numbers. */
void align_scripts(Script old, Script new);
/* Equal for sites that are inlined through the same files and functions, on whatever lines. */
uint64_t route_hash(Arena *arena, const Site *site);

#endif
