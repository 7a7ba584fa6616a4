/* The slice: what reaches an address, a branch that matters or a barrier operand. Nothing else runs. Stored values
 * join it on demand, when a run finds that a needed load reads them. */
#include "extract/program/lanes.h"
#include "extract/program/pending.h"
#include "extract/program/protocol.h"
#include "extract/program/stretch.h"
#include "extract/program/uses.h"

typedef struct {
    Program *program;
    Indexes registers, blocks; /* found to matter, and not yet followed */
} Slicer;

static void need_all(Slicer *slicer, const Indexes *registers) {
    VEC_EACH (reg, *registers) {
        if (!slicer->program->needed[*reg]) VEC_PUSH(slicer->program->arena, slicer->registers, *reg);
        slicer->program->needed[*reg] = true;
    }
}

static void keep_block(Slicer *slicer, uint32_t index) {
    Block *block = &slicer->program->blocks.at[index];
    if (!block->relevant) VEC_PUSH(slicer->program->arena, slicer->blocks, index);
    block->relevant = true;
}

static bool is_frame_store(const Insn *insn) {
    return insn->form->opcode == I_ST && (insn->form->spaces[0] == STATE_LOCAL || insn->form->spaces[0] == STATE_PARAM);
}

static void include(Slicer *slicer, uint32_t pc, bool with_data);

/* No other thread sees a frame, so its stores run only once a needed load may read them. */
static void include_frame_stores(Slicer *slicer, const Insn *load) {
    Program *program = slicer->program;
    StateSpace space = load->form->spaces[0];
    const Arg *base = item(load, 1, 0);
    bool is_named = base->kind == ARG_IMMEDIATE;
    if (load->form->opcode != I_LD || (is_named && base->value - LOCAL_WINDOW >= WINDOW_SIZE) ||
        (space != STATE_LOCAL && space != STATE_PARAM && space != STATE_GENERIC) || program->has_all_frame_stores)
        return;
    program->has_all_frame_stores = !is_named;
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        const Insn *store = &program->insns.at[pc];
        const Arg *target = item(store, 0, 0);
        bool is_same = is_named && target->kind == ARG_IMMEDIATE && target->value == base->value;
        if (is_frame_store(store) && !block_at(program, pc)->doomed &&
            (is_same || !is_named || target->kind != ARG_IMMEDIATE))
            include(slicer, pc, is_same && space == STATE_PARAM);
    }
}

static void include(Slicer *slicer, uint32_t pc, bool with_data) {
    Insn *insn = &slicer->program->insns.at[pc];
    bool gains_data = with_data && !insn->needs_data;
    if (!insn->sliced && !insn->is_unfollowed) need_all(slicer, &insn->steering_uses);
    Opcode opcode = insn->form->opcode;
    if (with_data && !insn->needs_data && opcode != I_FOREIGN_RESULT && opcode != I_WGMMA)
        need_all(slicer, &insn->data_uses);
    insn->sliced = true;
    insn->needs_data |= with_data;
    keep_block(slicer, insn->block);
    if (gains_data) include_frame_stores(slicer, insn);
}

static bool is_plain_load(const Insn *insn) {
    const Form *form = insn->form;
    return form->opcode == I_LD && !form->scope && (form->spaces[0] == STATE_SHARED || form->spaces[0] == STATE_GLOBAL);
}

/* A compiler may load data into a register that held a counter's first value. Such a load waits for its turn. */
static void include_definers(Slicer *slicer, uint32_t reg) {
    const Program *program = slicer->program;
    VEC_EACH (pc, program->definers[reg])
        if (program->definers[reg].count == 1 || !is_plain_load(&program->insns.at[*pc])) include(slicer, *pc, true);
}

/* A store compares the values of its lanes if they are computed, even where it keeps none. */
static bool is_stored(const Program *program, uint32_t reg) {
    VEC_EACH (insn, program->insns)
        if (insn->sliced && lists_register(&insn->data_uses, reg)) return true;
    return false;
}

/* Returns whether the slice uses the result of some load that was left out. */
static bool include_used_loads(Slicer *slicer) {
    const Program *program = slicer->program;
    bool has_any = false;
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        const Insn *load = &program->insns.at[pc];
        VEC_EACH (reg, load->defs) {
            if (!program->needed[*reg] || load->needs_data || !is_plain_load(load)) continue;
            if (!register_is_live(program, pc + 1, *reg) && !is_stored(program, *reg)) continue;
            include(slicer, pc, true);
            has_any = true;
        }
    }
    return has_any;
}

