/* One lane's results from its operands, known and unknown alike [PTX ISA, Integer Arithmetic Instructions; Comparison
 * and Selection Instructions; Logic and Shift Instructions]. */
#include "extract/machine/alu.h"

#include "extract/machine/alu_float.h"
#include "extract/machine/float_ranges.h"
#include "extract/machine/registers.h"
#include "extract/terms/linear.h"

#include <string.h>
#include <xxhash.h>

static Value less(Terms *t, Type type, Value a, Value b) {
    /* A scan's last tile is padded with items whose places lie past its total. */
    if (a.term && b.term && !t->keeps_sums && lies_above(t, known(1), a, b, 0)) return known(0);
    return apply(t, type.class == TYPE_SIGNED ? T_SLT : T_ULT, a, b);
}
static Value least(Terms *t, Value a, uint64_t limit) {
    return choose(t, apply_to(t, T_ULT, a, limit), a, known(limit));
}
static Value inverted(Terms *t, Value a) { return apply_to(t, T_XOR, a, UINT64_MAX); }
static Value ones(Terms *t, Value count) { return apply_to(t, T_SUB, apply(t, T_SHL, known(1), count), 1); }

static Value clamped(Terms *t, Value value, Type from, Type to) {
    bool to_signed = to.class == TYPE_SIGNED;
    Value high = known(low_bits(to.bits - to_signed));
    Value low = known(to_signed ? ~high.bits : 0);
    if (from.class == TYPE_SIGNED) value = choose(t, less(t, from, value, low), low, value);
    return high.bits > INT64_MAX ? value : choose(t, less(t, from, high, value), high, value);
}

static Value product(const Step *step, Type type, Value a, Value b) {
    Terms *t = step->terms;
    bool is_24 = step->form->opcode == I_MUL24 || step->form->opcode == I_MAD24;
    if (is_24) {
        a = as_type(t, a, (Type){type.class, 24});
        b = as_type(t, b, (Type){type.class, 24});
    }
    if (!has(step->form, W_hi)) return apply(t, T_MUL, a, b);
    if (type.bits == 64) return apply(t, type.class == TYPE_SIGNED ? T_SMULHI : T_MULHI, a, b);
    return apply_to(t, T_LSHR, apply(t, T_MUL, a, b), is_24 ? 16 : type.bits);
}

/* The sum or difference, with the carry in and out that the form asks for. */
static Value sum(const Step *step, Value a, Value b, bool subtracts, const Value *in, Value *out) {
    Terms *t = step->terms;
    const Form *form = step->form;
    Type type = form->types[0];
    TermOp op = subtracts ? T_SUB : T_ADD;
    /* The flag is set when a subtraction does not borrow, which shows where add and sub share it. */
    bool carries_in = form->opcode == I_ADDC || form->opcode == I_SUBC || form->opcode == I_MADC;
    Value carry = carries_in ? apply_to(t, T_XOR, in[CARRY], subtracts) : known(0);
    Value result = apply(t, op, apply(t, op, a, b), carry);
    if (has(form, W_sat)) return clamped(t, result, (Type){TYPE_SIGNED, 64}, type);
    if (has(form, W_cc)) {
        Value low = truncated(t, subtracts ? a : result, type.bits);
        Value high = truncated(t, subtracts ? b : a, type.bits);
        out[1] = apply(t, T_OR, apply(t, T_ULT, low, high), apply(t, T_AND, carry, apply(t, T_EQ, low, high)));
        out[1] = apply_to(t, T_XOR, out[1], subtracts);
    }
    return result;
}

static Value extract_bits(Terms *t, Type type, Value a, Value start, Value length) {
    start = truncated(t, start, 8);
    length = truncated(t, length, 8);
    Value mask = ones(t, length);
    Value field = apply(t, T_AND, apply(t, type.class == TYPE_SIGNED ? T_ASHR : T_LSHR, a, start), mask);
    if (type.class != TYPE_SIGNED) return field;
    Value top = least(t, apply_to(t, T_SUB, apply(t, T_ADD, start, length), 1), 63);
    Value negative = apply(t, T_AND, truncated(t, apply(t, T_ASHR, a, top), 1), apply(t, T_ULT, known(0), length));
    return choose(t, negative, apply(t, T_OR, field, inverted(t, mask)), field);
}

static bool lacks_bit(const Terms *t, Value a, unsigned bit) {
    if (!a.term) return !(a.bits >> bit & 1);
    return bit < t->all.at[a.term].zeros || !(highest(t, a) >> bit);
}

