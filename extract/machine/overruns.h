/* The accesses of one instruction whose offsets into sized objects depend on unknown data. */
#ifndef WARPSPIN_EXTRACT_MACHINE_OVERRUNS_H
#define WARPSPIN_EXTRACT_MACHINE_OVERRUNS_H
#include "extract/machine/machine.h"

typedef enum { BELOW, ABOVE } Side;

/* One lane's access, relative to its object. */
typedef struct {
    Value guard, offset; /* the latter signed */
    int64_t last;        /* the highest offset at which it fits */
} Index;

typedef struct {
    Step *step;
    Arena *arena;
    VEC(Index) indexes;
    bool has_open_question; /* the solver gave up on one */
} Bounding;

Possibility bounding_ask(Bounding *b, Value condition);
bool bounding_has_range(const Bounding *b, uint32_t leaf);
/* The inputs for which some lane gets more than `margin` bytes outside. */
Value any_overrun(const Bounding *b, Side side, int64_t margin);
/* The inputs for which an overrun of this side is the kernel's fault. */
Value faulty_overrun(Bounding *b, Side side);

#endif
