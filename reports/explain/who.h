/* The subject of a sentence: a CTA, some warps or some lanes, with the names of their roles. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_WHO_H
#define WARPSPIN_REPORTS_EXPLAIN_WHO_H
#include "skeleton/role_names.h"

typedef struct {
    uint32_t cta;
    bool names_cta;
    Warps warps;            /* none for the CTA as a whole */
    Lanes lanes;            /* 0 for all */
    const RoleNames *roles; /* may be NULL */
} Who;

/* "loader (CTA 1 warp 0 lane 0)", "reader (warps 4-7), warp 8" */
const char *who_text(Arena *arena, Who who);
/* NULL if all warps have the same name, which then says nothing. */
const RoleNames *distinctive_role_names(Arena *arena, const Skeleton *skeleton);

#endif
