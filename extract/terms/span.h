/* What a term can come to, found without the solver. Unlike a term's own bounds, a span may wrap past 0, has a stride,
 * and heeds the comparisons that guard the term or select within it. */
#ifndef WARPSPIN_EXTRACT_TERMS_SPAN_H
#define WARPSPIN_EXTRACT_TERMS_SPAN_H
#include "extract/terms/term.h"

/* `first`, and each `stride` after it up to `first + width`, modulo 2^64. The stride divides the width, and is 0 if and
 * only if that is. */
typedef struct {
    uint64_t first, width, stride;
} Span;

/* Holds the value for every input that makes `given` true. */
Span span_of(const Terms *terms, Value value, Value given);
/* True only if no input meets the condition, which is best a conjunction of comparisons. */
bool span_refutes(const Terms *terms, Value condition);
/* Keeps what lies from `first` to `last`, which may wrap. False, with the span as it was, if nothing does. */
bool span_clip(Span *span, uint64_t first, uint64_t last);
Span span_difference(Span a, Span b);

static inline bool span_is_within(Span span, uint64_t first, uint64_t last) {
    return span.width <= last - first && span.first - first <= last - first - span.width;
}

/* As `truncated`, with bounds from a span. They survive steps that go below 0 on the way, as a signed clamp does. */
Value tightly_truncated(Terms *terms, Value value, unsigned bits);
/* `low + distance` in so many bits, if that is at most `high`; otherwise some number between the two. They may wrap. */
Value confined(Terms *terms, Value distance, uint64_t low, uint64_t high, unsigned bits);

#endif
