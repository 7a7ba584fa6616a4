/* The values that an outline can do without. They are made of unknown inputs, or of what other threads have computed,
 * so a cluster's index does not decide them. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_HIDDEN_H
#define WARPSPIN_EXTRACT_PROGRAM_HIDDEN_H
#include "extract/program/program.h"

/* By register. Only those of the slice are marked. */
const bool *hidden_registers(Program *program);
bool has_hidden_guard(const bool *hidden, const Insn *insn);
/* Whether a branch on a hidden value may end a loop that only such branches end. */
bool decides_rounds(const Program *program, const bool *hidden, uint32_t branch);
/* For a hidden guard that is the `and` or the `or` of an open predicate and another: what must hold if the guard has
 * the value that is left in `truth`. Otherwise a sink. */
Arg open_part_of_guard(const Program *program, const bool *hidden, uint32_t pc, bool *truth);
/* Whether some operand is marked that says where or how the instruction acts. Its guard does not count. */
bool is_steered_by(const bool *marked, const Insn *insn);

#endif
