/* Strided intervals. PTX cuts each result down to its type, which would wrap a small negative number to a wide
 * interval. So each step of the walk is told how many low bits its user needs, and skips the cuts that cannot change
 * those. */
#include "extract/terms/span.h"

#include "base/divisor.h"
#include "extract/terms/cuts.h"
#include "extract/terms/moduli.h"

#include <assert.h>
#include <glib.h>

/* A walk visits so many terms, and takes the rest at their own bounds. */
enum { MOST_VISITS = 256, MOST_VISITS_TO_TIGHTEN = 16, MOST_FACTS = 24 };

#define SIGN_BIT (UINT64_C(1) << 63)

/* The low `bits` of a term are those of some member of the span. */
typedef struct {
    uint32_t term;
    unsigned bits;
    Span span;
} Fact;

typedef struct {
    const Terms *terms;
    Fact facts[MOST_FACTS];
    unsigned fact_count, visits;
    bool is_refuted; /* what has been assumed cannot hold */
} Walk;

static Span only(uint64_t bits) { return (Span){bits, 0, 0}; }
static uint64_t last_of(Span span) { return span.first + span.width; }
static bool wraps(Span span) { return last_of(span) < span.first; }
static uint64_t lowest_bit(uint64_t bits) { return bits & -bits; }
static uint64_t filled(uint64_t bits) { return bits ? UINT64_MAX >> __builtin_clzll(bits) : 0; }
static Span moved(Span span, uint64_t distance) { return (Span){span.first + distance, span.width, span.stride}; }
static Span negated(Span span) { return (Span){-last_of(span), span.width, span.stride}; }
static Span narrower(Span a, Span b) { return b.width < a.width ? b : a; }
static Span made(uint64_t first, uint64_t width, uint64_t stride) { return (Span){first, width, width ? stride : 0}; }

/* All numbers up to `mask` that are a multiple of `stride` from `member`. Only a power of two survives wrapping. */
static Span any_like(uint64_t member, uint64_t stride, uint64_t mask) {
    uint64_t fixed = lowest_bit(stride) - 1;
    return made(member & fixed & mask, mask & ~fixed, lowest_bit(stride));
}

bool span_clip(Span *span, uint64_t first, uint64_t last) {
    if (span_is_within(*span, first, last)) return true;
    if (!span->stride) return false;
    /* Measured from `first`, the span may meet the interval where it begins, and again after it has wrapped. */
    const __uint128_t turn = (__uint128_t)1 << 64;
    uint64_t stride = span->stride;
    uint64_t limit = last - first;
    __uint128_t start = span->first - first;
    __uint128_t end = start + span->width;
    __uint128_t resume = start + (turn - start + stride - 1) / stride * stride;
    bool meets_first = start <= limit;
    bool meets_again = resume <= MIN(end, turn + limit);
    if (!meets_first && !meets_again) return false;
    __uint128_t from = meets_again ? resume : start;
    __uint128_t to = meets_first ? MIN(end, limit) : MIN(end, turn + limit);
    to -= (to - start) % stride;
    *span =
        made(first + (uint64_t)from, (uint64_t)(to - from), meets_first && meets_again ? lowest_bit(stride) : stride);
    return true;
}

static Span sum(Span a, Span b) {
    uint64_t stride = common_divisor(a.stride, b.stride);
    uint64_t width;
    if (__builtin_add_overflow(a.width, b.width, &width)) return any_like(a.first + b.first, stride, UINT64_MAX);
    return (Span){a.first + b.first, width, stride};
}

Span span_difference(Span a, Span b) { return sum(a, negated(b)); }

static Span scaled(Span span, uint64_t factor) {
    if (factor > SIGN_BIT) return negated(scaled(span, -factor));
    uint64_t width;
    if (__builtin_mul_overflow(span.width, factor, &width))
        return any_like(span.first * factor, span.stride * factor, UINT64_MAX);
    return (Span){span.first * factor, width, span.stride * factor};
}

static Span divided(Span span, uint64_t divisor) {
    if (wraps(span)) span = any_like(span.first, span.stride, UINT64_MAX);
    uint64_t first = span.first / divisor;
    return made(first, last_of(span) / divisor - first, span.stride % divisor ? 1 : span.stride / divisor);
}

static Span zero_extended(Span span, unsigned bits) {
    uint64_t mask = low_bits(bits);
    span.first &= mask;
    return span.width <= mask - span.first ? span : any_like(span.first, span.stride, mask);
}

static Span sign_extended(Span span, unsigned bits) {
    uint64_t half = UINT64_C(1) << (bits - 1);
    return moved(zero_extended(moved(span, half), bits), -half);
}

/* The narrower way round from one span to the other. */
static Span joined(Span a, Span b) {
    if (b.first - a.first > a.first - b.first) return joined(b, a);
    uint64_t distance = b.first - a.first;
    uint64_t stride = common_divisor(common_divisor(a.stride, b.stride), distance);
    uint64_t width;
    if (__builtin_add_overflow(distance, b.width, &width)) return any_like(a.first, stride, UINT64_MAX);
    return (Span){a.first, MAX(a.width, width), stride};
}

