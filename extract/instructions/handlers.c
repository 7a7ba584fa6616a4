/* The table through which the machine reaches the instructions. */
#include "extract/instructions/handlers.h"

#define AS_ENTRY(id, names, effect, result, data, fewest, handler, modifiers) run_##handler,
Handler *const instruction_handlers[OPCODE_COUNT] = {OPCODES(AS_ENTRY)};
