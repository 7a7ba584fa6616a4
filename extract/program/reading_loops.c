#include "extract/program/reading_loops.h"

#include "extract/program/stretch.h"

#include <string.h>

typedef struct {
    const Program *program;
    Arena *arena;
    ReadingLoop *loop;
    uint32_t start;     /* the pc of the header */
    Indexes body;       /* the pcs that run or have witnesses */
    uint32_t *input_of; /* by register: 0 if not yet looked at, NO_PC if dead at the start, or 1 + its place */
} Finder;

/* A copy's target is shared memory, which has no values in an outline. */
static bool only_reads(const Insn *insn) {
    const Form *form = insn->form;
    if (!insn->sliced || form->effect == EFFECT_NONE || form->opcode == I_BRA || form->opcode == I_LD) return true;
    bool is_bulk = form->opcode == I_BULK_COPY || form->opcode == I_TENSOR_COPY;
    return form->opcode == I_CP_ASYNC || (is_bulk && form->spaces[0] != STATE_GLOBAL);
}

static bool add_block(Finder *finder, const Block *block) {
    const Program *program = finder->program;
    ReadingLoop *loop = finder->loop;
    VEC_EACH (predecessor, block->predecessors)
        if (block->first != finder->start && !is_in_reading_loop(loop, &program->blocks.at[*predecessor])) return false;
    VEC_EACH (successor, block->successors) {
        const Block *next = &program->blocks.at[*successor];
        if (next->doomed || is_in_reading_loop(loop, next)) continue;
        if (loop->exit != NO_PC && loop->exit != next->first) return false;
        loop->exit = next->first;
    }
    for (uint32_t pc = block->first; pc < block->end; pc++) {
        const Insn *insn = &program->insns.at[pc];
        if (!only_reads(insn)) return false;
        if (insn->sliced || insn->witnesses.count) VEC_PUSH(finder->arena, finder->body, pc);
    }
    return true;
}

static bool leaves_nothing(const Finder *finder) {
    const Program *program = finder->program;
    VEC_EACH (pc, finder->body)
        VEC_EACH (reg, program->insns.at[*pc].defs)
            if (program->needed[*reg] && register_is_live(program, finder->loop->exit, *reg)) return false;
    return true;
}

static void add_input(Finder *finder, Reading *reading, uint32_t reg) {
    uint32_t *place = &finder->input_of[reg];
    if (!*place && register_is_live(finder->program, finder->start, reg)) {
        VEC_PUSH(finder->arena, finder->loop->inputs, reg);
        *place = (uint32_t)finder->loop->inputs.count;
    }
    if (!*place) *place = NO_PC;
    if (*place != NO_PC) VEC_PUSH(finder->arena, reading->inputs, *place - 1);
}

static void add_uses(Arena *arena, const Insn *insn, Reading *reading, Indexes *pending) {
    if (!insn->sliced) return;
    reading->reads_index |= names_special(insn, S_CTAID) || names_special(insn, S_CLUSTERID);
    VEC_EACH (reg, insn->steering_uses) VEC_PUSH(arena, *pending, *reg);
    VEC_EACH (reg, insn->data_uses) VEC_PUSH(arena, *pending, *reg);
}

/* Every branch of the loop is taken to decide when it runs. */
static Reading reading_at(Finder *finder, uint32_t pc, bool *is_seen) {
    const Program *program = finder->program;
    Arena *arena = finder->arena;
    Reading reading = {.pc = pc};
    Indexes pending = {0};
    VEC_EACH (reg, program->insns.at[pc].witnesses) VEC_PUSH(arena, pending, *reg);
    VEC_EACH (other, finder->body)
        if (*other == pc || program->insns.at[*other].form->opcode == I_BRA)
            add_uses(arena, &program->insns.at[*other], &reading, &pending);
    while (pending.count) {
        uint32_t reg = pending.at[--pending.count];
        if (is_seen[reg] || !program->needed[reg]) continue;
        is_seen[reg] = true;
        add_input(finder, &reading, reg);
        VEC_EACH (definer, program->definers[reg])
            if (is_in_reading_loop(finder->loop, block_at(program, *definer)))
                add_uses(arena, &program->insns.at[*definer], &reading, &pending);
    }
    return reading;
}

const ReadingLoop *find_reading_loop(const Program *program, Arena *arena, uint32_t header) {
    const Block *head = &program->blocks.at[header];
    ReadingLoop *loop = NEW(arena, ReadingLoop);
    *loop = (ReadingLoop){.first_order = head->order, .last_order = head->loop_end, .exit = NO_PC};
    Finder finder = {.program = program, .arena = arena, .loop = loop, .start = head->first};
    VEC_EACH (block, program->blocks)
        if (is_in_reading_loop(loop, block) && !add_block(&finder, block)) return NULL;
    if (loop->exit == NO_PC || !leaves_nothing(&finder)) return NULL;
    size_t registers = program->register_bits.count;
    finder.input_of = NEW_ARRAY(arena, uint32_t, registers);
    bool *is_seen = NEW_ARRAY(arena, bool, registers);
    VEC_EACH (pc, finder.body) {
        const Insn *insn = &program->insns.at[*pc];
        if (!insn->witnesses.count && (insn->form->effect == EFFECT_NONE || insn->form->opcode == I_BRA)) continue;
        memset(is_seen, 0, registers);
        VEC_PUSH(arena, loop->readings, reading_at(&finder, *pc, is_seen));
    }
    return loop->readings.count ? loop : NULL;
}
