/* Half-open ranges of addresses, and the one test for whether two of them meet. */
#ifndef WARPSPIN_BASE_INTERVAL_H
#define WARPSPIN_BASE_INTERVAL_H
#include <stdbool.h>
#include <stdint.h>

/* From `start` up to, but not including, `end`. It must not wrap round. */
typedef struct {
    uint64_t start, end;
} Interval;

static inline Interval interval_at(uint64_t start, uint64_t length) { return (Interval){start, start + length}; }

static inline bool interval_holds(Interval interval, uint64_t point) {
    return interval.start <= point && point < interval.end;
}

/* It ends no later than it starts if the two do not overlap. */
static inline Interval interval_common(Interval a, Interval b) {
    return (Interval){a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end};
}

/* Whether some point lies in both. Intervals that only touch do not overlap, and an empty one overlaps none. */
static inline bool intervals_overlap(Interval a, Interval b) {
    Interval common = interval_common(a, b);
    return common.start < common.end;
}

#endif
