/* Where the global accesses of different clusters overlap and must be ordered, with few repeats of the same sort. */
#ifndef WARPSPIN_ANALYSIS_OVERLAPS_H
#define WARPSPIN_ANALYSIS_OVERLAPS_H
#include "analysis/cluster_kinds.h"

/* Consecutive bytes that one access touches, with lanes that synchronize together. */
typedef struct {
    Interval bytes;
    const Op *op;
    uint32_t cta;
    uint64_t likeness; /* equal for those that are ordered alike with any other */
} Span;

typedef void OverlapVisitor(void *data, const Span *a, const Span *b);

/* Visits each overlap, but that two clusters stand for all that have equal spans. False if it gives up on too many. */
bool sweep_overlaps(const Plan *whole, const ClusterKinds *kinds, OverlapVisitor *visit, void *data);

#endif
