/* A second slice of a program, for all that can differ between its clusters. A value *varies* if it is computed from
 * the CTA's index. Where one reaches an instruction of the full slice that does more than compute or access global
 * memory, it is a witness. Clusters whose witnesses agree do the same, but for their global addresses.
 * An input of which nothing is known does not vary with its address: one cluster's can be all that another's can.
 *
 * A *blind* outline computes no hidden value (see hidden.h). What varies is a witness where it meets one. It takes both
 * sides of a branch on one, and omits an access whose address is one, and a write whose address does not vary. */
#include "extract/program/hidden.h"
#include "extract/program/uses.h"

#include <glib.h>

static bool is_copy(const Form *form) {
    return form->opcode == I_CP_ASYNC || (form->opcode >= I_BULK_COPY && form->opcode <= I_TENSOR_REDUCE);
}

static bool may_touch_global(const Program *program, const Insn *insn) {
    const Form *form = insn->form;
    bool is_plain = form->opcode == I_LD || form->opcode == I_ST || form->opcode == I_ATOM || form->opcode == I_RED;
    bool is_fragment = form->opcode == I_WMMA_LOAD || form->opcode == I_WMMA_STORE;
    if ((is_plain || is_fragment) && form->spaces[0] == STATE_GENERIC)
        return !program_points_into_shared(program, insn);
    bool is_access = form->effect == EFFECT_LOAD || form->effect == EFFECT_STORE;
    bool is_store_async = form->opcode == I_ST_ASYNC || form->opcode == I_RED_ASYNC;
    return is_copy(form) || (is_store_async && form->spaces[0] == STATE_GLOBAL) ||
           (is_access && (form->spaces[0] == STATE_GLOBAL || form->spaces[0] == STATE_GENERIC));
}

/* The results of any other instruction agree where its witnesses do. */
static bool passes_on(const Program *program, const Insn *insn) {
    const Form *form = insn->form;
    bool reads_constants = form->opcode == I_LD && (form->spaces[0] == STATE_PARAM || form->spaces[0] == STATE_CONST);
    return form->effect <= EFFECT_COLLECTIVE || reads_constants || may_touch_global(program, insn);
}

static bool names_index(const Insn *insn) { return names_special(insn, S_CTAID) || names_special(insn, S_CLUSTERID); }

/* What it does is the same whichever lanes run it. */
static bool is_arithmetic(const Insn *insn) {
    Opcode opcode = insn->form->opcode;
    return insn->form->effect == EFFECT_NONE && opcode != I_ACTIVEMASK && opcode != I_NANOSLEEP && !insn->counts_lanes;
}

static bool any_marked(const bool *marked, const Indexes *registers) {
    VEC_EACH (reg, *registers)
        if (marked[*reg]) return true;
    return false;
}

/* Whether all that lies between a branch and its join is arithmetic. If so, appends the registers that it sets. */
static bool only_chooses_values(const Program *program, const Block *branch, Indexes *results) {
    g_autofree bool *seen = g_new0(bool, program->blocks.count);
    Indexes pending = {0};
    for (const Block *block = branch; block;
         block = pending.count ? &program->blocks.at[pending.at[--pending.count]] : NULL) {
        for (const Insn *insn = &program->insns.at[block->first];
             seen[block - program->blocks.at] && insn < &program->insns.at[block->end]; insn++) {
            const Form *form = insn->form;
            bool is_plain = is_arithmetic(insn) || form->opcode == I_BRA;
            if (insn->tracked || (insn->sliced && !is_plain)) return false;
            VEC_EACH (reg, insn->defs) VEC_PUSH(program->arena, *results, *reg);
        }
        VEC_EACH (successor, block->successors) {
            const Block *next = &program->blocks.at[*successor];
            if (next->doomed ||
                (*successor != branch->join && (next->end > exit_pc(program) || next->order <= block->order)))
                return false;
            if (*successor != branch->join && !seen[*successor]) VEC_PUSH(program->arena, pending, *successor);
            seen[*successor] = true;
        }
    }
    return true;
}

