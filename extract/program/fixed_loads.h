/* With -rdc, nvcc keeps a constant that is passed by reference in a global variable. The backoff of cuda::barrier then
 * loads two, and its loop would be no plain wait. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_FIXED_LOADS_H
#define WARPSPIN_EXTRACT_PROGRAM_FIXED_LOADS_H
#include "extract/program/program.h"

/* Turns each load of such a variable into a move of its value. `move` is the form of mov.b64. */
void program_fold_fixed_loads(Program *program, const Form *move);

#endif
