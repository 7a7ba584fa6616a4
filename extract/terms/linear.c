/* A value is taken apart into a constant and multiples of atoms, which is exact modulo 2^64. */
#include "extract/terms/linear.h"

#include <glib.h>

enum {
    MOST_ATOMS = 520,
    SLOTS = 1024,
    PRIME_SLOTS = 1021,
    MOST_VISITS = 4096,
    DEEPEST_CONJUNCTION = 8,
    DEEPEST_CUT = 4,
    MOST_CONJUNCTS = 128
};
/* With values and factors below these, no sum of the atoms can wrap. */
#define HIGHEST_VALUE (UINT64_C(1) << 62)
#define HIGHEST_ATOM (UINT64_C(1) << 32)
#define HIGHEST_FACTOR (INT64_C(1) << 20)

typedef struct {
    const Terms *terms;
    Value given[2]; /* both hold */
    unsigned depth; /* of cuts around it */
    uint64_t constant;
    size_t count;
    unsigned visits;
    uint32_t atoms[MOST_ATOMS];
    uint64_t factors[MOST_ATOMS];
    uint16_t places[SLOTS]; /* a hash table of the atoms: 1 + a place */
} Sum;

static bool add_atom(Sum *sum, uint32_t atom, uint64_t factor) {
    size_t slot = atom % PRIME_SLOTS;
    while (sum->places[slot] && sum->atoms[sum->places[slot] - 1] != atom) slot = (slot + 1) % SLOTS;
    if (!sum->places[slot]) {
        if (sum->count == MOST_ATOMS) return false;
        sum->atoms[sum->count] = atom;
        sum->places[slot] = (uint16_t)++sum->count;
    }
    sum->factors[sum->places[slot] - 1] += factor;
    return true;
}

static bool add_uncut(Sum *sum, const Term *cut, uint64_t factor);

/* False if the sum grows too large. */
static bool add_multiple(Sum *sum, Value value, uint64_t factor) {
    sum->constant += value.bits * factor;
    if (!value.term) return true;
    if (++sum->visits > MOST_VISITS) return false;
    const Term *term = &sum->terms->all.at[value.term];
    bool is_linear = term->op == T_ADD || term->op == T_SUB || term->op == T_MUL || term->op == T_SHL;
    if ((term->op == T_AND || term->op == T_SEXT) && add_uncut(sum, term, factor)) return true;
    if (!is_linear) return add_atom(sum, value.term, factor);
    Value first = as_value(sum->terms, term->operands[0]);
    Value second = as_value(sum->terms, term->operands[1]);
    if (term->op == T_ADD || term->op == T_SUB)
        return add_multiple(sum, first, factor) && add_multiple(sum, second, term->op == T_ADD ? factor : -factor);
    if (second.term) return add_atom(sum, value.term, factor);
    return add_multiple(sum, first, term_fold(term->op, factor, second.bits));
}

/* Whether just one of two comparisons holds. Compilers write `!(x < c)` in one place and `c - 1 < x` in another, or
 * `!(c < x)` and `x < c + 1`. */
static bool is_opposite(const Terms *terms, const Term *a, const Term *b) {
    if (a->op != b->op || (a->op != T_ULT && a->op != T_SLT)) return false;
    if (!as_value(terms, a->operands[0]).term) return as_value(terms, b->operands[0]).term && is_opposite(terms, b, a);
    Value above = as_value(terms, a->operands[1]);
    Value below = as_value(terms, b->operands[0]);
    if (a->operands[0] != b->operands[1] || above.term || below.term) return false;
    return below.bits + 1 == above.bits && term_fold(a->op, below.bits, above.bits);
}

static bool negates(const Terms *terms, uint32_t negated, uint32_t other) {
    const Term *term = &terms->all.at[negated];
    if (term->op != T_XOR || !same_value(as_value(terms, term->operands[1]), known(1))) return false;
    return is_opposite(terms, &terms->all.at[term->operands[0]], &terms->all.at[other]);
}

static bool implies(const Terms *terms, uint32_t truth, uint32_t atom, unsigned depth) {
    if (truth == atom || negates(terms, truth, atom) || negates(terms, atom, truth)) return true;
    const Term *term = &terms->all.at[truth];
    if (term->op != T_AND || !depth) return false;
    return implies(terms, term->operands[0], atom, depth - 1) || implies(terms, term->operands[1], atom, depth - 1);
}

/* Both ends included. */
typedef struct {
    int64_t least, most;
} Extremes;

