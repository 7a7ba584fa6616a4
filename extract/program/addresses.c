/* Where the address in a parameter, or that of a variable, can go. */
#include "extract/program/protocol.h"
#include "extract/program/uses.h"

#include <glib.h>

static bool is_marked(const bool *marked, const Arg *arg) { return arg->kind == ARG_REGISTER && marked[arg->reg]; }

/* Whether the instruction takes a marked register as an address, or hands it to code that may. */
static bool uses_as_pointer(const Insn *insn, const bool *holds) {
    Opcode opcode = insn->form->opcode;
    for (uint32_t index = 0; index < insn->operand_count; index++)
        if (insn->operands[index].is_address && is_marked(holds, item(insn, index, 0))) return true;
    bool is_call_argument = opcode == I_ST && insn->form->spaces[0] != STATE_GLOBAL;
    for (uint32_t element = 0; is_call_argument && element < operand(insn, 1)->count; element++)
        if (is_marked(holds, item(insn, 1, element))) return true;
    return (opcode == I_CVTA || opcode == I_MAP_REPLACE) && is_marked(holds, item(insn, 1, 0));
}

/* Whether its result is the parameter, perhaps with an offset. */
static bool yields_parameter(const Insn *insn, const bool *holds, uint64_t parameter_address) {
    const Arg *first = item(insn, 1, 0);
    switch (insn->form->opcode) {
    case I_LD: return first->kind == ARG_IMMEDIATE && first->value + operand(insn, 1)->offset == parameter_address;
    case I_MOV:
    case I_SUB:
    case I_AND: return is_marked(holds, first);
    case I_ADD:
    case I_SELP: return is_marked(holds, first) || is_marked(holds, item(insn, 2, 0));
    case I_MAD: return is_marked(holds, item(insn, 3, 0));
    default: return false;
    }
}

bool program_is_pointer(const Program *program, uint64_t parameter_address) {
    bool *holds = NEW_ARRAY(program->arena, bool, program->register_bits.count);
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (insn, program->insns) {
            if (uses_as_pointer(insn, holds)) return true;
            if (yields_parameter(insn, holds, parameter_address)) changed |= mark_all(holds, &insn->defs);
        }
    }
    return false;
}

static bool points_into(const Operand *own, const Placement *placement, const bool *holds) {
    for (const Arg *arg = own->items; arg < own->items + own->count; arg++)
        if (is_marked(holds, arg) || (arg->kind == ARG_IMMEDIATE && arg->value - placement->address <= placement->size))
            return true;
    return false;
}

static bool is_result(const Insn *insn, uint32_t index) {
    return !index && insn->form->has_result && !insn->operands[0].is_address;
}

/* The registers that may hold an address within the variable. */
static const bool *pointers_into(const Program *program, const Placement *placement) {
    bool *holds = NEW_ARRAY(program->arena, bool, program->register_bits.count);
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (insn, program->insns) {
            if (!computes_from_operands(insn) || insn->form->opcode == I_SETP) continue;
            for (uint32_t index = 0; index < insn->operand_count; index++)
                if (!is_result(insn, index) && points_into(&insn->operands[index], placement, holds))
                    changed |= mark_all(holds, &insn->defs);
        }
    }
    return holds;
}

/* NULL unless the argument is a register that is set once. */
static const Insn *only_definer(const Program *program, const Arg *arg) {
    if (arg->kind != ARG_REGISTER || program->definers[arg->reg].count != 1) return NULL;
    return &program->insns.at[program->definers[arg->reg].at[0]];
}

static bool is_small_constant(const Arg *arg) { return arg->kind == ARG_IMMEDIATE && arg->value < SHARED_SPAN; }

/* A small constant, or an index that is scaled by one. */
static bool is_offset(const Program *program, const Arg *arg) {
    const Insn *definer = only_definer(program, arg);
    if (!definer) return is_small_constant(arg);
    Opcode opcode = definer->form->opcode;
    return (opcode == I_MUL || opcode == I_SHL) && is_small_constant(item(definer, 2, 0));
}

bool program_points_into_shared(const Program *program, const Insn *access) {
    enum { DEEPEST_LOOK = 6 };
    const Arg *base = item(access, !access->operands[0].is_address, 0);
    for (unsigned depth = 0; depth < DEEPEST_LOOK; depth++) {
        const Insn *definer = only_definer(program, base);
        if (!definer) return false;
        const Form *form = definer->form;
        if (form->opcode == I_CVTA) return form->spaces[0] == STATE_SHARED && !has(form, W_to);
        if (form->opcode == I_ADD ? !is_offset(program, item(definer, 2, 0)) : form->opcode != I_MOV) return false;
        base = item(definer, 1, 0);
    }
    return false;
}

static VariablePart written_by(const Program *program, const Insn *insn, const Operand *target,
                               const Placement *placement) {
    Opcode opcode = insn->form->opcode;
    uint64_t address;
    if (!target->is_address || (opcode != I_ST && opcode != I_ATOM && opcode != I_RED) ||
        !arg_as_constant(program, target->items, 0, &address))
        return (VariablePart){0, placement->size};
    uint64_t start = MIN(address + target->offset - placement->address, placement->size);
    uint64_t size = insn->form->types[0].bits / 8U * target[1].count;
    return (VariablePart){start, MIN(size, placement->size - start)};
}

VariableParts program_written_ranges(const Program *program, const Placement *placement) {
    VariableParts spans = {0};
    VEC_EACH (other, program->placements)
        VEC_EACH (relocation, other->variable->relocations)
            if (relocation->target == placement->variable)
                VEC_PUSH(program->arena, spans, (VariablePart){0, placement->size});
    const bool *holds = pointers_into(program, placement);
    VEC_EACH (insn, program->insns) {
        if (insn->form->effect != EFFECT_STORE && insn->form->effect != EFFECT_SYNC) continue;
        uint32_t first = is_result(insn, 0);
        for (uint32_t index = first; index < insn->operand_count; index++) {
            /* Any address but the first is a copy's source. One that is stored as data may be written through. */
            const Operand *own = &insn->operands[index];
            if ((index == first || !own->is_address) && points_into(own, placement, holds))
                VEC_PUSH(program->arena, spans, written_by(program, insn, own, placement));
        }
    }
    return spans;
}
