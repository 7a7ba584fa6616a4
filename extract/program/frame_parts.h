/* A thread's local memory has a part for each local variable, and one for each row of call parameters. Their addresses
 * lie apart, so that running off the end of one is out of bounds rather than an access to the next. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_FRAME_PARTS_H
#define WARPSPIN_EXTRACT_PROGRAM_FRAME_PARTS_H
#include "extract/program/program.h"

/* Returns the address of so many further bytes. */
uint64_t frame_extend(Program *program, uint64_t size, uint64_t alignment, bool is_parameter);
/* The last part that begins at or before this address of the local window; NULL if there is none. */
const FramePart *frame_part_near(const Program *program, uint64_t address);

#endif
