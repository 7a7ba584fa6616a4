/* Reading an instruction's operands and writing its results. */
#ifndef WARPSPIN_EXTRACT_MACHINE_REGISTERS_H
#define WARPSPIN_EXTRACT_MACHINE_REGISTERS_H
#include "extract/machine/machine.h"

/* An operand that is neither an immediate nor a register. */
Value read_special(const Step *step, const Arg *arg, unsigned lane);

static inline Value read_arg(const Step *step, const Arg *arg, unsigned lane) {
    if (arg->kind == ARG_IMMEDIATE) return known(arg->value);
    if (arg->kind != ARG_REGISTER) return read_special(step, arg, lane);
    Value value = lane_value(&step->warp->registers[arg->reg], lane);
    return arg->negated ? negation(step->terms, value) : value;
}

static inline Value read_operand(const Step *step, unsigned index, unsigned lane) {
    return read_arg(step, item(step->insn, index, 0), lane);
}

/* Whether all lanes are known to read the same. */
static inline bool is_uniform(const Step *step, const Arg *arg) {
    if (arg->kind == ARG_REGISTER) return !step->warp->registers[arg->reg].spread;
    return arg->kind != ARG_SPECIAL || arg->reg > S_LANEMASK_GE;
}

/* Cut to the type's width, and extended again by its sign. */
static inline Value as_type(Terms *terms, Value value, Type type) {
    value = truncated(terms, value, type.bits);
    return type.class == TYPE_SIGNED ? apply_to(terms, T_SEXT, value, type.bits) : value;
}

/* Gives each lane a value of its own, as it stands. */
void spread_register(RunningWarp *warp, Register *reg);
void set_register(RunningWarp *warp, Register *reg, Lanes lanes, Value value);
/* Does nothing unless the slice needs the register. */
void write_arg(const Step *step, const Arg *arg, Lanes lanes, Value value);
/* Gives the instruction's results values that are not followed. */
void write_opaque_results(Step *step);
/* Notes that a result written lane by lane is the same in all, if it is. */
void settle_results(const Step *step);
/* A new unknown of `size` bytes. */
Value opaque_value(const Step *step, unsigned size, unsigned taint);
/* Those of `lanes` whose operands all equal the first one's. */
Lanes lanes_alike(const Step *step, Lanes lanes);

#endif