/* The bits in which members may differ. */
static uint64_t open_bits(Span span) {
    return (wraps(span) ? UINT64_MAX : filled(span.first ^ last_of(span))) & ~(lowest_bit(span.stride) - 1);
}

static Span bitwise(TermOp op, Span a, Span b) {
    uint64_t may_a = a.first | open_bits(a);
    uint64_t may_b = b.first | open_bits(b);
    if (op != T_AND && !(may_a & may_b)) return sum(a, b);
    uint64_t open = open_bits(a) | open_bits(b);
    if (op == T_AND) open &= may_a & may_b;
    if (op == T_OR) open &= ~((a.first & ~open_bits(a)) | (b.first & ~open_bits(b)));
    return (Span){term_fold(op, a.first, b.first) & ~open, open, lowest_bit(open)};
}

static Span own_span(const Term *term) {
    Span span = any_like(0, term->zeros < 64 ? UINT64_C(1) << term->zeros : 0, UINT64_MAX);
    span_clip(&span, term->low, term->high);
    return span;
}

static Span visit(Walk *walk, uint32_t id, unsigned bits);

static void add_fact(Walk *walk, uint32_t id, Span span, uint64_t first, uint64_t last) {
    const Term *term = &walk->terms->all.at[id];
    if (walk->fact_count == MOST_FACTS || span_is_within(span, first, last) || !span_clip(&span, first, last)) return;
    unsigned bits = kept_bits(walk->terms, term) ?: 64;
    walk->facts[walk->fact_count++] =
        (Fact){(uint32_t)(uncut(walk->terms, id, bits) - walk->terms->all.at), bits, span};
}

/* That `less` comes at least `gap` before `more`, in the order that begins at `origin`. */
static void assume_order(Walk *walk, uint32_t less, uint32_t more, uint64_t gap, uint64_t origin) {
    Span low = visit(walk, less, 64);
    Span high = visit(walk, more, 64);
    Span from = zero_extended(moved(low, -origin), 64);
    Span to = zero_extended(moved(high, -origin), 64);
    walk->is_refuted |= last_of(to) < gap || last_of(to) - gap < from.first;
    if (last_of(to) >= gap) add_fact(walk, less, low, origin, origin + last_of(to) - gap);
    if (from.first <= UINT64_MAX - gap) add_fact(walk, more, high, origin + from.first + gap, origin - 1);
}

static void assume(Walk *walk, uint32_t id, bool truth) {
    const Term *term = &walk->terms->all.at[id];
    if (term->op < T_ADD || term->high != 1 || ++walk->visits > MOST_VISITS) return;
    uint32_t a = term->operands[0];
    uint32_t b = term->operands[1];
    bool joins_truths = walk->terms->all.at[a].high == 1 && walk->terms->all.at[b].high == 1;
    if (joins_truths && term->op == (truth ? T_AND : T_OR)) {
        assume(walk, a, truth);
        assume(walk, b, truth);
    } else if (joins_truths && term->op == T_XOR && walk->terms->all.at[b].op == T_CONSTANT) {
        assume(walk, a, !truth);
    } else if (term->op == T_ULT || term->op == T_SLT) {
        assume_order(walk, truth ? a : b, truth ? b : a, truth, term->op == T_SLT ? SIGN_BIT : 0);
    } else if (term->op == T_EQ && truth) {
        Span first = visit(walk, a, 64);
        Span distance = span_difference(first, visit(walk, b, 64));
        walk->is_refuted |= !span_clip(&distance, 0, 0);
    }
}

static Span selection(Walk *walk, const Term *term, unsigned bits) {
    Span sides[2];
    bool was_refuted = walk->is_refuted;
    for (unsigned side = 0; side < 2; side++) {
        unsigned outer = walk->fact_count;
        assume(walk, term->operands[0], !side);
        /* Two sides that are only right in their low bits could otherwise lie far apart. */
        sides[side] = visit(walk, term->operands[1 + side], bits);
        sides[side].first = sign_extended(only(sides[side].first), bits).first;
        walk->fact_count = outer;
    }
    walk->is_refuted = was_refuted;
    return joined(sides[0], sides[1]);
}

static Span shifted_signed(Span span, unsigned shift) {
    return moved(divided(moved(span, SIGN_BIT), UINT64_C(1) << shift), -(SIGN_BIT >> shift));
}

static Span signed_remainder_by(Span span, uint64_t divisor) {
    uint64_t below = span_is_within(span, 0, INT64_MAX) ? 0 : divisor - 1;
    return made(-below, below + divisor - 1, 1);
}

/* For the operations whose second operand must be known. */
static Span with_constant(Walk *walk, const Term *term, uint64_t constant, unsigned bits) {
    uint32_t a = term->operands[0];
    if (term->op == T_MUL) return scaled(visit(walk, a, bits), sign_extended(only(constant), bits).first);
    if (term->op == T_UDIV && constant) return divided(visit(walk, a, 64), constant);
    if (term->op == T_SREM && constant - 1 < INT64_MAX) return signed_remainder_by(visit(walk, a, 64), constant);
    if (constant >= 64) return own_span(term);
    if (term->op == T_SHL) return scaled(visit(walk, a, bits), UINT64_C(1) << constant);
    if (term->op == T_LSHR) return divided(visit(walk, a, 64), UINT64_C(1) << constant);
    return term->op == T_ASHR ? shifted_signed(visit(walk, a, 64), (unsigned)constant) : own_span(term);
}

