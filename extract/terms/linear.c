#include "extract/terms/linear.h"

#include <glib.h>

enum { MOST_CONJUNCTS = 128 };
#define HIGHEST_VALUE (UINT64_C(1) << 62)

/* Of `high - low`. */
static bool find_difference(const Terms *terms, Given given, Value high, Value low, Count *difference,
                            CountExtremes *extremes) {
    Count subtrahend;
    count_of(terms, high, given, difference);
    count_of(terms, low, given, &subtrahend);
    return count_add(difference, &subtrahend, UINT64_MAX) && count_extremes(terms, difference, given, extremes);
}

bool lies_above(const Terms *terms, Value given, Value high, Value low, uint64_t gap) {
    if (MAX(highest(terms, high), highest(terms, low)) >= HIGHEST_VALUE || gap >= HIGHEST_VALUE) return false;
    Count difference;
    CountExtremes extremes;
    return find_difference(terms, (Given){{given}}, high, low, &difference, &extremes) &&
           extremes.least >= (int64_t)gap;
}

/* Whether a conjunction has the part `!(a == b)`. The leader of matching lanes has one for each lane before it. */
static bool says_unequal(const Terms *terms, uint32_t truth, uint32_t a, uint32_t b, unsigned *visits) {
    const Term *term = &terms->all.at[truth];
    if (term->high != 1 || ++*visits > MOST_CONJUNCTS) return false;
    if (term->op == T_AND)
        return says_unequal(terms, term->operands[0], a, b, visits) ||
               says_unequal(terms, term->operands[1], a, b, visits);
    if (term->op != T_XOR || !same_value(as_value(terms, term->operands[1]), known(1))) return false;
    const Term *test = &terms->all.at[term->operands[0]];
    return test->op == T_EQ && test->operands[0] == MAX(a, b) && test->operands[1] == MIN(a, b);
}

/* Whether a difference is a multiple, by `gap` or more, of that of two atoms which are given to be unequal. */
static bool scales_unequal_atoms(const Terms *terms, const Count *difference, Given given, uint32_t gap) {
    const AtomRun *two = difference->runs;
    if (difference->constant || difference->run_count != 2 || two[0].factor + two[1].factor) return false;
    if (two[0].end - two[0].first > 1 || two[1].end - two[1].first > 1) return false;
    if (MIN(two[0].factor, two[1].factor) < gap) return false;
    uint32_t first = count_atom(terms, two[0].first).term;
    uint32_t second = count_atom(terms, two[1].first).term;
    for (size_t index = 0; index < LENGTH(given.at); index++)
        if (says_unequal(terms, given.at[index].term, first, second, &(unsigned){0})) return true;
    return false;
}

bool differ_beyond(const Terms *terms, Given given, Value a, Value b, uint32_t below, uint32_t above) {
    Count difference;
    CountExtremes extremes;
    if (!find_difference(terms, given, a, b, &difference, &extremes)) return false;
    return extremes.most <= -(int64_t)below || extremes.least >= above ||
           scales_unequal_atoms(terms, &difference, given, MAX(below, above));
}

Span span_of_sum(const Terms *terms, Value value, Value given) {
    Span span = span_of(terms, value, given);
    Count sum;
    CountExtremes extremes;
    if (!span.width || !find_difference(terms, (Given){{given}}, value, known(0), &sum, &extremes) ||
        extremes.least < 0)
        return span;
    Span closer = span;
    return span_clip(&closer, (uint64_t)extremes.least, (uint64_t)extremes.most) ? closer : span;
}

uint64_t factor_in(const Terms *terms, Value sum, Value part) {
    Count own, whole;
    count_of(terms, part, (Given){0}, &own);
    count_of(terms, sum, (Given){0}, &whole);
    const AtomRun *only = own.runs;
    if (own.run_count != 1 || only->end - only->first > 1) return 0;
    return factor_of_atom(&whole, only->first) / only->factor;
}
