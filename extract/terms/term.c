/* Building terms. Each is simplified, and given bounds and its number of low zero bits, so that few need the solver. */
#include "extract/terms/term.h"

#include "extract/terms/intern.h"
#include "extract/terms/sums.h"

#include <assert.h>
#include <glib.h>
#include <xxhash.h>

/* A select for each lane, and one for none. */
enum { LONGEST_CHOICE = 33 };
enum { MOST_SEARCHED_SUMS = 128 };

static uint32_t as_operand(Terms *terms, Value v) {
    if (v.term) return v.term;
    return term_intern(terms, (Term){.op = T_CONSTANT, .key = v.bits, .low = v.bits, .high = v.bits, .sample = v.bits})
        .term;
}

Value as_value(const Terms *terms, uint32_t term) {
    return terms->all.at[term].op == T_CONSTANT ? known(terms->all.at[term].key) : (Value){0, term};
}

static uint64_t filled(uint64_t bits) { return bits ? UINT64_MAX >> __builtin_clzll(bits) : 0; }

/* Both ends included. */
typedef struct {
    uint64_t low, high;
} Range;

static Range range_of_remainder(Range a, Range b) {
    bool has_one_quotient = b.low == b.high && a.low / b.low == a.high / b.low;
    if (has_one_quotient) return (Range){a.low % b.low, a.high % b.low};
    return (Range){0, a.high < b.high ? a.high : b.high - 1};
}

/* Moves the lowest signed number to 0. */
static Range in_signed_order(Range range) {
    const uint64_t sign = UINT64_C(1) << 63;
    return (range.low ^ range.high) & sign ? (Range){0, UINT64_MAX} : (Range){range.low ^ sign, range.high ^ sign};
}

static Range range_of(TermOp op, Range a, Range b) {
    const Range any = {0, UINT64_MAX};
    bool natural = (a.high | b.high) <= INT64_MAX;
    uint64_t low, high;
    switch (op) {
    case T_ADD:
        return __builtin_add_overflow(a.low, b.low, &low) == __builtin_add_overflow(a.high, b.high, &high)
                   ? (Range){low, high}
                   : any;
    case T_SUB: return a.low >= b.high ? (Range){a.low - b.high, a.high - b.low} : any;
    case T_MUL: return __builtin_mul_overflow(a.high, b.high, &high) ? any : (Range){a.low * b.low, high};
    case T_SDIV:
    case T_UDIV: return b.low && (natural || op == T_UDIV) ? (Range){a.low / b.high, a.high / b.low} : any;
    case T_SREM:
    case T_UREM: return b.low && (natural || op == T_UREM) ? range_of_remainder(a, b) : any;
    case T_AND: return (Range){0, a.high < b.high ? a.high : b.high};
    case T_OR: return (Range){a.low > b.low ? a.low : b.low, filled(a.high | b.high)};
    case T_XOR: return (Range){0, filled(a.high | b.high)};
    case T_SHL:
        return b.high < 64 && a.high << b.high >> b.high == a.high ? (Range){a.low << b.low, a.high << b.high} : any;
    case T_ASHR:
    case T_LSHR:
        return natural || op == T_LSHR ? (Range){term_fold(T_LSHR, a.low, b.high), term_fold(T_LSHR, a.high, b.low)}
                                       : any;
    case T_EQ: return (Range){0, a.low <= b.high && b.low <= a.high};
    case T_SLT: return range_of(T_ULT, in_signed_order(a), in_signed_order(b));
    case T_ULT: return (Range){a.high < b.low, a.low < b.high};
    default: return any;
    }
}

static unsigned zeros_of(const Terms *terms, Value value) {
    if (value.term) return terms->all.at[value.term].zeros;
    return value.bits ? (unsigned)__builtin_ctzll(value.bits) : 64;
}

static unsigned zeros_after(const Terms *terms, TermOp op, Value a, Value b) {
    unsigned first = zeros_of(terms, a);
    unsigned second = zeros_of(terms, b);
    switch (op) {
    case T_ADD:
    case T_SUB:
    case T_OR:
    case T_XOR: return MIN(first, second);
    case T_AND: return MAX(first, second);
    case T_MUL: return MIN(first + second, 64);
    case T_SHL: return (unsigned)MIN(first + MIN(lowest(terms, b), 64), 64);
    case T_LSHR:
    case T_ASHR: return (unsigned)(first - MIN(highest(terms, b), first));
    case T_SEXT: return first;
    default: return 0;
    }
}

