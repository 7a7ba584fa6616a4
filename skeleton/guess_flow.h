/* A flow for traces that come without one, such as those of a sketch or of a file of version 1. */
#ifndef WARPSPIN_SKELETON_GUESS_FLOW_H
#define WARPSPIN_SKELETON_GUESS_FLOW_H
#include "skeleton/fold.h"

/* Whether it has a position for each of their ops. */
bool flow_covers(const Flow *flow, Traces traces);
/* Its positions are by site, and the traces are told so. */
Flow guess_flow(Arena *arena, const Skeleton *skeleton, Traces traces);

#endif
