#include "extract/program/hidden.h"

#include "extract/program/stretch.h"
#include "extract/program/uses.h"

bool has_hidden_guard(const bool *hidden, const Insn *insn) {
    return insn->guard.kind == ARG_REGISTER && hidden[insn->guard.reg];
}

static bool is_set_between(const Program *program, uint32_t reg, uint32_t first, uint32_t end) {
    VEC_EACH (pc, program->definers[reg])
        if (*pc >= first && *pc < end) return true;
    return false;
}

Arg open_part_of_guard(const Program *program, const bool *hidden, uint32_t pc, bool *truth) {
    const Insn *insn = &program->insns.at[pc];
    const Indexes *definers = &program->definers[insn->guard.reg];
    if (definers->count != 1 || definers->at[0] >= pc) return (Arg){0};
    const Insn *definer = &program->insns.at[definers->at[0]];
    Opcode opcode = definer->form->opcode;
    if ((opcode != I_AND && opcode != I_OR) || definer->block != insn->block || definer->guard.kind) return (Arg){0};
    for (unsigned index = 1; index <= 2; index++) {
        Arg part = *item(definer, index, 0);
        if (part.kind != ARG_REGISTER || hidden[part.reg] || is_set_between(program, part.reg, definers->at[0], pc))
            continue;
        *truth = (opcode == I_AND) != insn->guard.negated;
        part.negated ^= opcode == I_OR;
        return part;
    }
    return (Arg){0};
}

/* The guard is the first of the steering uses. */
bool is_steered_by(const bool *marked, const Insn *insn) {
    for (size_t index = insn->guard.kind == ARG_REGISTER; index < insn->steering_uses.count; index++)
        if (marked[insn->steering_uses.at[index]]) return true;
    return false;
}

static bool gives_hidden_value(const Program *program, const Insn *insn) {
    const Form *form = insn->form;
    if (insn->is_unfollowed || form->opcode == I_FOREIGN_RESULT || form->opcode == I_ACTIVEMASK) return true;
    if (form->opcode != I_LD) return form->effect > EFFECT_COLLECTIVE;
    if (form->spaces[0] == STATE_GENERIC) return program_points_into_shared(program, insn);
    if (form->spaces[0] == STATE_GLOBAL) return reads_only_free(insn);
    return form->spaces[0] != STATE_PARAM && form->spaces[0] != STATE_CONST;
}

static bool reads_hidden_value(const bool *hidden, const Insn *insn) {
    VEC_EACH (reg, insn->data_uses)
        if (hidden[*reg]) return true;
    return has_hidden_guard(hidden, insn) || is_steered_by(hidden, insn);
}

bool decides_rounds(const Program *program, const bool *hidden, uint32_t branch) {
    VEC_EACH (block, program->blocks) {
        uint32_t last = block->end - 1;
        if (block->loop == block_at(program, branch)->loop && is_loop_exit(program, last) &&
            !has_hidden_guard(hidden, &program->insns.at[last]))
            return false;
    }
    return can_leave_loop(program, branch);
}

/* What a side leaves behind depends on the branch, and so does what its lanes learn of each other. If the number of a
 * loop's rounds does, so does every value in it. Returns whether that hides any more. */
static bool hide_side(Program *program, bool *hidden, uint32_t branch, uint32_t start) {
    const Stretch *side = stretch_of_side(program, branch, start);
    bool changed =
        mark_all(hidden, decides_rounds(program, hidden, branch) ? &side->written : stretch_live(program, side));
    VEC_EACH (reg, side->written)
        VEC_EACH (pc, program->definers[*reg]) {
            const Insn *definer = &program->insns.at[*pc];
            if (definer->form->effect == EFFECT_COLLECTIVE) changed |= mark_all(hidden, &definer->defs);
        }
    return changed;
}

const bool *hidden_registers(Program *program) {
    bool *hidden = NEW_ARRAY(program->arena, bool, program->register_bits.count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t pc = 0; pc < program->insns.count; pc++) {
            const Insn *insn = &program->insns.at[pc];
            if (insn->needs_data && (gives_hidden_value(program, insn) || reads_hidden_value(hidden, insn)))
                changed |= mark_all(hidden, &insn->defs);
            bool is_branch = insn->sliced && insn->form->opcode == I_BRA;
            if (!is_branch || !has_hidden_guard(hidden, insn)) continue;
            changed |= hide_side(program, hidden, pc, insn->targets.at[0]);
            changed |= hide_side(program, hidden, pc, pc + 1);
        }
    }
    return hidden;
}
