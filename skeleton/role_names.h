/* What to call each warp: "read_chunks", "loader". */
#ifndef WARPSPIN_SKELETON_ROLE_NAMES_H
#define WARPSPIN_SKELETON_ROLE_NAMES_H
#include "skeleton/warps.h"

typedef struct {
    const char *of[WARP_SIZE]; /* by index within a CTA; NULL where neither the user nor the inlining chains give one */
} RoleNames;

/* The names are copies, which outlive the skeleton. */
RoleNames role_names(Arena *arena, const Skeleton *skeleton);

#endif