static void follow_needs(Slicer *slicer) {
    Program *program = slicer->program;
    while (slicer->registers.count || slicer->blocks.count) {
        if (slicer->registers.count) {
            include_definers(slicer, slicer->registers.at[--slicer->registers.count]);
        } else {
            const Block *block = &program->blocks.at[slicer->blocks.at[--slicer->blocks.count]];
            VEC_EACH (controller, block->controllers) include(slicer, program->blocks.at[*controller].end - 1, false);
        }
    }
}

static void close_slice(Slicer *slicer) {
    Program *program = slicer->program;
    do follow_needs(slicer);
    while (include_used_loads(slicer));
    for (uint32_t pc = exit_pc(program) + 1; pc--;) {
        Insn *insn = &program->insns.at[pc];
        insn->next = insn->sliced || insn->tracked || insn->witnesses.count || pc + 1 == block_at(program, pc)->end
                         ? pc
                         : insn[1].next;
    }
    program->summaries = (Map){0};
    program->version++;
}

static bool names_any(const bool *marked, const Indexes *registers) {
    VEC_EACH (reg, *registers)
        if (marked[*reg]) return true;
    return false;
}

/* A -G build keeps each variable in the frame, accumulators too, and loads and stores it around every statement. */
static void track_frames(Slicer *slicer) {
    Program *program = slicer->program;
    VEC_EACH (insn, program->insns) {
        Opcode opcode = insn->form->opcode;
        StateSpace space = insn->form->spaces[0];
        insn->passes_holds = (opcode == I_LD || opcode == I_ST) && insn->form->types[0].bits >= 32 &&
                             (space == STATE_GENERIC || space == STATE_LOCAL || space == STATE_PARAM);
        if (!insn->passes_holds) continue;
        mark_all(program->tracked, &insn->defs);
        mark_all(program->tracked, &insn->data_uses);
        need_all(slicer, &insn->steering_uses);
    }
}

/* The registers that an asynchronous unit may be using, and their copies: ptxas gives those the same register. */
static void track_registers(Slicer *slicer) {
    Program *program = slicer->program;
    bool any_wgmma = false;
    bool any_holder = false;
    VEC_EACH (insn, program->insns) {
        Opcode opcode = insn->form->opcode;
        if (opcode == I_WGMMA || opcode == I_TMEM_LOAD) {
            mark_all(program->tracked, &insn->defs);
            any_holder = true;
        }
        if (opcode == I_WGMMA) {
            mark_all(program->tracked, &insn->data_uses);
            any_wgmma = true;
        }
    }
    if (any_holder && program->module->is_debug) track_frames(slicer);
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (insn, program->insns)
            if (insn->form->opcode == I_MOV && names_any(program->tracked, &insn->steering_uses))
                changed |= mark_all(program->tracked, &insn->defs);
    }
    VEC_EACH (insn, program->insns) {
        insn->tracked = insn->passes_holds || names_any(program->tracked, &insn->defs) ||
                        names_any(program->tracked, &insn->data_uses) ||
                        names_any(program->tracked, &insn->steering_uses);
        if (!insn->tracked) continue;
        if (any_wgmma) keep_block(slicer, insn->block);
        if (insn->guard.kind == ARG_REGISTER) need_all(slicer, &(Indexes){.at = &insn->guard.reg, .count = 1});
    }
}

/* An access at a fixed place in the frame, the constants or the parameters is within bounds, since the compiler put it
 * there. */
static bool is_indexed(const Program *program, const Insn *insn) {
    const Arg *base = item(insn, insn->form->has_result, 0);
    if (base->kind != ARG_REGISTER) return false;
    VEC_EACH (pc, program->definers[base->reg])
        if (program->insns.at[*pc].steering_uses.count) return true;
    return false;
}

/* One mma stands for those that follow it in its block under the same guard. */
static void choose_mmas(Program *program) {
    const Insn *last = NULL;
    VEC_EACH (insn, program->insns) {
        if (insn->form->opcode != I_FOREIGN_RESULT || !form_says(insn->form, "sync")) continue;
        insn->counts_lanes = !last || last->block != insn->block || last->guard.kind || insn->guard.kind;
        last = insn;
    }
}