/* A bit of a ballot, masked or inverted or not, is the vote itself. So two counts of one ballot have their terms in
 * common. */
static Value bit_of(Terms *t, Value a, unsigned bit) {
    while (a.term && !lacks_bit(t, a, bit)) {
        const Term *term = &t->all.at[a.term];
        if (term->op != T_AND && term->op != T_OR && term->op != T_XOR && term->op != T_SHL) break;
        Value first = as_value(t, term->operands[0]);
        Value second = as_value(t, term->operands[1]);
        if (term->op == T_AND && !second.term) {
            a = lacks_bit(t, second, bit) ? known(0) : first;
        } else if (term->op == T_XOR && !second.term && term->high > 1) {
            return apply_to(t, T_XOR, bit_of(t, first, bit), second.bits >> bit & 1);
        } else if (term->op == T_OR && !second.term && !lacks_bit(t, second, bit)) {
            a = second;
        } else if (term->op == T_OR && (lacks_bit(t, first, bit) || lacks_bit(t, second, bit))) {
            a = lacks_bit(t, first, bit) ? second : first;
        } else if (term->op == T_SHL && !second.term && second.bits <= bit) {
            a = first;
            bit -= (unsigned)second.bits;
        } else {
            break;
        }
    }
    return lacks_bit(t, a, bit) ? known(0) : bit_field(t, a, bit, 1);
}

Value count_ones(Terms *t, Value a, unsigned bits) {
    if (!a.term) return known((uint64_t)__builtin_popcountll(a.bits));
    Value count = known(0);
    for (unsigned bit = 0; bit < bits; bit++) count = apply(t, T_ADD, count, bit_of(t, a, bit));
    return count;
}

/* The number of bits up to the highest one that is set. Selects are much easier on a solver than a count. */
static Value bit_length(Terms *t, Value a, unsigned bits) {
    if (!a.term) return known(a.bits & low_bits(bits) ? 64 - (uint64_t)__builtin_clzll(a.bits & low_bits(bits)) : 0);
    Value length = known(0);
    for (unsigned bit = 0; bit < bits; bit++) length = choose(t, bit_of(t, a, bit), known(bit + 1), length);
    return length;
}

static Value find_bit(const Step *step, Type type, Value a) {
    Terms *t = step->terms;
    if (type.class == TYPE_SIGNED) a = apply(t, T_XOR, a, apply_to(t, T_ASHR, a, 63));
    Value found = known(UINT32_MAX);
    for (unsigned bit = 0; bit < type.bits; bit++)
        found = choose(t, bit_of(t, a, bit), known(has(step->form, W_shiftamt) ? type.bits - 1 - bit : bit), found);
    return found;
}

static Value reversed(Terms *t, Value a, unsigned bits) {
    Value result = known(0);
    for (unsigned bit = 0; bit < bits; bit++)
        result = apply(t, T_OR, result, apply_to(t, T_SHL, bit_of(t, a, bit), bits - 1 - bit));
    return result;
}

static Value pair(Terms *t, Value low, Value high) { return apply(t, T_OR, low, apply_to(t, T_SHL, high, 32)); }

static Value permuted(Terms *t, Value bytes, Value selectors) {
    Value result = known(0);
    for (unsigned index = 0; index < 4; index++) {
        Value byte =
            truncated(t, apply(t, T_LSHR, bytes, apply_to(t, T_SHL, bit_field(t, selectors, 4 * index, 3), 3)), 8);
        byte = choose(t, bit_field(t, selectors, 4 * index + 3, 1), apply_to(t, T_MUL, bit_field(t, byte, 7, 1), 0xff),
                      byte);
        result = apply(t, T_OR, result, apply_to(t, T_SHL, byte, 8UL * index));
    }
    return result;
}

/* With a mode, the low two bits of the operand pick one of four patterns [PTX ISA, prmt]. */
static Value selectors_of(const Step *step, Value operand) {
    static const struct {
        const char *name;
        uint64_t patterns; /* 16 bits each, the first lowest */
    } modes[] = {{"f4e", 0x6543543243213210}, {"b4e", 0x0123701267015670}, {"rc8", 0x3333222211110000},
                 {"ecl", 0x3333322232113210}, {"ecr", 0x3210221011100000}, {"rc16", 0x3232101032321010}};
    Terms *t = step->terms;
    for (size_t index = 0; step->form->parts.count > 2 && index < LENGTH(modes); index++)
        if (form_says(step->form, modes[index].name))
            return apply(t, T_LSHR, known(modes[index].patterns), apply_to(t, T_SHL, truncated(t, operand, 2), 4));
    return operand;
}