static bool commutes(TermOp op) {
    return op == T_ADD || op == T_MUL || op == T_AND || op == T_OR || op == T_XOR || op == T_EQ;
}

/* Whether `a op b` is just `a`. */
static bool is_identity(TermOp op, const Term *a, uint64_t b) {
    switch (op) {
    case T_ADD:
    case T_SUB:
    case T_OR:
    case T_XOR:
    case T_SHL:
    case T_LSHR:
    case T_ASHR: return b == 0;
    case T_MUL: return b == 1;
    case T_AND: return !(filled(a->high) & ~low_bits(a->zeros) & ~b);
    case T_SEXT: return b >= 64 || a->high <= low_bits(b - 1);
    case T_EQ: return b == 1 && a->high == 1;
    default: return false;
    }
}

static bool selects_constants(const Terms *terms, Value value) {
    const Term *term = &terms->all.at[value.term];
    return term->op == T_ITE && !as_value(terms, term->operands[1]).term && !as_value(terms, term->operands[2]).term;
}

/* Whether a mask or a shift leaves nothing of one operand of an or, as where it picks a word's tag. */
static bool drops(const Terms *terms, TermOp op, uint32_t operand, uint64_t b) {
    const Term *term = &terms->all.at[operand];
    uint64_t bits = term->op == T_CONSTANT ? term->key : filled(term->high) & ~low_bits(term->zeros);
    return (op == T_AND || op == T_LSHR) && !term_fold(op, bits, b);
}

/* Whether a shift to the right gives back all that `shifted` has moved to the left, as where it takes off a tag. */
static bool undoes_shift(const Terms *terms, const Term *shifted, uint64_t amount) {
    return shifted->op == T_SHL && same_value(as_value(terms, shifted->operands[1]), known(amount)) && amount < 64 &&
           terms->all.at[shifted->operands[0]].high <= UINT64_MAX >> amount;
}

/* `a == b`, where `a` may be the first of some constants whose condition holds, as the first bit of a ballot is. */
static bool compare_choices(Terms *terms, Value a, uint64_t b, unsigned extended_from, unsigned depth, Value *result) {
    if (!a.term) {
        *result = known(term_fold(T_SEXT, a.bits, extended_from) == b);
        return true;
    }
    Term term = terms->all.at[a.term];
    if (term.op != T_ITE || !depth) return false;
    Value condition = as_value(terms, term.operands[0]);
    Value then = as_value(terms, term.operands[1]);
    Value otherwise;
    if (then.term ||
        !compare_choices(terms, as_value(terms, term.operands[2]), b, extended_from, depth - 1, &otherwise))
        return false;
    *result = term_fold(T_SEXT, then.bits, extended_from) == b
                  ? apply(terms, T_OR, condition, otherwise)
                  : apply(terms, T_AND, negation(terms, condition), otherwise);
    return true;
}

/* Rewrites for an unknown `a` and a known `b`. They keep predicates, which pass through selp and setp, small. */
static bool simplify(Terms *terms, TermOp op, Value a, uint64_t b, Value *result) {
    Term inner = terms->all.at[a.term];
    Value constant = inner.operands[1] ? as_value(terms, inner.operands[1]) : a;
    bool is_extended = inner.op == T_SEXT;
    if (op == T_EQ && inner.high > 1 &&
        compare_choices(terms, is_extended ? as_value(terms, inner.operands[0]) : a, b,
                        is_extended ? (unsigned)constant.bits : 64, LONGEST_CHOICE, result))
        return true;
    if (is_identity(op, &inner, b))
        *result = a;
    else if (op == T_AND && !(b & ~low_bits(inner.zeros)))
        *result = known(0);
    else if (op == T_LSHR && undoes_shift(terms, &inner, b))
        *result = as_value(terms, inner.operands[0]);
    else if (op == T_EQ && b == 0 && inner.high == 1)
        *result = negation(terms, a);
    else if (op == inner.op && (op == T_ADD || op == T_XOR || op == T_AND) && !constant.term)
        *result = apply_to(terms, op, as_value(terms, inner.operands[0]), term_fold(op, constant.bits, b));
    else if ((op == T_AND && is_extended && !(b & ~low_bits(constant.bits))) ||
             (inner.op == T_OR && drops(terms, op, inner.operands[1], b)))
        *result = apply_to(terms, op, as_value(terms, inner.operands[0]), b);
    else if (inner.op == T_OR && drops(terms, op, inner.operands[0], b))
        *result = apply_to(terms, op, constant, b);
    else if (selects_constants(terms, a))
        *result = choose(terms, as_value(terms, inner.operands[0]), apply_to(terms, op, constant, b),
                         apply_to(terms, op, as_value(terms, inner.operands[2]), b));
    else
        return false;
    return true;
}

