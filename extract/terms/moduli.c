/* A remainder is the dividend less a multiple of the quotient, and the quotient a product with a reciprocal, shifted.
 * The reciprocal must be exact enough for every dividend [Granlund and Montgomery, Division by Invariant Integers using
 * Multiplication]. */
#include "extract/terms/moduli.h"

#include "extract/terms/cuts.h"

enum { WORD = 32 };
/* Up to here, a reciprocal that is exact for INT32_MAX is so for INT32_MIN too. */
enum { LARGEST_SIGNED_DIVISOR = 1 << 24 };

/* The dividend times `factor`, over 2 to the `shift`, rounded down. With a factor of 0 the term is no such thing. */
typedef struct {
    int64_t factor;
    unsigned shift;
} Fraction;

typedef struct {
    const Terms *terms;
    const Term *dividend;
} Division;

static const Term *word_at(const Division *division, const Term *term, int operand) {
    return uncut(division->terms, term->operands[operand], WORD);
}

/* Whether the term is this operation with a constant for its second operand. */
static bool has_constant(const Division *division, const Term *term, TermOp op, uint64_t *constant) {
    if (term->op != op) return false;
    Value second = as_value(division->terms, term->operands[1]);
    *constant = second.bits;
    return !second.term;
}

/* Whether the first operand is the number that its low word holds, with a sign or without. */
static bool takes_word(const Division *division, const Term *term, bool is_signed) {
    const Term *first = &division->terms->all.at[term->operands[0]];
    if (!is_signed) return first->high <= UINT32_MAX;
    return first->high <= INT32_MAX || (first->op == T_SEXT && kept_bits(division->terms, first) <= WORD);
}

static bool is_shift(const Division *division, const Term *term, bool is_signed, uint64_t *shift) {
    return has_constant(division, term, is_signed ? T_ASHR : T_LSHR, shift) && *shift < WORD &&
           takes_word(division, term, is_signed);
}

static Fraction shifted_product(const Division *division, const Term *term, bool is_signed) {
    uint64_t shift = 0;
    uint64_t factor = 0;
    if (!has_constant(division, term, T_LSHR, &shift) || shift >= 64) return (Fraction){0};
    const Term *product = &division->terms->all.at[term->operands[0]];
    if (!has_constant(division, product, T_MUL, &factor) || !takes_word(division, product, is_signed) ||
        word_at(division, product, 0) != division->dividend)
        return (Fraction){0};
    bool fits = is_signed ? shift == WORD && (int64_t)factor == (int32_t)factor : factor <= UINT32_MAX;
    return fits ? (Fraction){(int64_t)factor, (unsigned)shift} : (Fraction){0};
}

/* A factor of 33 bits takes the mean of the dividend and its product with the other 32. */
static Fraction unsigned_fraction(const Division *division, const Term *term) {
    uint64_t shift = 0;
    const Term *sum = is_shift(division, term, false, &shift) ? word_at(division, term, 0) : NULL;
    for (int side = 0; sum && sum->op == T_ADD && side < 2; side++) {
        const Term *high_half = word_at(division, sum, side);
        const Term *halved = word_at(division, sum, !side);
        Fraction part = shifted_product(division, high_half, false);
        uint64_t one = 0;
        if (!part.factor || part.shift != WORD || !is_shift(division, halved, false, &one) || one != 1) continue;
        const Term *rest = word_at(division, halved, 0);
        if (rest->op == T_SUB && word_at(division, rest, 0) == division->dividend &&
            word_at(division, rest, 1) == high_half)
            return (Fraction){part.factor + (INT64_C(1) << WORD), WORD + 1 + (unsigned)shift};
    }
    return shifted_product(division, term, false);
}

