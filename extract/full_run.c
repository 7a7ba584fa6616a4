/* A full run keeps every op in its warp's record. It also notes what each op means for the warp's later polls and
 * meetings, and for the scenario's turns. */
#include "extract/full_run.h"

#include "extract/machine/dependency.h"
#include "extract/machine/dispensers.h"
#include "extract/machine/divergence.h"
#include "extract/machine/heap.h"
#include "extract/machine/launch_order.h"
#include "extract/machine/memory.h"
#include "extract/machine/pending.h"
#include "extract/machine/polls.h"
#include "extract/machine/script.h"
#include "extract/machine/signals.h"
#include "extract/machine/tables.h"
#include "extract/machine/uninitialized.h"

static bool changes_something(const Op *op) {
    switch (op->kind) {
    case OP_ACCESS: return op->mode == MODE_WRITE && op->scope == SCOPE_WEAK; /* a strong one tells by its value */
    case OP_WARP_SYNC:
    case OP_CONVERGE:
    case OP_FENCE:
    case OP_PROBE:
    case OP_FAULT:
    case OP_FLAG:
    case OP_BAR_ARRIVE:
    case OP_BAR_WAIT: return false;
    default: return true;
    }
}

/* A round of a poll's loop can be taken back only if the lanes did nothing in it. */
static void note_for_polls(const Step *step, const Op *op) {
    RunningWarp *warp = step->warp;
    if (changes_something(op)) warp->acted |= op->lanes;
    bool reads_data = op->kind == OP_ACCESS && !op->scope && warp->polls[first_lane(op->lanes)].pc != step->pc;
    if (op->kind == OP_BAR_ARRIVE || reads_data) warp->met |= op->lanes;
}

/* Lanes that have synchronized on their own leave an OP_CONVERGE when they next meet the others. */
void note_lanes_apart(const Step *step, const Op *op) {
    RunningWarp *warp = step->warp;
    bool has_all_lanes = !(warp->alive & ~op->lanes);
    if (op->kind == OP_WARP_SYNC || op->kind == OP_CONVERGE || op->kind == OP_BAR_ARRIVE) {
        if (has_all_lanes) warp->apart = 0;
        return;
    }
    /* One lane's inval must follow the other lanes' uses, even those that the warp made as one. */
    if (op_is_scheduled(op) && (!has_all_lanes || step->machine->program->has[I_MBAR_INVAL])) warp->apart |= op->lanes;
}

static Op *record_op(Step *step, Op op) {
    Machine *machine = step->machine;
    RunningWarp *warp = step->warp;
    op.time = ++machine->recording.time;
    note_for_polls(step, &op);
    note_lanes_apart(step, &op);
    note_division(step, &op);
    note_pending(step, &op);
    note_dependency(step, &op);
    note_passage(step, &op);
    /* Lanes that act on a peek before they have waited for its phase show that it was no mere shortcut. */
    if (warp->owing & op.lanes) take_as_probe(machine, warp->owed_pc);
    /* A signal takes its turn when it lands. */
    bool takes_turn = op_is_scheduled(&op) && op.kind != OP_SIGNAL;
    if (takes_turn && keeps_to_turns(machine, warp->cta) && !machine->progress.ending) finish_turn(machine);
    VEC_PUSH(machine->arena, warp->record->ops, op);
    return &VEC_LAST(warp->record->ops);
}

static void see_access(Step *step, RunningCta *owner, uint64_t object_key, const Op *access) {
    if (access->mode != MODE_READ && access->space != SPACE_TMEM) memory_count_write(step->machine, object_key);
    if (access->mode != MODE_READ && access->space == SPACE_GLOBAL) note_write_to_table(step->machine, object_key);
    bool is_atomic = step->form->opcode == I_ATOM || step->form->opcode == I_RED;
    if (access->mode != MODE_READ && !is_atomic) close_dispensers(step->machine, object_key, access);
    if (access->space == SPACE_SHARED) note_shared_access(step, owner, access);
    if (access->space == SPACE_GLOBAL) heap_check_access(step, object_key);
}

static bool blocks_signal(Step *step, Lanes lanes, RunningCta *target, uint64_t address) {
    return !usable_mbarrier(step, lanes, target, address);
}

const Hooks full_run_hooks = {
    .record = record_op,
    .see_access = see_access,
    .see_skipped_store = memory_skip,
    .blocks_signal = blocks_signal,
    .carry_signal = carry_signal,
    .checks_lanes = true,
    .is_full_run = true,
};
