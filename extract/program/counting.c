#include "extract/program/counting.h"

#include "extract/program/uses.h"

enum { LONGEST_CYCLE = 6 };

static bool is_sum_or_copy(const Insn *insn) {
    Opcode opcode = insn->form->opcode;
    bool is_integer = insn->form->types[0].class <= TYPE_SIGNED && insn->form->types[0].bits > 1;
    return insn->sliced && is_integer && (opcode == I_ADD || opcode == I_SUB || opcode == I_MOV || opcode == I_CVT);
}

static bool is_linear(const Insn *insn) {
    Opcode opcode = insn->form->opcode;
    bool scales = opcode == I_MUL || opcode == I_MAD || opcode == I_SHL;
    return is_sum_or_copy(insn) || (insn->sliced && scales && !has(insn->form, W_hi));
}

static bool is_made_from(const Program *program, const Insn *insn, uint32_t source, unsigned depth) {
    VEC_EACH (reg, insn->steering_uses) {
        if (*reg == source) return true;
        VEC_EACH (pc, program->definers[*reg]) {
            const Insn *definer = &program->insns.at[*pc];
            bool is_in_loop = block_at(program, *pc)->loop != NO_PC;
            if (depth && is_in_loop && is_sum_or_copy(definer) && is_made_from(program, definer, source, depth - 1))
                return true;
        }
    }
    return false;
}

const bool *counting_registers(Arena *arena, const Program *program) {
    bool *counts = NEW_ARRAY(arena, bool, program->register_bits.count);
    VEC_EACH (insn, program->insns) {
        bool adds = is_sum_or_copy(insn) && (insn->form->opcode == I_ADD || insn->form->opcode == I_SUB);
        if (adds && program->blocks.at[insn->block].loop != NO_PC)
            VEC_EACH (reg, insn->defs) counts[*reg] |= is_made_from(program, insn, *reg, LONGEST_CYCLE);
    }
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (insn, program->insns)
            VEC_EACH (reg, insn->steering_uses)
                if (counts[*reg] && is_linear(insn)) changed |= mark_all(counts, &insn->defs);
    }
    return counts;
}
