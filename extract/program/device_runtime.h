/* The calls of the device runtime that are modelled. Each gets a body in PTX, which the decoder inlines. What PTX
 * cannot say is a `runtime.*` instruction: see extract/instructions/device_runtime.c. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_DEVICE_RUNTIME_H
#define WARPSPIN_EXTRACT_PROGRAM_DEVICE_RUNTIME_H
#include "extract/ptx/module.h"

/* The operands of runtime.launch. */
enum { LAUNCH_KERNEL, LAUNCH_GRID, LAUNCH_BLOCK, LAUNCH_SHARED, LAUNCH_STREAM, LAUNCH_PARAMETERS };
enum { MOST_CHILD_PARAMETER_BYTES = 4096 };

/* NULL unless the function is one of those calls, and is declared as the toolkit declares it. */
const PtxFunction *device_runtime_body(Arena *arena, const PtxFunction *declared);

#endif
