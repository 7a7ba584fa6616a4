/* A register varies by lane if it is computed from the lane's index. That is found by marking until nothing changes. */
#include "extract/program/lanes.h"

#include "extract/program/uses.h"

static bool names_lane(const Insn *insn) {
    for (Special special = S_TID; special <= S_LANEMASK_GE; special++)
        if (names_special(insn, special)) return true;
    return false;
}

static bool reads_any(const bool *marked, const Insn *insn) {
    VEC_EACH (reg, insn->steering_uses)
        if (marked[*reg]) return true;
    VEC_EACH (reg, insn->data_uses)
        if (marked[*reg]) return true;
    return false;
}

/* The registers computed from the lane's index, and with `with_data` also those loaded with its help. */
static const bool *varying_registers(const Program *program, Arena *arena, bool with_data) {
    bool *varies = NEW_ARRAY(arena, bool, program->register_bits.count);
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (insn, program->insns) {
            const Form *form = insn->form;
            bool is_private =
                form->opcode == I_ATOM || form->spaces[0] == STATE_LOCAL || form->opcode == I_FOREIGN_RESULT;
            bool is_common = form->opcode == I_VOTE || form->opcode == I_REDUX || form->opcode == I_BAR_RED;
            bool passes_on = !is_common && (with_data || computes_from_operands(insn)) && reads_any(varies, insn);
            if (!names_lane(insn) && form->opcode != I_ELECT && !(with_data && is_private) && !passes_on) continue;
            changed |= mark_all(varies, &insn->defs);
        }
    }
    return varies;
}

bool may_divide_lanes(Program *program, const Insn *branch) {
    if (!program->lane_varying) program->lane_varying = varying_registers(program, program->arena, true);
    return !form_says(branch->form, "uni") && reads_any(program->lane_varying, branch);
}

static bool follows_from_index(const Program *program, Arena *arena, const Indexes *registers) {
    bool *seen = NEW_ARRAY(arena, bool, program->register_bits.count);
    Indexes pending = {0};
    VEC_EACH (reg, *registers) VEC_PUSH(arena, pending, *reg);
    while (pending.count) {
        uint32_t reg = pending.at[--pending.count];
        if (seen[reg]) continue;
        seen[reg] = true;
        VEC_EACH (pc, program->definers[reg]) {
            const Insn *insn = &program->insns.at[*pc];
            if (insn->form->opcode < I_MOV || insn->form->opcode > I_CVT) return false;
            for (Special special = S_CLOCK; special <= S_UNMODELLED; special++)
                if (names_special(insn, special)) return false;
            VEC_EACH (source, insn->steering_uses) VEC_PUSH(arena, pending, *source);
        }
    }
    return true;
}

bool is_chosen_by_index(const Program *program, uint32_t pc) {
    Arena *arena = arena_new();
    const bool *controls = controllers_of(program, arena, program->insns.at[pc].block);
    bool is_chosen = follows_from_index(program, arena, &program->insns.at[pc].steering_uses);
    for (size_t index = 0; is_chosen && index < program->blocks.count; index++) {
        const Insn *branch = &program->insns.at[program->blocks.at[index].end - 1];
        if (controls[index] && !branch->sliced) is_chosen = follows_from_index(program, arena, &branch->steering_uses);
    }
    arena_free(arena);
    return is_chosen;
}

static bool is_collective_over(const Insn *insn, uint32_t mask) {
    return insn->form->effect == EFFECT_COLLECTIVE && names_register(operand(insn, insn->operand_count - 1), mask);
}

/* Whether a test of the lane's index that the activemask does not stand under picks the lanes that run `pc`. */
static bool is_chosen_without(const Program *program, Arena *arena, uint32_t pc, const bool *outer,
                              const bool *by_index, const bool *by_mask) {
    const Insn *insn = &program->insns.at[pc];
    const bool *controls = controllers_of(program, arena, insn->block);
    bool is_chosen = false;
    bool mask_helps = false;
    for (size_t index = 0; index <= program->blocks.count; index++) {
        bool is_own = index == program->blocks.count;
        if (!is_own && (!controls[index] || outer[index])) continue;
        const Arg *guard = is_own ? &insn->guard : &program->insns.at[program->blocks.at[index].end - 1].guard;
        if (guard->kind != ARG_REGISTER) continue;
        is_chosen |= by_index[guard->reg];
        mask_helps |= by_mask[guard->reg];
    }
    return is_chosen && !mask_helps;
}

uint32_t find_lane_chosen_without(Program *program, uint32_t activemask) {
    uint32_t known = map_get(&program->activemasks, KEY(activemask));
    if (known) return known == activemask + 1 ? NO_PC : known - 1;
    Arena *arena = arena_new();
    Uses uses = value_uses(program, arena, activemask);
    bool *by_mask = NEW_ARRAY(arena, bool, program->register_bits.count);
    VEC_EACH (use, uses) by_mask[use->reg] = true;
    const bool *by_index = varying_registers(program, arena, false);
    const bool *outer = controllers_of(program, arena, program->insns.at[activemask].block);
    uint32_t found = NO_PC;
    VEC_EACH (use, uses) {
        if (found != NO_PC || !is_collective_over(&program->insns.at[use->pc], use->reg)) continue;
        Uses results = value_uses(program, arena, use->pc);
        VEC_EACH (result, results) {
            const Insn *user = &program->insns.at[result->pc];
            if (found == NO_PC && user->form->effect == EFFECT_STORE && lists_register(&user->data_uses, result->reg) &&
                is_chosen_without(program, arena, result->pc, outer, by_index, by_mask))
                found = use->pc;
        }
    }
    arena_free(arena);
    *map_slot(program->arena, &program->activemasks, KEY(activemask)) = (found == NO_PC ? activemask : found) + 1;
    return found;
}
