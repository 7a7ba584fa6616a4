#include "review/sinking.h"

#include <glib.h>

static bool has_items(const PtxOperand *operand) {
    return operand->kind == PTX_VECTOR || operand->kind == PTX_LIST || operand->kind == PTX_PAIR ||
           operand->kind == PTX_ADDRESS;
}

static bool any_names(const PtxOperand *operands, uint32_t count, uint32_t reg) {
    for (uint32_t index = 0; index < count; index++) {
        const PtxOperand *operand = &operands[index];
        if (operand->kind == PTX_REGISTER && operand->reg == reg) return true;
        if (has_items(operand) && any_names(operand->items, operand->count, reg)) return true;
    }
    return false;
}

static bool is_named_by(const PtxOperand *operand, const PtxInstruction *instruction) {
    if (operand->kind == PTX_REGISTER)
        return any_names(instruction->operands, instruction->operand_count, operand->reg) ||
               any_names(instruction->guard, instruction->guard != NULL, operand->reg);
    for (uint32_t index = 0; has_items(operand) && index < operand->count; index++)
        if (is_named_by(&operand->items[index], instruction)) return true;
    return false;
}

/* Only a first operand is ever written, and an address never. */
static bool may_feed(const PtxInstruction *writer, const PtxInstruction *other) {
    return writer->operand_count && writer->operands->kind != PTX_ADDRESS && is_named_by(writer->operands, other);
}

static bool any_leads_into(const PtxOperand *operands, uint32_t count, size_t from, size_t to) {
    for (uint32_t index = 0; index < count; index++) {
        const PtxOperand *operand = &operands[index];
        if (operand->kind == PTX_LABEL && operand->value > from && operand->value <= to) return true;
        if (operand->kind == PTX_LIST && any_leads_into(operand->items, operand->count, from, to)) return true;
    }
    return false;
}

bool can_sink(const PtxFunction *kernel, size_t from, size_t to) {
    if (to <= from) return false;
    VEC_EACH (instruction, kernel->body)
        if (any_leads_into(instruction->operands, instruction->operand_count, from, to)) return false;
    const PtxInstruction *moved = &kernel->body.at[from];
    for (const PtxInstruction *passed = moved + 1; passed <= &kernel->body.at[to]; passed++) {
        if (g_regex_match_simple("^(bra|brx|call|ret|exit|trap)\\b", passed->site.opcode, 0, 0)) return false;
        if (may_feed(moved, passed) || may_feed(passed, moved)) return false;
    }
    return true;
}
