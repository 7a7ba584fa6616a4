/* Every rule here is exact in 64-bit arithmetic. Those that divide or compare first make sure, from the bounds of the
 * atoms, that the sum does not wrap. */
#include "extract/terms/sums.h"

#include <glib.h>
#include <string.h>

static int64_t wrapping_product(int64_t a, int64_t b) { return (int64_t)((uint64_t)a * (uint64_t)b); }
static int64_t wrapping_sum(int64_t a, int64_t b) { return (int64_t)((uint64_t)a + (uint64_t)b); }

bool linear_add_atom(Linear *sum, uint32_t atom, int64_t factor) {
    unsigned place = 0;
    while (place < sum->count && sum->at[place].atom < atom) place++;
    if (place == sum->count || sum->at[place].atom != atom) {
        if (sum->count == MOST_ADDENDS) return false;
        memmove(&sum->at[place + 1], &sum->at[place], (sum->count++ - place) * sizeof(Addend));
        sum->at[place] = (Addend){atom, 0};
    }
    sum->at[place].factor = wrapping_sum(sum->at[place].factor, factor);
    if (!sum->at[place].factor) memmove(&sum->at[place], &sum->at[place + 1], (--sum->count - place) * sizeof(Addend));
    return true;
}

bool linear_add(Linear *sum, const Linear *other, int64_t factor) {
    sum->constant = wrapping_sum(sum->constant, wrapping_product(other->constant, factor));
    EACH_ADDEND (addend, other)
        if (!linear_add_atom(sum, addend->atom, wrapping_product(addend->factor, factor))) return false;
    return true;
}

static bool collect(const Terms *terms, uint32_t id, int64_t factor, Linear *sum) {
    const Term *term = &terms->all.at[id];
    const Term *second = &terms->all.at[term->operands[1]];
    if (term->op == T_CONSTANT) {
        sum->constant = wrapping_sum(sum->constant, wrapping_product((int64_t)term->key, factor));
        return true;
    }
    if (term->op == T_ADD && term->is_sum)
        return collect(terms, term->operands[0], factor, sum) && collect(terms, term->operands[1], factor, sum);
    if (term->op == T_MUL && term->is_sum)
        return collect(terms, term->operands[0], wrapping_product(factor, (int64_t)second->key), sum);
    return linear_add_atom(sum, id, factor);
}

Linear linear_of(const Terms *terms, Value value) {
    Linear sum;
    sum.constant = (int64_t)value.bits;
    sum.count = 0;
    /* Only linear_value makes sums, so each fits. */
    if (value.term && !collect(terms, value.term, 1, &sum)) g_assert_not_reached();
    return sum;
}

/* A product that is cut to this is far outside 64 bits, and no sum of them overflows. */
#define FAR ((__int128_t)1 << 100)

static Extremes extremes_of(const Terms *terms, Addend addend) {
    const Term *atom = &terms->all.at[addend.atom];
    __int128_t ends[] = {(__int128_t)addend.factor * atom->low, (__int128_t)addend.factor * atom->high};
    bool falls = addend.factor < 0;
    if (ends[1] < -FAR || ends[1] > FAR) return (Extremes){-FAR, FAR};
    return (Extremes){ends[falls], ends[!falls]};
}

Extremes linear_extremes(const Terms *terms, const Linear *sum) {
    Extremes all = {sum->constant, sum->constant};
    EACH_ADDEND (addend, sum) {
        Extremes own = extremes_of(terms, *addend);
        all = (Extremes){all.low + own.low, all.high + own.high};
    }
    return all;
}

static Value sum_node(Terms *terms, TermOp op, Value a, Value b, Extremes extremes) {
    bool fits = lies_within(extremes, 0, UINT64_MAX);
    return term_sum_node(terms, op, a, b, fits ? (uint64_t)extremes.low : 0,
                         fits ? (uint64_t)extremes.high : UINT64_MAX);
}

