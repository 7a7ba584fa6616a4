/* Writing the skeleton, and keeping to the turns that a scenario prescribes. */
#include "extract/machine/machine.h"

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

Op *emit(Step *step, Op op) {
    Machine *machine = step->machine;
    RunningWarp *warp = step->warp;
    if (!op.lanes) op.lanes = step->lanes;
    if (op.kind != OP_PEEK) op.site = step->pc;
    if (machine->outline) return outline_op(step, op);
    op.time = ++machine->time;
    if (changes_something(&op)) warp->acted |= op.lanes;
    bool reads_data = op.kind == OP_ACCESS && !op.scope && warp->polls[first_lane(op.lanes)].pc != step->pc;
    if (op.kind == OP_BAR_ARRIVE || reads_data) warp->met |= op.lanes;
    if (op.kind == OP_WARP_SYNC || op.kind == OP_CONVERGE || op.kind == OP_BAR_ARRIVE)
        warp->apart = warp->alive & ~op.lanes ? warp->apart : 0;
    /* One lane's inval must follow the other lanes' uses, even those that the warp made as one. */
    else if (op_is_scheduled(&op) && (warp->alive & ~op.lanes || machine->program->has[I_MBAR_INVAL]))
        warp->apart |= op.lanes;
    note_division(step, &op);
    note_pending(step, &op);
    if (warp->owing & op.lanes) take_as_probe(machine, warp->owed_pc);
    if (op_is_scheduled(&op) && op.kind != OP_SIGNAL && keeps_to_turns(machine, warp->cta) && !machine->ending)
        machine->next_turn++;
    VEC_PUSH(machine->arena, warp->record->ops, op);
    return &VEC_LAST(warp->record->ops);
}

void emit_fault(Step *step, OpKind kind, Fault fault) {
    uint32_t tag = skeleton_fault(step->machine->arena, step->machine->skeleton, fault);
    const Warp *record = step->warp->record;
    if (step->machine->outline || !record->ops.count || VEC_LAST(record->ops).kind != kind ||
        VEC_LAST(record->ops).site != step->pc ||
        step->machine->skeleton->faults.at[VEC_LAST(record->ops).fault.index].assumption != fault.assumption)
        emit(step, (Op){.kind = kind, .fault.index = tag});
}

void fault(Step *step, FindingKind kind, const char *format, ...) {
    /* Under an unknown condition it is a fault only if some input gets here. */
    if (is_guarded(step)) {
        Value anywhere = known(0);
        EACH_LANE (lane, step->lanes)
            anywhere = apply(step->terms, T_OR, anywhere, lane_value(&step->warp->guard, lane));
        if (!decide(step, anywhere)) return;
    }
    if (has_ended(step)) return;
    va_list arguments;
    va_start(arguments, format);
    emit_fault(step, OP_FAULT,
               (Fault){.kind = kind, .message = arena_vprintf(step->machine->arena, format, arguments)});
    va_end(arguments);
}

#define WARNING_KEY(step, assumption) KEY((step)->warp->cta->index, (step)->warp->index, (step)->pc, assumption)

bool has_warned(const Step *step, Assumption assumption) {
    return map_get(&step->machine->warned, WARNING_KEY(step, assumption));
}

void warn(Step *step, Fault habit) {
    Machine *machine = step->machine;
    if (has_ended(step) || (*map_slot(machine->arena, &machine->warned, WARNING_KEY(step, habit.assumption)))++) return;
    emit(step, (Op){.kind = OP_FAULT, .fault.index = skeleton_fault(machine->arena, machine->skeleton, habit)});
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

void repeat_run(Machine *machine, bool at_once) {
    machine->must_repeat = true;
    machine->halted |= at_once;
}

void rely_on(Machine *machine, Assumption assumption) { machine->skeleton->relied_on |= UINT64_C(1) << assumption; }

Lanes take_turn(Step *step, Lanes lanes) {
    Machine *machine = step->machine;
    if (!keeps_to_turns(machine, step->warp->cta)) return lanes;
    const Turn *turn = &machine->turns->at[machine->next_turn];
    bool is_mine = !turn->signal && turn->cta == step->warp->cta->index && turn->warp == step->warp->index;
    Lanes allowed = is_mine ? lanes & turn->lanes : 0;
    step->blocked |= lanes & ~allowed;
    return allowed;
}

void run_unknown(Step *step) {
    if (step->form->opcode == I_CALL)
        stop(step, "this call is indirect or recurses too deeply, or its function has no body here");
    else
        stop(step, "'%s' is not modelled", step->form->text);
}

void run_trap(Step *step) {
    if (require_certainty(step)) stop(step, "the kernel traps or fails an assert under this launch");
}

void run_nothing(Step *step) { (void)step; }
