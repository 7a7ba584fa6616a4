/* The mbarriers of a running CTA, and the signals that asynchronous work sends them. A signal is recorded when the
 * work is issued. It lands at once, unless a scenario's turns say when. */
#include "extract/machine/signals.h"

#include "extract/machine/dependency.h"
#include "extract/machine/record.h"
#include "extract/machine/script.h"

#include <assert.h>

typedef struct Signal {
    RunningWarp *warp;
    RunningCta *target;
    uint32_t op;      /* its index in the warp's record */
    uint32_t lane;    /* the first that sent it */
    uint32_t ordinal; /* among that lane's signals, from 1 */
    bool is_informed; /* see dependency.h */
} Signal;

RunningMbarrier *mbarrier_at(RunningCta *cta, uint64_t address) {
    VEC_EACH (barrier, cta->mbarriers)
        if (barrier->address == address) return barrier;
    return NULL;
}

/* A use waits here for its init, and the search tells whether anything in the kernel makes it wait. */
RunningMbarrier *usable_mbarrier(Step *step, Lanes lanes, RunningCta *cta, uint64_t address) {
    RunningMbarrier *barrier = mbarrier_at(cta, address);
    if (barrier && barrier->live) return barrier;
    block_at_op(step, lanes, (Op){.kind = OP_WAIT, .cta = cta->index, .address = address});
    return NULL;
}

void arrive_now(Machine *machine, RunningMbarrier *barrier, const Op *op) {
    assert(op->kind == OP_ARRIVE || op->kind == OP_SIGNAL);
    uint32_t phase = barrier->counters.phase;
    mbarrier_arrive_with(&barrier->counters, op);
    if (barrier->counters.phase == phase) return;
    machine->progress.changes++;
    if (machine->hooks->see_phase_end) machine->hooks->see_phase_end(machine);
}

static void land(Machine *machine, Signal signal) {
    Op *op = &signal.warp->record->ops.at[signal.op];
    RunningMbarrier *barrier = mbarrier_at(signal.target, op->address);
    assert(barrier);
    if (signal.is_informed) inform_mbarrier(machine, signal.target, barrier);
    op->arrival.landed = ++machine->recording.time;
    arrive_now(machine, barrier, op);
}

void send_signal(Step *step, RunningCta *target, Op op) {
    const Hooks *hooks = step->machine->hooks;
    op.kind = OP_SIGNAL;
    op.cta = target->index;
    emit(step, op);
    if (hooks->carry_signal) hooks->carry_signal(step, target);
}

void carry_signal(Step *step, RunningCta *target) {
    Machine *machine = step->machine;
    RunningWarp *warp = step->warp;
    const Op *op = &VEC_LAST(warp->record->ops);
    assert(op->kind == OP_SIGNAL && op->cta == target->index);
    unsigned lane = first_lane(op->lanes);
    Signal signal = {.warp = warp,
                     .target = target,
                     .op = (uint32_t)warp->record->ops.count - 1,
                     .lane = lane,
                     .ordinal = ++warp->signal_counts[lane],
                     .is_informed = warp->informed & op->lanes};
    if (keeps_to_turns(machine, target))
        VEC_PUSH(machine->arena, machine->in_flight, signal);
    else
        land(machine, signal);
}

static bool names_signal(const Turn *turn, const Signal *signal) {
    return turn->signal == signal->ordinal && first_lane(turn->lanes) == signal->lane && is_turn_of(turn, signal->warp);
}

bool land_signals(Machine *machine) {
    size_t kept = 0;
    VEC_EACH (signal, machine->in_flight) {
        const Turn *turn = next_turn(machine);
        if (turn && !names_signal(turn, signal)) {
            machine->in_flight.at[kept++] = *signal;
            continue;
        }
        if (turn) finish_turn(machine);
        land(machine, *signal);
    }
    bool has_landed = kept < machine->in_flight.count;
    machine->in_flight.count = kept;
    return has_landed;
}

bool awaits_signal(const Machine *machine, const RunningCta *cluster) {
    VEC_EACH (signal, machine->in_flight)
        if (signal->target->cluster == cluster) return true;
    return false;
}