static bool is_root(const Program *program, const Insn *insn) {
    const Block *block = &program->blocks.at[insn->block];
    StateSpace space = insn->form->spaces[0];
    bool is_private = space == STATE_PARAM || space == STATE_CONST || space == STATE_LOCAL;
    if (block->doomed) return insn->form->effect == EFFECT_TRAP;
    if (insn->never_ends) return true;
    if (program->launch->leaves_out_global && is_global_only(insn)) return false;
    switch (insn->form->effect) {
    case EFFECT_NONE: return insn->counts_lanes || insn->form->opcode == I_STACK_RESTORE;
    case EFFECT_STORE: return !is_frame_store(insn) || is_indexed(program, insn);
    case EFFECT_LOAD: return !is_private || is_indexed(program, insn);
    case EFFECT_BRANCH:
        /* An assert that fails under this launch ends the run, and one on unknown data tells what it is not. */
        VEC_EACH (successor, block->successors)
            if (program->blocks.at[*successor].doomed) return true;
        return false;
    default: return true;
    }
}

static bool is_float_arithmetic(const Insn *insn) {
    const Form *form = insn->form;
    return form->opcode >= I_ADD && form->opcode <= I_MAX && form->types[0].class >= TYPE_FLOAT && !insn->guard.kind;
}

static bool multiplies_matrices(const Insn *insn) {
    return insn->form->opcode == I_WGMMA || insn->form->opcode == I_TMEM_LOAD || insn->form->opcode == I_FOREIGN_RESULT;
}
static bool crosses_lanes(const Insn *insn) { return insn->form->effect == EFFECT_COLLECTIVE; }

/* A softmax masks its scores with a select, and then takes powers of them. */
static bool carries_floats(const Insn *insn) {
    const Form *form = insn->form;
    bool is_function = form->opcode == I_UNINTERPRETED && form->types[0].class == TYPE_FLOAT;
    return is_float_arithmetic(insn) || is_function || form->opcode == I_MOV || form->opcode == I_SELP;
}

/* A move, or float arithmetic on one register. */
static bool has_one_source(const Insn *insn) {
    VEC_EACH (reg, insn->steering_uses)
        if (*reg != insn->steering_uses.at[0]) return insn->form->opcode == I_MOV;
    return insn->form->opcode == I_MOV || is_float_arithmetic(insn);
}

/* The registers that get the results of such instructions, through carriers that name none of `unless`. */
static const bool *downstream_of(const Program *program, bool (*is_source)(const Insn *), bool (*carries)(const Insn *),
                                 const bool *unless) {
    bool *marked = NEW_ARRAY(program->arena, bool, program->register_bits.count);
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (insn, program->insns) {
            bool is_carried = carries(insn) && names_any(marked, &insn->steering_uses) &&
                              !(unless && names_any(unless, &insn->steering_uses));
            if (is_source(insn) || is_carried) changed |= mark_all(marked, &insn->defs);
        }
    }
    return marked;
}

/* Following every sum that a branch depends on can take longer than the search, and tell nothing. Sums of matrix
 * products are arbitrary anyway, though lanes that share theirs must still be seen to agree. In a kernel that is
 * mostly f64 numerics the results may take both sides of a branch, but support no finding. */
static void leave_numerics(Program *program) {
    const size_t most_doubles = 2000;
    const bool *shared = downstream_of(program, crosses_lanes, has_one_source, NULL);
    const bool *multiplied = downstream_of(program, multiplies_matrices, carries_floats, shared);
    Map doubles = {0}; /* by PTX line, so that the copies of a function count once */
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        Type type = program->insns.at[pc].form->types[0];
        if (is_float_arithmetic(&program->insns.at[pc]) && type.class == TYPE_FLOAT && type.bits == 64)
            map_add(program->arena, &doubles, KEY(program->sites.at[pc].ptx_line));
    }
    VEC_EACH (insn, program->insns) {
        if (!is_float_arithmetic(insn)) continue;
        insn->is_arbitrary = names_any(multiplied, &insn->steering_uses) && !names_any(shared, &insn->steering_uses);
        insn->is_unfollowed = insn->is_arbitrary || (doubles.count > most_doubles && insn->form->types[0].bits == 64);
    }
}

static bool has_all_arguments(const Launch *launch) {
    VEC_EACH (argument, launch->arguments)
        if (!argument->given) return false;
    return true;
}

/* Lanes that sleep fall behind their warp, and griddepcontrol concerns other launches. Both are followed only where
 * that asks nothing more of the launch. */
