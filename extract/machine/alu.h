/* What an instruction computes for one lane. Nothing here reads or writes a register. */
#ifndef WARPSPIN_EXTRACT_MACHINE_ALU_H
#define WARPSPIN_EXTRACT_MACHINE_ALU_H
#include "extract/machine/machine.h"

/* The inputs of an instruction are its operands after the first, and then the carry flag. */
enum { MOST_INPUTS = 5, CARRY = MOST_INPUTS };

/* `out` has room for two: the second is the other predicate of a setp, or the carry. */
void compute(const Step *step, const Value *in, Value *out);
/* One element of a result whose meaning is not modelled. */
Value uninterpreted_result(const Step *step, const Value *in, size_t count, unsigned element);
Value count_ones(Terms *t, Value a, unsigned bits);
/* What an atomic or a reduction makes of the old value. */
Value combine(const Step *step, Type type, Value old, Value operand);

#endif
