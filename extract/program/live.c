#include "extract/program/live.h"

#include "extract/program/protocol.h"

#include <glib.h>
#include <string.h>

enum { WORD_BITS = 64 };

struct Liveness {
    Arena *arena;
    const Program *program;
    size_t words;       /* of a set of registers */
    uint64_t *at_start; /* a set for each block */
    Indexes **listed;   /* by pc; NULL until asked for */
};

static void include_all(uint64_t *set, const Indexes *registers) {
    VEC_EACH (reg, *registers) set[*reg / WORD_BITS] |= UINT64_C(1) << *reg % WORD_BITS;
}

static void find_live_at(const Liveness *liveness, uint32_t first, uint64_t *set) {
    const Block *block = block_at(liveness->program, first);
    memset(set, 0, liveness->words * sizeof *set);
    VEC_EACH (successor, block->successors)
        for (size_t word = 0; word < liveness->words; word++)
            set[word] |= liveness->at_start[*successor * liveness->words + word];
    for (uint32_t pc = block->end; pc-- > first;) {
        const Insn *insn = &liveness->program->insns.at[pc];
        bool is_guard_read = insn->guard.kind == ARG_REGISTER && (insn->sliced || insn->tracked);
        if (insn->sliced && !insn->guard.kind)
            VEC_EACH (reg, insn->defs) set[*reg / WORD_BITS] &= ~(UINT64_C(1) << *reg % WORD_BITS);
        if (insn->sliced) include_all(set, &insn->steering_uses);
        /* A store compares the values of its lanes if they are computed, even where it keeps none. */
        if (insn->sliced) include_all(set, &insn->data_uses);
        if (is_guard_read) set[insn->guard.reg / WORD_BITS] |= UINT64_C(1) << insn->guard.reg % WORD_BITS;
    }
}

Liveness *liveness_new(Arena *arena, const Program *program) {
    Liveness *liveness = NEW(arena, Liveness);
    size_t words = program->register_bits.count / WORD_BITS + 1;
    *liveness = (Liveness){arena, program, words, NEW_ARRAY(arena, uint64_t, words * program->blocks.count),
                           NEW_ARRAY(arena, Indexes *, program->insns.count)};
    g_autofree uint64_t *set = g_new(uint64_t, words);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t block = program->blocks.count; block--;) {
            find_live_at(liveness, program->blocks.at[block].first, set);
            changed |= memcmp(set, &liveness->at_start[block * words], words * sizeof *set) != 0;
            memcpy(&liveness->at_start[block * words], set, words * sizeof *set);
        }
    }
    return liveness;
}

const Indexes *live_registers(Liveness *liveness, uint32_t pc) {
    if (liveness->listed[pc]) return liveness->listed[pc];
    const Program *program = liveness->program;
    Indexes *list = liveness->listed[pc] = NEW(liveness->arena, Indexes);
    g_autofree uint64_t *set = g_new(uint64_t, liveness->words);
    find_live_at(liveness, pc, set);
    for (uint32_t reg = 0; reg < program->register_bits.count; reg++)
        if (set[reg / WORD_BITS] >> reg % WORD_BITS & 1 && program->needed[reg]) VEC_PUSH(liveness->arena, *list, reg);
    return list;
}

void mark_sources(const Program *program, bool *marked, const Indexes *registers) {
    Arena *arena = arena_new();
    Indexes pending = {0};
    VEC_EACH (reg, *registers) VEC_PUSH(arena, pending, *reg);
    while (pending.count) {
        uint32_t reg = pending.at[--pending.count];
        if (marked[reg]) continue;
        marked[reg] = true;
        VEC_EACH (pc, program->definers[reg]) {
            const Insn *insn = &program->insns.at[*pc];
            if (insn->form->effect > EFFECT_COLLECTIVE) continue;
            VEC_EACH (use, insn->steering_uses) VEC_PUSH(arena, pending, *use);
            VEC_EACH (use, insn->data_uses) VEC_PUSH(arena, pending, *use);
        }
    }
    arena_free(arena);
}

const bool *ring_registers(Arena *arena, const Program *program) {
    bool *marked = NEW_ARRAY(arena, bool, program->register_bits.count);
    Indexes operands = {0};
    VEC_EACH (insn, program->insns) {
        Effect effect = insn->form->effect;
        if (insn->sliced && effect > EFFECT_COLLECTIVE && effect != EFFECT_BRANCH && !is_global_only(insn))
            add_protocol_operands(arena, insn, &operands);
    }
    mark_sources(program, marked, &operands);
    return marked;
}

bool is_within_loop(const Program *program, uint32_t header, uint32_t pc) {
    const Block *first = &program->blocks.at[header];
    uint32_t order = block_at(program, pc)->order;
    return order >= first->order && order <= first->loop_end;
}

unsigned loop_depth(const Program *program, uint32_t pc) {
    unsigned depth = 0;
    for (uint32_t header = 0; header < program->blocks.count; header++)
        depth += program->blocks.at[header].loop == header && is_within_loop(program, header, pc);
    return depth;
}