/* The bits of `term` under `mask`, which are its lowest, are those of `value`. */
typedef struct {
    uint32_t term;
    uint64_t value, mask;
} Equation;

static Equation solved(const Terms *terms, Equation equation) {
    for (;;) {
        const Term *term = &terms->all.at[equation.term];
        if (term->op < T_ADD || term->op == T_ITE) return equation;
        Value first = as_value(terms, term->operands[0]);
        Value second = as_value(terms, term->operands[1]);
        if (term->op == T_SUB && !first.term) {
            equation = (Equation){second.term, first.bits - equation.value, equation.mask};
        } else if (!second.term && (term->op == T_ADD || term->op == T_SUB)) {
            equation = (Equation){first.term, term_fold(term->op == T_ADD ? T_SUB : T_ADD, equation.value, second.bits),
                                  equation.mask};
        } else if (!second.term && (term->op == T_SEXT || (term->op == T_AND && second.bits == filled(second.bits)))) {
            equation.term = first.term;
            equation.mask &= term->op == T_SEXT ? low_bits(second.bits) : second.bits;
        } else {
            return equation;
        }
    }
}

/* One that follows from a truth value. Its term is 0 if none is found. */
static Equation equation_in(const Terms *terms, uint32_t truth, unsigned depth) {
    const Term *term = &terms->all.at[truth];
    if (term->op == T_EQ && terms->all.at[term->operands[1]].op == T_CONSTANT)
        return solved(terms, (Equation){term->operands[0], terms->all.at[term->operands[1]].key, UINT64_MAX});
    if (term->op != T_AND || term->high != 1 || !depth) return (Equation){0};
    Equation first = equation_in(terms, term->operands[0], depth - 1);
    return first.term ? first : equation_in(terms, term->operands[1], depth - 1);
}

/* Where data picks one lane, every pair of lanes would otherwise be a question for the solver. */
static bool exclude_each_other(const Terms *terms, Value a, Value b) {
    const unsigned depth = 2;
    Equation first = equation_in(terms, a.term, depth);
    Equation second = equation_in(terms, b.term, depth);
    return first.term && first.term == second.term && (first.value ^ second.value) & first.mask & second.mask;
}

static bool counts_flags(const Terms *terms, Value value) {
    return !value.term || highest(terms, value) == 1 || terms->all.at[value.term].counts_flags;
}

static Value node(Terms *terms, TermOp op, Value a, Value b, Range range, bool is_sum) {
    if (range.low == range.high) return known(range.low);
    uint32_t first = as_operand(terms, a);
    uint32_t second = as_operand(terms, b);
    return term_intern(terms, (Term){.op = op,
                                     .taints = taints(terms, a) | taints(terms, b),
                                     .zeros = zeros_after(terms, op, a, b),
                                     .is_sum = is_sum,
                                     .counts_flags = op == T_ADD && counts_flags(terms, a) && counts_flags(terms, b),
                                     .operands = {first, second},
                                     .low = range.low,
                                     .high = range.high,
                                     .sample = term_fold(op, sample(terms, a), sample(terms, b))});
}

Value term_node(Terms *terms, TermOp op, Value a, Value b) {
    Range range =
        range_of(op, (Range){lowest(terms, a), highest(terms, a)}, (Range){lowest(terms, b), highest(terms, b)});
    return node(terms, op, a, b, range, false);
}

Value term_sum_node(Terms *terms, TermOp op, Value a, Value b, uint64_t low, uint64_t high) {
    return node(terms, op, a, b, (Range){low, high}, true);
}

/* An exclusive scan is an inclusive one less the lane's own value. As a sum alone, it is seen not to go below 0. */
static bool drop_addend(Terms *terms, uint32_t sum, uint32_t addend, unsigned *visits, Value *rest) {
    *rest = known(0);
    if (sum <= addend) return sum == addend;
    Term term = terms->all.at[sum];
    if (term.op != T_ADD || ++*visits > MOST_SEARCHED_SUMS) return false;
    for (int side = 0; side < 2; side++) {
        if (!drop_addend(terms, term.operands[side], addend, visits, rest)) continue;
        *rest = apply(terms, T_ADD, *rest, as_value(terms, term.operands[!side]));
        return true;
    }
    return false;
}

