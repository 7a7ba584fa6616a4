/* The oracle's GPU: its state, and what each step does to it. */
#ifndef WARPSPIN_TESTS_ORACLE_MACHINE_H
#define WARPSPIN_TESTS_ORACLE_MACHINE_H
#include "tests/oracle_knowledge.h"
#include "tests/oracle_search.h"
#include <stddef.h>

/* No part of the state has padding, so that equal states have equal bytes. */

typedef struct {
    View view;
    int next;
    int has_passed;     /* its last test or ticket */
    int is_asleep;      /* at a named barrier */
    int cluster_rounds; /* in which it has arrived */
} ThreadState;

typedef struct {
    Facts gathered[2], completed[2]; /* from its own CTA, and from the peer */
    int expected, pending, bytes, phase, is_observed, is_live;
} MbarrierState;

typedef struct {
    Facts gathered;
    int count, arrivals, arrived_warps, cta;
} NamedState;

typedef struct {
    Facts gathered[2], completed[2]; /* for each rank */
    int64_t rounds;
} ClusterState;

typedef struct {
    Facts released[DISTANCES];
    int access, value;
} FlagWrite;

enum { PROGRAM_CLUSTERS = MOST_CTAS / 2 };

typedef struct {
    Events begun;
    Facts fenced_sc;               /* what the latest fence.sc knew */
    Events at_exit[MOST_CTAS];     /* what a CTA's exited threads know to have happened */
    Events outwaited;              /* the same, where a barrier has since counted those threads as exited */
    Facts cargo[PROGRAM_SIGNALS];  /* of the signals in flight */
    unsigned in_flight, allocated; /* masks of signals and of CTAs */
    int64_t flag_write_count;
    FlagWrite flag_writes[PROGRAM_FLAG_WRITES]; /* by flag, and then in coherence order */
    MbarrierState mbarriers[PROGRAM_MBARRIERS];
    NamedState named[PROGRAM_NAMED];
    ClusterState clusters[PROGRAM_CLUSTERS]; /* of two CTAs */
    ThreadState threads[PROGRAM_THREADS];
} MachineState;

typedef struct {
    const OracleProgram *program;
    Opinion *opinion;
    bool pairs_block;               /* the first CTA of a pair waits for the second in an alloc or a dealloc */
    bool is_derailed;               /* the step just taken has no defined outcome, and ends its schedule */
    bool reached[PROGRAM_ACCESSES]; /* in any schedule so far */
} Machine;

/* A signal lands, or a thread takes its next step. A read of a flag sees the write `sees`, or else the initial 0. */
enum { NO_SIGNAL = -1, INITIAL_VALUE = -1, MOST_MOVES = PROGRAM_SIGNALS + PROGRAM_THREADS * (PROGRAM_FLAG_WRITES + 1) };
typedef struct {
    int signal, thread, sees;
} Move;

/* The bytes at the start of a state that the program uses. */
size_t machine_state_size(const Machine *machine);
void machine_start(Machine *machine, MachineState *state);
/* Lists what can happen next, and notes a deadlock if nothing has to. */
int machine_moves(Machine *machine, const MachineState *state, Move moves[MOST_MOVES]);
void machine_move(Machine *machine, MachineState *state, Move move);

void note_flaw(Opinion *opinion, Flaw flaw);

#endif
