/* Instructions that only compute. They read each lane's operands, have machine/alu.c work out the results, and do that
 * once if all lanes agree. */
#include "extract/instructions/handlers.h"
#include "extract/machine/alu.h"
#include "extract/machine/gather.h"
#include "extract/machine/registers.h"

static void run_lanes(Step *step, bool interpreted) {
    const Insn *insn = step->insn;
    const Arg carry = {.kind = ARG_REGISTER, .reg = step->machine->program->carry};
    unsigned inputs = MIN(insn->operand_count - 1, MOST_INPUTS);
    bool uniform = is_uniform(step, &carry);
    for (unsigned index = 1; index <= inputs; index++) uniform &= is_uniform(step, item(insn, index, 0));
    Lanes lanes = uniform ? LANE_BIT(first_lane(step->lanes)) : step->lanes;
    EACH_LANE (lane, lanes) {
        Value in[MOST_INPUTS + 1] = {[CARRY] = read_arg(step, &carry, lane)};
        Value out[2] = {0};
        for (unsigned index = 0; index < inputs; index++) in[index] = read_operand(step, index + 1, lane);
        if (interpreted) compute(step, in, out);
        Lanes to = uniform ? step->lanes : LANE_BIT(lane);
        for (unsigned element = 0; element < operand(insn, 0)->count; element++)
            write_arg(step, item(insn, 0, element), to,
                      interpreted && element < 2 ? out[element] : uninterpreted_result(step, in, inputs, element));
        if (has(step->form, W_cc)) write_arg(step, &carry, to, out[1]);
    }
    if (!uniform) settle_results(step);
}

static void run_unfollowed(Step *step) {
    Value blame = term_leaf(step->terms, T_OPAQUE, step->pc, 8, TAINT_UNMODELLED);
    EACH_LANE (lane, step->lanes)
        write_arg(step, item(step->insn, 0, 0), LANE_BIT(lane),
                  apply(step->terms, T_XOR, blame, opaque_value(step, 8, TAINT_OPAQUE)));
}

/* Three-input min and max, and lop3 with a predicate, have more operands than their rows mean. */
void run_arithmetic(Step *step) {
    if (step->insn->is_unfollowed) return step->insn->is_arbitrary ? write_opaque_results(step) : run_unfollowed(step);
    Opcode opcode = step->form->opcode;
    run_lanes(step, opcode == I_SETP || opcode == I_SET || step->insn->operand_count == step->form->fewest_operands);
}

void run_uninterpreted(Step *step) {
    if (step->insn->is_unfollowed)
        run_arithmetic(step);
    else if (step->form->has_result && step->insn->operand_count)
        run_lanes(step, false);
}

void run_foreign(Step *step) {
    if (step->insn->counts_lanes && step->machine->hooks->checks_lanes && !gather_whole_warp(step)) return;
    if (step->insn->needs_data) write_opaque_results(step);
}

/* With unequal numbers of items, mov packs or unpacks. */
void run_move(Step *step) {
    const Operand *to = operand(step->insn, 0);
    const Operand *from = operand(step->insn, 1);
    enum { MOST_ITEMS = 8 };
    if (to->count == 1 && from->count == 1) return run_lanes(step, true);
    if (!to->count || !from->count || MAX(to->count, from->count) > MOST_ITEMS) return run_unknown(step);
    unsigned total =
        step->form->types[0].bits * (to->count == from->count && step->form->types[0].bits <= 64 ? to->count : 1);
    unsigned to_bits = total / to->count;
    unsigned from_bits = total / from->count;
    bool uniform = true;
    for (unsigned index = 0; index < from->count; index++) uniform &= is_uniform(step, &from->items[index]);
    EACH_LANE (lane, uniform ? LANE_BIT(first_lane(step->lanes)) : step->lanes) {
        Value parts[MOST_ITEMS] = {0};
        unsigned bits = MIN(to_bits, from_bits);
        for (unsigned bit = 0; bits && bit + bits <= total; bit += bits) {
            Value piece = bit_field(step->terms, read_arg(step, item(step->insn, 1, bit / from_bits), lane),
                                    bit % from_bits, bits);
            Value *part = &parts[MIN(bit / to_bits, MOST_ITEMS - 1)];
            *part = apply(step->terms, T_OR, *part, apply_to(step->terms, T_SHL, piece, bit % to_bits));
        }
        for (unsigned index = 0; index < to->count; index++)
            write_arg(step, &to->items[index], uniform ? step->lanes : LANE_BIT(lane), parts[index]);
    }
    settle_results(step);
}
