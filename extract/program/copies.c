#include "extract/program/copies.h"

#include "extract/program/uses.h"

enum { FURTHEST_SOURCE = 256 };

static bool is_plain_move(const Insn *insn, ArgKind source) {
    return insn->form->opcode == I_MOV && !insn->guard.kind && insn->operand_count == 2 && insn->defs.count == 1 &&
           operand(insn, 0)->count == 1 && operand(insn, 1)->count == 1 && item(insn, 1, 0)->kind == source &&
           !item(insn, 1, 0)->negated;
}

/* The last instruction before it in its block that sets the register; or NULL. */
static const Insn *last_definer(const Program *program, uint32_t pc, uint32_t reg) {
    for (uint32_t earlier = pc; earlier-- > block_at(program, pc)->first && pc - earlier <= FURTHEST_SOURCE;)
        if (lists_register(&program->insns.at[earlier].defs, reg)) return &program->insns.at[earlier];
    return NULL;
}

void program_copy_constants(Program *program) {
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        Insn *copy = &program->insns.at[pc];
        if (!is_plain_move(copy, ARG_REGISTER)) continue;
        const Insn *definer = last_definer(program, pc, item(copy, 1, 0)->reg);
        if (!definer || !is_plain_move(definer, ARG_IMMEDIATE)) continue;
        if (definer->form->types[0].bits != copy->form->types[0].bits) continue;
        const Operand operands[] = {*operand(copy, 0), *operand(definer, 1)};
        copy->operands = arena_copy(program->arena, operands, sizeof operands);
        copy->steering_uses.count = copy->data_uses.count = 0;
    }
}