static bool is_optional_root(Program *program, uint32_t pc) {
    Opcode opcode = program->insns.at[pc].form->opcode;
    if (block_at(program, pc)->doomed || (opcode != I_NANOSLEEP && opcode != I_GRID_DEPENDENCY)) return false;
    return (opcode == I_GRID_DEPENDENCY && has_all_arguments(program->launch)) || is_chosen_by_index(program, pc);
}

void program_slice(Program *program) {
    if (program->launch->leaves_out_global) drop_global_operands(program);
    leave_numerics(program);
    program_find_quick(program);
    Arena *arena = program->arena;
    program->definers = NEW_ARRAY(arena, Indexes, program->register_bits.count);
    program->needed = NEW_ARRAY(arena, bool, program->register_bits.count);
    program->tracked = NEW_ARRAY(arena, bool, program->register_bits.count);
    Slicer slicer = {.program = program};
    for (uint32_t index = 0; index < program->blocks.count; index++)
        if (program->blocks.at[index].relevant) VEC_PUSH(arena, slicer.blocks, index);
    for (uint32_t pc = 0; pc < program->insns.count; pc++)
        VEC_EACH (reg, program->insns.at[pc].defs) VEC_PUSH(arena, program->definers[*reg], pc);
    program_find_endless_loops(program);
    choose_mmas(program);
    find_wgmma_operands(program);
    for (uint32_t pc = 0; pc < program->insns.count; pc++)
        if (is_root(program, &program->insns.at[pc])) include(&slicer, pc, false);
    track_registers(&slicer);
    close_slice(&slicer);
    if (!program->has[I_NANOSLEEP] && !program->has[I_GRID_DEPENDENCY]) return;
    for (uint32_t pc = 0; pc < program->insns.count; pc++)
        if (is_optional_root(program, pc)) include(&slicer, pc, false);
    close_slice(&slicer);
}

void program_reslice(Program *program, const Indexes *roots) {
    Slicer slicer = {.program = program};
    VEC_EACH (pc, *roots) include(&slicer, *pc, false);
    VEC_EACH (insn, program->insns) {
        need_all(&slicer, &insn->witnesses);
        if (insn->witnesses.count) keep_block(&slicer, insn->block);
    }
    close_slice(&slicer);
}

void program_keep_all(Program *program) {
    Slicer slicer = {.program = program};
    for (uint32_t pc = 0; pc < exit_pc(program); pc++) {
        const Form *form = program->insns.at[pc].form;
        bool is_plain_access = (form->opcode == I_LD || form->opcode == I_ST) && !form->scope;
        bool computes = form->effect == EFFECT_NONE || form->effect == EFFECT_BRANCH;
        if ((is_plain_access || computes) && !block_at(program, pc)->doomed) include(&slicer, pc, true);
    }
    close_slice(&slicer);
}

bool program_demand_operands(Program *program, uint32_t pc, unsigned operands) {
    Slicer slicer = {.program = program};
    EACH_LANE (index, operands) {
        Arg arg = *item(&program->insns.at[pc], index, 0);
        if (arg.kind == ARG_REGISTER) need_all(&slicer, &(Indexes){.at = &arg.reg, .count = 1});
    }
    if (!slicer.registers.count) return false;
    close_slice(&slicer);
    return true;
}

void program_demand_register(Program *program, uint32_t reg) {
    Slicer slicer = {.program = program};
    need_all(&slicer, &(Indexes){.at = &reg, .count = 1});
    close_slice(&slicer);
}

void program_demand(Program *program, uint32_t pc) {
    Slicer slicer = {.program = program};
    include(&slicer, pc, true);
    /* Frames hold chains of stores and loads, which would take a run per link. */
    StateSpace space = program->insns.at[pc].form->spaces[0];
    bool in_frame = space == STATE_LOCAL || space == STATE_PARAM || space == STATE_GENERIC;
    for (uint32_t other = 0; in_frame && other < program->insns.count; other++) {
        const Form *form = program->insns.at[other].form;
        if (form->opcode == I_ST && form->spaces[0] == space && form->types[0].class != TYPE_FLOAT &&
            !block_at(program, other)->doomed)
            include(&slicer, other, true);
    }
    close_slice(&slicer);
}

void program_demand_to_compare(Program *program, uint32_t pc) {
    VEC_EACH (insn, program->insns) insn->is_only_compared |= !insn->needs_data;
    program_demand(program, pc);
    VEC_EACH (insn, program->insns) insn->is_only_compared &= insn->needs_data;
}
