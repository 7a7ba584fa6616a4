/* Looking ahead in a thread loop, from the branch that may end it. The rounds that follow are numbered from 0. */
#ifndef WARPSPIN_EXTRACT_MACHINE_LATER_ROUNDS_H
#define WARPSPIN_EXTRACT_MACHINE_LATER_ROUNDS_H
#include "extract/machine/machine.h"
#include "extract/program/thread_loops.h"

/* What one register holds in each lane. */
typedef Value Snapshot[WARP_SIZE];

typedef struct {
    Step step; /* with the lanes that may stay */
    const ThreadLoop *loop;
    Snapshot stays;
    bool is_unsure;             /* of some lane */
    Snapshot *saved;            /* the loop's `written` */
    Snapshot *starts, *strides; /* of its inductions */
} LaterRounds;

LaterRounds later_rounds(Arena *arena, const Step *step, const ThreadLoop *loop);
/* These change the loop's registers, until rounds_restore. The first sets the inductions for the start of a round. */
void rounds_enter(const LaterRounds *rounds, Lanes lanes, Value round);
/* The second gives the exit test that follows a round, for rounds_staying to read. */
void rounds_test(const LaterRounds *rounds, Value round);
Value rounds_staying(const LaterRounds *rounds, unsigned lane);
void rounds_restore(const LaterRounds *rounds);

/* Whether this branch may end a thread loop in which some input lets a lane go on after `count` more rounds. */
bool may_outlast(Step *step, uint64_t count);

#endif
