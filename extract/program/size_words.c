/* Most sizes reach the exit of a loop directly: through arithmetic, or a barrier's reduction. Memory and branches also
 * lead to modes and options, which are no sizes, so what comes that way is listed apart. */
#include "extract/program/size_words.h"

#include "extract/program/protocol.h"
#include "extract/program/stretch.h"
#include "extract/program/uses.h"

#include <glib.h>

enum { WORD = 4, HALF_WORD = 2 };

typedef struct {
    Program *program;
    Arena *arena;
    bool is_indirect;
    bool *is_source; /* by register */
    Indexes pending;
    bool has_met_memory;
    bool has_met_poll;
} Trace;

static void add_sources(Trace *trace, const Indexes *registers) {
    VEC_EACH (reg, *registers) {
        if (!trace->is_source[*reg]) VEC_PUSH(trace->arena, trace->pending, *reg);
        trace->is_source[*reg] = true;
    }
}

static bool is_parameter_load(const Program *program, const Insn *insn, uint64_t *address) {
    if (insn->form->opcode != I_LD || !arg_as_constant(program, item(insn, 1, 0), 0, address)) return false;
    *address += (uint64_t)operand(insn, 1)->offset;
    return *address - PARAM_WINDOW < WINDOW_SIZE;
}

static bool may_touch_own_memory(const Program *program, const Insn *insn) {
    uint64_t address;
    bool is_access = insn->form->effect == EFFECT_LOAD || insn->form->effect == EFFECT_STORE;
    return is_access && insn->form->spaces[0] != STATE_GLOBAL && !is_parameter_load(program, insn, &address);
}

static void add_stored_values(Trace *trace) {
    const Program *program = trace->program;
    if (trace->has_met_memory) return;
    trace->has_met_memory = true;
    VEC_EACH (store, program->insns) {
        if (store->form->effect != EFFECT_STORE || !store->needs_data || !may_touch_own_memory(program, store))
            continue;
        add_sources(trace, &store->data_uses);
        if (store->guard.kind == ARG_REGISTER) add_sources(trace, &(Indexes){(uint32_t[]){store->guard.reg}, 1, 1});
        VEC_EACH (block, program->blocks.at[store->block].controllers)
            add_sources(trace, &program->insns.at[program->blocks.at[*block].end - 1].steering_uses);
    }
}

/* A branch chooses a register's value if one of its sides sets it for the code after its join. */
static void add_choosers(Trace *trace, const Insn *definer, uint32_t reg) {
    Program *program = trace->program;
    VEC_EACH (block, program->blocks.at[definer->block].controllers) {
        uint32_t branch = program->blocks.at[*block].end - 1;
        if (register_is_live(program, join_pc(program, branch), reg))
            add_sources(trace, &program->insns.at[branch].steering_uses);
    }
}

static void trace_register(Trace *trace, uint32_t reg) {
    const Program *program = trace->program;
    VEC_EACH (pc, program->definers[reg]) {
        const Insn *definer = &program->insns.at[*pc];
        if (definer->form->effect <= EFFECT_COLLECTIVE || definer->form->opcode == I_BAR_RED) {
            add_sources(trace, &definer->steering_uses);
            add_sources(trace, &definer->data_uses);
        }
        trace->has_met_poll |=
            definer->form->effect == EFFECT_POLL || (definer->form->scope && definer->form->has_result);
        if (!trace->is_indirect) continue;
        if (may_touch_own_memory(program, definer)) add_stored_values(trace);
        add_choosers(trace, definer, reg);
    }
}

static bool is_whole_parameter(const Program *program, uint64_t address, unsigned size) {
    VEC_EACH (placement, program->placements)
        if (placement->address == address) return placement->size == size && !placement->variable->is_array;
    return false;
}

/* False if it loads no word that could be given other values. */
static bool add_loaded_word(Arena *arena, const Program *program, const Insn *load, uint32_t reg, Indexes *words) {
    unsigned size = load->form->types[0].bits / 8;
    uint64_t address;
    if (load->form->types[0].class > TYPE_SIGNED || !is_parameter_load(program, load, &address)) return false;
    if (size < WORD && (size < HALF_WORD || !is_whole_parameter(program, address, size))) return false;
    for (unsigned element = 0; element < operand(load, 0)->count; element++, address += size) {
        const Arg *result = item(load, 0, element);
        if (result->kind == ARG_REGISTER && result->reg == reg && !lists_register(words, (uint32_t)address))
            VEC_PUSH(arena, *words, (uint32_t)address);
    }
    return true;
}

/* Returns whether the exit depends on another warp's signal. */
static bool trace_exit(Arena *arena, Program *program, uint32_t exit, bool is_indirect, SizeWords *words) {
    Trace trace = {program, arena_new(), .is_indirect = is_indirect};
    trace.is_source = NEW_ARRAY(trace.arena, bool, program->register_bits.count);
    add_sources(&trace, &program->insns.at[exit].steering_uses);
    for (size_t next = 0; next < trace.pending.count; next++) trace_register(&trace, trace.pending.at[next]);
    VEC_EACH (reg, trace.pending)
        VEC_EACH (pc, program->definers[*reg]) {
            const Insn *load = &program->insns.at[*pc];
            bool is_word = add_loaded_word(arena, program, load, *reg, is_indirect ? &words->indirect : &words->direct);
            bool is_parameter = is_word || (load->form->opcode == I_LD && load->form->spaces[0] == STATE_PARAM);
            if (is_parameter && !is_indirect) words->steered_exit = MIN(words->steered_exit, exit);
        }
    arena_free(trace.arena);
    return trace.has_met_poll;
}

SizeWords size_words(Arena *arena, Program *program, LoopKinds kinds) {
    const unsigned signalling = EFFECT_BIT(BARRIER) | EFFECT_BIT(SYNC);
    const unsigned synchronizing = signalling | EFFECT_BIT(ORDER) | EFFECT_BIT(POLL);
    SizeWords words = {.steered_exit = NO_PC};
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        const Insn *insn = &program->insns.at[pc];
        if (insn->form->effect != EFFECT_BRANCH || !insn->sliced || !can_leave_loop(program, pc)) continue;
        unsigned effects = stretch_of_loop(program, pc)->effects;
        if (kinds == SYNCHRONIZING_LOOPS && !(effects & synchronizing)) continue;
        bool only_waits = trace_exit(arena, program, pc, false, &words) && !(effects & signalling);
        if (!only_waits && kinds == SYNCHRONIZING_LOOPS) trace_exit(arena, program, pc, true, &words);
    }
    return words;
}