static Value build(Terms *terms, TermOp op, Value a, Value b) {
    Value result;
    if (terms->keeps_sums && linear_rewrite(terms, op, a, b, &result)) return result;
    if (!b.term && simplify(terms, op, a, b.bits, &result)) return result;
    if (!a.term && op >= T_EQ && selects_constants(terms, b)) {
        const Term inner = terms->all.at[b.term];
        return choose(terms, as_value(terms, inner.operands[0]),
                      apply(terms, op, a, as_value(terms, inner.operands[1])),
                      apply(terms, op, a, as_value(terms, inner.operands[2])));
    }
    if (same_value(a, b) && (op == T_AND || op == T_OR)) return a;
    if (same_value(a, b) && (op == T_SUB || op == T_XOR || op >= T_EQ)) return known(op == T_EQ);
    bool may_cancel = op == T_SUB && a.term && b.term && !terms->keeps_sums;
    if (may_cancel && drop_addend(terms, a.term, b.term, &(unsigned){0}, &result)) return result;
    if (op == T_AND && exclude_each_other(terms, a, b)) return known(0);
    return term_node(terms, op, a, b);
}

struct Built {
    TermOp op;
    Value a, b, result;
};

/* Sums take long to rewrite, and each edge of a proof's graph computes nearly what the others do. */
Value term_build(Terms *terms, TermOp op, Value a, Value b) {
    enum { BUILT_BITS = 13 };
    assert(a.term || b.term);
    if (commutes(op) && a.term < b.term) return term_build(terms, op, b, a);
    if (!terms->keeps_sums) return build(terms, op, a, b);
    if (!terms->built) terms->built = NEW_ARRAY(terms->arena, struct Built, 1 << BUILT_BITS);
    struct Built *last = &terms->built[XXH3_64bits(KEY(op, a.term, b.term, a.bits, b.bits)) >> (64 - BUILT_BITS)];
    if (last->op != op || !same_value(last->a, a) || !same_value(last->b, b)) {
        Value result = build(terms, op, a, b);
        *last = (struct Built){op, a, b, result};
    }
    return last->result;
}

/* The most that a term can be where a truth value has this outcome. */
static uint64_t highest_given(const Terms *terms, uint32_t id, uint32_t truth, bool holds, unsigned depth) {
    const Term *all = terms->all.at;
    const Term *test = &all[truth];
    uint64_t high = all[id].high;
    if (test->op < T_ADD || test->op == T_ITE || test->high != 1 || high > INT64_MAX || !depth) return high;
    uint32_t a = test->operands[0];
    uint32_t b = test->operands[1];
    bool joins_truths = all[a].high == 1 && all[b].high == 1;
    if (joins_truths && test->op == (holds ? T_AND : T_OR))
        return MIN(highest_given(terms, id, a, holds, depth - 1), highest_given(terms, id, b, holds, depth - 1));
    if (joins_truths && test->op == T_XOR && all[b].op == T_CONSTANT)
        return highest_given(terms, id, a, !holds, depth - 1);
    if (test->op == T_EQ) return high - (!holds && a == id && all[b].low == high && all[b].high == high);
    bool is_below = (test->op == T_ULT || test->op == T_SLT) && id == (holds ? a : b);
    uint64_t limit = all[holds ? b : a].high;
    return is_below && limit && limit <= INT64_MAX ? MIN(high, limit - holds) : high;
}

/* A count that only grows while there is room stays within that room. */
static uint64_t highest_of_side(const Terms *terms, Value condition, bool holds, Value side) {
    const unsigned depth = 4;
    const Term *sum = &terms->all.at[side.term];
    if (!side.term || sum->op != T_ADD || sum->high > UINT32_MAX) return highest(terms, side);
    uint64_t step = terms->all.at[sum->operands[1]].high;
    uint64_t count = highest_given(terms, sum->operands[0], condition.term, holds, depth);
    if (step > UINT32_MAX || count > UINT32_MAX) return sum->high;
    return CLAMP(count + step, sum->low, sum->high);
}

