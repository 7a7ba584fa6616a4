/* nvcc starts several loop variables by setting one to a constant and copying it. The slice ignores the order of
 * instructions, so it would take a counter to depend on all that the first variable later holds. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_COPIES_H
#define WARPSPIN_EXTRACT_PROGRAM_COPIES_H
#include "extract/program/program.h"

/* Once the flow is traced: a copy of what its block has set to a constant takes that constant itself. */
void program_copy_constants(Program *program);

#endif
