/* Which registers of the slice a warp still needs, and which of them say where it accesses or waits. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_LIVE_H
#define WARPSPIN_EXTRACT_PROGRAM_LIVE_H
#include "extract/program/program.h"

/* It holds until the slice grows. */
typedef struct Liveness Liveness;

Liveness *liveness_new(Arena *arena, const Program *program);
/* Those whose values the instruction at `pc`, or a later one, may read. */
const Indexes *live_registers(Liveness *liveness, uint32_t pc);
/* Marks these registers, and all from which they are computed. */
void mark_sources(const Program *program, bool *marked, const Indexes *registers);
/* By register: whether an operand of a barrier, or an address outside global memory, is computed from it. */
const bool *ring_registers(Arena *arena, const Program *program);
/* Whether the loop with this header has the instruction at `pc` in it. */
bool is_within_loop(const Program *program, uint32_t header, uint32_t pc);
unsigned loop_depth(const Program *program, uint32_t pc);

#endif
