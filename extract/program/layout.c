/* Addresses for the variables that a kernel names. */
#include "extract/program/program.h"

#include <glib.h>

/* The hardware keeps the first KiB of shared memory. Variables are set apart, so that running off the end of one is out
 * of bounds rather than an access to the next. A gap of 1 KiB changes no alignment that an instruction can tell. */
enum { SHARED_START = 1024, GAP = 1024, MOST_SPENT_ON_GAPS = 16 * 1024, DYNAMIC_ALIGNMENT = 16, GLOBAL_GAP = 1 << 20 };

static uint64_t aligned(uint64_t address, uint64_t alignment) {
    return (address + alignment - 1) / alignment * alignment;
}

static uint64_t place_anew(Program *program, const PtxVariable *variable, PtxSpace space) {
    static const uint64_t windows[] = {
        [PTX_PARAM] = PARAM_WINDOW, [PTX_CONST] = CONST_WINDOW, [PTX_GLOBAL] = GLOBAL_RESERVED};
    static const uint64_t gaps[PTX_GLOBAL + 1] = {[PTX_CONST] = GAP, [PTX_GLOBAL] = GLOBAL_GAP};
    uint64_t offset = aligned(program->window_used[space], variable->align);
    program->window_used[space] = offset + variable->size + gaps[space];
    uint64_t address = space == PTX_SHARED ? program->placements.count : windows[space] + offset;
    VEC_EACH (home, program->launch->homes)
        if (home->variable == variable) address = home->address;
    /* The host may have taken the variable's address and passed it on. */
    VEC_EACH (buffer, program->launch->buffers)
        if (space == PTX_GLOBAL && buffer->address && g_strcmp0(buffer->symbol, variable->name) == 0)
            address = buffer->address;
    VEC_PUSH(program->arena, program->placements, (Placement){variable, address, variable->size});
    VEC_EACH (relocation, variable->relocations)
        if (relocation->target) program_place(program, relocation->target, relocation->target->space);
    return address;
}

/* For a shared variable this is its index, until program_place_shared has run. */
uint64_t program_place(Program *program, const PtxVariable *variable, PtxSpace space) {
    VEC_EACH (placement, program->placements)
        if (placement->variable == variable) return placement->address;
    return place_anew(program, variable, space);
}

void program_place_parameter(Program *program, const PtxVariable *parameter) {
    place_anew(program, parameter, PTX_PARAM);
}

typedef struct {
    Placement *placement;
    int scope;
} SharedVariable;

/* ptxas lays out the kernel's own variables, then the module's, then those of other functions, each as declared. */
static int scope_of(const Program *program, const PtxVariable *variable) {
    VEC_EACH (own, program->kernel->variables)
        if (*own == variable) return 0;
    VEC_EACH (global, program->module->variables)
        if (*global == variable) return 1;
    return 2;
}

static int by_layout(const void *first, const void *second) {
    const SharedVariable *a = first;
    const SharedVariable *b = second;
    if (a->scope != b->scope) return COMPARE(a->scope, b->scope);
    int order = COMPARE(a->placement->variable->line, b->placement->variable->line);
    return order ? order : COMPARE(a->placement, b->placement);
}

static void lay_out_shared(Program *program) {
    VEC(SharedVariable) statics = {0};
    uint64_t dynamic_alignment = DYNAMIC_ALIGNMENT;
    VEC_EACH (placement, program->placements) {
        if (placement->variable->space != PTX_SHARED) continue;
        if (placement->size)
            VEC_PUSH(program->arena, statics, (SharedVariable){placement, scope_of(program, placement->variable)});
        else
            dynamic_alignment = MAX(dynamic_alignment, placement->variable->align);
    }
    VEC_SORT(statics, by_layout);
    uint64_t end = 0;
    uint64_t gaps = 0;
    VEC_EACH (shared, statics) {
        Placement *placement = shared->placement;
        uint64_t offset = aligned(end, placement->variable->align);
        placement->address = aligned(SHARED_START + gaps + offset, placement->variable->align);
        gaps = placement->address - SHARED_START - offset;
        end = offset + placement->size;
        if (gaps < MOST_SPENT_ON_GAPS) gaps += GAP;
    }
    program->static_shared = (uint32_t)MIN(end, UINT32_MAX);
    program->padded_static_shared = (uint32_t)MIN(aligned(end, dynamic_alignment), UINT32_MAX);
    program->dynamic_shared_start = (uint32_t)aligned(SHARED_START + gaps + end, dynamic_alignment);
    VEC_EACH (placement, program->placements)
        if (placement->variable->space == PTX_SHARED && !placement->size)
            placement->address = program->dynamic_shared_start;
}

void program_place_shared(Program *program) {
    lay_out_shared(program);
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
