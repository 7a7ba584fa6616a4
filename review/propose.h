/* The small changes that might remove a finding. Nothing here knows whether they do. */
#ifndef WARPSPIN_REVIEW_PROPOSE_H
#define WARPSPIN_REVIEW_PROPOSE_H
#include "reports/report.h"
#include "review/edit.h"

/* The likelier come first. They do not point into the skeleton. */
Proposals propose(Arena *arena, const Skeleton *skeleton, const Finding *finding, bool is_for_ptx);

#endif