/* Marks the branches that only choose between values, which vary if the choice does. */
static bool spread_over_branches(const Program *program, const bool *hidden, bool *varies, bool *chooses) {
    bool changed = false;
    VEC_EACH (block, program->blocks) {
        const Insn *branch = &program->insns.at[block->end - 1];
        Indexes results = {0};
        if (chooses[block->end - 1] || branch->form->opcode != I_BRA || !branch->sliced ||
            !any_marked(varies, &branch->steering_uses) || !only_chooses_values(program, block, &results) ||
            any_marked(hidden, &results))
            continue;
        changed = chooses[block->end - 1] = true;
        VEC_EACH (reg, results) varies[*reg] = true;
    }
    return changed;
}

static const bool *find_varying(const Program *program, const bool *hidden, bool *chooses) {
    bool *varies = NEW_ARRAY(program->arena, bool, program->register_bits.count);
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (insn, program->insns) {
            /* What is not followed is as arbitrary in one cluster as in another. */
            if (!insn->needs_data || !passes_on(program, insn) || insn->is_unfollowed || reads_only_free(insn) ||
                insn->form->opcode == I_FOREIGN_RESULT ||
                !(names_index(insn) || any_marked(varies, &insn->steering_uses) ||
                  any_marked(varies, &insn->data_uses)))
                continue;
            VEC_EACH (reg, insn->defs) {
                changed |= !varies[*reg] && !hidden[*reg];
                varies[*reg] = !hidden[*reg];
            }
        }
        changed = changed || spread_over_branches(program, hidden, varies, chooses);
    }
    return varies;
}

/* Launch control and tensor maps carry indexes through memory, as does a copy whose data is needed. */
static bool defeats_outline(const Insn *insn) {
    Opcode opcode = insn->form->opcode;
    return opcode == I_TRY_CANCEL || opcode == I_MAP_REPLACE || opcode == I_MAP_PUBLISH ||
           (is_copy(insn->form) && insn->needs_data) || (insn->form->effect != EFFECT_NONE && names_index(insn));
}

/* A value that only a full run can give. */
static bool needs_full_run(const Insn *insn) {
    const Form *form = insn->form;
    bool is_plain = form->effect <= EFFECT_COLLECTIVE || form->opcode == I_LD || form->opcode == I_ST;
    return insn->needs_data && (!is_plain || form->opcode == I_ACTIVEMASK);
}

static void add_witness(const Program *program, const bool *varies, Insn *insn, uint32_t reg) {
    if (varies[reg] && program->needed[reg]) VEC_PUSH(program->arena, insn->witnesses, reg);
}

static void witness_data(const Program *program, const bool *varies, Insn *insn) {
    if (is_idle_global_store(insn)) return;
    VEC_EACH (reg, insn->data_uses) add_witness(program, varies, insn, *reg);
}

static void find_witnesses(const Program *program, const bool *varies, Insn *insn) {
    const Form *form = insn->form;
    bool only_computes =
        is_arithmetic(insn) || (form->opcode == I_LD && passes_on(program, insn) && !may_touch_global(program, insn));
    if (insn->guard.kind == ARG_REGISTER && (insn->tracked || (insn->sliced && !only_computes)))
        add_witness(program, varies, insn, insn->guard.reg);
    if (!insn->sliced || only_computes) return;
    if (form->effect != EFFECT_COLLECTIVE) witness_data(program, varies, insn);
    if (!may_touch_global(program, insn))
        VEC_EACH (reg, insn->steering_uses) add_witness(program, varies, insn, *reg);
    /* Only the source of a cp.async runs. */
    if (form->opcode == I_CP_ASYNC && item(insn, 0, 0)->kind == ARG_REGISTER)
        add_witness(program, varies, insn, item(insn, 0, 0)->reg);
}

static Indexes source_uses(Arena *arena, const Insn *copy) {
    Indexes uses = {0};
    for (unsigned index = 0; index < copy->operand_count; index++) {
        const Arg *arg = index ? item(copy, index, 0) : &copy->guard;
        if (arg->kind == ARG_REGISTER) VEC_PUSH(arena, uses, arg->reg);
    }
    return uses;
}

/* An index into constants may leave them in one cluster alone. */
static bool indexes_constants(const Insn *insn) {
    StateSpace space = insn->form->spaces[0];
    return (space == STATE_CONST || space == STATE_PARAM) && insn->form->opcode == I_LD &&
           item(insn, 1, 0)->kind == ARG_REGISTER;
}

