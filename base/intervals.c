#include "base/intervals.h"

#include <glib.h>

static int by_start(const void *a, const void *b) {
    return COMPARE(((const Interval *)a)->start, ((const Interval *)b)->start);
}

void intervals_tidy(Intervals *set) {
    VEC_SORT(*set, by_start);
    size_t kept = 0;
    VEC_EACH (interval, *set) {
        if (kept && interval->start <= set->at[kept - 1].end)
            set->at[kept - 1].end = MAX(set->at[kept - 1].end, interval->end);
        else
            set->at[kept++] = *interval;
    }
    set->count = kept;
}

/* Neighbouring lanes touch neighbouring bytes, so most intervals only extend the last. */
void intervals_add(Arena *arena, Intervals *set, Interval interval) {
    if (interval.start >= interval.end) return;
    Interval *last = set->count ? &VEC_LAST(*set) : NULL;
    if (last && last->start <= interval.start && interval.start <= last->end)
        last->end = MAX(last->end, interval.end);
    else
        VEC_PUSH(arena, *set, interval);
}

void intervals_unite(Arena *arena, Intervals *set, const Intervals *more) {
    VEC_EACH (interval, *more) intervals_add(arena, set, *interval);
    intervals_tidy(set);
}

/* The index of the first interval that ends after `point`. */
static size_t first_past(const Intervals *set, uint64_t point) {
    size_t low = 0;
    size_t high = set->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->at[middle].end <= point)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Interval intervals_first_common(const Intervals *a, const Intervals *b) {
    if (a->count > b->count) return intervals_first_common(b, a);
    VEC_EACH (interval, *a) {
        size_t index = first_past(b, interval->start);
        if (index == b->count) break;
        if (intervals_overlap(*interval, b->at[index])) return interval_common(*interval, b->at[index]);
    }
    return (Interval){0};
}

bool intervals_meet(const Intervals *a, const Intervals *b) { return intervals_first_common(a, b).end != 0; }

bool intervals_touch(const Intervals *set, Interval interval) {
    size_t index = first_past(set, interval.start);
    return index < set->count && intervals_overlap(set->at[index], interval);
}

bool intervals_cover(const Intervals *set, Interval interval) {
    size_t index = first_past(set, interval.start);
    return index < set->count && set->at[index].start <= interval.start && interval.end <= set->at[index].end;
}

Intervals intervals_common(Arena *arena, const Intervals *a, const Intervals *b) {
    Intervals common = {0};
    VEC_EACH (interval, *a)
        for (size_t index = first_past(b, interval->start); index < b->count; index++) {
            if (b->at[index].start >= interval->end) break;
            intervals_add(arena, &common, interval_common(*interval, b->at[index]));
        }
    return common;
}

uint64_t intervals_size(const Intervals *set) {
    uint64_t size = 0;
    VEC_EACH (interval, *set) size += interval->end - interval->start;
    return size;
}
