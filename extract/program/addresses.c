/* Where the address in a parameter, or that of a variable, can go. */
#include "extract/program/uses.h"

static bool is_marked(const bool *marked, const Arg *arg) { return arg->kind == ARG_REGISTER && marked[arg->reg]; }

bool program_is_pointer(const Program *program, uint64_t parameter_address) {
    bool *holds = NEW_ARRAY(program->arena, bool, program->register_bits.count);
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (insn, program->insns) {
            Opcode opcode = insn->form->opcode;
            const Arg *first = item(insn, 1, 0);
            for (uint32_t index = 0; index < insn->operand_count; index++)
                if (insn->operands[index].is_address && is_marked(holds, item(insn, index, 0))) return true;
            bool passes_first = is_marked(holds, first), passes_second = is_marked(holds, item(insn, 2, 0));
            bool is_call_argument = opcode == I_ST && insn->form->spaces[0] != STATE_GLOBAL;
            for (uint32_t element = 0; is_call_argument && element < operand(insn, 1)->count; element++)
                if (is_marked(holds, item(insn, 1, element))) return true;
            if (passes_first && (opcode == I_CVTA || opcode == I_MAP_REPLACE)) return true;
            bool passes = opcode == I_LD ? first->kind == ARG_IMMEDIATE &&
                                               first->value + operand(insn, 1)->offset == parameter_address
                          : opcode == I_MOV || opcode == I_SUB || opcode == I_AND ? passes_first
                          : opcode == I_ADD || opcode == I_SELP                   ? passes_first || passes_second
                                                                : opcode == I_MAD && is_marked(holds, item(insn, 3, 0));
            if (passes) changed |= mark_all(holds, &insn->defs);
        }
    }
    return false;
}

static bool names_address(const Insn *insn, const Placement *placement, const bool *holds) {
    for (const Operand *own = insn->operands; own < insn->operands + insn->operand_count; own++) {
        if (own == insn->operands && insn->form->has_result && !own->is_address) continue;
        for (const Arg *arg = own->items; arg < own->items + own->count; arg++)
            if (is_marked(holds, arg) || (arg->kind == ARG_IMMEDIATE && arg->value - placement->address <= placement->size))
                return true;
    }
    return false;
}

bool program_may_write(const Program *program, const Placement *placement) {
    VEC_EACH (other, program->placements)
        VEC_EACH (relocation, other->variable->relocations)
            if (relocation->target == placement->variable) return true;
    bool *holds = NEW_ARRAY(program->arena, bool, program->register_bits.count);
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (insn, program->insns) {
            if (!names_address(insn, placement, holds)) continue;
            if (computes_from_operands(insn) && insn->form->opcode != I_SETP)
                changed |= mark_all(holds, &insn->defs);
            else if (insn->form->effect == EFFECT_STORE || insn->form->effect == EFFECT_SYNC)
                return true;
        }
    }
    return false;
}
