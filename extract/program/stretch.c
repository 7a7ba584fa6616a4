/* A stretch is a set of blocks: a loop, or one side of a branch. Its summary is kept until the slice grows. */
#include "extract/program/stretch.h"

#include "extract/program/uses.h"
#include <glib.h>

bool register_is_live(const Program *program, uint32_t from, uint32_t reg) {
    g_autofree bool *seen = g_new0(bool, program->blocks.count);
    g_autofree uint32_t *pending = g_new(uint32_t, program->blocks.count + 1);
    size_t count = 0;
    pending[count++] = from;
    while (count) {
        uint32_t pc = pending[--count];
        const Block *block = block_at(program, pc);
        for (; pc < block->end; pc++) {
            const Insn *insn = &program->insns.at[pc];
            if (lists_register(&insn->witnesses, reg)) return true;
            if (!insn->sliced) continue;
            if (lists_register(&insn->steering_uses, reg) ||
                (insn->needs_data && lists_register(&insn->data_uses, reg)))
                return true;
            if (!insn->guard.kind && lists_register(&insn->defs, reg)) break;
        }
        if (pc < block->end) continue;
        VEC_EACH (successor, block->successors) {
            if (!seen[*successor]) pending[count++] = program->blocks.at[*successor].first;
            seen[*successor] = true;
        }
    }
    return false;
}

static void note_mention(Program *program, const Insn *insn, const Arg *arg, bool is_result) {
    if (arg->kind != ARG_REGISTER || !program->is_temporary[arg->reg]) return;
    const Insn *definer = &program->insns.at[program->definers[arg->reg].at[0]];
    program->is_temporary[arg->reg] =
        definer->block == insn->block && (definer < insn || (definer == insn && is_result));
}

/* The registers that one instruction always sets, and that only the rest of its block names. */
static void find_temporaries(Program *program) {
    program->is_temporary = NEW_ARRAY(program->arena, bool, program->register_bits.count);
    for (uint32_t reg = 0; reg < program->register_bits.count; reg++) {
        const Insn *definer =
            program->definers[reg].count == 1 ? &program->insns.at[program->definers[reg].at[0]] : NULL;
        program->is_temporary[reg] =
            definer && !definer->guard.kind && definer->form->effect == EFFECT_NONE && reg != program->carry;
    }
    VEC_EACH (insn, program->insns) {
        note_mention(program, insn, &insn->guard, false);
        /* A branch's guard is looked at again once its sides have run. */
        if (insn->form->effect == EFFECT_BRANCH && insn->guard.kind == ARG_REGISTER)
            program->is_temporary[insn->guard.reg] = false;
        for (uint32_t index = 0; index < insn->operand_count; index++)
            for (uint32_t element = 0; element < insn->operands[index].count; element++)
                note_mention(program, insn, item(insn, index, element), index == 0);
    }
}

static const Stretch *summarize(Program *program, const Indexes *blocks, uint32_t live_at) {
    Stretch *stretch = NEW(program->arena, Stretch);
    g_autofree bool *listed = g_new0(bool, program->register_bits.count);
    if (!program->is_temporary) find_temporaries(program);
    VEC_EACH (index, *blocks)
        for (uint32_t pc = program->blocks.at[*index].first; pc < program->blocks.at[*index].end; pc++) {
            const Insn *insn = &program->insns.at[pc];
            if (!insn->sliced) continue;
            const Form *form = insn->form;
            stretch->effects |= 1U << form->effect;
            stretch->polls += form->effect == EFFECT_POLL ||
                              (insn->needs_data && (form->opcode == I_ATOM || (form->opcode == I_LD && form->scope)));
            VEC_EACH (reg, insn->defs)
                if (program->needed[*reg] && !listed[*reg]) {
                    listed[*reg] = true;
                    VEC_PUSH(program->arena, stretch->written, *reg);
                    if (!program->is_temporary[*reg]) VEC_PUSH(program->arena, stretch->kept, *reg);
                }
        }
    stretch->live_at = live_at;
    return stretch;
}

const Indexes *stretch_live(Program *program, const Stretch *summary) {
    Stretch *stretch = (Stretch *)summary;
    VEC_EACH (reg, stretch->written)
        if (stretch->live_at != NO_PC && register_is_live(program, stretch->live_at, *reg))
            VEC_PUSH(program->arena, stretch->live, *reg);
    stretch->live_at = NO_PC;
    return &stretch->live;
}

static const Stretch *remember(Program *program, uint32_t pc, uint32_t start, const Stretch *stretch) {
    VEC_PUSH(program->arena, program->stretches, stretch);
    *map_slot(program->arena, &program->summaries, KEY(pc, start)) = (uint32_t)program->stretches.count;
    return stretch;
}

const Stretch *stretch_of_side(Program *program, uint32_t branch, uint32_t start) {
    uint32_t known = map_get(&program->summaries, KEY(branch, start));
    if (known) return program->stretches.at[known - 1];
    g_autofree bool *seen = g_new0(bool, program->blocks.count);
    seen[block_at(program, branch)->join] = true;
    Indexes blocks = {0};
    uint32_t first = program->insns.at[start].block;
    if (!seen[first]) VEC_PUSH(program->arena, blocks, first);
    seen[first] = true;
    for (size_t index = 0; index < blocks.count; index++) {
        const Block *block = &program->blocks.at[blocks.at[index]];
        VEC_EACH (successor, block->successors) {
            if (!seen[*successor] && !program->blocks.at[*successor].doomed)
                VEC_PUSH(program->arena, blocks, *successor);
            seen[*successor] = true;
        }
    }
    return remember(program, branch, start, summarize(program, &blocks, join_pc(program, branch)));
}

static const Stretch *stretch_around(Program *program, uint32_t pc, bool outermost) {
    if (block_at(program, pc)->loop == NO_PC) return NULL;
    uint32_t known = map_get(&program->summaries, KEY(pc, NO_PC - outermost));
    if (known) return program->stretches.at[known - 1];
    const Block *header = &program->blocks.at[block_at(program, pc)->loop];
    for (uint32_t index = 0; outermost && index < program->blocks.count; index++) {
        const Block *other = &program->blocks.at[index];
        if (other->loop == index && other->order < header->order && other->loop_end >= header->loop_end) header = other;
    }
    Indexes blocks = {0};
    for (uint32_t index = 0; index < program->blocks.count; index++) {
        uint32_t order = program->blocks.at[index].order;
        if (order >= header->order && order <= header->loop_end) VEC_PUSH(program->arena, blocks, index);
    }
    return remember(program, pc, NO_PC - outermost, summarize(program, &blocks, pc));
}

const Stretch *stretch_of_loop(Program *program, uint32_t pc) { return stretch_around(program, pc, false); }
const Stretch *stretch_of_nest(Program *program, uint32_t pc) { return stretch_around(program, pc, true); }
