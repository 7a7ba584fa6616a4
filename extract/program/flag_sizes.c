/* Flags are checked at the given size. That holds for the others if a size changes neither their accesses, nor which
 * of those must wait for which. */
#include "extract/program/flag_sizes.h"

#include "extract/program/protocol.h"
#include "extract/program/uses.h"

enum { WORD = 4 };

static void add_controllers(const Program *program, Arena *arena, uint32_t pc, Indexes *pending) {
    VEC_EACH (block, block_at(program, pc)->controllers) VEC_PUSH(arena, *pending, program->blocks.at[*block].end - 1);
}

static bool is_strong_access(const Insn *insn) {
    const Form *form = insn->form;
    bool is_access = form->effect == EFFECT_LOAD || form->effect == EFFECT_STORE;
    return is_access && form->scope && form->spaces[0] != STATE_SHARED && form->spaces[0] != STATE_CLUSTER;
}

static bool takes_address_of_parameters(const Program *program) {
    VEC_EACH (insn, program->insns)
        if (insn->form->opcode == I_CVTA && insn->form->spaces[0] == STATE_PARAM) return true;
    return false;
}

static bool follows_stores(const Program *program) {
    VEC_EACH (insn, program->insns)
        if (insn->form->effect == EFFECT_STORE && insn->needs_data && !is_strong_access(insn)) return true;
    return false;
}

/* A value that has been stored and loaded again may be any word's. */
static bool may_load_word(const Program *program, const Insn *insn, uint64_t word) {
    if (!insn->defs.count || computes_from_operands(insn) || is_strong_access(insn)) return false;
    uint64_t address;
    if (insn->form->opcode != I_LD) return true;
    if (!arg_as_constant(program, item(insn, 1, 0), 0, &address))
        return insn->form->spaces[0] == STATE_PARAM || takes_address_of_parameters(program) || follows_stores(program);
    address += (uint64_t)operand(insn, 1)->offset;
    uint64_t size = (uint64_t)insn->form->types[0].bits / 8 * operand(insn, 0)->count;
    return address - PARAM_WINDOW >= WINDOW_SIZE || (word < address + size && address < word + WORD);
}

static bool tells_threads_apart(const Insn *insn) {
    for (Special special = S_TID; special <= S_LANEMASK_GE; special++)
        if (names_special(insn, special)) return true;
    if (names_special(insn, S_WARPID)) return true;
    return insn->defs.count && !computes_from_operands(insn) && insn->form->spaces[0] != STATE_PARAM;
}

typedef struct {
    bool on_word, on_thread;
} Dependence;

/* Of whether the instruction runs, and of its operands. */
static Dependence dependence_of(const Program *program, uint32_t start, uint64_t word) {
    Arena *arena = arena_new();
    bool *is_seen = NEW_ARRAY(arena, bool, program->insns.count);
    Indexes pending = {0};
    VEC_PUSH(arena, pending, start);
    Dependence dependence = {0};
    while (pending.count) {
        uint32_t pc = pending.at[--pending.count];
        const Insn *insn = &program->insns.at[pc];
        if (is_seen[pc]) continue;
        is_seen[pc] = true;
        dependence.on_word |= may_load_word(program, insn, word);
        dependence.on_thread |= tells_threads_apart(insn);
        add_controllers(program, arena, pc, &pending);
        for (int is_data = 0; is_data < 2; is_data++)
            VEC_EACH (reg, *(is_data ? &insn->data_uses : &insn->steering_uses))
                VEC_EACH (definer, program->definers[*reg]) VEC_PUSH(arena, pending, *definer);
    }
    arena_free(arena);
    return dependence;
}

static bool is_barrier_of_cta(const Insn *insn) {
    Opcode opcode = insn->form->opcode;
    return (opcode == I_BAR && insn->operand_count == 1) || (opcode == I_BAR_RED && insn->operand_count == 3);
}

static bool may_wait_for_others(const Insn *insn) {
    const Form *form = insn->form;
    return form->effect == EFFECT_BARRIER || form->effect == EFFECT_POLL || form->opcode == I_SETMAXNREG ||
           form->opcode == I_TMEM_ALLOC;
}

/* By block: whether it has a strong access, or may run after one. */
static const bool *blocks_from_flags(const Program *program, Arena *arena) {
    bool *is_reached = NEW_ARRAY(arena, bool, program->blocks.count);
    Indexes pending = {0};
    VEC_EACH (insn, program->insns)
        if (is_strong_access(insn)) VEC_PUSH(arena, pending, insn->block);
    while (pending.count) {
        uint32_t block = pending.at[--pending.count];
        if (is_reached[block]) continue;
        is_reached[block] = true;
        VEC_EACH (next, program->blocks.at[block].successors) VEC_PUSH(arena, pending, *next);
    }
    return is_reached;
}

bool word_leaves_flags_alone(const Program *program, Arena *arena, uint64_t word) {
    const bool *follows_flags = blocks_from_flags(program, arena);
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        const Insn *insn = &program->insns.at[pc];
        if (is_strong_access(insn) && dependence_of(program, pc, word).on_word) return false;
        if (!may_wait_for_others(insn)) continue;
        if (!is_barrier_of_cta(insn)) return false;
        Dependence dependence = dependence_of(program, pc, word);
        if (dependence.on_word && (dependence.on_thread || follows_flags[insn->block])) return false;
    }
    return true;
}
