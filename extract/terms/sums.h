/* Terms as sums. In a proof each term is kept in this form, so that a ring position that is computed from an unknown
 * counter comes out as a number, and counters that different warps keep in different ways as one term. */
#ifndef WARPSPIN_EXTRACT_TERMS_SUMS_H
#define WARPSPIN_EXTRACT_TERMS_SUMS_H
#include "base/divisor.h"
#include "extract/terms/term.h"

enum { MOST_ADDENDS = 24 };

/* An atom is a term that is no sum, and stands for its unsigned value. */
typedef struct {
    uint32_t atom;
    int64_t factor;
} Addend;

/* A whole number. As a term it is taken modulo 2^64. */
typedef struct {
    int64_t constant;
    unsigned count;
    Addend at[MOST_ADDENDS]; /* by atom */
} Linear;
#define EACH_ADDEND(addend, sum) for (const Addend *addend = (sum)->at; addend < (sum)->at + (sum)->count; addend++)

/* Both ends included. */
typedef struct {
    __int128_t low, high;
} Extremes;

Linear linear_of(const Terms *terms, Value value);
Value linear_value(Terms *terms, const Linear *sum);
Extremes linear_extremes(const Terms *terms, const Linear *sum);
/* These add to `sum`, and return false if it has no room. */
bool linear_add(Linear *sum, const Linear *other, int64_t factor);
bool linear_add_atom(Linear *sum, uint32_t atom, int64_t factor);

static inline int64_t factor_of(const Linear *sum, uint32_t atom) {
    EACH_ADDEND (addend, sum)
        if (addend->atom == atom) return addend->factor;
    return 0;
}
static inline bool lies_within(Extremes extremes, __int128_t low, __int128_t high) {
    return extremes.low >= low && extremes.high <= high;
}
static inline uint64_t magnitude(int64_t number) { return number < 0 ? -(uint64_t)number : (uint64_t)number; }
static inline int64_t signed_residue(int64_t number, unsigned bits) {
    return (int64_t)term_fold(T_SEXT, (uint64_t)number, bits);
}
/* The number of bits that an atom keeps of its first operand, or 0 if it is no such truncation. */
unsigned truncation_bits(const Terms *terms, uint32_t atom);

/* An and, an or or an exclusive or with a constant, as a sum that is equal in its lowest bits; any other atom itself.
 */
Value logic_as_sum(Terms *terms, uint32_t atom, unsigned bits);
/* Narrows the bounds of a choice that is the larger or the smaller of two numbers. Returns the operand that it
 * always is, or 0. */
uint32_t bound_extremum(const Terms *terms, Term *choice);
/* For term_build: false if it has no rule for this. */
bool linear_rewrite(Terms *terms, TermOp op, Value a, Value b, Value *result);

#endif