Value term_select(Terms *terms, Value condition, Value then, Value otherwise) {
    assert(condition.term);
    if (same_value(then, otherwise)) return then;
    if (same_value(then, known(1)) && same_value(otherwise, known(0))) return condition;
    if (same_value(then, known(0)) && same_value(otherwise, known(1))) return negation(terms, condition);
    uint64_t lows[] = {lowest(terms, then), lowest(terms, otherwise)};
    uint64_t highs[] = {highest_of_side(terms, condition, true, then),
                        highest_of_side(terms, condition, false, otherwise)};
    /* A minimum is no more than either operand. */
    const Term *test = &terms->all.at[condition.term];
    if (test->op == T_ULT && then.term && test->operands[0] == then.term)
        highs[0] = MIN(highs[0], terms->all.at[test->operands[1]].high - 1);
    /* A position in a ring goes back where it would reach the end. */
    if (test->op == T_EQ && otherwise.term && test->operands[0] == otherwise.term &&
        same_value(as_value(terms, test->operands[1]), known(highs[1])))
        highs[1]--;
    uint32_t second = as_operand(terms, then);
    uint32_t third = as_operand(terms, otherwise);
    Term choice = {.op = T_ITE,
                   .taints = taints(terms, condition) | taints(terms, then) | taints(terms, otherwise),
                   .zeros = MIN(zeros_of(terms, then), zeros_of(terms, otherwise)),
                   .operands = {condition.term, second, third},
                   .low = lows[lows[1] < lows[0]],
                   .high = highs[highs[1] > highs[0]],
                   .sample = sample(terms, sample(terms, condition) ? then : otherwise)};
    uint32_t always = terms->keeps_sums ? bound_extremum(terms, &choice) : 0;
    return always ? as_value(terms, always) : term_intern(terms, choice);
}

Value term_leaf(Terms *terms, TermOp op, uint64_t key, unsigned size, unsigned taint) {
    assert(op == T_INPUT || op == T_OPAQUE);
    /* A leaf of no bytes is a truth value. */
    return term_intern(
        terms, (Term){.op = op, .size = size, .taints = taint, .key = key, .high = size ? low_bits(8 * size) : 1});
}

Value term_call(Terms *terms, uint64_t function, unsigned size, unsigned taint, Value a, Value b) {
    uint32_t first = as_operand(terms, a);
    uint32_t second = as_operand(terms, b);
    return term_intern(terms, (Term){.op = T_CALL,
                                     .size = size,
                                     .taints = TAINT_OPAQUE | taint | taints(terms, a) | taints(terms, b),
                                     .operands = {first, second},
                                     .key = function,
                                     .high = size ? low_bits(8 * size) : 1});
}

void term_bound(Terms *terms, Value leaf, uint64_t low, uint64_t high) {
    Term *term = &terms->all.at[leaf.term];
    term->low = term->sample = low;
    term->high = high;
}

void term_leaves(const Terms *terms, Arena *arena, Value value, Indexes *leaves) {
    if (!value.term) return;
    Arena *scratch = arena_new();
    Map seen = {0};
    VEC_EACH (leaf, *leaves) map_add(scratch, &seen, KEY(*leaf));
    Indexes pending = {0};
    VEC_PUSH(scratch, pending, value.term);
    while (pending.count) {
        uint32_t id = pending.at[--pending.count];
        if (!id || !map_add(scratch, &seen, KEY(id))) continue;
        const Term *term = &terms->all.at[id];
        if (term->op == T_INPUT || term->op == T_OPAQUE) VEC_PUSH(arena, *leaves, id);
        for (int index = 0; index < 3; index++) VEC_PUSH(scratch, pending, term->operands[index]);
    }
    arena_free(scratch);
}

bool term_is_larger(const Terms *terms, Value value, size_t most) {
    if (value.term <= most) return false;
    Arena *arena = arena_new();
    Map seen = {0};
    Indexes pending = {0};
    VEC_PUSH(arena, pending, value.term);
    while (pending.count && seen.count <= most) {
        uint32_t id = pending.at[--pending.count];
        if (!id || !map_add(arena, &seen, KEY(id))) continue;
        const Term *term = &terms->all.at[id];
        for (int index = 0; index < 3 && !is_float_call(term); index++) VEC_PUSH(arena, pending, term->operands[index]);
    }
    bool is_larger = seen.count > most;
    arena_free(arena);
    return is_larger;
}
