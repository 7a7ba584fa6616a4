/* Interval arithmetic on floats. The operations that are followed are monotonic in each operand, and so is rounding, so
 * their extremes lie where the operands are at theirs. Those are worked out as for known values. */
#include "extract/machine/float_ranges.h"

#include "extract/machine/alu_float.h"
#include "extract/machine/registers.h"
#include "extract/terms/span.h"

#include <float.h>
#include <math.h>

enum { MOST_VISITS = 48, MOST_FACTS = 16, MOST_CORNERS = 6, MOST_OPERANDS = 3 };

/* With `low` above `high` it has no number. */
typedef struct {
    double low, high;
    bool has_nan;
} Range;

static const Range any_float = {-INFINITY, INFINITY, true};
static const Range no_negative = {0, INFINITY, true};
static const Range no_float = {INFINITY, -INFINITY, false};

typedef struct {
    uint32_t term;
    unsigned bits;
    Range range;
} Fact;

typedef struct {
    const Extractor *extractor;
    const Terms *terms;
    Fact facts[MOST_FACTS];
    unsigned fact_count, visits;
    bool ignores_integers; /* a float that is made from one may be any */
} Walk;

/* The operand values at which a result may be at its least or greatest, or no number. */
typedef struct {
    uint64_t bits[MOST_CORNERS];
    unsigned count;
} Corners;

static Range only(double number) {
    return isnan(number) ? (Range){INFINITY, -INFINITY, true} : (Range){number, number, false};
}
static Range joined(Range a, Range b) {
    return (Range){fmin(a.low, b.low), fmax(a.high, b.high), a.has_nan || b.has_nan};
}
static Range common(Range a, Range b) {
    return (Range){fmax(a.low, b.low), fmin(a.high, b.high), a.has_nan && b.has_nan};
}
static Range negated(Range range) { return (Range){-range.high, -range.low, range.has_nan}; }
static Range either_sign(Range range) { return joined(range, negated(range)); }
static Range magnitudes(Range range) { return common(either_sign(range), no_negative); }

static double neighbour(double number, double towards, unsigned bits) {
    return bits == 64 ? nextafter(number, towards) : nextafterf((float)number, (float)towards);
}

/* The values of a test's unknown operand that give it this outcome. */
static Range range_tested(const FloatTest *test, bool truth) {
    bool is_left = test->a.term;
    double limit = float_number(is_left ? test->b.bits : test->a.bits, test->bits);
    if (isnan(limit)) return any_float;
    Range range = {INFINITY, -INFINITY, !truth};
    if ((is_left ? test->less : test->greater) == truth)
        range = joined(range, (Range){-INFINITY, neighbour(limit, -INFINITY, test->bits), false});
    if ((is_left ? test->greater : test->less) == truth)
        range = joined(range, (Range){neighbour(limit, INFINITY, test->bits), INFINITY, false});
    if (test->equal == truth) range = joined(range, only(limit));
    /* Subnormal numbers then compare as 0. */
    if (test->flushes && fabs(limit) < FLT_MIN) range = joined(range, (Range){-FLT_MIN, FLT_MIN, false});
    return range;
}

static bool is_magnitude(const Terms *terms, const Term *term, unsigned bits) {
    return term->op == T_AND && same_value(as_value(terms, term->operands[1]), known(low_bits(bits - 1)));
}

static void add_fact(Walk *walk, Fact fact) {
    if (walk->fact_count == MOST_FACTS) return;
    walk->facts[walk->fact_count++] = fact;
    const Term *term = &walk->terms->all.at[fact.term];
    if (is_magnitude(walk->terms, term, fact.bits))
        add_fact(walk, (Fact){term->operands[0], fact.bits, either_sign(common(fact.range, no_negative))});
}

static void assume(Walk *walk, uint32_t id, bool truth) {
    if (++walk->visits > MOST_VISITS || walk->fact_count == MOST_FACTS) return;
    const Term *all = walk->terms->all.at;
    const uint32_t *operands = all[id].operands;
    uint32_t index = map_get(&walk->extractor->float_test_index, KEY(id));
    bool joins_truths = all[operands[0]].high == 1 && all[operands[1]].high == 1;
    if (index) {
        const FloatTest *test = &walk->extractor->float_tests.at[index - 1];
        add_fact(walk, (Fact){test->a.term | test->b.term, test->bits, range_tested(test, truth)});
    } else if (joins_truths && all[id].op == (truth ? T_AND : T_OR)) {
        assume(walk, operands[0], truth);
        assume(walk, operands[1], truth);
    } else if (joins_truths && all[id].op == T_XOR && all[operands[1]].op == T_CONSTANT) {
        assume(walk, operands[0], !truth);
    }
}

