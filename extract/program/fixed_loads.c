#include "extract/program/fixed_loads.h"

#include "extract/program/uses.h"

#include <glib.h>
#include <string.h>

static bool names(const PtxOperand *operands, uint32_t count, const PtxVariable *variable) {
    for (const PtxOperand *one = operands; one < operands + count; one++) {
        if (one->kind == PTX_VARIABLE && one->variable == variable) return true;
        bool has_items = one->kind == PTX_VECTOR || one->kind == PTX_LIST || one->kind == PTX_ADDRESS;
        if (has_items && names(one->items, one->count, variable)) return true;
    }
    return false;
}

static bool point_to(const PtxVariables *holders, const PtxVariable *variable) {
    VEC_EACH (holder, *holders)
        VEC_EACH (relocation, (*holder)->relocations)
            if (relocation->target == variable) return true;
    return false;
}

static bool is_only_loaded(const PtxModule *module, const PtxVariable *variable) {
    VEC_EACH (function, module->functions) {
        if (point_to(&(*function)->variables, variable)) return false;
        VEC_EACH (instruction, (*function)->body)
            if (names(instruction->operands, instruction->operand_count, variable) &&
                !g_str_has_prefix(instruction->site.opcode, "ld.global."))
                return false;
    }
    return !point_to(&module->variables, variable);
}

/* The compiler's own names have a dollar sign, so no other module uses them. */
static bool is_fixed(const Program *program, const PtxVariable *variable) {
    return strchr(variable->name, '$') && variable->initial && !variable->relocations.count &&
           !launch_find_buffer(program->launch, variable->name) && is_only_loaded(program->module, variable);
}

/* The variable, if the instruction is a plain load of the whole of one into 64 bits; or NULL. */
static const PtxVariable *loaded_variable(const Program *program, const Insn *insn) {
    const Form *form = insn->form;
    if (form->opcode != I_LD || !form->understood || form->spaces[0] != STATE_GLOBAL || form->scope) return NULL;
    if (form->types[0].bits != 64 || operand(insn, 0)->count != 1 || insn->operand_count != 2) return NULL;
    const Arg *base = item(insn, 1, 0);
    if (base->kind != ARG_IMMEDIATE || operand(insn, 1)->offset) return NULL;
    VEC_EACH (placement, program->placements) {
        const PtxVariable *variable = placement->variable;
        if (variable->space == PTX_GLOBAL && placement->address == base->value)
            return variable->size == sizeof(uint64_t) && variable->align >= sizeof(uint64_t) ? variable : NULL;
    }
    return NULL;
}

void program_fold_fixed_loads(Program *program, const Form *move) {
    Arena *arena = program->arena;
    VEC_EACH (insn, program->insns) {
        const PtxVariable *variable = loaded_variable(program, insn);
        if (!variable || !is_fixed(program, variable)) continue;
        Arg value = {.kind = ARG_IMMEDIATE};
        memcpy(&value.value, variable->initial, sizeof value.value);
        const Operand operands[] = {*operand(insn, 0), {.items = arena_copy(arena, &value, sizeof value), .count = 1}};
        insn->form = move;
        insn->operands = arena_copy(arena, operands, sizeof operands);
    }
}