Value linear_value(Terms *terms, const Linear *sum) {
    Value value = known(0);
    Extremes all = {0};
    EACH_ADDEND (addend, sum) {
        Extremes own = extremes_of(terms, *addend);
        Value part = {0, addend->atom};
        if (addend->factor != 1) part = sum_node(terms, T_MUL, part, known((uint64_t)addend->factor), own);
        all = (Extremes){all.low + own.low, all.high + own.high};
        value = value.term ? sum_node(terms, T_ADD, value, part, all) : part;
    }
    if (!value.term) return known((uint64_t)sum->constant);
    if (!sum->constant) return value;
    return sum_node(terms, T_ADD, value, known((uint64_t)sum->constant),
                    (Extremes){all.low + sum->constant, all.high + sum->constant});
}

static bool is_low_mask(uint64_t bits) { return bits && !(bits & (bits + 1)); }

unsigned truncation_bits(const Terms *terms, uint32_t atom) {
    const Term *term = &terms->all.at[atom];
    const Term *mask = &terms->all.at[term->operands[1]];
    if (term->op != T_AND || mask->op != T_CONSTANT || !is_low_mask(mask->key)) return 0;
    return (unsigned)__builtin_popcountll(mask->key);
}

static __int128_t floor_quotient(__int128_t number, __int128_t divisor) {
    return number / divisor - (number % divisor < 0);
}

/* Whether all the values of a sum have one quotient, which is then returned too. */
static bool has_one_quotient(const Terms *terms, const Linear *sum, __int128_t divisor, int64_t *quotient) {
    Extremes extremes = linear_extremes(terms, sum);
    __int128_t lowest = floor_quotient(extremes.low, divisor);
    *quotient = (int64_t)lowest;
    return lowest == floor_quotient(extremes.high, divisor);
}

static unsigned bit_length(uint64_t bits) { return bits ? 64 - (unsigned)__builtin_clzll(bits) : 0; }

Value logic_as_sum(Terms *terms, uint32_t atom, unsigned bits) {
    enum { MOST_RUNS = 4 };
    Term term = terms->all.at[atom];
    bool is_logic = term.op == T_XOR || term.op == T_OR || (term.op == T_AND && !truncation_bits(terms, atom));
    if (!is_logic || as_value(terms, term.operands[1]).term || term.high == 1) return (Value){0, atom};
    Value a = as_value(terms, term.operands[0]);
    uint64_t mask = terms->all.at[term.operands[1]].key & low_bits(bits);
    if (__builtin_popcountll(mask & ~(mask << 1)) > MOST_RUNS || mask >> 60) return (Value){0, atom};
    Value common = known(0);
    for (uint64_t left = mask, run; left; left &= ~run) {
        run = left & ~(left + (left & -left));
        common = apply(terms, T_ADD, common, apply_to(terms, T_AND, a, run));
    }
    if (term.op == T_AND) return common;
    return apply(terms, T_SUB, apply_to(terms, T_ADD, a, mask),
                 apply_to(terms, T_MUL, common, term.op == T_XOR ? 2 : 1));
}

/* What an atom is in its lowest bits, if that can be said without it. */
static Value opened_atom(Terms *terms, uint32_t atom, unsigned bits) {
    Term term = terms->all.at[atom];
    if (truncation_bits(terms, atom) >= bits) return as_value(terms, term.operands[0]);
    bool flips_top_bit = term.op == T_XOR && bit_length(as_value(terms, term.operands[1]).bits) >= bits;
    return flips_top_bit ? logic_as_sum(terms, atom, bits) : (Value){0, atom};
}

/* The sum with no truncation to `bits` or more within it, and with the smallest factors that are equal in those bits.
 */
static Linear reduced(Terms *terms, const Linear *sum, unsigned bits) {
    Linear opened = {.constant = sum->constant};
    bool fits = true;
    EACH_ADDEND (addend, sum) {
        /* A factor shifts the bits that were cut off further out. */
        unsigned shift = (unsigned)__builtin_ctzll((uint64_t)addend->factor);
        if (shift >= bits) continue;
        Value same = opened_atom(terms, addend->atom, bits - shift);
        if (same.term != addend->atom) {
            Linear inner = linear_of(terms, same);
            inner = reduced(terms, &inner, bits - shift);
            fits &= linear_add(&opened, &inner, addend->factor);
        } else {
            fits &= linear_add_atom(&opened, addend->atom, addend->factor);
        }
    }
    Linear small = {.constant = signed_residue((fits ? &opened : sum)->constant, bits)};
    EACH_ADDEND (addend, fits ? &opened : sum) {
        int64_t factor = signed_residue(addend->factor, bits);
        bool is_half = factor == -(INT64_C(1) << (bits - 1));
        linear_add_atom(&small, addend->atom, is_half ? -factor : factor);
    }
    return small;
}

