/* A *thread loop* has one exit, and does nothing but compute, access global memory, and read or add to shared memory.
 * So no other thread waits for its rounds. A round runs from the branch that may end the loop to that branch. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_THREAD_LOOPS_H
#define WARPSPIN_EXTRACT_PROGRAM_THREAD_LOOPS_H
#include "extract/program/program.h"

typedef struct {
    const Arg *amount; /* the same in every round */
    bool is_subtracted;
} Increment;

/* A register to which each round adds the same. */
typedef struct {
    uint32_t reg;
    VEC(Increment) increments;
} Induction;

typedef struct {
    bool stays_if;  /* the truth of the branch's guard */
    uint32_t start; /* of a round */
    VEC(Induction) inductions;
    Indexes written;   /* all the registers that a round sets */
    Indexes carried;   /* those, but for the inductions, that the next round may read */
    Indexes results;   /* those that are read after the loop */
    Indexes exit_test; /* instructions that give the branch's guard from the inductions alone */
} ThreadLoop;

/* The loop that this branch may end, or NULL if it is of another kind. It holds until the slice grows. */
const ThreadLoop *find_thread_loop(Arena *arena, const Program *program, uint32_t branch);

#endif