static Range visit(Walk *walk, Value value, unsigned bits);

static Corners corners_of(Range range, unsigned bits) {
    /* 0 and the greatest numbers are where an infinite operand stops giving a number. */
    double greatest = bits == 64 ? DBL_MAX : FLT_MAX;
    const double numbers[] = {range.low, range.high, 0, -greatest, greatest};
    Corners corners = {0};
    for (size_t index = 0; index < LENGTH(numbers); index++)
        if (numbers[index] >= range.low && numbers[index] <= range.high && (index != 1 || range.low != range.high))
            corners.bits[corners.count++] = float_pattern(numbers[index], bits);
    if (range.has_nan) corners.bits[corners.count++] = float_pattern(NAN, bits);
    return corners;
}

static bool is_monotonic(const Form *form) {
    Opcode opcode = form->opcode;
    return form->understood &&
           (opcode == I_ADD || opcode == I_SUB || opcode == I_MUL || opcode == I_FMA || opcode == I_DIV ||
            opcode == I_RCP || opcode == I_SQRT || opcode == I_MIN || opcode == I_MAX || opcode == I_CVT);
}

static Range over_corners(const Form *form, const Corners corners[MOST_OPERANDS]) {
    Range range = no_float;
    for (unsigned a = 0; a < corners[0].count; a++)
        for (unsigned b = 0; b < corners[1].count; b++)
            for (unsigned c = 0; c < corners[2].count; c++) {
                const uint64_t in[] = {corners[0].bits[a], corners[1].bits[b], corners[2].bits[c]};
                range = joined(range, only(float_number(evaluate_float(form, in), form->types[0].bits)));
            }
    return range;
}

/* NULL unless the term is the result of an instruction on floats. */
static const Insn *instruction_of(const Walk *walk, const Term *call) {
    uint32_t pc = call->op == T_CALL ? map_get(&walk->extractor->float_calls, KEY(call->key)) : 0;
    return pc ? &walk->extractor->program->insns.at[pc - 1] : NULL;
}

/* Whether a call is a number less its floor. Just below 0, that rounds to 1. */
static bool is_fraction(const Walk *walk, const Form *form, const Term *call) {
    if (form->opcode != I_SUB) return false;
    const Term *all = walk->terms->all.at;
    const Term *subtrahend = &all[call->operands[1]];
    const Insn *rounding = instruction_of(walk, subtrahend);
    if (!rounding || rounding->form->opcode != I_CVT || !has(rounding->form, W_rmi)) return false;
    const Form *floor = rounding->form;
    bool keeps_type = floor->types[0].class == TYPE_FLOAT && floor->types[1].bits == floor->types[0].bits;
    bool is_plain = !has(floor, W_sat) && has(floor, W_ftz) == has(form, W_ftz);
    return keeps_type && is_plain && subtrahend->operands[1] == all[call->operands[0]].operands[1];
}

/* Whether a call multiplies a number by itself. */
static bool squares(const Walk *walk, const Form *form, const Term *call) {
    const Term *all = walk->terms->all.at;
    if (form->opcode == I_FMA) call = &all[call->operands[0]];
    return (form->opcode == I_MUL || form->opcode == I_FMA) && call->operands[1] == all[call->operands[0]].operands[1];
}

