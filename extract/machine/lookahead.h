/* Working out what the next instructions would compute for one lane, without running them. */
#ifndef WARPSPIN_EXTRACT_MACHINE_LOOKAHEAD_H
#define WARPSPIN_EXTRACT_MACHINE_LOOKAHEAD_H
#include "extract/machine/machine.h"

enum { MOST_FORESEEN = 24 };

/* The lane's registers as they would be. It can be copied, to follow both ways of a branch. */
typedef struct {
    const Step *step;
    unsigned lane;
    size_t count; /* of the registers that would have been written */
    uint32_t registers[MOST_FORESEEN];
    Value values[MOST_FORESEEN];
} Lookahead;

Value lookahead_register(const Lookahead *ahead, uint32_t reg);
Value lookahead_arg(const Lookahead *ahead, const Arg *arg);
/* These two return false, with nothing changed, if they cannot. Only integer arithmetic is worked out. */
bool lookahead_write(Lookahead *ahead, uint32_t reg, Value value);
bool lookahead_compute(Lookahead *ahead, const Insn *insn);

#endif
