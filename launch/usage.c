/* Walks from a kernel through all the functions that it can call, each once. */
#include "launch/usage.h"

#include "base/map.h"
#include "launch/device.h"
#include <glib.h>
#include <string.h>

enum { NAMED_BARRIERS = 16 };

typedef struct {
    Arena *arena;
    KernelUsage usage;
    PtxFunctions functions;
    Map seen, pointed_to;
    bool is_in_child;
} Walk;

static bool first_visit(Walk *walk, const void *thing) {
    return (*map_slot(walk->arena, &walk->seen, KEY((uintptr_t)thing)))++ == 0;
}

static bool is_of_device_runtime(const PtxFunction *function) {
    const char *name = function->name;
    return !function->has_body &&
           (g_str_has_prefix(name, "__cudaCDP") || g_str_equal(name, "malloc") || g_str_equal(name, "free"));
}

static void add_function(Walk *walk, const PtxFunction *function) {
    if (!first_visit(walk, function)) return;
    walk->usage.calls_device_runtime |= is_of_device_runtime(function);
    if (function->is_entry)
        VEC_PUSH(walk->arena, walk->usage.children, function);
    else
        VEC_PUSH(walk->arena, walk->functions, function);
}

static void add_pointed_to(Walk *walk, const PtxFunction *function) {
    add_function(walk, function);
    if (!function->is_entry && map_add(walk->arena, &walk->pointed_to, KEY((uintptr_t)function)))
        VEC_PUSH(walk->arena, walk->usage.pointed_to, function);
}

static void add_variable(Walk *walk, const PtxVariable *variable) {
    if (!variable || (walk->is_in_child && variable->space != PTX_GLOBAL && variable->space != PTX_CONST)) return;
    if (first_visit(walk, variable)) VEC_PUSH(walk->arena, walk->usage.variables, variable);
}

static void visit_operands(Walk *walk, const PtxOperand *operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const PtxOperand *operand = &operands[i];
        if (operand->kind == PTX_VARIABLE) add_variable(walk, operand->variable);
        if (operand->kind == PTX_FUNCTION) add_function(walk, operand->function);
        if (operand->kind == PTX_VECTOR || operand->kind == PTX_LIST || operand->kind == PTX_ADDRESS)
            visit_operands(walk, operand->items, operand->count);
    }
}

static unsigned barriers_needed(const PtxInstruction *instruction) {
    const char *opcode = instruction->site.opcode;
    if (!g_str_has_prefix(opcode, "bar.") && !g_str_has_prefix(opcode, "barrier.")) return 0;
    uint32_t position = strstr(opcode, ".red") ? 1 : 0;
    if (strstr(opcode, ".warp") || strstr(opcode, ".cluster") || position >= instruction->operand_count) return 0;
    const PtxOperand *id = &instruction->operands[position];
    return id->kind == PTX_INTEGER && id->value < NAMED_BARRIERS ? (unsigned)id->value + 1 : NAMED_BARRIERS;
}

/* The handle by which the instruction uses a texture or a surface, or NULL. */
static const PtxOperand *handle_of(const PtxInstruction *instruction) {
    const char *opcode = instruction->site.opcode;
    bool loads =
        g_str_has_prefix(opcode, "tex.") || g_str_has_prefix(opcode, "tld4.") || g_str_has_prefix(opcode, "suld.");
    if ((!loads && !g_str_has_prefix(opcode, "sust.")) || instruction->operand_count <= loads) return NULL;
    const PtxOperand *place = &instruction->operands[loads];
    return place->kind == PTX_ADDRESS && place->items[0].kind == PTX_REGISTER ? place->items : NULL;
}

static bool loads_parameter(const PtxInstruction *instruction, const PtxFunction *kernel) {
    if (!g_str_has_prefix(instruction->site.opcode, "ld.param") || instruction->operand_count < 2) return false;
    const PtxOperand *source = &instruction->operands[1];
    if (source->kind != PTX_ADDRESS || source->items[0].kind != PTX_VARIABLE) return false;
    VEC_EACH (parameter, kernel->parameters)
        if (*parameter == source->items[0].variable) return true;
    return false;
}

static bool may_load_handles(const PtxFunction *function, const PtxFunction *kernel) {
    g_autofree bool *is_computed = g_new0(bool, function->registers.count + 1);
    VEC_EACH (instruction, function->body) {
        if (!instruction->operand_count || loads_parameter(instruction, kernel)) continue;
        const PtxOperand *results = instruction->operands;
        if (results->kind == PTX_REGISTER) is_computed[results->reg] = true;
        for (uint32_t i = 0; (results->kind == PTX_VECTOR || results->kind == PTX_LIST) && i < results->count; i++)
            if (results->items[i].kind == PTX_REGISTER) is_computed[results->items[i].reg] = true;
    }
    VEC_EACH (instruction, function->body) {
        const PtxOperand *handle = handle_of(instruction);
        if (handle && (function != kernel || is_computed[handle->reg])) return true;
    }
    return false;
}

