/* What the code alone tells of how its loops count. A proof would learn the same, but start again for each. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_COUNTING_H
#define WARPSPIN_EXTRACT_PROGRAM_COUNTING_H
#include "extract/program/program.h"

/* By register: whether a loop adds to it, or it is a sum or a multiple of one that a loop adds to. */
const bool *counting_registers(Arena *arena, const Program *program);

#endif
