/* A value as a constant plus multiples of atoms, which is exact modulo 2^64. An address that a scan gives is a count of
 * all the flags before it. Atoms are numbered as they are met, so such a count is a few runs however long it is. */
#ifndef WARPSPIN_EXTRACT_TERMS_COUNTS_H
#define WARPSPIN_EXTRACT_TERMS_COUNTS_H
#include "extract/terms/term.h"

enum { MOST_ATOM_RUNS = 128 };
/* Flags, which are 0 or 1, have the numbers below this. */
#define FIRST_OTHER_ATOM (UINT32_C(1) << 31)

/* Each atom from `first` up to `end`, times `factor`. */
typedef struct {
    uint32_t first, end;
    uint64_t factor;
} AtomRun;

/* Its runs are sorted and as long as they can be, and no factor is 0. Equal sums therefore have equal runs. */
typedef struct {
    uint64_t constant;
    size_t run_count;
    AtomRun runs[MOST_ATOM_RUNS];
} Count;
#define EACH_ATOM_RUN(run, count)                                                                                      \
    for (const AtomRun *run = (count)->runs; run < (count)->runs + (count)->run_count; run++)

/* Conditions that all hold. One that is known says nothing. */
typedef struct {
    Value at[2];
} Given;

/* Both ends included. */
typedef struct {
    int64_t least, most;
} CountExtremes;

struct Counts *counts_new(Arena *arena);

/* A count is large, so it is not zeroed as a whole. */
static inline void count_clear(Count *count) { count->constant = count->run_count = 0; }
/* Fills in what equals the value wherever `given` holds. */
void count_of(const Terms *terms, Value value, Given given, Count *count);
/* Adds a multiple of `other`. False, with nothing added, if that takes too many runs. */
bool count_add(Count *count, const Count *other, uint64_t factor);
/* Each flag that is given, or whose opposite is, becomes part of the constant. */
void count_put_in_given(const Terms *terms, Count *count, Given given);
/* 0 if it lacks that atom. */
uint64_t factor_of_atom(const Count *count, uint32_t number);
/* As whole numbers. False if they are too far from 0 for a sum of two. */
bool count_extremes(const Terms *terms, const Count *whole, Given given, CountExtremes *extremes);

/* Numbers for some of the tests that hold if the condition does. Those of a test and its opposite differ in bit 0. */
Indexes consequences_of(const Terms *terms, Value condition);
/* Whether a count that has been asked for has this unknown truth value, or its opposite, among its flags. */
bool is_counted_flag(const Terms *terms, Value condition);
/* A term that equals the atom with this number. */
Value count_atom(const Terms *terms, uint32_t number);
static inline bool is_flag_run(const AtomRun *run) { return run->first < FIRST_OTHER_ATOM; }
static inline bool has_only_flags(const Count *count) {
    return !count->run_count || is_flag_run(&count->runs[count->run_count - 1]);
}
bool counts_are_equal(const Count *a, const Count *b);
/* Moves its flags to a count of their own. */
void count_take_flags(Count *count, Count *flags);
/* Whether it has more flags than Z3 can add up in good time. */
bool count_is_long(const Count *count);

#endif