static Value looked_up(Terms *t, const Value *in) {
    Value result = known(0);
    for (unsigned row = 0; row < 8; row++) {
        Value match = apply_to(t, T_MUL, bit_field(t, in[3], row, 1), UINT32_MAX);
        for (unsigned input = 0; input < 3; input++)
            match = apply(t, T_AND, match, row >> (2 - input) & 1 ? in[input] : inverted(t, in[input]));
        result = apply(t, T_OR, result, match);
    }
    return result;
}

static Value shift_amount(const Step *step, Value amount) {
    amount = truncated(step->terms, amount, 32);
    return has(step->form, W_clamp) ? least(step->terms, amount, 32) : truncated(step->terms, amount, 5);
}

static Value compared(const Step *step, Type type, Value a, Value b) {
    Terms *t = step->terms;
    const Form *form = step->form;
    if (type.class == TYPE_FLOAT) return compare_floats(step, type.bits, a, b);
    /* The sign does not matter to an equation, and would only lengthen its sums. */
    if (t->keeps_sums && (has(form, W_eq) || has(form, W_ne))) type.class = TYPE_UNSIGNED;
    a = as_type(t, a, type);
    b = as_type(t, b, type);
    const Hooks *hooks = step->machine->hooks;
    Value zero = hooks->hidden_zero ? hooks->hidden_zero(step) : known(0);
    if (zero.term && (type.bits < 64 || MAX(highest(t, a), highest(t, b)) < INT64_MAX / 4)) {
        a = apply(t, T_ADD, a, zero);
        type = (Type){TYPE_SIGNED, 64};
    }
    if (has(form, W_eq)) return apply(t, T_EQ, a, b);
    if (has(form, W_ne)) return negation(t, apply(t, T_EQ, a, b));
    if (has(form, W_lt) || has(form, W_lo)) return less(t, type, a, b);
    if (has(form, W_gt) || has(form, W_hi)) return less(t, type, b, a);
    return negation(t, has(form, W_le) || has(form, W_ls) ? less(t, type, b, a) : less(t, type, a, b));
}

/* The .and, .or or .xor of a form, or else `otherwise`. */
static TermOp logic_of(const Form *form, TermOp otherwise) {
    if (has(form, W_and)) return T_AND;
    if (has(form, W_or)) return T_OR;
    return has(form, W_xor) ? T_XOR : otherwise;
}

static Value with_predicate(const Step *step, Value truth, Value other) {
    TermOp logic = logic_of(step->form, T_CONSTANT);
    if (logic == T_CONSTANT) return truth;
    return apply(step->terms, logic, truth, truncated(step->terms, other, 1));
}

static Value in_window(Terms *t, Value address, uint64_t start, uint64_t size) {
    return apply_to(t, T_ULT, apply_to(t, T_SUB, address, start), size);
}

static Value is_in_space(const Step *step, Value address) {
    Terms *t = step->terms;
    switch (step->form->spaces[0]) {
    case STATE_SHARED:
        return in_window(t, address, SHARED_WINDOW + ((uint64_t)step->warp->cta->rank << RANK_SHIFT), 1 << RANK_SHIFT);
    case STATE_CLUSTER: return in_window(t, address, SHARED_WINDOW, UINT64_C(1) << 32);
    case STATE_LOCAL: return in_window(t, address, LOCAL_WINDOW, WINDOW_SIZE);
    case STATE_PARAM: return in_window(t, address, PARAM_WINDOW, WINDOW_SIZE);
    case STATE_CONST: return in_window(t, address, CONST_WINDOW, WINDOW_SIZE);
    default: return in_window(t, address, GLOBAL_START, GLOBAL_END - GLOBAL_START);
    }
}

static Value with_rank(Terms *t, Value address, Value rank) {
    return apply(t, T_OR, apply_to(t, T_AND, address, ~(UINT64_C(0xff) << RANK_SHIFT)),
                 apply_to(t, T_SHL, rank, RANK_SHIFT));
}

/* Each CTA has objects of its own, so a rank that comes from data is a choice between pointers; see pointers.h. */
static Value mapped_address(const Step *step, Value address, Value rank) {
    Terms *t = step->terms;
    Value mapped = with_rank(t, address, rank);
    if (!rank.term || step->machine->hooks->settle_address) return mapped;
    uint64_t ranks = step->machine->skeleton->cluster_size;
    uint64_t top = highest(t, rank);
    if (top < ranks) mapped = with_rank(t, address, known(top));
    for (uint64_t each = MIN(top, ranks); each--;)
        mapped = choose(t, apply_to(t, T_EQ, rank, each), with_rank(t, address, known(each)), mapped);
    return mapped;
}