/* A factor from 2^31 on is written as a negative one, and the dividend is added. */
static Fraction signed_fraction(const Division *division, const Term *term) {
    uint64_t shift = 0;
    if (is_shift(division, term, true, &shift))
        term = word_at(division, term, 0);
    else
        shift = 0;
    Fraction fraction = shifted_product(division, term, true);
    for (int side = 0; term->op == T_ADD && side < 2; side++) {
        Fraction part = shifted_product(division, word_at(division, term, side), true);
        if (part.factor < 0 && word_at(division, term, !side) == division->dividend)
            fraction = (Fraction){part.factor + (INT64_C(1) << WORD), part.shift};
    }
    return fraction.factor > 0 ? (Fraction){fraction.factor, fraction.shift + (unsigned)shift} : (Fraction){0};
}

/* For dividends of up to this magnitude. */
static bool is_reciprocal(Fraction fraction, uint64_t divisor, uint64_t magnitude) {
    __uint128_t one = (__uint128_t)1 << fraction.shift;
    __uint128_t nearly_one = (__uint128_t)fraction.factor * divisor;
    return fraction.factor && nearly_one >= one && (nearly_one - one) * magnitude < one;
}

/* A signed quotient is rounded towards 0, by adding the fraction's sign bit. */
static bool is_signed_quotient(const Division *division, const Term *term, uint64_t divisor) {
    if (division->dividend->high <= INT32_MAX && is_reciprocal(signed_fraction(division, term), divisor, INT32_MAX))
        return true;
    for (int side = 0; term->op == T_ADD && side < 2; side++) {
        const Term *sign = word_at(division, term, side);
        uint64_t shift = 0;
        if (!is_shift(division, sign, false, &shift) || shift != WORD - 1) continue;
        if (!signed_fraction(division, word_at(division, sign, 0)).factor) continue;
        /* An exact reciprocal would round a negative multiple of the divisor up. */
        bool is_power_of_two = !(divisor & (divisor - 1));
        return !is_power_of_two &&
               is_reciprocal(signed_fraction(division, word_at(division, term, !side)), divisor, INT32_MAX);
    }
    return false;
}

/* By a power of two, a negative dividend gains the divisor less 1 before its low bits are cleared. */
static uint64_t signed_power_of_two(const Division *division, const Term *multiple) {
    uint64_t mask = 0;
    if (!has_constant(division, multiple, T_AND, &mask)) return 0;
    uint32_t divisor = -(uint32_t)mask;
    const Term *sum = word_at(division, multiple, 0);
    if (divisor < 2 || divisor & (divisor - 1) || sum->op != T_ADD) return 0;
    for (int side = 0; side < 2; side++) {
        const Term *gain = word_at(division, sum, side);
        uint64_t shift = 0;
        uint64_t spread = 0;
        if (word_at(division, sum, !side) != division->dividend || !is_shift(division, gain, false, &shift)) continue;
        const Term *signs = word_at(division, gain, 0);
        if (is_shift(division, signs, true, &spread) && spread == WORD - 1 && UINT32_MAX >> shift == divisor - 1 &&
            word_at(division, signs, 0) == division->dividend)
            return divisor;
    }
    return 0;
}

Modulus modulus_of(const Terms *terms, const Term *difference) {
    Division division = {terms, uncut(terms, difference->operands[0], WORD)};
    const Term *multiple = word_at(&division, difference, 1);
    uint64_t divisor = 0;
    if (!has_constant(&division, multiple, T_MUL, &divisor))
        return (Modulus){signed_power_of_two(&division, multiple), true};
    if (divisor > UINT32_MAX) return (Modulus){0};
    const Term *quotient = word_at(&division, multiple, 0);
    uint64_t highest = division.dividend->high < UINT32_MAX ? division.dividend->high : UINT32_MAX;
    if (is_reciprocal(unsigned_fraction(&division, quotient), divisor, highest)) return (Modulus){divisor, false};
    return divisor <= LARGEST_SIGNED_DIVISOR && is_signed_quotient(&division, quotient, divisor)
               ? (Modulus){divisor, true}
               : (Modulus){0};
}
