/* A value is taken apart into a constant and multiples of atoms, which is exact modulo 2^64. */
#include "extract/terms/linear.h"

#include <glib.h>
#include <string.h>

/* A sum that is taken apart once may be longer than those that are compared pair by pair. */
enum { FEW_ATOMS = 520, MOST_ATOMS = 16384, VISITS_PER_ATOM = 8, INLINE_ATOMS = 32 };
enum { DEEPEST_CONJUNCTION = 8, DEEPEST_CUT = 4, MOST_CONJUNCTS = 128 };
/* With values and factors below these, one more atom cannot make a sum wrap. */
#define HIGHEST_VALUE (UINT64_C(1) << 62)
#define HIGHEST_ATOM (UINT64_C(1) << 32)
#define HIGHEST_FACTOR (INT64_C(1) << 20)

typedef struct {
    const Terms *terms;
    Value given[2]; /* both hold */
    unsigned depth; /* of cuts around it */
    uint64_t constant;
    size_t most_atoms;
    size_t count;
    size_t visits;
    Multiple own_addends[INLINE_ATOMS];
    /* Once those are too few: `most_atoms` addends, and a hash table of twice as many places, each 1 + an index. */
    Multiple *more_addends;
    uint16_t *places;
} Sum;

static void sum_clear(Sum *sum) {
    g_free(sum->more_addends);
    g_free(sum->places);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sum, sum_clear)

static const Multiple *addends_of(const Sum *sum) { return sum->more_addends ? sum->more_addends : sum->own_addends; }

static uint16_t *place_of(const Sum *sum, uint32_t atom) {
    size_t place = (uint32_t)(atom * UINT32_C(0x9e3779b1)) % (2 * sum->most_atoms);
    while (sum->places[place] && sum->more_addends[sum->places[place] - 1].atom != atom)
        place = (place + 1) % (2 * sum->most_atoms);
    return &sum->places[place];
}

static void make_room(Sum *sum) {
    sum->more_addends = memcpy(g_new(Multiple, sum->most_atoms), sum->own_addends, sizeof sum->own_addends);
    sum->places = g_new0(uint16_t, 2 * sum->most_atoms);
    for (size_t index = 0; index < sum->count; index++)
        *place_of(sum, sum->own_addends[index].atom) = (uint16_t)(index + 1);
}

static bool add_atom(Sum *sum, uint32_t atom, uint64_t factor) {
    if (!sum->places) {
        size_t index = 0;
        while (index < sum->count && sum->own_addends[index].atom != atom) index++;
        if (index < INLINE_ATOMS) {
            sum->own_addends[index] = (Multiple){atom, sum->own_addends[index].factor + factor};
            sum->count = MAX(sum->count, index + 1);
            return true;
        }
        make_room(sum);
    }
    uint16_t *place = place_of(sum, atom);
    if (!*place) {
        if (sum->count == sum->most_atoms) return false;
        sum->more_addends[sum->count] = (Multiple){atom, 0};
        *place = (uint16_t)++sum->count;
    }
    sum->more_addends[*place - 1].factor += factor;
    return true;
}

static bool add_uncut(Sum *sum, const Term *cut, uint64_t factor);

/* False if the sum grows too large. */
static bool add_multiple(Sum *sum, Value value, uint64_t factor) {
    sum->constant += value.bits * factor;
    if (!value.term) return true;
    if (++sum->visits > VISITS_PER_ATOM * sum->most_atoms) return false;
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
        int64_t factor = (int64_t)addends_of(sum)[place].factor;
        const Term *atom = &sum->terms->all.at[addends_of(sum)[place].atom];
        if (!factor) continue;
        if (factor >= HIGHEST_FACTOR || factor <= -HIGHEST_FACTOR || atom->high >= HIGHEST_ATOM) return false;
        uint64_t low = atom->low;
        for (size_t index = 0; !low && index < LENGTH(sum->given); index++)
            low = sum->given[index].term &&
                  implies(sum->terms, sum->given[index].term, addends_of(sum)[place].atom, DEEPEST_CONJUNCTION);
        extremes->least += factor * (int64_t)(factor > 0 ? low : atom->high);
        extremes->most += factor * (int64_t)(factor > 0 ? atom->high : low);
        if (extremes->most >= (int64_t)HIGHEST_VALUE || extremes->least <= -(int64_t)HIGHEST_VALUE) return false;
    }
    return true;
}

/* A cut to 32 bits only takes away a constant if all the values of its sum wrap equally often. False, with nothing
 * added, if that is not seen. */
