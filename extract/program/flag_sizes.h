/* Whether a size can change what a kernel does with its flags in global memory. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_FLAG_SIZES_H
#define WARPSPIN_EXTRACT_PROGRAM_FLAG_SIZES_H
#include "extract/program/program.h"

/* True only if no strong access to global memory depends on this word of the parameters, warps wait for each other only
 * at barriers of the whole CTA, and all pass those that depend on the word alike and before any such access.
 * The answer may turn to false as the slice grows. */
bool word_leaves_flags_alone(const Program *program, Arena *arena, uint64_t word);

#endif