static void visit_function(Walk *walk, const PtxFunction *function, const PtxFunction *kernel) {
    walk->usage.may_load_handles |= may_load_handles(function, kernel);
    VEC_EACH (instruction, function->body) {
        visit_operands(walk, instruction->operands, instruction->operand_count);
        const PtxOperand *source = instruction->operand_count == 2 ? &instruction->operands[1] : NULL;
        if (source && source->kind == PTX_FUNCTION && g_str_has_prefix(instruction->site.opcode, "mov"))
            add_pointed_to(walk, source->function);
        if (!walk->is_in_child) walk->usage.barriers = MAX(walk->usage.barriers, barriers_needed(instruction));
    }
}

static void visit_initializer(Walk *walk, const PtxVariable *variable) {
    VEC_EACH (relocation, variable->relocations) {
        add_variable(walk, relocation->target);
        if (relocation->function) add_pointed_to(walk, relocation->function);
    }
}

/* Visits the kernel, and all that it is the first to name. */
static void visit_kernel(Walk *walk, const PtxFunction *kernel) {
    size_t function = walk->functions.count;
    size_t variable = walk->usage.variables.count;
    VEC_PUSH(walk->arena, walk->functions, kernel);
    while (function < walk->functions.count || variable < walk->usage.variables.count) {
        if (function < walk->functions.count)
            visit_function(walk, walk->functions.at[function++], kernel);
        else
            visit_initializer(walk, walk->usage.variables.at[variable++]);
    }
}

KernelUsage kernel_usage(Arena *arena, const PtxFunction *kernel) {
    Walk walk = {.arena = arena};
    visit_kernel(&walk, kernel);
    walk.is_in_child = true;
    for (size_t i = 0; i < walk.usage.children.count; i++) visit_kernel(&walk, walk.usage.children.at[i]);
    for (size_t i = 0; i < walk.usage.variables.count; i++) {
        const PtxVariable *variable = walk.usage.variables.at[i];
        if (variable->space != PTX_SHARED || variable->size == 0) continue;
        uint64_t start = (walk.usage.static_shared + variable->align - 1) / variable->align * variable->align;
        walk.usage.static_shared = start + variable->size;
    }
    return walk.usage;
}

PtxVariables kernel_symbols(Arena *arena, const PtxModule *module, const PtxFunction *kernel) {
    Walk walk = {.arena = arena};
    const PtxVariables lists[] = {module->variables, kernel_usage(arena, kernel).variables};
    for (size_t i = 0; i < LENGTH(lists); i++)
        VEC_EACH (variable, lists[i])
            if ((*variable)->space == PTX_GLOBAL || (*variable)->space == PTX_CONST) add_variable(&walk, *variable);
    return walk.usage.variables;
}

unsigned kernel_register_cap(const PtxFunction *kernel) {
    unsigned cap = kernel->maxnreg ? MIN(kernel->maxnreg, DEVICE_THREAD_REGISTERS) : DEVICE_THREAD_REGISTERS;
    const uint32_t *bound = kernel->reqntid[0] ? kernel->reqntid : kernel->maxntid;
    uint64_t threads = (uint64_t)bound[0] * MAX(bound[1], 1) * MAX(bound[2], 1);
    if (threads == 0 || threads > DEVICE_CTA_THREADS) return cap;
    /* Warps are dealt out to four partitions, and a thread's registers come in eights. */
    uint64_t warps = (threads + DEVICE_WARP_THREADS - 1) / DEVICE_WARP_THREADS * MAX(kernel->minnctapersm, 1);
    uint64_t fitting = DEVICE_REGISTERS / 4 / DEVICE_WARP_THREADS / ((warps + 3) / 4) / 8 * 8;
    return fitting ? (unsigned)MIN(cap, fitting) : cap;
}

CtaNeeds launch_needs(const Launch *launch, const KernelUsage *usage) {
    return (CtaNeeds){.arch = launch->arch,
                      .carveout = launch->carveout,
                      .threads = launch->block[0] * launch->block[1] * launch->block[2],
                      .registers = launch->registers,
                      .shared = (uint32_t)MIN(usage->static_shared + launch->shared, UINT32_MAX),
                      .barriers = usage->barriers};
}
