/* The control flow of the program that the warps ran: the order of its instructions, and its loops. With it a warp's
 * ops can be folded into that program again. It is only a guide: with a wrong one the program is longer, not wrong. */
#ifndef WARPSPIN_SKELETON_FLOW_H
#define WARPSPIN_SKELETON_FLOW_H
#include "base/vec.h"
#include <stdbool.h>

/* The first of the loops is the whole program, so a loop's parent has a lower index. */
enum { WHOLE_PROGRAM };

typedef struct {
    uint32_t parent;
    uint32_t rank; /* where it starts */
    uint32_t site; /* of its back edge */
} FlowLoop;

/* Where an instruction stands in the flow. */
typedef struct {
    uint32_t rank; /* control goes to a lower one only along a back edge; a loop's ranks are consecutive */
    uint32_t loop; /* the innermost around it */
} FlowPosition;

/* A zeroed one records nothing. */
typedef struct {
    VEC(FlowLoop) loops;
    VEC(FlowPosition) positions; /* by site, or else: */
    bool is_by_statement;        /* by the statements of a file, to which Warp.positions refers */
} Flow;

#endif
