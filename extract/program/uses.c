/* From a register to the instructions that read it, and on through those that only compute. */
#include "extract/program/uses.h"

#include <glib.h>

bool lists_register(const Indexes *registers, uint32_t reg) {
    VEC_EACH (entry, *registers)
        if (*entry == reg) return true;
    return false;
}

bool mark_all(bool *marked, const Indexes *registers) {
    bool changed = false;
    VEC_EACH (reg, *registers) {
        changed |= !marked[*reg];
        marked[*reg] = true;
    }
    return changed;
}

bool names_register(const Operand *operand, uint32_t reg) {
    for (uint32_t index = 0; index < operand->count; index++)
        if (operand->items[index].kind == ARG_REGISTER && operand->items[index].reg == reg) return true;
    return false;
}

bool computes_from_operands(const Insn *insn) {
    return insn->form->effect <= EFFECT_COLLECTIVE || insn->form->opcode == I_BAR_RED;
}

static void list_users(Program *program) {
    program->users = NEW_ARRAY(program->arena, Indexes, program->register_bits.count);
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        const Insn *insn = &program->insns.at[pc];
        VEC_EACH (reg, insn->steering_uses) VEC_PUSH(program->arena, program->users[*reg], pc);
        VEC_EACH (reg, insn->data_uses) VEC_PUSH(program->arena, program->users[*reg], pc);
    }
}

/* Appends the uses that one definition of a register reaches. */
static void add_reached(const Program *program, Arena *arena, uint32_t definition, uint32_t reg, Uses *uses) {
    /* Most registers of compiled code are set in one place. */
    if (program->definers[reg].count == 1) {
        VEC_EACH (pc, program->users[reg]) VEC_PUSH(arena, *uses, (Use){*pc, reg});
        return;
    }
    g_autofree bool *seen = g_new0(bool, program->blocks.count);
    Indexes pending = {0};
    VEC_PUSH(arena, pending, definition + 1);
    while (pending.count) {
        uint32_t pc = pending.at[--pending.count];
        const Block *block = block_at(program, pc);
        for (; pc < block->end; pc++) {
            const Insn *insn = &program->insns.at[pc];
            if (lists_register(&insn->steering_uses, reg) || lists_register(&insn->data_uses, reg))
                VEC_PUSH(arena, *uses, (Use){pc, reg});
            if (!insn->guard.kind && lists_register(&insn->defs, reg)) break;
        }
        if (pc < block->end) continue;
        VEC_EACH (successor, block->successors) {
            if (!seen[*successor]) VEC_PUSH(arena, pending, program->blocks.at[*successor].first);
            seen[*successor] = true;
        }
    }
}

Uses value_uses(Program *program, Arena *arena, uint32_t pc) {
    if (!program->users) list_users(program);
    Uses uses = {0};
    Map followed = {0};
    VEC_EACH (reg, program->insns.at[pc].defs) add_reached(program, arena, pc, *reg, &uses);
    for (size_t index = 0; index < uses.count; index++) {
        uint32_t user = uses.at[index].pc;
        const Insn *insn = &program->insns.at[user];
        if (!computes_from_operands(insn) || (*map_slot(arena, &followed, KEY(user)))++) continue;
        VEC_EACH (reg, insn->defs) add_reached(program, arena, user, *reg, &uses);
    }
    return uses;
}

const bool *controllers_of(const Program *program, Arena *arena, uint32_t block) {
    bool *controls = NEW_ARRAY(arena, bool, program->blocks.count);
    Indexes pending = {0};
    VEC_PUSH(arena, pending, block);
    while (pending.count) {
        const Block *next = &program->blocks.at[pending.at[--pending.count]];
        VEC_EACH (controller, next->controllers) {
            if (!controls[*controller]) VEC_PUSH(arena, pending, *controller);
            controls[*controller] = true;
        }
    }
    return controls;
}