/* Frees an instruction of the hidden values that it reads. */
static void blind(const Program *program, const bool *hidden, const bool *varies, uint32_t pc, Insn *insn) {
    bool is_global = may_touch_global(program, insn);
    insn->has_own_address = is_steered_by(varies, insn);
    bool writes_one_place = insn->form->effect == EFFECT_STORE && !is_copy(insn->form) && !insn->has_own_address;
    bool may_draw = insn->form->opcode == I_ATOM && insn->needs_data;
    insn->is_omitted = (is_global && (writes_one_place || may_draw)) || is_steered_by(hidden, insn);
    bool hides_result = insn->needs_data && any_marked(hidden, &insn->defs) && !(is_global && reads_only_free(insn));
    if (insn->is_omitted || hides_result) {
        VEC_EACH (reg, insn->steering_uses) add_witness(program, varies, insn, *reg);
        witness_data(program, varies, insn);
    }
    if (!has_hidden_guard(hidden, insn)) return;
    bool is_branch = insn->form->opcode == I_BRA;
    insn->decides_rounds = is_branch && decides_rounds(program, hidden, pc);
    bool truth = false;
    Arg part = open_part_of_guard(program, hidden, pc, &truth);
    if (!is_branch && !truth) part = (Arg){0};
    Indexes uses = {0};
    if (part.kind) VEC_PUSH(program->arena, uses, part.reg);
    for (size_t index = 1; index < insn->steering_uses.count; index++)
        VEC_PUSH(program->arena, uses, insn->steering_uses.at[index]);
    insn->steering_uses = uses;
    if (is_branch) insn->blindness = !part.kind ? BLIND_WHOLLY : truth ? BLIND_GUARDS_TARGET : BLIND_GUARDS_NEXT;
    if (insn->blindness != BLIND_WHOLLY) insn->guard = part;
}

static Program *unsliced_copy(const Program *program) {
    Arena *arena = program->arena;
    Program *copy = arena_copy(arena, program, sizeof *program);
    copy->insns.at = arena_copy(arena, program->insns.at, program->insns.count * sizeof(Insn));
    copy->blocks.at = arena_copy(arena, program->blocks.at, program->blocks.count * sizeof(Block));
    copy->needed = NEW_ARRAY(arena, bool, program->register_bits.count);
    copy->has_all_frame_stores = false;
    copy->stretches = (__typeof__(copy->stretches)){0};
    VEC_EACH (block, copy->blocks) block->relevant = false;
    return copy;
}

Program *program_outline(Program *program, bool is_blind) {
    Arena *arena = program->arena;
    const bool *hidden = is_blind ? hidden_registers(program) : NEW_ARRAY(arena, bool, program->register_bits.count);
    VEC_EACH (insn, program->insns)
        if (insn->sliced && (defeats_outline(insn) || (names_index(insn) && any_marked(hidden, &insn->defs))))
            return NULL;
    bool *chooses = NEW_ARRAY(arena, bool, program->insns.count);
    const bool *varies = find_varying(program, hidden, chooses);
    Program *outline = unsliced_copy(program);
    Indexes roots = {0};
    VEC_EACH (insn, outline->insns) {
        uint32_t pc = (uint32_t)(insn - outline->insns.at);
        if (!chooses[pc]) find_witnesses(program, varies, insn);
        insn->skips_target = insn->form->opcode == I_CP_ASYNC;
        if (insn->skips_target) insn->steering_uses = source_uses(arena, insn);
        if (is_blind && insn->sliced) blind(program, hidden, varies, pc, insn);
        bool is_root = may_touch_global(program, insn) || indexes_constants(insn);
        if (insn->sliced && is_root && !insn->is_omitted) VEC_PUSH(arena, roots, pc);
        if (insn->witnesses.count) insn->quick = NULL; /* a quick one shows none */
        insn->shows_input = insn->needs_data && may_touch_global(program, insn);
        insn->sliced = insn->needs_data = insn->tracked = insn->is_compared = false;
    }
    program_reslice(outline, &roots);
    VEC_EACH (insn, outline->insns)
        if (needs_full_run(insn) || (insn->needs_data && any_marked(hidden, &insn->defs))) return NULL;
    return outline;
}