static Value converted_address(const Step *step, Value address) {
    StateSpace space = step->form->spaces[0];
    if (space != STATE_SHARED && space != STATE_CLUSTER) return address;
    return apply_to(step->terms, T_ADD, truncated(step->terms, address, 32), has(step->form, W_to) ? 0 : SHARED_WINDOW);
}

static Value integer_result(const Step *step, const Value *in, Value *out) {
    Terms *t = step->terms;
    const Form *form = step->form;
    Type type = form->types[0];
    bool is_signed = type.class == TYPE_SIGNED;
    Value a = as_type(t, in[0], type);
    Value b = as_type(t, in[1], type);
    switch (form->opcode) {
    case I_ADD:
    case I_ADDC: return sum(step, a, b, false, in, out);
    case I_SUB:
    case I_SUBC: return sum(step, a, b, true, in, out);
    case I_MUL:
    case I_MUL24: return product(step, type, a, b);
    case I_MAD:
    case I_MADC:
    case I_MAD24:
        if (has(form, W_wide)) return apply(t, T_ADD, product(step, type, a, b), in[2]);
        return sum(step, as_type(t, product(step, type, a, b), type), as_type(t, in[2], type), false, in, out);
    case I_DIV: return apply(t, is_signed ? T_SDIV : T_UDIV, a, b);
    case I_REM: return apply(t, is_signed ? T_SREM : T_UREM, a, b);
    case I_ABS: return choose(t, less(t, type, a, known(0)), apply(t, T_SUB, known(0), a), a);
    case I_NEG: return apply(t, T_SUB, known(0), a);
    case I_MIN:
    case I_MAX: {
        Value first = a.term < b.term ? b : a;
        Value second = a.term < b.term ? a : b;
        Value is_less = less(t, type, first, second);
        return form->opcode == I_MIN ? choose(t, is_less, first, second) : choose(t, is_less, second, first);
    }
    case I_SAD:
        return apply(t, T_ADD, in[2], choose(t, less(t, type, a, b), apply(t, T_SUB, b, a), apply(t, T_SUB, a, b)));
    case I_AND: return apply(t, T_AND, a, b);
    case I_OR: return apply(t, T_OR, a, b);
    case I_XOR: return apply(t, T_XOR, a, b);
    case I_NOT: return apply_to(t, T_XOR, a, low_bits(type.bits));
    case I_CNOT: return apply_to(t, T_EQ, a, 0);
    case I_LOP3: return looked_up(t, in);
    case I_SHL: return apply(t, T_SHL, a, truncated(t, in[1], 32));
    case I_SHR: return apply(t, is_signed ? T_ASHR : T_LSHR, a, truncated(t, in[1], 32));
    case I_SHF:
        if (!has(form, W_l)) return apply(t, T_LSHR, pair(t, a, b), shift_amount(step, in[2]));
        return apply_to(t, T_LSHR, apply(t, T_SHL, pair(t, a, b), shift_amount(step, in[2])), 32);
    case I_BFE: return extract_bits(t, type, a, in[1], in[2]);
    case I_BFI: {
        Value start = truncated(t, in[2], 8);
        Value mask = apply(t, T_SHL, ones(t, truncated(t, in[3], 8)), start);
        return apply(t, T_OR, apply(t, T_AND, b, inverted(t, mask)), apply(t, T_AND, apply(t, T_SHL, a, start), mask));
    }
    case I_BMSK: return apply(t, T_SHL, ones(t, shift_amount(step, b)), shift_amount(step, a));
    case I_POPC: return count_ones(t, a, type.bits);
    case I_CLZ: return apply(t, T_SUB, known(type.bits), bit_length(t, a, type.bits));
    case I_BFIND: return find_bit(step, type, a);
    case I_BREV: return reversed(t, a, type.bits);
    case I_PRMT: return permuted(t, pair(t, a, b), selectors_of(step, in[2]));
    case I_CVT: {
        Value value = as_type(t, in[0], form->types[1]);
        return as_type(t, has(form, W_sat) ? clamped(t, value, form->types[1], type) : value, type);
    }
    case I_CVTA: return converted_address(step, a);
    case I_ISSPACEP: return is_in_space(step, in[0]);
    case I_MAPA: return mapped_address(step, a, truncated(t, in[1], 8));
    case I_GETCTARANK: return bit_field(t, a, RANK_SHIFT, 8);
    default: return uninterpreted_result(step, in, MOST_INPUTS, 0);
    }
}

