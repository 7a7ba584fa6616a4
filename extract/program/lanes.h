/* What may differ between the lanes of a warp, as far as the code alone can tell. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_LANES_H
#define WARPSPIN_EXTRACT_PROGRAM_LANES_H
#include "extract/program/program.h"

/* Whether the lanes may go different ways at this branch. */
bool may_divide_lanes(Program *program, const Insn *branch);
/* Whether the thread's index and constants alone decide which lanes run this instruction. */
bool is_chosen_by_index(const Program *program, uint32_t pc);
/* For an activemask: a collective over that mask whose result is stored by lanes which were chosen without the
 * mask. NO_PC if there is none. */
uint32_t find_lane_chosen_without(Program *program, uint32_t activemask);

#endif
