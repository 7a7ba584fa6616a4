/* The oracle's flags. Each keeps all its writes, so that a read can be stale. */
#include "tests/oracle_steps.h"

#include <string.h>

static const Access *writer_of(const Machine *machine, const MachineState *state, int write) {
    return &machine->program->accesses[state->flag_writes[write].access];
}

/* The writes of one flag stand together. */
typedef struct {
    int first, end;
} History;

static History history_of(const Machine *machine, const MachineState *state, int flag) {
    History history = {0};
    for (int write = 0; write < state->flag_write_count; write++) {
        history.first += writer_of(machine, state, write)->object < flag;
        history.end += writer_of(machine, state, write)->object <= flag;
    }
    return history;
}

static int newest_write(History history) { return history.end > history.first ? history.end - 1 : INITIAL_VALUE; }

static int value_of(const MachineState *state, int write) {
    return write == INITIAL_VALUE ? 0 : state->flag_writes[write].value;
}

/* The read observes the write that it sees, and through atomics those before it [PTX ISA, Observation Order]. */
static void read_flag(Machine *machine, MachineState *state, int thread, const ThreadStep *step, int sees) {
    const Protocol *protocol = machine->program->protocol;
    const Access *read = &machine->program->accesses[step->first_access];
    View *view = &state->threads[thread].view;
    for (int write = sees, first = history_of(machine, state, step->object).first; write >= first; write--) {
        const Access *writer = writer_of(machine, state, write);
        Link link = {step->act->scope, protocol_distance(protocol, writer->cta, read->cta), step->act->relaxed, false};
        acquire_into(view, state->flag_writes[write].released[link.distance], link);
        if (is_morally_strong(protocol, writer, read)) learn_complete(&view->now, writer->bit);
        if (writer->act->kind == ACT_FLAG_SET) break;
    }
}

static void write_flag(Machine *machine, MachineState *state, int thread, const ThreadStep *step) {
    const Act *act = step->act;
    const View *view = &state->threads[thread].view;
    const ThreadCode *code = code_of(machine, thread);
    History history = history_of(machine, state, step->object);
    FlagWrite write = {.access = step->first_access};
    write.value = act->kind == ACT_FLAG_SET ? act->amount : value_of(state, newest_write(history)) + 1;
    for (Distance distance = 0; distance < DISTANCES; distance++) {
        Facts *released = &write.released[distance];
        *released = release_from(view, (Link){act->scope, distance, act->relaxed, false});
        if (act->scope < distance) continue;
        /* One thread's fence.sc, a barrier and another thread's write count as a release. */
        learn_complete(released, view->now.of[IS_FLUSHED]);
        /* A release and a later write of the same word by the same thread are a release pattern too. */
        for (int earlier = history.first; earlier < history.end; earlier++)
            if (writer_of(machine, state, earlier)->cta == code->cta &&
                writer_of(machine, state, earlier)->warp == code->warp)
                join_facts(released, &state->flag_writes[earlier].released[distance]);
        if (distance != WITHIN_CTA) released->of[IS_FLUSHED] = 0;
    }
    FlagWrite *place = &state->flag_writes[history.end];
    memmove(place + 1, place, (size_t)(state->flag_write_count++ - history.end) * sizeof *place);
    *place = write;
}

static bool is_satisfied(const Act *act, int value) {
    return act->kind == ACT_FLAG_MATCH || act->kind == ACT_FLAG_TICKET ? value == act->amount : value >= act->amount;
}

/* The writes stand in the order in which they run. PTX lets one overtake another that only a relaxed chain told of,
 * which matters unless both add. An exit that completes a barrier orders no more than such a chain. */
static bool may_overtake(const Machine *machine, const MachineState *state, int thread, const ThreadStep *step) {
    History history = history_of(machine, state, step->object);
    if (history.end == history.first) return false;
    const Access *newest = writer_of(machine, state, history.end - 1);
    const Facts *known = &state->threads[thread].view.now;
    bool order_matters = step->act->kind == ACT_FLAG_SET || newest->act->kind == ACT_FLAG_SET;
    return order_matters && newest->bit & (known->of[HAS_HAPPENED] | state->outwaited) & ~known->of[IS_ORDERED];
}

void take_flag_step(Machine *machine, MachineState *state, int thread, const ThreadStep *step, int sees) {
    const Act *act = step->act;
    bool writes = machine->program->accesses[step->first_access].writes;
    if (writes && may_overtake(machine, state, thread, step)) machine->opinion->gave_up = true;
    if (act->kind == ACT_FLAG_TICKET) sees = newest_write(history_of(machine, state, step->object));
    if (act->kind >= ACT_FLAG_TEST) state->threads[thread].has_passed = is_satisfied(act, value_of(state, sees));
    if (act->kind >= ACT_FLAG_REACH) read_flag(machine, state, thread, step, sees);
    if (writes) write_flag(machine, state, thread, step);
}

/* Fences of this kind synchronize with each other, in the order in which they run [PTX ISA, Fence-SC Order]. */
void fence_sc(MachineState *state, View *view) {
    join_facts(&view->now, &state->fenced_sc);
    fence_view(view, WITHIN_GPU);
    state->fenced_sc = view->now;
    view->now.of[IS_FLUSHED] |= view->now.of[IS_ORDERED];
}

/* A read may see any write but one that is older than a write that it knows of [PTX ISA, Coherence]. A spin is only
 * sure to end if the newest write ends it. */
int list_reads(const Machine *machine, const MachineState *state, int thread, Move *moves, bool *is_sure) {
    const ThreadStep *step = next_step(machine, state, thread);
    History history = history_of(machine, state, step->object);
    Events known = state->threads[thread].view.now.of[IS_ORDERED];
    if (step->is_joint) known |= state->threads[thread + 1].view.now.of[IS_ORDERED];
    int count = 0;
    for (int write = history.end - 1; write >= history.first - 1; write--) {
        int sees = write >= history.first ? write : INITIAL_VALUE;
        if (step->act->kind == ACT_FLAG_TEST || is_satisfied(step->act, value_of(state, sees))) {
            moves[count++] = (Move){NO_SIGNAL, thread, sees};
            *is_sure |= sees == newest_write(history);
        }
        if (sees != INITIAL_VALUE && known & writer_of(machine, state, sees)->bit) break;
    }
    return count;
}
