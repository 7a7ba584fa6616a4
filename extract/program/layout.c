/* Addresses for the variables that a kernel names. */
#include "extract/program/program.h"

#include <glib.h>

/* The hardware keeps the first KiB of shared memory. Static variables are set apart, so that running off the end of
 * one is out of bounds rather than an access to the next. */
enum {
    SHARED_START = 1024,
    SHARED_GAP = 128,
    MOST_SPENT_ON_GAPS = 16 * 1024,
    DYNAMIC_ALIGNMENT = 1024,
    GLOBAL_GAP = 1 << 20
};

static uint64_t aligned(uint64_t address, uint64_t alignment) {
    return (address + alignment - 1) / alignment * alignment;
}

/* For a shared variable this is its index, until program_place_shared has run. */
uint64_t program_place(Program *program, const PtxVariable *variable, PtxSpace space) {
    VEC_EACH (placement, program->placements)
        if (placement->variable == variable) return placement->address;
    static const uint64_t windows[] = {
        [PTX_PARAM] = PARAM_WINDOW, [PTX_CONST] = CONST_WINDOW, [PTX_GLOBAL] = GLOBAL_RESERVED};
    uint64_t offset = aligned(program->window_used[space], variable->align);
    program->window_used[space] = offset + variable->size + (space == PTX_GLOBAL ? GLOBAL_GAP : 0);
    uint64_t address = space == PTX_SHARED ? program->placements.count : windows[space] + offset;
    /* The host may have taken the variable's address and passed it on. */
    VEC_EACH (buffer, program->launch->buffers)
        if (space == PTX_GLOBAL && buffer->address && g_strcmp0(buffer->symbol, variable->name) == 0)
            address = buffer->address;
    VEC_PUSH(program->arena, program->placements, (Placement){variable, address, variable->size});
    VEC_EACH (relocation, variable->relocations)
        if (relocation->target) program_place(program, relocation->target, relocation->target->space);
    return address;
}

void program_place_shared(Program *program) {
    program->static_shared = (uint32_t)MIN(program->window_used[PTX_SHARED], UINT32_MAX);
    uint64_t next = SHARED_START, packed = SHARED_START;
    VEC_EACH (placement, program->placements) {
        if (placement->variable->space != PTX_SHARED || !placement->size) continue;
        bool spaced = next - packed < MOST_SPENT_ON_GAPS;
        placement->address = aligned(next, MAX(placement->variable->align, spaced ? SHARED_GAP : 1));
        next = placement->address + placement->size + (spaced ? SHARED_GAP : 0);
        packed += placement->size;
    }
    program->dynamic_shared_start = (uint32_t)aligned(next, DYNAMIC_ALIGNMENT);
    VEC_EACH (placement, program->placements)
        if (placement->variable->space == PTX_SHARED && !placement->size)
            placement->address = program->dynamic_shared_start;
    VEC_EACH (insn, program->insns) {
        for (uint32_t index = 0; index < insn->operand_count; index++)
            for (uint32_t element = 0; element < insn->operands[index].count; element++) {
                Arg *arg = (Arg *)item(insn, index, element);
                if (arg->kind == ARG_SHARED) arg->value += program->placements.at[arg->reg].address;
            }
        if (insn->form->opcode != I_BAR && insn->form->opcode != I_BAR_RED) continue;
        const Arg *id = item(insn, insn->form->has_result, 0);
        unsigned used =
            id->kind == ARG_IMMEDIATE && id->value < CLUSTER_BARRIER ? (unsigned)id->value + 1 : CLUSTER_BARRIER;
        program->barriers_used = MAX(program->barriers_used, used);
    }
}
