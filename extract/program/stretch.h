/* What the sliced instructions of a loop, or of the code between a branch and its join, can do. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_STRETCH_H
#define WARPSPIN_EXTRACT_PROGRAM_STRETCH_H
#include "extract/program/program.h"

typedef struct Stretch {
    unsigned effects; /* a bit for each Effect */
    Indexes written;  /* registers */
    Indexes kept;     /* those of them that another block may read */
    uint32_t live_at; /* where stretch_live looks; NO_PC once it has */
    Indexes live;
    unsigned polls; /* instructions that may see another warp's signal */
} Stretch;

#define EFFECT_BIT(name) (1U << EFFECT_##name)

/* From `start`, one side of the branch at `branch`, to its join. */
const Stretch *stretch_of_side(Program *program, uint32_t branch, uint32_t start);
/* The innermost loop around `pc`, with the registers that are live at `pc`; NULL outside loops. */
const Stretch *stretch_of_loop(Program *program, uint32_t pc);
/* Likewise, the outermost. */
const Stretch *stretch_of_nest(Program *program, uint32_t pc);

/* Those of the registers it writes whose values are used afterwards. This is costly, so it is worked out on request. */
const Indexes *stretch_live(Program *program, const Stretch *summary);
/* Whether the slice may use what a register holds just before the instruction at `from`. */
bool register_is_live(const Program *program, uint32_t from, uint32_t reg);

#endif
