#include "extract/program/protocol.h"

#include "extract/program/live.h"
#include "extract/program/stretch.h"
#include "extract/program/uses.h"

#include <glib.h>

enum { WORD = 4, LONGEST_CHAIN = 16 };

static bool is_tensor_copy(const Form *form) {
    return form->opcode == I_TENSOR_COPY || form->opcode == I_TENSOR_REDUCE;
}

static bool is_copy(const Form *form) {
    return form->opcode == I_CP_ASYNC || form->opcode == I_BULK_COPY || form->opcode == I_BULK_REDUCE ||
           is_tensor_copy(form);
}

bool is_global_only(const Insn *insn) {
    const Form *form = insn->form;
    bool is_access = form->effect == EFFECT_LOAD || form->effect == EFFECT_STORE;
    /* A strong read may be a spin, at a size at which it never ends. */
    if (form->scope && form->has_result) return false;
    return is_access && !is_copy(form) && form->opcode != I_MAP_REPLACE && form->spaces[0] == STATE_GLOBAL;
}

static bool is_global_side(const Form *form, unsigned operand, unsigned element) {
    if (!is_copy(form)) return false;
    if (form->opcode == I_CP_ASYNC) return operand == 1 || operand > 2;
    /* A tensor's first item is its map, which also gives the tile's shape. */
    return operand < 2 && form->spaces[operand] == STATE_GLOBAL && (element || !is_tensor_copy(form));
}

void add_protocol_operands(Arena *arena, const Insn *insn, Indexes *registers) {
    for (unsigned index = 0; index < insn->operand_count; index++)
        for (unsigned element = 0; element < operand(insn, index)->count; element++) {
            const Arg *arg = item(insn, index, element);
            if (arg->kind == ARG_REGISTER && lists_register(&insn->steering_uses, arg->reg) &&
                !is_global_side(insn->form, index, element))
                VEC_PUSH(arena, *registers, arg->reg);
        }
}

void drop_global_operands(Program *program) {
    VEC_EACH (insn, program->insns) {
        if (!is_copy(insn->form)) continue;
        Indexes uses = {0};
        if (insn->guard.kind == ARG_REGISTER) VEC_PUSH(program->arena, uses, insn->guard.reg);
        add_protocol_operands(program->arena, insn, &uses);
        insn->steering_uses = uses;
    }
}

void follow_global_writes(Program *program) {
    Indexes stores = {0};
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        const Insn *insn = &program->insns.at[pc];
        if (is_global_only(insn) && insn->form->effect == EFFECT_STORE) VEC_PUSH(program->arena, stores, pc);
        if (is_global_side(insn->form, 0, 0)) program_demand_operands(program, pc, 1);
    }
    program_reslice(program, &stores);
}

/* The value of an operand that is only moved, converted and added to from an immediate. */
static bool find_constant(const Program *program, const Arg *arg, unsigned depth, uint64_t *bits) {
    *bits = arg->value;
    if (arg->kind != ARG_REGISTER) return arg->kind == ARG_IMMEDIATE;
    const Indexes *definers = &program->definers[arg->reg];
    if (definers->count != 1 || depth == LONGEST_CHAIN) return false;
    const Insn *insn = &program->insns.at[definers->at[0]];
    Opcode opcode = insn->form->opcode;
    uint64_t added = 0;
    if (opcode == I_ADD ? !find_constant(program, item(insn, 2, 0), depth + 1, &added)
                        : opcode != I_MOV && opcode != I_CVTA)
        return false;
    if (!find_constant(program, item(insn, 1, 0), depth + 1, bits)) return false;
    *bits += added;
    return true;
}

static bool ends_loop(Program *program, uint32_t pc, LoopKinds kinds) {
    if (!is_loop_exit(program, pc)) return false;
    unsigned synchronizing = EFFECT_BIT(ORDER) | EFFECT_BIT(BARRIER) | EFFECT_BIT(POLL) | EFFECT_BIT(SYNC);
    return kinds == ALL_LOOPS || stretch_of_loop(program, pc)->effects & synchronizing;
}

Indexes size_words(Arena *arena, Program *program, LoopKinds kinds) {
    Indexes exits = {0};
    for (uint32_t pc = 0; pc < program->insns.count; pc++)
        if (ends_loop(program, pc, kinds)) VEC_PUSH(arena, exits, program->insns.at[pc].guard.reg);
    bool *steers = NEW_ARRAY(arena, bool, program->register_bits.count);
    mark_sources(program, steers, &exits);
    Indexes words = {0};
    VEC_EACH (load, program->insns) {
        uint64_t address;
        unsigned size = load->form->types[0].bits / 8;
        bool is_integer = load->form->types[0].class <= TYPE_SIGNED && size >= WORD;
        if (load->form->opcode != I_LD || !is_integer || !find_constant(program, item(load, 1, 0), 0, &address))
            continue;
        address += (uint64_t)operand(load, 1)->offset;
        for (unsigned element = 0; element < operand(load, 0)->count; element++, address += size) {
            const Arg *result = item(load, 0, element);
            bool is_size = result->kind == ARG_REGISTER && steers[result->reg] && address - PARAM_WINDOW < WINDOW_SIZE;
            if (is_size && !lists_register(&words, (uint32_t)address)) VEC_PUSH(arena, words, (uint32_t)address);
        }
    }
    return words;
}

static void add_controllers(const Program *program, Arena *arena, uint32_t pc, Indexes *pending) {
    VEC_EACH (block, block_at(program, pc)->controllers) VEC_PUSH(arena, *pending, program->blocks.at[*block].end - 1);
}

static bool is_strong_access(const Insn *insn) {
    const Form *form = insn->form;
    bool is_access = form->effect == EFFECT_LOAD || form->effect == EFFECT_STORE;
    return is_access && form->scope && form->spaces[0] != STATE_SHARED && form->spaces[0] != STATE_CLUSTER;
}

/* A value that has been through any other memory may be any word's. */
static bool may_load_word(const Program *program, const Insn *insn, uint64_t word) {
    if (!insn->defs.count || computes_from_operands(insn) || is_strong_access(insn)) return false;
    uint64_t address;
    if (insn->form->opcode != I_LD || !find_constant(program, item(insn, 1, 0), 0, &address)) return true;
    address += (uint64_t)operand(insn, 1)->offset;
    uint64_t size = (uint64_t)insn->form->types[0].bits / 8 * operand(insn, 0)->count;
    return address - PARAM_WINDOW >= WINDOW_SIZE || (word < address + size && address < word + WORD);
}

bool word_reaches_flags(const Program *program, uint64_t word) {
    Arena *arena = arena_new();
    bool *is_seen = NEW_ARRAY(arena, bool, program->insns.count);
    Indexes pending = {0};
    for (uint32_t pc = 0; pc < program->insns.count; pc++)
        if (is_strong_access(&program->insns.at[pc])) VEC_PUSH(arena, pending, pc);
    bool reaches = false;
    while (pending.count && !reaches) {
        uint32_t pc = pending.at[--pending.count];
        const Insn *insn = &program->insns.at[pc];
        if (is_seen[pc]) continue;
        is_seen[pc] = true;
        reaches = may_load_word(program, insn, word);
        add_controllers(program, arena, pc, &pending);
        for (int is_data = 0; is_data < 2; is_data++)
            VEC_EACH (reg, *(is_data ? &insn->data_uses : &insn->steering_uses))
                VEC_EACH (definer, program->definers[*reg]) VEC_PUSH(arena, pending, *definer);
    }
    arena_free(arena);
    return reaches;
}
