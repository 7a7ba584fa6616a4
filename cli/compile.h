/* CUDA source to PTX with line info, by the nvcc in PATH. */
#ifndef WARPSPIN_CLI_COMPILE_H
#define WARPSPIN_CLI_COMPILE_H
#include "cli/input.h"

/* Compiles the options' input into the input's scratch folder, and sets its path. */
bool compile_source(Arena *arena, Diag *diag, const Options *options, Input *input);

#endif
