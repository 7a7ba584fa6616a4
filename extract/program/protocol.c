#include "extract/program/protocol.h"

#include "extract/program/uses.h"

#include <glib.h>

enum { LONGEST_CHAIN = 16 };

static bool is_tensor_copy(const Form *form) {
    return form->opcode == I_TENSOR_COPY || form->opcode == I_TENSOR_REDUCE;
}

static bool is_copy(const Form *form) {
    return form->opcode == I_CP_ASYNC || form->opcode == I_BULK_COPY || form->opcode == I_BULK_REDUCE ||
           is_tensor_copy(form);
}

bool is_global_only(const Insn *insn) {
    const Form *form = insn->form;
    bool is_access = form->effect == EFFECT_LOAD || form->effect == EFFECT_STORE;
    /* A strong read may be a spin, at a size at which it never ends. */
    if (form->scope && form->has_result) return false;
    return is_access && !is_copy(form) && form->opcode != I_MAP_REPLACE && form->spaces[0] == STATE_GLOBAL;
}

static bool is_global_side(const Form *form, unsigned operand, unsigned element) {
    if (!is_copy(form)) return false;
    if (form->opcode == I_CP_ASYNC) return operand == 1 || operand > 2;
    /* A tensor's first item is its map, which also gives the tile's shape. */
    return operand < 2 && form->spaces[operand] == STATE_GLOBAL && (element || !is_tensor_copy(form));
}

void add_protocol_operands(Arena *arena, const Insn *insn, Indexes *registers) {
    for (unsigned index = 0; index < insn->operand_count; index++)
        for (unsigned element = 0; element < operand(insn, index)->count; element++) {
            const Arg *arg = item(insn, index, element);
            if (arg->kind == ARG_REGISTER && lists_register(&insn->steering_uses, arg->reg) &&
                !is_global_side(insn->form, index, element))
                VEC_PUSH(arena, *registers, arg->reg);
        }
}

void drop_global_operands(Program *program) {
    VEC_EACH (insn, program->insns) {
        if (!is_copy(insn->form)) continue;
        Indexes uses = {0};
        if (insn->guard.kind == ARG_REGISTER) VEC_PUSH(program->arena, uses, insn->guard.reg);
        add_protocol_operands(program->arena, insn, &uses);
        insn->steering_uses = uses;
    }
}

void follow_global_writes(Program *program) {
    Indexes stores = {0};
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        const Insn *insn = &program->insns.at[pc];
        if (is_global_only(insn) && insn->form->effect == EFFECT_STORE) VEC_PUSH(program->arena, stores, pc);
        if (is_global_side(insn->form, 0, 0)) program_demand_operands(program, pc, 1);
    }
    program_reslice(program, &stores);
}

bool arg_as_constant(const Program *program, const Arg *arg, unsigned depth, uint64_t *bits) {
    *bits = arg->value;
    if (arg->kind != ARG_REGISTER) return arg->kind == ARG_IMMEDIATE;
    const Indexes *definers = &program->definers[arg->reg];
    if (definers->count != 1 || depth == LONGEST_CHAIN) return false;
    const Insn *insn = &program->insns.at[definers->at[0]];
    Opcode opcode = insn->form->opcode;
    uint64_t added = 0;
    if (opcode == I_ADD ? !arg_as_constant(program, item(insn, 2, 0), depth + 1, &added)
                        : opcode != I_MOV && opcode != I_CVTA)
        return false;
    if (!arg_as_constant(program, item(insn, 1, 0), depth + 1, bits)) return false;
    *bits += added;
    return true;
}
