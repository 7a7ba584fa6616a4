/* Most sizes reach the exit of a loop directly: through arithmetic, or a barrier's reduction. Only an exit that none
 * reaches so is traced through memory and branches, as those also lead to modes and options, which are no sizes. */
#include "extract/program/size_words.h"

#include "extract/program/protocol.h"
#include "extract/program/stretch.h"
#include "extract/program/uses.h"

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

/* False if nothing was found that ends the loop: no word, and no signal that it waits for. */
static bool add_words_of(Arena *arena, Program *program, const Insn *exit, bool is_indirect, Indexes *words) {
    Trace trace = {program, arena_new(), .is_indirect = is_indirect};
    trace.is_source = NEW_ARRAY(trace.arena, bool, program->register_bits.count);
    add_sources(&trace, &exit->steering_uses);
    for (size_t next = 0; next < trace.pending.count; next++) trace_register(&trace, trace.pending.at[next]);
    bool has_any = false;
    VEC_EACH (reg, trace.pending)
        VEC_EACH (pc, program->definers[*reg]) {
            const Insn *load = &program->insns.at[*pc];
            unsigned size = load->form->types[0].bits / 8;
            uint64_t address;
            if (load->form->types[0].class > TYPE_SIGNED || !is_parameter_load(program, load, &address)) continue;
            if (size < WORD && (size < HALF_WORD || !is_whole_parameter(program, address, size))) continue;
            for (unsigned element = 0; element < operand(load, 0)->count; element++, address += size) {
                const Arg *result = item(load, 0, element);
                if (result->kind != ARG_REGISTER || result->reg != *reg) continue;
                has_any = true;
                if (!lists_register(words, (uint32_t)address)) VEC_PUSH(arena, *words, (uint32_t)address);
            }
        }
    arena_free(trace.arena);
    return has_any || trace.has_met_poll;
}

static bool ends_loop(Program *program, uint32_t pc, LoopKinds kinds) {
    const Insn *insn = &program->insns.at[pc];
    if (insn->form->effect != EFFECT_BRANCH || !insn->sliced || !can_leave_loop(program, pc)) return false;
    unsigned synchronizing = EFFECT_BIT(ORDER) | EFFECT_BIT(BARRIER) | EFFECT_BIT(POLL) | EFFECT_BIT(SYNC);
    return kinds == ALL_LOOPS || stretch_of_loop(program, pc)->effects & synchronizing;
}

SizeWords size_words(Arena *arena, Program *program, LoopKinds kinds) {
    SizeWords words = {0};
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        const Insn *exit = &program->insns.at[pc];
        if (ends_loop(program, pc, kinds) && !add_words_of(arena, program, exit, false, &words.direct))
            add_words_of(arena, program, exit, true, &words.indirect);
    }
    return words;
}
