/* The purpose of a read is the sum of what its uses do: branch on it, index with it, or write it back. */
#include "extract/program/purpose.h"

#include "extract/program/uses.h"

static bool is_strong_read(const Insn *insn) {
    return insn->form->opcode == I_ATOM || (insn->form->opcode == I_LD && insn->form->scope);
}

static bool is_branch(const Program *program, const Use *use) {
    return program->insns.at[use->pc].form->effect == EFFECT_BRANCH;
}

static bool is_in_loop(const Program *program, uint32_t pc, uint32_t header) {
    const Block *blocks = program->blocks.at;
    return block_at(program, pc)->order - blocks[header].order <= blocks[header].loop_end - blocks[header].order;
}

static bool is_paced(const Program *program, uint32_t pc) {
    uint32_t header = block_at(program, pc)->loop;
    for (uint32_t other = 0; header != NO_PC && other < program->insns.count; other++) {
        const Insn *insn = &program->insns.at[other];
        bool is_whole = insn->form->opcode == I_BAR ? insn->operand_count == 1
                                                    : insn->form->opcode == I_BAR_RED && insn->operand_count == 3;
        if (is_whole && is_in_loop(program, other, header)) return true;
    }
    return false;
}

static bool spins(const Program *program, Arena *arena, uint32_t pc, const Uses *uses) {
    uint32_t header = block_at(program, pc)->loop;
    if (header == NO_PC) return false;
    const bool *controls = controllers_of(program, arena, program->insns.at[pc].block);
    VEC_EACH (use, *uses)
        if (is_branch(program, use) && controls[program->insns.at[use->pc].block]) return true;
    return false;
}

static bool starts_spin(Program *program, Arena *arena, const Uses *uses) {
    bool *steered = NEW_ARRAY(arena, bool, program->blocks.count);
    VEC_EACH (use, *uses) steered[program->insns.at[use->pc].block] |= is_branch(program, use);
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        if (!is_strong_read(&program->insns.at[pc]) || block_at(program, pc)->loop == NO_PC) continue;
        bool is_steered = false;
        VEC_EACH (controller, block_at(program, pc)->controllers) is_steered |= steered[*controller];
        if (!is_steered) continue;
        Uses own = value_uses(program, arena, pc);
        if (spins(program, arena, pc, &own)) return true;
    }
    return false;
}

static unsigned purpose_of_use(const Insn *source, const Insn *user, uint32_t reg) {
    const Form *form = user->form;
    if (computes_from_operands(user)) return 0;
    if (user->guard.kind == ARG_REGISTER && user->guard.reg == reg) return PURPOSE_STEERS;
    if (form->effect == EFFECT_BRANCH || form->effect == EFFECT_BARRIER || form->effect == EFFECT_POLL)
        return PURPOSE_STEERS;
    for (const Operand *own = user->operands; own < user->operands + user->operand_count; own++)
        if (own->is_address && names_register(own, reg)) return PURPOSE_INDEXES;
    if (!lists_register(&user->data_uses, reg)) return 0;
    if (form->opcode == I_ATOM || form->opcode == I_RED) return PURPOSE_FEEDS_ATOMIC;
    bool broadcasts = source->form->spaces[0] != STATE_SHARED && form->spaces[0] == STATE_SHARED;
    return form->scope && !broadcasts ? PURPOSE_WRITTEN_BACK : PURPOSE_HANDED_ON;
}

unsigned purpose_of(Program *program, uint32_t pc) {
    Insn *insn = &program->insns.at[pc];
    if (insn->purpose) return insn->purpose;
    Arena *arena = arena_new();
    Uses uses = value_uses(program, arena, pc);
    unsigned purpose = PURPOSE_KNOWN | (uses.count ? PURPOSE_USED : 0) | (is_paced(program, pc) ? PURPOSE_PACED : 0);
    VEC_EACH (use, uses) purpose |= purpose_of_use(insn, &program->insns.at[use->pc], use->reg);
    if (spins(program, arena, pc, &uses))
        purpose |= PURPOSE_SPINS;
    else if (purpose & PURPOSE_STEERS && starts_spin(program, arena, &uses))
        purpose |= PURPOSE_STARTS_SPIN;
    arena_free(arena);
    return insn->purpose = purpose;
}

static void mark_seeds(Program *program, uint32_t reg, bool *seen) {
    if (seen[reg]) return;
    seen[reg] = true;
    VEC_EACH (pc, program->definers[reg]) {
        Insn *insn = &program->insns.at[*pc];
        insn->seeds_cas = insn->form->opcode == I_LD;
        if (insn->form->opcode != I_MOV && insn->form->opcode != I_CVT) continue;
        VEC_EACH (source, insn->steering_uses) mark_seeds(program, *source, seen);
    }
}

bool seeds_cas(Program *program, uint32_t pc) {
    if (program->has_marked_seeds) return program->insns.at[pc].seeds_cas;
    bool *seen = NEW_ARRAY(program->arena, bool, program->register_bits.count);
    VEC_EACH (insn, program->insns) {
        const Arg *expected = item(insn, 2, 0);
        if (insn->form->opcode == I_ATOM && has(insn->form, W_cas) && expected->kind == ARG_REGISTER)
            mark_seeds(program, expected->reg, seen);
    }
    program->has_marked_seeds = true;
    return program->insns.at[pc].seeds_cas;
}

bool orders_by_flags(Program *program) {
    if (program->has_sought_orders) return program->has_orders;
    VEC_EACH (insn, program->insns) {
        const Form *form = insn->form;
        bool is_fence = form->opcode == I_FENCE && !form_says(form, "mbarrier_init");
        bool is_access = form->effect == EFFECT_LOAD || form->effect == EFFECT_STORE;
        program->has_orders |= is_fence || (is_access && form->order != ORDER_RELAXED);
    }
    program->has_sought_orders = true;
    return program->has_orders;
}
