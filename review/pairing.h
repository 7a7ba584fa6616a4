/* Pairs each finding of the old kernel with at most one of the new. In doubt a finding counts as introduced. */
#ifndef WARPSPIN_REVIEW_PAIRING_H
#define WARPSPIN_REVIEW_PAIRING_H
#include "reports/report.h"
#include "skeleton/skeleton.h"

typedef struct {
    const Report *report;
    const Skeleton *skeleton; /* NULL if it could not be made; then only the text of the source can pair an error */
} Version;

/* For each new finding, 1 + the index of the old one that it is, or 0. */
Indexes pair_findings(Arena *arena, Version old, Version new);

#endif
