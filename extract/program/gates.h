/* Launches that run together are one grid, in which nothing holds a CTA back until an earlier launch has ended. A gate
 * does that: each thread of the earlier launch counts itself out, and those of the later spin until all have. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_GATES_H
#define WARPSPIN_EXTRACT_PROGRAM_GATES_H
#include "launch/launch.h"

/* The code with which a thread of this member ends. */
const PtxFunction *gate_leave(Arena *arena, const Launch *joint, size_t member);
/* The code that waits for the end of some members, given as bits. */
const PtxFunction *gate_await(Arena *arena, const Launch *joint, uint32_t members);

#endif
