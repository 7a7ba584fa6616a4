/* Follows the parameter's address through registers, in no order of execution. It may be copied, offset by a constant,
 * compared, loaded from, or given as a tensor map. After any other use, every byte counts as read. */
#include "capture/preload/readable.h"

#include "extract/launch/tensor_map.h"
#include <glib.h>

enum { MOST_OFFSETS = 64 };

typedef VEC(uint64_t) Offsets;

typedef struct {
    Arena *arena;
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

static void follow_use(Flow *flow, const PtxInstruction *instruction, const PtxOperand *use) {
    const char *opcode = instruction->site.opcode;
    const PtxOperand *operands = instruction->operands;
    if (g_str_has_prefix(opcode, "setp.")) return;
    Offsets offsets = offsets_of(flow, use->kind == PTX_ADDRESS ? use->items : use);
    uint64_t size = use->kind == PTX_ADDRESS ? bytes_read(instruction) : 0;
    bool adds = g_str_has_prefix(opcode, "add.") && instruction->operand_count == 3 && operands[2].kind == PTX_INTEGER;
    bool copies =
        g_str_has_prefix(opcode, "mov.") || g_str_has_prefix(opcode, "cvta.") || g_str_has_prefix(opcode, "selp.");
    if (!offsets.count || !(size || ((adds || copies) && operands[0].kind == PTX_REGISTER))) {
        flow->escaped = true;
        return;
    }
    /* `hold` may move the array that `offsets` points into, but an arena keeps a small one where it was. */
    VEC_EACH (offset, offsets) {
        if (!size) hold(flow, operands[0].reg, *offset + (adds ? operands[2].value : 0));
        for (uint64_t i = 0, start = *offset + use->value; i < size && start + i < flow->parameter->size; i++)
            flow->mask[start + i] = 0xff;
    }
}

const uint8_t *readable_bytes(Arena *arena, const PtxFunction *kernel, const PtxVariable *parameter) {
    Flow flow = {.arena = arena_new(), .parameter = parameter, .mask = arena_alloc(arena, parameter->size)};
    flow.held = NEW_ARRAY(flow.arena, Offsets, kernel->registers.count);
    flow.escaped = !parameter->is_array;
    for (flow.grew = true; flow.grew && !flow.escaped;) {
        flow.grew = false;
        VEC_EACH (instruction, kernel->body)
            for (uint32_t i = 0; i < instruction->operand_count && !flow.escaped; i++) {
                const PtxOperand *operand = &instruction->operands[i];
                bool is_result = i == 0 && operand->kind == PTX_REGISTER;
                if (!is_result && mentions_address(&flow, operand)) follow_use(&flow, instruction, operand);
            }
    }
    if (flow.escaped) memset(flow.mask, 0xff, parameter->size);
    arena_free(flow.arena);
    return flow.mask;
}