static int64_t divisor_of(const Terms *terms, uint32_t atom) {
    const Term *term = &terms->all.at[atom];
    return term->op == T_UDIV ? (int64_t)as_value(terms, term->operands[1]).bits : 0;
}

/* A quotient of a quotient is kept as one. If the sum has the first too, this gives that as the dividend. */
static int64_t find_dividend(const Terms *terms, const Linear *sum, Addend quotient, Value *dividend) {
    int64_t divisor = divisor_of(terms, quotient.atom);
    uint32_t operand = terms->all.at[quotient.atom].operands[0];
    *dividend = as_value(terms, operand);
    if (divisor <= 0 || quotient.factor % divisor == 0) return divisor;
    EACH_ADDEND (addend, sum) {
        int64_t first = divisor_of(terms, addend->atom);
        if (first <= 0 || first >= divisor || divisor % first || terms->all.at[addend->atom].operands[0] != operand)
            continue;
        *dividend = (Value){0, addend->atom};
        return divisor / first;
    }
    return divisor;
}

/* The compiler takes a remainder as x - d * (x / d). Where x has wrapped, only the remainder is small. */
static Linear with_remainders(Terms *terms, Linear sum, unsigned bits) {
    EACH_ADDEND (addend, &sum) {
        Value dividend;
        int64_t divisor = find_dividend(terms, &sum, *addend, &dividend);
        if (divisor <= 0 || addend->factor % divisor) continue;
        Linear multiple =
            linear_of(terms, apply(terms, T_SUB, dividend, apply_to(terms, T_UREM, dividend, (uint64_t)divisor)));
        Linear other = sum;
        linear_add_atom(&other, addend->atom, wrapping_product(addend->factor, -1));
        if (!linear_add(&other, &multiple, addend->factor / divisor)) continue;
        other = reduced(terms, &other, bits);
        if (other.count < sum.count) return with_remainders(terms, other, bits);
    }
    return sum;
}

static Value low_part(Terms *terms, Value value, unsigned bits) {
    if (!bits) return known(0);
    if (bits >= 64 || highest(terms, value) <= low_bits(bits)) return value;
    Linear whole = linear_of(terms, value);
    Linear sum = with_remainders(terms, reduced(terms, &whole, bits), bits);
    int64_t wraps;
    if (!has_one_quotient(terms, &sum, (__int128_t)1 << bits, &wraps))
        return term_node(terms, T_AND, linear_value(terms, &sum), known(low_bits(bits)));
    sum.constant = (int64_t)((uint64_t)sum.constant - ((uint64_t)wraps << bits));
    return linear_value(terms, &sum);
}

/* A sum is divisor * `whole` + `rest`. With `rounds`, each factor goes to its nearest multiple of the divisor: that is
 * what sees through a division that the compiler has made a product and a shift. */
static void divide(const Linear *sum, int64_t divisor, bool rounds, Linear *whole, Linear *rest) {
    *whole = (Linear){0};
    *rest = (Linear){.constant = sum->constant};
    EACH_ADDEND (addend, sum) {
        __int128_t times = floor_quotient((__int128_t)addend->factor + divisor / 2, divisor);
        if (!rounds && addend->factor % divisor) times = 0;
        linear_add_atom(whole, addend->atom, (int64_t)times);
        linear_add_atom(rest, addend->atom, (int64_t)(addend->factor - times * divisor));
    }
}

#define SAFE (INT64_C(1) << 62)

/* The compiler divides by d as it multiplies by just over divisor / d, and then shifts. Where the error of that stays
 * under one, this finds the division again, since a solver is lost among such large factors. */
