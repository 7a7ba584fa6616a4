/* The registers that would be written lie in a short list, over the warp's own. */
#include "extract/machine/lookahead.h"

#include "extract/machine/alu.h"
#include "extract/machine/registers.h"

/* `count` if it has not been written. */
static size_t place_of(const Lookahead *ahead, uint32_t reg) {
    size_t place = 0;
    while (place < ahead->count && ahead->registers[place] != reg) place++;
    return place;
}

Value lookahead_register(const Lookahead *ahead, uint32_t reg) {
    size_t place = place_of(ahead, reg);
    if (place < ahead->count) return ahead->values[place];
    return lane_value(&ahead->step->warp->registers[reg], ahead->lane);
}

Value lookahead_arg(const Lookahead *ahead, const Arg *arg) {
    if (arg->kind != ARG_REGISTER) return read_arg(ahead->step, arg, ahead->lane);
    Value value = lookahead_register(ahead, arg->reg);
    return arg->negated ? negation(ahead->step->terms, value) : value;
}

bool lookahead_write(Lookahead *ahead, uint32_t reg, Value value) {
    size_t place = place_of(ahead, reg);
    if (place == MOST_FORESEEN) return false;
    ahead->count = MAX(ahead->count, place + 1);
    ahead->registers[place] = reg;
    ahead->values[place] = truncated(ahead->step->terms, value, ahead->step->machine->program->register_bits.at[reg]);
    return true;
}

static bool is_plain_arithmetic(const Insn *insn) {
    const Form *form = insn->form;
    if (!form->understood || form->opcode < I_MOV || form->opcode > I_CVT || insn->is_unfollowed) return false;
    if (form->types[0].class == TYPE_FLOAT || form->types[0].class == TYPE_OTHER) return false;
    bool reads_carry = form->opcode == I_ADDC || form->opcode == I_SUBC || form->opcode == I_MADC;
    if (reads_carry || insn->defs.count != 1 || item(insn, 0, 0)->kind != ARG_REGISTER) return false;
    if (form->opcode != I_SETP && insn->operand_count != form->fewest_operands) return false;
    for (unsigned index = 0; index < insn->operand_count; index++) {
        const Arg *arg = item(insn, index, 0);
        /* Each read of a clock makes a new unknown. */
        bool may_be_clock = arg->kind == ARG_SPECIAL && arg->reg >= S_CLOCK;
        if (operand(insn, index)->count != 1 || may_be_clock) return false;
    }
    return insn->operand_count <= MOST_INPUTS + 1;
}

bool lookahead_compute(Lookahead *ahead, const Insn *insn) {
    if (!is_plain_arithmetic(insn)) return false;
    Step step = *ahead->step;
    step.insn = insn;
    step.form = insn->form;
    step.pc = (uint32_t)(insn - step.machine->program->insns.at);
    Value in[MOST_INPUTS + 1] = {0};
    Value out[2] = {0};
    for (unsigned index = 1; index < insn->operand_count; index++)
        in[index - 1] = lookahead_arg(ahead, item(insn, index, 0));
    compute(&step, in, out);
    uint32_t result = insn->defs.at[0];
    Value runs = insn->guard.kind ? lookahead_arg(ahead, &insn->guard) : known(1);
    return lookahead_write(ahead, result, choose(step.terms, runs, out[0], lookahead_register(ahead, result)));
}