/* A call of n operands is a chain of n terms, with the last operand outermost. */
static Range range_of_call(Walk *walk, const Term *call, unsigned bits) {
    const Insn *insn = instruction_of(walk, call);
    if (insn && form_says(insn->form, "ex2") && insn->form->types[0].bits == bits) return no_negative;
    if (!insn || !is_monotonic(insn->form) || insn->form->types[0].class != TYPE_FLOAT ||
        insn->form->types[0].bits != bits)
        return any_float;
    const Form *form = insn->form;
    if (is_fraction(walk, form, call)) return (Range){0, 1, true};
    bool is_square = squares(walk, form, call);
    Type source = form->types[form->opcode == I_CVT];
    Corners corners[MOST_OPERANDS] = {{.count = 1}, {.count = 1}, {.count = 1}};
    for (size_t index = MIN(insn->operand_count - 1, MOST_OPERANDS); index--;
         call = &walk->terms->all.at[call->operands[0]]) {
        Value operand = as_value(walk->terms, call->operands[1]);
        if (source.class == TYPE_FLOAT) {
            Range range = visit(walk, operand, source.bits);
            bool may_be_zero = range.low < FLT_MIN && range.high > -FLT_MIN;
            bool is_divisor = form->opcode == I_RCP || (form->opcode == I_DIV && index == 1);
            if (is_divisor && may_be_zero) return any_float;
            if (is_square && index < 2) range = magnitudes(range);
            corners[index] = corners_of(range, source.bits);
            continue;
        }
        uint64_t high = highest(walk->terms, operand);
        if (walk->ignores_integers || source.class == TYPE_OTHER ||
            high > low_bits(source.bits - (source.class == TYPE_SIGNED)))
            return any_float;
        corners[index] = (Corners){{lowest(walk->terms, operand), high}, 2};
    }
    return over_corners(form, corners);
}

/* expf makes a power of two by shifting the low bits of a float into the exponent. Positive floats are ordered as their
 * bits are, so that is monotonic if all of them lose the same bits. */
static Range range_of_shift(Walk *walk, const Term *shift, unsigned bits) {
    Value amount = as_value(walk->terms, shift->operands[1]);
    if (amount.term || amount.bits >= bits) return any_float;
    Range range = visit(walk, as_value(walk->terms, shift->operands[0]), bits);
    if (range.has_nan || range.low <= 0 || range.low > range.high) return any_float;
    uint64_t low = float_pattern(range.low, bits) << amount.bits;
    uint64_t high = float_pattern(range.high, bits) << amount.bits;
    if (low >> bits != high >> bits || (high & low_bits(bits)) > float_pattern(INFINITY, bits)) return any_float;
    return (Range){float_number(low, bits), float_number(high, bits), false};
}

static Range range_of_term(Walk *walk, const Term *term, unsigned bits) {
    if (term->op == T_CALL) return range_of_call(walk, term, bits);
    if (term->op == T_ITE) {
        Range range = no_float;
        for (unsigned side = 0; side < 2; side++) {
            unsigned outer = walk->fact_count;
            assume(walk, term->operands[0], !side);
            range = joined(range, visit(walk, as_value(walk->terms, term->operands[1 + side]), bits));
            walk->fact_count = outer;
        }
        return range;
    }
    const Term *first = &walk->terms->all.at[term->operands[0]];
    if (bits == 32 && term->op == T_AND && first->op == T_SHL &&
        same_value(as_value(walk->terms, term->operands[1]), known(UINT32_MAX)))
        return range_of_shift(walk, first, bits);
    /* neg, abs and copysign only change the sign bit. */
    uint64_t sign = UINT64_C(1) << (bits - 1);
    for (int side = 0; side < 2 && term->op == T_OR; side++) {
        const Term *part = &walk->terms->all.at[term->operands[side]];
        if (part->op != T_AND || !same_value(as_value(walk->terms, part->operands[1]), known(sign))) continue;
        return either_sign(visit(walk, as_value(walk->terms, term->operands[!side]), bits));
    }
    if (term->op != T_XOR && term->op != T_AND) return any_float;
    if (!same_value(as_value(walk->terms, term->operands[1]), known(term->op == T_XOR ? sign : sign - 1)))
        return any_float;
    Range range = visit(walk, as_value(walk->terms, term->operands[0]), bits);
    return term->op == T_XOR ? negated(range) : magnitudes(range);
}

static Range visit(Walk *walk, Value value, unsigned bits) {
    if (!value.term) return only(float_number(value.bits, bits));
    Range range =
        ++walk->visits > MOST_VISITS ? any_float : range_of_term(walk, &walk->terms->all.at[value.term], bits);
    for (const Fact *fact = walk->facts; fact < walk->facts + walk->fact_count; fact++)
        if (fact->term == value.term && fact->bits == bits) range = common(range, fact->range);
    return range;
}