static bool find_division(Terms *terms, const Linear *sum, int64_t divisor, Value *result) {
    enum { LARGEST_COFACTOR = 64 };
    uint64_t common = magnitude(sum->constant);
    EACH_ADDEND (addend, sum) common = common_divisor(common, magnitude(addend->factor));
    Extremes extremes = linear_extremes(terms, sum);
    for (uint64_t cofactor = 1; cofactor <= LARGEST_COFACTOR && extremes.low >= 0; cofactor++) {
        int64_t factor = (int64_t)(common / cofactor);
        if (common % cofactor || factor <= 1 || factor >= divisor) continue;
        int64_t original = (divisor + factor - 1) / factor;
        __int128_t excess = (__int128_t)factor * original - divisor;
        if (excess * (extremes.high / factor) >= divisor) continue;
        Linear dividend = *sum;
        dividend.constant /= factor;
        for (unsigned index = 0; index < dividend.count; index++) dividend.at[index].factor /= factor;
        *result = apply_to(terms, T_UDIV, linear_value(terms, &dividend), (uint64_t)original);
        return true;
    }
    return false;
}

/* Rounded down, or else the remainder of that. The sum lies within 64 bits, signed or not. */
static bool divided(Terms *terms, const Linear *sum, int64_t divisor, bool wants_rest, Value *result) {
    Linear whole, rest;
    divide(sum, divisor, true, &whole, &rest);
    if (has_one_quotient(terms, &rest, divisor, &whole.constant)) {
        rest.constant = wrapping_sum(rest.constant, wrapping_product(whole.constant, -divisor));
        *result = linear_value(terms, wants_rest ? &rest : &whole);
        return true;
    }
    if (!wants_rest && find_division(terms, sum, divisor, result)) return true;
    divide(sum, divisor, false, &whole, &rest);
    Extremes extremes = linear_extremes(terms, &rest);
    if (!lies_within(extremes, -SAFE / 2, SAFE / 2)) return false;
    whole.constant = (int64_t)floor_quotient(extremes.low, divisor);
    rest.constant = wrapping_sum(rest.constant, wrapping_product(whole.constant, -divisor));
    Value atom = term_node(terms, wants_rest ? T_UREM : T_UDIV, linear_value(terms, &rest), known((uint64_t)divisor));
    *result = wants_rest ? atom : apply(terms, T_ADD, atom, linear_value(terms, &whole));
    return true;
}

/* A shift of a counter that may have wrapped: the bits that are left are those of the whole number's quotient. */
static bool shift_wrapped(Terms *terms, Value a, unsigned shift, Value *result) {
    unsigned bits = truncation_bits(terms, a.term);
    Linear sum = linear_of(terms, bits ? as_value(terms, terms->all.at[a.term].operands[0]) : a);
    Linear whole, rest;
    divide(&sum, INT64_C(1) << shift, false, &whole, &rest);
    if (!has_one_quotient(terms, &rest, INT64_C(1) << shift, &whole.constant)) return false;
    bits = bits ? bits : 64;
    *result = low_part(terms, linear_value(terms, &whole), bits - MIN(shift, bits));
    return true;
}

/* As find_division, for a 64-bit number, of whose product the compiler takes the high half. */
static bool find_wide_division(Terms *terms, Value dividend, uint64_t factor, uint64_t shift, Value *result) {
    if (factor <= 1 || shift >= 32) return false;
    __uint128_t divisor = (__uint128_t)1 << (64 + shift);
    __uint128_t original = (divisor + factor - 1) / factor;
    uint64_t excess = (uint64_t)(factor * original - divisor);
    if (original >= SAFE || (__uint128_t)excess * highest(terms, dividend) >= divisor) return false;
    *result = apply_to(terms, T_UDIV, dividend, (uint64_t)original);
    return true;
}

