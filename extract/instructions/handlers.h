/* One handler for each row of program/opcodes.h. A handler runs its instruction for the lanes of a step: it reads
 * operands as values that may be unknown, sets results, and records ops. */
#ifndef WARPSPIN_EXTRACT_INSTRUCTIONS_HANDLERS_H
#define WARPSPIN_EXTRACT_INSTRUCTIONS_HANDLERS_H
#include "extract/machine/machine.h"

#define AS_HANDLER(id, names, effect, result, data, fewest, handler, modifiers) void run_##handler(Step *step);
OPCODES(AS_HANDLER)

/* By Opcode. */
extern Handler *const instruction_handlers[OPCODE_COUNT];

#endif