/* Lanes with one source share one result, which must hold under the guard of each. */
static Range range_in_lanes(const Step *step, Value source, unsigned bits) {
    Range range = no_float;
    Value last = known(0);
    const Arg *arg = item(step->insn, 1, 0);
    EACH_LANE (lane, step->lanes) {
        Value guard = is_guarded(step) ? lane_value(&step->warp->guard, lane) : known(1);
        if (same_value(guard, last) || !same_value(read_arg(step, arg, lane), source)) continue;
        last = guard;
        Walk walk = {.extractor = step->machine->extractor, .terms = step->terms};
        if (guard.term) assume(&walk, guard.term, true);
        walk.visits = 0;
        range = joined(range, visit(&walk, source, bits));
    }
    return range;
}

/* The least and the greatest integer that a conversion makes of a range. False if they are not at its ends. */
static bool convert_range(const Form *form, Range range, uint64_t *low, uint64_t *high) {
    unsigned bits = form->types[1].bits;
    if (range.has_nan && !converts_nan_to_zero(form)) return false;
    if (range.has_nan) range = joined(range, only(0));
    if (range.low > range.high) return false;
    *low = evaluate_float(form, (uint64_t[]){float_pattern(range.low, bits), 0, 0});
    *high = evaluate_float(form, (uint64_t[]){float_pattern(range.high, bits), 0, 0});
    return true;
}

Value bound_conversion(const Step *step, Value source, Value result) {
    const Form *form = step->form;
    if (form->opcode != I_CVT || !source.term || step->terms->all.at[result.term].op != T_CALL) return result;
    uint64_t low, high;
    Range range = range_in_lanes(step, source, form->types[1].bits);
    if (!convert_range(form, range, &low, &high) || high - low >= INT32_MAX) return result;
    unsigned bits = 8U * step->terms->all.at[result.term].size;
    return confined(step->terms, apply_to(step->terms, T_SUB, result, low), low, high, bits);
}

/* The form of a call that converts a float to an integer, and the range of that float under a guard; or NULL. */
static const Form *find_source(Walk *walk, uint32_t id, Value guard, Range *range) {
    const Term *call = &walk->terms->all.at[id];
    const Insn *insn = instruction_of(walk, call);
    const Form *form = insn ? insn->form : NULL;
    if (!form || form->opcode != I_CVT || form->types[0].class == TYPE_FLOAT || form->types[1].class != TYPE_FLOAT)
        return NULL;
    if (guard.term) assume(walk, guard.term, true);
    walk->visits = 0;
    *range = visit(walk, as_value(walk->terms, call->operands[1]), form->types[1].bits);
    return form;
}

bool converts_limited_float(const Extractor *extractor, uint32_t call, Value guard) {
    Walk walk = {.extractor = extractor, .terms = &extractor->terms, .ignores_integers = true};
    Range range;
    return find_source(&walk, call, guard, &range) && range.low > INT32_MIN && range.high < INT32_MAX;
}

/* That the result of a call lies within its range and within the limit, if the call converts a float to an integer. */
static Value keeps_range(Extractor *extractor, uint32_t id, Value guard, double limit) {
    Terms *t = &extractor->terms;
    Range range;
    const Form *form = find_source(&(Walk){.extractor = extractor, .terms = t}, id, guard, &range);
    if (!form) return known(1);
    uint64_t low, high;
    if (!convert_range(form, common(range, (Range){-limit, limit, converts_nan_to_zero(form)}), &low, &high))
        return known(1);
    Value distance = truncated(t, apply_to(t, T_SUB, (Value){0, id}, low), 8U * t->all.at[id].size);
    return apply_to(t, T_ULT, distance, high - low + 1);
}

Value conversions_keep_ranges(Extractor *extractor, Arena *arena, Value value, Value guard, double limit) {
    Terms *t = &extractor->terms;
    Value all = known(1);
    Map seen = {0};
    Indexes pending = {0};
    VEC_PUSH(arena, pending, value.term);
    while (pending.count) {
        uint32_t id = pending.at[--pending.count];
        if (!id || !map_add(arena, &seen, KEY(id))) continue;
        if (t->all.at[id].op == T_CALL)
            all = apply(t, T_AND, all, keeps_range(extractor, id, guard, limit));
        else
            for (int place = 0; place < 3; place++) VEC_PUSH(arena, pending, t->all.at[id].operands[place]);
    }
    return all;
}
