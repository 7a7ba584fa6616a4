/* Repeated steps as loops, in which only the phase moves, and by the same amount each time round. */
#ifndef WARPSPIN_PROMELA_FOLD_H
#define WARPSPIN_PROMELA_FOLD_H
#include "analysis/plan.h"

enum { LOOP_DEPTH = 3 };

/* A step, or a loop over `body`. */
typedef struct Folded {
    const PlanStep *step;        /* of the first round of every loop around it */
    int32_t strides[LOOP_DEPTH]; /* of its phase, by the level of the loop */
    const struct Folded *body;
    uint32_t length, rounds, level;
    uint32_t lines;    /* the steps that it writes out */
    uint64_t likeness; /* equal for those that differ at most in where their phases start */
} Folded;
typedef VEC(Folded) Foldeds;

Foldeds fold_steps(Arena *arena, const PlanStep *steps, size_t count);

#endif