void compute(const Step *step, const Value *in, Value *out) {
    Terms *t = step->terms;
    const Form *form = step->form;
    Type type = form->types[0];
    Type source = form->types[1];
    if (form->opcode == I_MOV) {
        out[0] = in[0];
    } else if (form->opcode == I_SELP) {
        out[0] = choose(t, truncated(t, in[2], 1), truncated(t, in[0], type.bits), truncated(t, in[1], type.bits));
    } else if (type.class == TYPE_OTHER || source.class == TYPE_OTHER || type.bits > 64) {
        for (unsigned element = 0; element < 2; element++)
            out[element] = uninterpreted_result(step, in, MOST_INPUTS, element);
    } else if (form->opcode == I_SETP) {
        Value truth = compared(step, type, in[0], in[1]);
        out[0] = with_predicate(step, truth, in[2]);
        out[1] = with_predicate(step, negation(t, truth), in[2]);
    } else if (form->opcode == I_SET) {
        const uint64_t one = 0x3f800000;
        out[0] = choose(t, with_predicate(step, compared(step, source, in[0], in[1]), in[2]),
                        known(type.class == TYPE_FLOAT ? one : UINT32_MAX), known(0));
    } else if (type.class == TYPE_FLOAT || source.class == TYPE_FLOAT) {
        if (compute_float(step, in, out)) return;
        out[0] = uninterpreted_result(step, in, MOST_INPUTS, 0);
        if (type.class != TYPE_FLOAT) out[0] = bound_conversion(step, in[0], out[0]);
    } else {
        out[0] = integer_result(step, in, out);
        bool may_pass_zero =
            form->opcode == I_ADD || form->opcode == I_SUB || form->opcode == I_MIN || form->opcode == I_MAX;
        if (may_pass_zero && type.bits == 32) out[0] = tightly_truncated(t, out[0], type.bits);
    }
}

/* On unknown data, any function of it will do. On known data the true result is fixed, so it must steer nothing. */
Value uninterpreted_result(const Step *step, const Value *in, size_t count, unsigned element) {
    const Arg *result = item(step->insn, 0, element);
    unsigned size = result->kind == ARG_REGISTER ? step->machine->program->register_bits.at[result->reg] / 8 : 8;
    uint64_t function = XXH3_64bits_withSeed(step->form->text, strlen(step->form->text), element);
    Opcode opcode = step->form->opcode;
    bool commutes = opcode == I_ADD || opcode == I_MUL || opcode == I_MIN || opcode == I_MAX || opcode == I_FMA;
    /* With operands in one order, the lanes of a butterfly reduction end with one term. */
    size_t swaps = commutes && in[0].term < in[1].term;
    Value value = known(0);
    bool all_known = true;
    count = MIN(count, step->insn->operand_count - 1);
    for (size_t index = 0; index < count; index++) all_known &= !in[index].term;
    if (all_known) value = term_leaf(step->terms, T_OPAQUE, step->pc, 8, TAINT_UNMODELLED);
    bool can_evaluate = !element && can_evaluate_float(step->form, count);
    Extractor *extractor = step->machine->extractor;
    if (can_evaluate) *map_slot(extractor->arena, &extractor->float_calls, KEY(function + count - 1)) = step->pc + 1;
    for (size_t index = 0; index < MAX(count, 1); index++)
        value = term_call(step->terms, function + index, index + 1 < count ? 8 : size,
                          can_evaluate ? TAINT_FLOAT : TAINT_ARBITRARY, value, in[index < 2 ? index ^ swaps : index]);
    return value;
}

Value combine(const Step *step, Type type, Value old, Value operand) {
    Terms *t = step->terms;
    const Form *form = step->form;
    if (has(form, W_exch)) return operand;
    if (type.class == TYPE_FLOAT || type.class == TYPE_OTHER)
        return opaque_value(step, type.bits / 8, TAINT_OPAQUE | TAINT_ARBITRARY);
    Value a = as_type(t, old, type);
    Value b = as_type(t, operand, type);
    if (has(form, W_min) || has(form, W_max))
        return choose(t, less(t, type, a, b), has(form, W_min) ? a : b, has(form, W_min) ? b : a);
    if (has(form, W_inc)) return choose(t, less(t, type, a, b), apply_to(t, T_ADD, a, 1), known(0));
    if (has(form, W_dec))
        return choose(t, apply(t, T_OR, apply_to(t, T_EQ, a, 0), less(t, type, b, a)), b, apply_to(t, T_SUB, a, 1));
    return apply(t, logic_of(form, T_ADD), a, b);
}
