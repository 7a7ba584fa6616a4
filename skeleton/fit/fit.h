/* Fitting a formula to samples. Each strategy has a file, and returns NULL where it finds nothing; fit.c tries them in
 * turn. All take samples that `essential_samples` has reduced, and that differ in value. */
#ifndef WARPSPIN_SKELETON_FIT_FIT_H
#define WARPSPIN_SKELETON_FIT_FIT_H
#include "base/vec.h"
#include "skeleton/formula_tree.h"

typedef VEC(Sample) Samples;

/* ---- samples.c ---- */

/* What the samples range over. */
typedef struct {
    unsigned variables[MOST_VARIABLES]; /* those that vary, in order */
    unsigned variable_count;
    Point low, high;
    int64_t least, most; /* of the values */
} Extent;

Extent extent_of(Samples samples);
Samples copied_samples(Arena *arena, Samples samples);
/* Leaves one sample for each point. False, and the samples are spoilt, if two at one point disagree. */
bool merge_samples(Samples *samples);
/* A copy without the variables that the values do not depend on. */
Samples essential_samples(Arena *arena, Samples samples);
/* Sorts them into lines, along which only this variable changes, and grows. */
void sort_into_lines(Samples samples, unsigned variable);
bool are_in_line(const Sample *a, const Sample *b, unsigned variable);
/* Splits each value into a part that depends only on the variable and a part that does not depend on it. */
bool separate_variable(Arena *arena, Samples samples, unsigned variable, Samples *own, Samples *others);

/* Sums and products that wrap. A fitted formula is checked against its samples, which shows any overflow. */
static inline int64_t minus(int64_t a, int64_t b) { return (int64_t)((uint64_t)a - (uint64_t)b); }
static inline int64_t plus(int64_t a, int64_t b) { return (int64_t)((uint64_t)a + (uint64_t)b); }
static inline int64_t times(int64_t a, int64_t b) { return (int64_t)((uint64_t)a * (uint64_t)b); }

/* ---- The strategies ---- */

/* `base + 8 * (i % 2) + 100 * (i / 2)`, for samples in which only this variable varies. */
const Formula *fit_digits(Arena *arena, Samples samples, unsigned variable);
/* `base + 8 * ((8 * i + j) % 3)`, or `(8 * i + j) / 3 % 2`. */
const Formula *fit_ring(Arena *arena, Samples samples);
/* `warp == 8 && i >= 2`, or a disjunction: it holds just where the samples have this value. */
const Formula *fit_comparisons(Arena *arena, Samples samples, int64_t value);

/* How hard a formula is to read. */
size_t reading_cost(const Formula *formula);
/* The one that is easier to read, or else the first. Either may be NULL. */
const Formula *simpler(const Formula *first, const Formula *second);

#endif