static bool add_uncut(Sum *sum, const Term *cut, uint64_t factor) {
    const unsigned bits = 32;
    Value width = as_value(sum->terms, cut->operands[1]);
    if (sum->depth == DEEPEST_CUT || !same_value(width, known(cut->op == T_SEXT ? bits : low_bits(bits)))) return false;
    g_auto(Sum) inner = {.terms = sum->terms,
                         .given = {sum->given[0], sum->given[1]},
                         .depth = sum->depth + 1,
                         .most_atoms = sum->most_atoms,
                         .visits = sum->visits};
    Extremes extremes;
    bool is_found = add_multiple(&inner, as_value(sum->terms, cut->operands[0]), 1) && find_extremes(&inner, &extremes);
    sum->visits = inner.visits;
    if (!is_found || sum->count + inner.count > sum->most_atoms) return false;
    int64_t below = cut->op == T_SEXT ? INT64_C(1) << (bits - 1) : 0;
    int64_t turns = (extremes.least + below) >> bits;
    if (turns != (extremes.most + below) >> bits) return false;
    sum->constant += (inner.constant - ((uint64_t)turns << bits)) * factor;
    for (size_t place = 0; place < inner.count; place++)
        add_atom(sum, addends_of(&inner)[place].atom, addends_of(&inner)[place].factor * factor);
    return true;
}

/* Of `high - low`. */
static bool find_difference(Sum *sum, Value high, Value low, Extremes *extremes) {
    return add_multiple(sum, high, 1) && add_multiple(sum, low, UINT64_MAX) && find_extremes(sum, extremes);
}

bool lies_above(const Terms *terms, Value given, Value high, Value low, uint64_t gap) {
    if (MAX(highest(terms, high), highest(terms, low)) >= HIGHEST_VALUE || gap >= HIGHEST_VALUE) return false;
    g_auto(Sum) sum = {.terms = terms, .given = {given}, .most_atoms = MOST_ATOMS};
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
    const Multiple *two = addends_of(sum);
    if (sum->constant || sum->count != 2 || two[0].factor + two[1].factor) return false;
    if (MIN(two[0].factor, two[1].factor) < gap) return false;
    for (size_t index = 0; index < LENGTH(sum->given); index++)
        if (says_unequal(sum->terms, sum->given[index].term, two[0].atom, two[1].atom, &(unsigned){0})) return true;
    return false;
}

bool differ_beyond(const Terms *terms, const Value given[2], Value a, Value b, uint32_t below, uint32_t above) {
    g_auto(Sum) sum = {.terms = terms, .given = {given[0], given[1]}, .most_atoms = FEW_ATOMS};
    Extremes extremes;
    if (!find_difference(&sum, a, b, &extremes)) return false;
    return extremes.most <= -(int64_t)below || extremes.least >= above || scales_unequal_atoms(&sum, MAX(below, above));
}

Span span_of_sum(const Terms *terms, Value value, Value given) {
    Span span = span_of(terms, value, given);
    g_auto(Sum) sum = {.terms = terms, .given = {given}, .most_atoms = MOST_ATOMS};
    Extremes extremes;
    if (!span.width || !find_difference(&sum, value, known(0), &extremes) || extremes.least < 0) return span;
    Span closer = span;
    return span_clip(&closer, (uint64_t)extremes.least, (uint64_t)extremes.most) ? closer : span;
}

bool take_apart(const Terms *terms, Arena *arena, Value value, Value given, uint64_t *constant, Multiples *addends) {
    g_auto(Sum) sum = {.terms = terms, .given = {given}, .most_atoms = MOST_ATOMS};
    if (!add_multiple(&sum, value, 1)) return false;
    *constant = sum.constant;
    for (const Multiple *addend = addends_of(&sum); addend < addends_of(&sum) + sum.count; addend++)
        if (addend->factor) VEC_PUSH(arena, *addends, *addend);
    return true;
}

uint64_t factor_in(const Terms *terms, Value sum, Value part) {
    g_auto(Sum) own = {.terms = terms, .depth = DEEPEST_CUT, .most_atoms = FEW_ATOMS};
    g_auto(Sum) whole = {.terms = terms, .depth = DEEPEST_CUT, .most_atoms = MOST_ATOMS};
    const Multiple *only = own.own_addends;
    if (!add_multiple(&own, part, 1) || own.count != 1 || !only->factor || !add_multiple(&whole, sum, 1)) return 0;
    for (const Multiple *addend = addends_of(&whole); addend < addends_of(&whole) + whole.count; addend++)
        if (addend->atom == only->atom) return addend->factor / only->factor;
    return 0;
}
