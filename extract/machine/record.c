/* Everything that a warp is seen to do passes through emit, which hands it to the run's hooks. */
#include "extract/machine/record.h"

#include <assert.h>

Op *emit(Step *step, Op op) {
    if (!op.lanes) op.lanes = step->lanes;
    op.site = step->pc;
    return step->machine->hooks->record(step, op);
}

void block_at_op(Step *step, Lanes lanes, Op op) {
    step->blocked |= lanes;
    op.lanes = lanes;
    op.flags |= IS_STUCK;
    if (step->machine->progress.ending) emit(step, op);
}

static bool repeats_last_op(const Step *step, OpKind kind, Assumption assumption) {
    const Warp *record = step->warp->record;
    if (!record->ops.count) return false;
    const Op *last = &VEC_LAST(record->ops);
    return last->kind == kind && last->site == step->pc &&
           step->machine->skeleton->faults.at[last->fault.index].assumption == assumption;
}

void emit_fault(Step *step, OpKind kind, Fault fault) {
    assert(kind == OP_FAULT || kind == OP_STOP);
    uint32_t index = skeleton_fault(step->machine->arena, step->machine->skeleton, fault);
    if (!repeats_last_op(step, kind, fault.assumption)) emit(step, (Op){.kind = kind, .fault.index = index});
}

#define WARNING_KEY(step, assumption) KEY((step)->warp->cta->index, (step)->warp->index, (step)->pc, assumption)

bool has_warned(const Step *step, Assumption assumption) {
    return map_get(&step->machine->recording.warned, WARNING_KEY(step, assumption));
}

void warn(Step *step, Fault use) {
    assert(use.assumption != ASSUME_NOTHING);
    Machine *machine = step->machine;
    if (has_ended(step) || has_warned(step, use.assumption)) return;
    *map_slot(machine->arena, &machine->recording.warned, WARNING_KEY(step, use.assumption)) = 1;
    emit(step, (Op){.kind = OP_FAULT, .fault.index = skeleton_fault(machine->arena, machine->skeleton, use)});
}

void stop(Step *step, const char *format, ...) {
    if (has_ended(step)) return;
    va_list arguments;
    va_start(arguments, format);
    step->warp->owing = 0;
    emit_fault(step, OP_STOP, (Fault){.message = arena_vprintf(step->machine->arena, format, arguments)});
    va_end(arguments);
    step->warp->stopped = true;
}
