/* What the parts of the oracle's machine share. */
#ifndef WARPSPIN_TESTS_ORACLE_STEPS_H
#define WARPSPIN_TESTS_ORACLE_STEPS_H
#include "tests/oracle_machine.h"

#define EACH_THREAD(thread, machine) for (int thread = 0; thread < (machine)->program->thread_count; thread++)

static inline const ThreadCode *code_of(const Machine *machine, int thread) {
    return &machine->program->threads[thread];
}

/* NULL once the thread has exited. */
static inline const ThreadStep *next_step(const Machine *machine, const MachineState *state, int thread) {
    const ThreadCode *code = code_of(machine, thread);
    return state->threads[thread].next < code->length ? &code->steps[state->threads[thread].next] : NULL;
}

/* oracle_flaws.c */
void note_misuse(Machine *machine, const char *kind, const Act *act, bool is_undefined);
/* Notes a misuse that has no defined outcome, and ends the schedule. */
void derail(Machine *machine, const char *kind, const Act *act);
/* Checks the step's accesses against all that have begun. */
void begin_accesses(Machine *machine, MachineState *state, int thread, const ThreadStep *step);
void exit_if_done(Machine *machine, MachineState *state, int thread);

static inline void advance(Machine *machine, MachineState *state, int thread) {
    state->threads[thread].next++;
    exit_if_done(machine, state, thread);
}

/* oracle_barriers.c */
void take_mbarrier_step(Machine *machine, MachineState *state, int thread, const ThreadStep *step);
void send_signals(Machine *machine, MachineState *state, int thread, const ThreadStep *step);
void land_signal(Machine *machine, MachineState *state, int signal);
void arrive_at_named(Machine *machine, MachineState *state, int leader, const ThreadStep *step);
/* False if the round is not over yet. */
bool complete_named(Machine *machine, MachineState *state, int number);
void arrive_at_cluster(Machine *machine, MachineState *state, int thread, const Act *act);
bool has_cluster_arrived(const Machine *machine, const MachineState *state, int thread);
void wait_at_cluster(Machine *machine, MachineState *state, int thread);

/* oracle_flags.c */
void take_flag_step(Machine *machine, MachineState *state, int thread, const ThreadStep *step, int sees);
/* A move for each write that lets the read go on. Sets `is_sure` if it must go on. */
int list_reads(const Machine *machine, const MachineState *state, int thread, Move *moves, bool *is_sure);
void fence_sc(MachineState *state, View *view);

#endif
