/* Follows the parameter's address through registers, in no order of execution. It may be copied, offset by a constant,
 * compared, loaded from, or given as a tensor map. After any other use, every byte counts as read. */
#include "capture/preload/readable.h"

#include "launch/tensor_map.h"
#include <glib.h>

enum { MOST_OFFSETS = 64 };

typedef VEC(uint64_t) Offsets;

typedef struct {
    Arena *arena;
    const PtxFunction *kernel;
    const PtxVariable *parameter;
    Offsets *held; /* by register: where in the parameter it may point */
    uint8_t *mask;
    bool grew, escaped;
} Flow;

static Offsets offsets_of(Flow *flow, const PtxOperand *operand) {
    Offsets offsets = {0};
    if (operand->kind == PTX_REGISTER) return flow->held[operand->reg];
    if (operand->kind == PTX_VARIABLE && operand->variable == flow->parameter)
        VEC_PUSH(flow->arena, offsets, operand->value);
    return offsets;
}

static bool mentions_address(Flow *flow, const PtxOperand *operand) {
    if (operand->kind != PTX_VECTOR && operand->kind != PTX_LIST && operand->kind != PTX_ADDRESS)
        return offsets_of(flow, operand).count > 0;
    for (uint32_t i = 0; i < operand->count; i++)
        if (mentions_address(flow, &operand->items[i])) return true;
    return false;
}

static void hold(Flow *flow, uint32_t reg, uint64_t offset) {
    VEC_EACH (known, flow->held[reg])
        if (*known == offset) return;
    VEC_PUSH(flow->arena, flow->held[reg], offset);
    flow->grew = true;
    if (flow->held[reg].count > MOST_OFFSETS) flow->escaped = true;
}

/* The bytes that the instruction reads at its address, or 0 if it is neither a load nor a user of tensor maps. */
static uint64_t bytes_read(const PtxInstruction *instruction) {
    const char *opcode = instruction->site.opcode;
    if (strstr(opcode, ".tensor")) return sizeof(TensorMap);
    if (!g_str_has_prefix(opcode, "ld.")) return 0;
    const char *vector = strstr(opcode, ".v"), *type = strrchr(opcode, '.');
    if (vector && !g_ascii_isdigit(vector[2])) return 0;
    return strtoul(type + 2, NULL, 10) / 8 * (vector ? strtoul(vector + 2, NULL, 10) : 1);
}

static bool names_register(const PtxOperand *operand, uint32_t reg) {
    if (operand->kind != PTX_VECTOR && operand->kind != PTX_LIST && operand->kind != PTX_PAIR)
        return operand->kind == PTX_REGISTER && operand->reg == reg;
    for (uint32_t i = 0; i < operand->count; i++)
        if (names_register(&operand->items[i], reg)) return true;
    return false;
}

/* The values of a constant, or of a register that only ever selects between constants. Empty for anything else. */
static Offsets constants_of(Flow *flow, const PtxOperand *operand) {
    Offsets values = {0};
    if (operand->kind == PTX_INTEGER) VEC_PUSH(flow->arena, values, operand->value);
    if (operand->kind != PTX_REGISTER) return values;
    VEC_EACH (instruction, flow->kernel->body) {
        const PtxOperand *operands = instruction->operands;
        if (!instruction->operand_count || !names_register(operands, operand->reg)) continue;
        if (!g_str_has_prefix(instruction->site.opcode, "selp.") || instruction->operand_count < 3 ||
            operands[1].kind != PTX_INTEGER || operands[2].kind != PTX_INTEGER)
            return (Offsets){0};
        VEC_PUSH(flow->arena, values, operands[1].value);
        VEC_PUSH(flow->arena, values, operands[2].value);
    }
    return values;
}

/* What the instruction may add to the address on its way to the result. Empty if it does anything else with it. */
static Offsets addends(Flow *flow, const PtxInstruction *instruction, const PtxOperand *use) {
    const char *opcode = instruction->site.opcode;
    const PtxOperand *operands = instruction->operands;
    if (operands[0].kind != PTX_REGISTER) return (Offsets){0};
    if (g_str_has_prefix(opcode, "add.") && instruction->operand_count == 3)
        return constants_of(flow, use == &operands[1] ? &operands[2] : &operands[1]);
    bool copies =
        g_str_has_prefix(opcode, "mov.") || g_str_has_prefix(opcode, "cvta.") || g_str_has_prefix(opcode, "selp.");
    return copies ? constants_of(flow, &(PtxOperand){.kind = PTX_INTEGER}) : (Offsets){0};
}

/* False if the address escapes. */
static bool follow_use(Flow *flow, const PtxInstruction *instruction, const PtxOperand *use) {
    if (g_str_has_prefix(instruction->site.opcode, "setp.")) return true;
    Offsets offsets = offsets_of(flow, use->kind == PTX_ADDRESS ? use->items : use);
    if (use->kind == PTX_ADDRESS) {
        uint64_t size = bytes_read(instruction);
        VEC_EACH (offset, offsets)
            for (uint64_t i = 0, start = *offset + use->value; i < size && start + i < flow->parameter->size; i++)
                flow->mask[start + i] = 0xff;
        return offsets.count && size;
    }
    Offsets steps = addends(flow, instruction, use);
    /* The result may be the same register, whose array then moves. */
    offsets.at = arena_copy(flow->arena, offsets.at, offsets.count * sizeof *offsets.at);
    VEC_EACH (offset, offsets)
        VEC_EACH (step, steps) hold(flow, instruction->operands[0].reg, *offset + *step);
    return offsets.count && steps.count;
}

const uint8_t *readable_bytes(Arena *arena, const PtxFunction *kernel, const PtxVariable *parameter) {
    Flow flow = {
        .arena = arena_new(), .kernel = kernel, .parameter = parameter, .mask = arena_alloc(arena, parameter->size)};
    flow.held = NEW_ARRAY(flow.arena, Offsets, kernel->registers.count);
    flow.escaped = !parameter->is_array;
    for (flow.grew = true; flow.grew && !flow.escaped;) {
        flow.grew = false;
        VEC_EACH (instruction, kernel->body)
            for (uint32_t i = 0; i < instruction->operand_count && !flow.escaped; i++) {
                const PtxOperand *operand = &instruction->operands[i];
                bool is_result = i == 0 && operand->kind == PTX_REGISTER;
                if (!is_result && mentions_address(&flow, operand) && !follow_use(&flow, instruction, operand))
                    flow.escaped = true;
            }
    }
    if (flow.escaped) memset(flow.mask, 0xff, parameter->size);
    arena_free(flow.arena);
    return flow.mask;
}