static bool rewrite_division(Terms *terms, TermOp op, Value a, uint64_t b, Value *result) {
    bool shifts = op == T_LSHR || op == T_ASHR;
    if (shifts ? b >= 62 : !b || b >= SAFE) return false;
    Term product = terms->all.at[a.term];
    if (op == T_LSHR && product.op == T_MULHI &&
        find_wide_division(terms, as_value(terms, product.operands[0]), as_value(terms, product.operands[1]).bits, b,
                           result))
        return true;
    int64_t divisor = shifts ? INT64_C(1) << b : (int64_t)b;
    bool wants_rest = op == T_UREM || op == T_SREM;
    bool is_unsigned = op == T_LSHR || op == T_UDIV || op == T_UREM || highest(terms, a) <= INT64_MAX;
    int64_t first = divisor_of(terms, a.term);
    if (is_unsigned && !wants_rest && first > 0 && first < SAFE / divisor) {
        *result = apply_to(terms, T_UDIV, as_value(terms, product.operands[0]), (uint64_t)(first * divisor));
        return true;
    }
    if (is_unsigned && !(divisor & (divisor - 1))) {
        unsigned shift = (unsigned)__builtin_ctzll((uint64_t)divisor);
        if (wants_rest) *result = low_part(terms, a, shift);
        if (wants_rest || shift_wrapped(terms, a, shift, result)) return true;
    }
    Linear sum = linear_of(terms, a);
    Extremes extremes = linear_extremes(terms, &sum);
    bool rounds_down = is_unsigned ? lies_within(extremes, 0, UINT64_MAX)
                                   : op == T_ASHR && lies_within(extremes, INT64_MIN, INT64_MAX);
    return rounds_down && divided(terms, &sum, divisor, wants_rest, result);
}

static bool add_multiple(Terms *terms, Value a, Value b, int64_t factor, Value *result) {
    Linear sum = linear_of(terms, a);
    Linear other = linear_of(terms, b);
    if (!linear_add(&sum, &other, factor)) return false;
    *result = linear_value(terms, &sum);
    return true;
}

static bool rewrite_logic(Terms *terms, TermOp op, Value a, uint64_t b, Value *result) {
    unsigned length = bit_length(b);
    if (op == T_AND && is_low_mask(b)) {
        *result = low_part(terms, a, length);
        return true;
    }
    /* A truth value is negated with an exclusive or, which stays as it is. */
    if (op == T_XOR && b > 1 && is_low_mask(b) && highest(terms, a) <= b)
        return add_multiple(terms, known(b), a, -1, result);
    if (op != T_AND && !(b & low_bits(bit_length(highest(terms, a)))))
        return add_multiple(terms, a, known(b), 1, result);
    Value low = low_part(terms, a, length);
    if (!low.term) {
        uint64_t bits = term_fold(op, low.bits, b);
        *result = op == T_AND ? known(bits) : apply_to(terms, T_ADD, a, bits - low.bits);
        return true;
    }
    unsigned start = (unsigned)__builtin_ctzll(b);
    if (op != T_AND || !is_low_mask(b >> start) || highest(terms, low) >= SAFE) return false;
    *result = apply_to(terms, T_SHL, apply_to(terms, T_LSHR, low, start), start);
    return true;
}

static bool rewrite_comparison(Terms *terms, TermOp op, Value a, Value b, Value *result) {
    Linear difference = linear_of(terms, a);
    Linear second = linear_of(terms, b);
    __int128_t least = op == T_ULT ? 0 : -SAFE;
    if (!lies_within(linear_extremes(terms, &difference), least, SAFE - 1) ||
        !lies_within(linear_extremes(terms, &second), least, SAFE - 1) || !linear_add(&difference, &second, -1))
        return false;
    Extremes extremes = linear_extremes(terms, &difference);
    if (op == T_EQ) {
        *result = known(0);
        return extremes.low > 0 || extremes.high < 0;
    }
    *result = known(extremes.high < 0);
    return extremes.high < 0 || extremes.low >= 0;
}

static Linear before_truncation(const Terms *terms, Value value, unsigned bits) {
    bool is_cut = truncation_bits(terms, value.term) == bits;
    return linear_of(terms, is_cut ? as_value(terms, terms->all.at[value.term].operands[0]) : value);
}

