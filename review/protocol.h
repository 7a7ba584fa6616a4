/* How the synchronization of one skeleton differs from another's, in words. */
#ifndef WARPSPIN_REVIEW_PROTOCOL_H
#define WARPSPIN_REVIEW_PROTOCOL_H
#include "reports/review.h"
#include "skeleton/skeleton.h"

/* Fills the difference's `changes`, and may add to its `notes`. */
void compare_protocols(Arena *arena, const Skeleton *old, const Skeleton *new, Difference *difference);

#endif