static Span from_operands(Walk *walk, const Term *term, unsigned bits) {
    uint32_t a = term->operands[0];
    uint32_t b = term->operands[1];
    unsigned kept = kept_bits(walk->terms, term);
    if (kept >= bits) return visit(walk, a, bits);
    if (kept) return (term->op == T_SEXT ? sign_extended : zero_extended)(visit(walk, a, kept), kept);
    Modulus modulus = term->op == T_SUB && bits <= 32 ? modulus_of(walk->terms, term) : (Modulus){0};
    if (modulus.divisor && !modulus.is_signed) return made(0, modulus.divisor - 1, 1);
    if (modulus.divisor) return signed_remainder_by(sign_extended(visit(walk, a, 32), 32), modulus.divisor);
    if (term->op == T_ITE) return selection(walk, term, bits);
    if (term->op == T_ADD || term->op == T_SUB || term->op == T_AND || term->op == T_OR || term->op == T_XOR) {
        Span first = visit(walk, a, bits);
        Span second = visit(walk, b, bits);
        if (term->op == T_ADD || term->op == T_SUB) return sum(first, term->op == T_SUB ? negated(second) : second);
        return bitwise(term->op, zero_extended(first, bits), zero_extended(second, bits));
    }
    Value second = as_value(walk->terms, b);
    return second.term ? own_span(term) : with_constant(walk, term, second.bits, bits);
}

/* The bounds of such a sum say all that a walk over its flags could. */
static bool is_long_count(const Terms *terms, const Term *term) {
    bool adds_constant = terms->all.at[term->operands[1]].op == T_CONSTANT;
    return term->counts_flags && !adds_constant && term->high - term->low > MOST_FACTS && term->high <= UINT32_MAX;
}

/* A span that has a member with the same low `bits` as the term. */
static Span visit(Walk *walk, uint32_t id, unsigned bits) {
    assert(bits && bits <= 64);
    const Term *term = &walk->terms->all.at[id];
    if (term->op == T_CONSTANT) return only(term->key);
    Span span = own_span(term);
    if (term->op >= T_ADD && term->high > 1 && !is_long_count(walk->terms, term) && ++walk->visits <= MOST_VISITS)
        span = from_operands(walk, term, bits);
    Span whole = bits < 64 ? zero_extended(span, bits) : span;
    if (term->high <= low_bits(bits) && span_clip(&whole, term->low, term->high)) span = narrower(whole, span);
    span = narrower(span, own_span(term));
    for (const Fact *fact = walk->facts; fact < walk->facts + walk->fact_count; fact++) {
        if (fact->term != id) continue;
        Span common = span;
        walk->is_refuted |=
            bits == 64 && fact->bits == 64 && !span_clip(&common, fact->span.first, last_of(fact->span));
        if (bits <= fact->bits)
            span = narrower(span, fact->span);
        else if (term->high <= low_bits(fact->bits))
            span = narrower(span, zero_extended(fact->span, fact->bits));
    }
    return span;
}

Span span_of(const Terms *terms, Value value, Value given) {
    if (!value.term) return only(value.bits);
    Walk walk = {.terms = terms};
    if (given.term) assume(&walk, given.term, true);
    walk.visits = 0;
    return visit(&walk, value.term, 64);
}

/* The second round has the facts of the parts that come later. */
bool span_refutes(const Terms *terms, Value condition) {
    if (!condition.term) return !condition.bits;
    Walk walk = {.terms = terms};
    for (int round = 0; round < 2 && !walk.is_refuted; round++) {
        walk.visits = 0;
        assume(&walk, condition.term, true);
    }
    return walk.is_refuted;
}

Value tightly_truncated(Terms *terms, Value value, unsigned bits) {
    size_t older = terms->all.count;
    value = truncated(terms, value, bits);
    /* What has been built on a term must come out the same if it is built again. */
    if (value.term < older) return value;
    Walk walk = {.terms = terms, .visits = MOST_VISITS - MOST_VISITS_TO_TIGHTEN};
    Span span = visit(&walk, value.term, 64);
    Term *term = &terms->all.at[value.term];
    if (!span.width || !span_is_within(span, term->low, term->high)) return value;
    term->low = span.first;
    term->high = last_of(span);
    return value;
}

Value confined(Terms *terms, Value distance, uint64_t low, uint64_t high, unsigned bits) {
    uint64_t width = high - low;
    distance = apply_to(terms, T_AND, distance, filled(width));
    if (width != filled(width))
        distance = choose(terms, apply_to(terms, T_ULT, distance, width), distance, known(width));
    return truncated(terms, apply_to(terms, T_ADD, distance, low), bits);
}