/* A count that goes on from tile to tile is compared with its own start plus a length. Only their distance matters. */
static bool cancel_in_equation(Terms *terms, Value a, Value b, Value *result) {
    enum { BITS = 32 };
    if (!a.term || !b.term || MAX(highest(terms, a), highest(terms, b)) > low_bits(BITS)) return false;
    Linear difference = before_truncation(terms, a, BITS);
    Linear second = before_truncation(terms, b, BITS);
    bool shares_atom = false;
    EACH_ADDEND (addend, &second) shares_atom |= factor_of(&difference, addend->atom) != 0;
    if (!shares_atom || !linear_add(&difference, &second, -1)) return false;
    Value distance = linear_value(terms, &difference);
    if (difference.count && difference.at[0].factor < 0) distance = apply(terms, T_SUB, known(0), distance);
    *result = apply_to(terms, T_EQ, low_part(terms, distance, BITS), 0);
    return true;
}

/* Whether `low` fits under the zeros of `high`, so that an or of the two is their sum. */
static bool fits_under(const Terms *terms, Value low, Value high) {
    return bit_length(highest(terms, low)) <= terms->all.at[high.term].zeros;
}

bool linear_rewrite(Terms *terms, TermOp op, Value a, Value b, Value *result) {
    switch (op) {
    case T_ADD: return add_multiple(terms, a, b, 1, result);
    case T_SUB: return add_multiple(terms, a, b, -1, result);
    case T_MUL: return !b.term && add_multiple(terms, known(0), a, (int64_t)b.bits, result);
    case T_SHL: return !b.term && add_multiple(terms, known(0), a, (int64_t)term_fold(T_SHL, 1, b.bits), result);
    case T_LSHR:
    case T_ASHR:
    case T_UDIV:
    case T_SDIV:
    case T_UREM:
    case T_SREM: return !b.term && rewrite_division(terms, op, a, b.bits, result);
    case T_MULHI: return !b.term && find_wide_division(terms, a, b.bits, 0, result);
    case T_SMULHI:
        if (b.term || MAX(highest(terms, a), b.bits) > INT64_MAX) return false;
        *result = apply(terms, T_MULHI, a, b);
        return true;
    case T_SEXT: {
        if (b.term || b.bits >= 64) return false;
        uint64_t sign = UINT64_C(1) << (b.bits - 1);
        *result = apply_to(terms, T_SUB, low_part(terms, apply_to(terms, T_ADD, a, sign), (unsigned)b.bits), sign);
        return true;
    }
    case T_AND: return !b.term && rewrite_logic(terms, op, a, b.bits, result);
    case T_OR:
    case T_XOR:
        if (!b.term) return rewrite_logic(terms, op, a, b.bits, result);
        return (fits_under(terms, a, b) || fits_under(terms, b, a)) && add_multiple(terms, a, b, 1, result);
    case T_EQ: return rewrite_comparison(terms, op, a, b, result) || cancel_in_equation(terms, a, b, result);
    case T_ULT:
    case T_SLT: return rewrite_comparison(terms, op, a, b, result);
    default: return false;
    }
}

uint32_t bound_extremum(const Terms *terms, Term *choice) {
    const Term *test = &terms->all.at[choice->operands[0]];
    bool takes_less = choice->operands[1] == test->operands[0] && choice->operands[2] == test->operands[1];
    bool takes_more = choice->operands[1] == test->operands[1] && choice->operands[2] == test->operands[0];
    if ((test->op != T_SLT && test->op != T_ULT) || !(takes_less || takes_more)) return 0;
    Extremes sides[2];
    for (int side = 0; side < 2; side++) {
        Linear sum = linear_of(terms, as_value(terms, test->operands[side]));
        sides[side] = linear_extremes(terms, &sum);
        if (!lies_within(sides[side], test->op == T_SLT ? INT64_MIN : 0, INT64_MAX)) return 0;
    }
    for (int side = 0; side < 2; side++)
        if (sides[side].high <= sides[!side].low) return test->operands[takes_less ? side : !side];
    Extremes own = {takes_less ? MIN(sides[0].low, sides[1].low) : MAX(sides[0].low, sides[1].low),
                    takes_less ? MIN(sides[0].high, sides[1].high) : MAX(sides[0].high, sides[1].high)};
    if (own.low < 0) return 0;
    choice->low = (uint64_t)own.low;
    choice->high = (uint64_t)own.high;
    return 0;
}
