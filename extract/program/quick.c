/* Finds the instructions that machine/quick.c can run. Each must give what machine/alu.c gives. */
#include "extract/program/program.h"

#define SIGN_BIT (UINT64_C(1) << 63)

static uint64_t mask_of(unsigned bits) { return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1; }
static QuickInput constant(uint64_t value) { return (QuickInput){.mask = value, .reg = NO_REGISTER}; }
static bool is_integer(Type type) { return type.class <= TYPE_SIGNED && type.bits && type.bits <= 64; }

static QuickInput input(const Insn *insn, unsigned index, Type type) {
    const Arg *arg = item(insn, index, 0);
    uint64_t mask = mask_of(type.bits);
    uint64_t sign = type.class == TYPE_SIGNED ? mask / 2 + 1 : 0;
    return arg->kind == ARG_REGISTER ? (QuickInput){mask, sign, arg->reg}
                                     : constant(((arg->value & mask) ^ sign) - sign);
}

static Quick binary(QuickOp op, QuickInput a, QuickInput b) { return (Quick){.op = op, .inputs = {a, b, constant(0)}}; }

static Quick comparison(const Form *form, QuickInput a, QuickInput b) {
    bool swaps = has(form, W_gt) || has(form, W_hi) || has(form, W_le) || has(form, W_ls);
    bool holds_if_less = has(form, W_lt) || has(form, W_lo) || has(form, W_gt) || has(form, W_hi);
    bool is_equality = has(form, W_eq) || has(form, W_ne);
    Quick quick = binary(is_equality ? QUICK_EQUAL : QUICK_LESS, swaps ? b : a, swaps ? a : b);
    quick.flip = is_equality ? has(form, W_ne) : !holds_if_less;
    /* With the top bits flipped, an unsigned comparison is a signed one. */
    quick.inputs[2] = constant(form->types[0].class == TYPE_SIGNED ? SIGN_BIT : 0);
    return quick;
}

static Quick quick_of(const Program *program, const Insn *insn) {
    const Form *form = insn->form;
    const Type type = form->types[0];
    const Type word = {TYPE_UNSIGNED, 32};
    const Type whole = {TYPE_UNSIGNED, 64};
    const Type truth = {TYPE_UNSIGNED, 1};
    if (form->opcode == I_MOV) return binary(QUICK_OR, input(insn, 1, whole), constant(0));
    if (!is_integer(type) || form->types[1].class > TYPE_SIGNED || has(form, W_cc) || has(form, W_sat))
        return (Quick){0};
    QuickInput a = input(insn, 1, type);
    QuickInput b = input(insn, 2, type);
    Type plain = {TYPE_UNSIGNED, type.bits};
    switch (form->opcode) {
    case I_ADD: return binary(QUICK_ADD, a, b);
    case I_SUB: return binary(QUICK_SUB, a, b);
    case I_NEG: return binary(QUICK_SUB, constant(0), a);
    case I_AND: return binary(QUICK_AND, a, b);
    case I_OR: return binary(QUICK_OR, a, b);
    case I_XOR: return binary(QUICK_XOR, a, b);
    case I_NOT: return binary(QUICK_XOR, a, constant(mask_of(type.bits)));
    case I_SHL: return binary(QUICK_SHL, a, input(insn, 2, word));
    case I_SHR: return binary(type.class == TYPE_SIGNED ? QUICK_ASHR : QUICK_LSHR, a, input(insn, 2, word));
    case I_MUL: return has(form, W_hi) ? (Quick){0} : binary(QUICK_MAD, a, b);
    case I_MAD:
        if (has(form, W_hi) || (!has(form, W_wide) && program->register_bits.at[item(insn, 0, 0)->reg] > type.bits))
            break;
        return (Quick){.op = QUICK_MAD, .inputs = {a, b, input(insn, 3, whole)}};
    case I_SELP:
        return (Quick){.op = QUICK_SELECT,
                       .inputs = {input(insn, 1, plain), input(insn, 2, plain), input(insn, 3, truth)}};
    case I_SETP: return has(form, W_and) || has(form, W_or) || has(form, W_xor) ? (Quick){0} : comparison(form, a, b);
    case I_CVT:
        if (!is_integer(form->types[1]) || program->register_bits.at[item(insn, 0, 0)->reg] > type.bits) break;
        return binary(QUICK_OR, input(insn, 1, form->types[1]), constant(0));
    default: break;
    }
    return (Quick){0};
}

static bool has_plain_operands(const Insn *insn) {
    for (uint32_t index = 0; index < insn->operand_count; index++) {
        const Arg *arg = item(insn, index, 0);
        if (operand(insn, index)->count != 1 || operand(insn, index)->is_address || arg->negated ||
            (arg->kind != ARG_REGISTER && (!index || arg->kind != ARG_IMMEDIATE)))
            return false;
    }
    return insn->operand_count == insn->form->fewest_operands;
}

void program_find_quick(Program *program) {
    VEC_EACH (insn, program->insns) {
        const Form *form = insn->form;
        if (form->effect != EFFECT_NONE || !form->has_result || !form->understood || insn->guard.kind ||
            insn->is_unfollowed || !has_plain_operands(insn))
            continue;
        Quick quick = quick_of(program, insn);
        quick.result = item(insn, 0, 0)->reg;
        quick.result_mask = mask_of(program->register_bits.at[quick.result]);
        if (quick.op) insn->quick = arena_copy(program->arena, &quick, sizeof quick);
    }
}