static bool find_extremes(const Sum *sum, Extremes *extremes) {
    int64_t constant = (int64_t)sum->constant;
    if (constant >= (int64_t)HIGHEST_VALUE || constant <= -(int64_t)HIGHEST_VALUE) return false;
    *extremes = (Extremes){constant, constant};
    for (size_t place = 0; place < sum->count; place++) {
        int64_t factor = (int64_t)sum->factors[place];
        const Term *atom = &sum->terms->all.at[sum->atoms[place]];
        if (!factor) continue;
        if (factor >= HIGHEST_FACTOR || factor <= -HIGHEST_FACTOR || atom->high >= HIGHEST_ATOM) return false;
        uint64_t low = atom->low;
        for (size_t index = 0; !low && index < LENGTH(sum->given); index++)
            low = sum->given[index].term &&
                  implies(sum->terms, sum->given[index].term, sum->atoms[place], DEEPEST_CONJUNCTION);
        extremes->least += factor * (int64_t)(factor > 0 ? low : atom->high);
        extremes->most += factor * (int64_t)(factor > 0 ? atom->high : low);
    }
    return true;
}

/* A cut to 32 bits only takes away a constant if all the values of its sum wrap equally often. False, with nothing
 * added, if that is not seen. */
static bool add_uncut(Sum *sum, const Term *cut, uint64_t factor) {
    const unsigned bits = 32;
    Value width = as_value(sum->terms, cut->operands[1]);
    if (sum->depth == DEEPEST_CUT || !same_value(width, known(cut->op == T_SEXT ? bits : low_bits(bits)))) return false;
    Sum inner = {
        .terms = sum->terms, .given = {sum->given[0], sum->given[1]}, .depth = sum->depth + 1, .visits = sum->visits};
    Extremes extremes;
    bool is_found = add_multiple(&inner, as_value(sum->terms, cut->operands[0]), 1) && find_extremes(&inner, &extremes);
    sum->visits = inner.visits;
    if (!is_found || sum->count + inner.count > MOST_ATOMS) return false;
    int64_t below = cut->op == T_SEXT ? INT64_C(1) << (bits - 1) : 0;
    int64_t turns = (extremes.least + below) >> bits;
    if (turns != (extremes.most + below) >> bits) return false;
    sum->constant += (inner.constant - ((uint64_t)turns << bits)) * factor;
    for (size_t place = 0; place < inner.count; place++)
        add_atom(sum, inner.atoms[place], inner.factors[place] * factor);
    return true;
}

/* Of `high - low`. */
static bool find_difference(Sum *sum, Value high, Value low, Extremes *extremes) {
    return add_multiple(sum, high, 1) && add_multiple(sum, low, UINT64_MAX) && find_extremes(sum, extremes);
}

bool lies_above(const Terms *terms, Value given, Value high, Value low, uint64_t gap) {
    if (MAX(highest(terms, high), highest(terms, low)) >= HIGHEST_VALUE || gap >= HIGHEST_VALUE) return false;
    Sum sum = {.terms = terms, .given = {given}};
    Extremes extremes;
    return find_difference(&sum, high, low, &extremes) && extremes.least >= (int64_t)gap;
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
static bool scales_unequal_atoms(const Sum *sum, uint32_t gap) {
    if (sum->constant || sum->count != 2 || sum->factors[0] + sum->factors[1]) return false;
    if (MIN(sum->factors[0], sum->factors[1]) < gap) return false;
    for (size_t index = 0; index < LENGTH(sum->given); index++)
        if (says_unequal(sum->terms, sum->given[index].term, sum->atoms[0], sum->atoms[1], &(unsigned){0})) return true;
    return false;
}

bool differ_beyond(const Terms *terms, const Value given[2], Value a, Value b, uint32_t below, uint32_t above) {
    Sum sum = {.terms = terms, .given = {given[0], given[1]}};
    Extremes extremes;
    if (!find_difference(&sum, a, b, &extremes)) return false;
    return extremes.most <= -(int64_t)below || extremes.least >= above || scales_unequal_atoms(&sum, MAX(below, above));
}

uint64_t factor_in(const Terms *terms, Value sum, Value part) {
    Sum own = {.terms = terms, .depth = DEEPEST_CUT};
    Sum whole = own;
    if (!add_multiple(&own, part, 1) || own.count != 1 || !own.factors[0] || !add_multiple(&whole, sum, 1)) return 0;
    for (size_t place = 0; place < whole.count; place++)
        if (whole.atoms[place] == own.atoms[0]) return whole.factors[place] / own.factors[0];
    return 0;
}
