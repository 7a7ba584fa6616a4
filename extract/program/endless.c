/* Loops that nothing within them can end, such as one whose poll the compiler has moved out. The slice leaves out any
 * other loop that only computes, and so takes it to end. */
#include "extract/program/program.h"

typedef struct {
    const Program *program;
    const Block *header;
    uint8_t *verdicts; /* by register: an Invariance */
} Loop;

typedef enum { UNSEEN, VARIES, INVARIANT } Invariance;

static bool contains(const Loop *loop, const Block *block) {
    return block->order >= loop->header->order && block->order <= loop->header->loop_end;
}

static bool is_invariant(Loop *loop, uint32_t reg, unsigned depth);

static bool has_invariant_operands(Loop *loop, const Insn *insn, unsigned depth) {
    for (Special special = S_CLOCK; special <= S_UNMODELLED; special++)
        if (names_special(insn, special)) return false;
    VEC_EACH (reg, insn->steering_uses)
        if (!is_invariant(loop, *reg, depth + 1)) return false;
    return true;
}

static bool is_invariant(Loop *loop, uint32_t reg, unsigned depth) {
    enum { LONGEST_CHAIN = 64 };
    if (loop->verdicts[reg] || depth > LONGEST_CHAIN) return loop->verdicts[reg] == INVARIANT;
    /* A register that is computed from itself meets this verdict on the way. */
    loop->verdicts[reg] = VARIES;
    const Indexes *definers = &loop->program->definers[reg];
    VEC_EACH (pc, *definers) {
        const Insn *insn = &loop->program->insns.at[*pc];
        if (!contains(loop, block_at(loop->program, *pc))) continue;
        bool is_arithmetic = insn->form->opcode >= I_MOV && insn->form->opcode <= I_CVT;
        if (definers->count > 1 || !is_arithmetic || !has_invariant_operands(loop, insn, depth)) return false;
    }
    loop->verdicts[reg] = INVARIANT;
    return true;
}

static bool is_endless(Loop *loop) {
    bool has_exit = false;
    bool has_choice = false;
    VEC_EACH (block, loop->program->blocks) {
        if (!contains(loop, block)) continue;
        /* What waits for other warps is followed until it blocks. */
        for (uint32_t pc = block->first; pc < block->end; pc++)
            if (loop->program->insns.at[pc].form->effect >= EFFECT_BARRIER) return false;
        VEC_EACH (successor, block->successors) has_exit |= !contains(loop, &loop->program->blocks.at[*successor]);
        const Insn *last = &loop->program->insns.at[block->end - 1];
        bool chooses = last->form->effect == EFFECT_BRANCH || last->form->effect == EFFECT_TRAP;
        has_exit |= last->form->effect == EFFECT_TRAP;
        has_choice |= chooses && !has_invariant_operands(loop, last, 0);
        if (has_exit && has_choice) return false;
    }
    return true;
}

void program_find_endless_loops(Program *program) {
    for (uint32_t index = 0; index < program->blocks.count; index++) {
        const Block *header = &program->blocks.at[index];
        if (header->loop != index || header->doomed) continue;
        Arena *arena = arena_new();
        Loop loop = {program, header, NEW_ARRAY(arena, uint8_t, program->register_bits.count)};
        bool never_ends = is_endless(&loop);
        VEC_EACH (source, header->predecessors) {
            const Block *block = &program->blocks.at[*source];
            Insn *branch = &program->insns.at[block->end - 1];
            if (never_ends && contains(&loop, block) && branch->form->opcode == I_BRA) branch->never_ends = true;
        }
        arena_free(arena);
    }
}
