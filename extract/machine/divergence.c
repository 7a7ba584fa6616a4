/* From sm_70 the lanes of a warp may take one mbarrier or flag instruction at different times [PTX ISA, Independent
 * Thread Scheduling]. Unless that is assumed away, they take it in groups: lane 0, and whichever others ever
 * synchronize on their own. Lanes that have slept, spun or waited while others did not are a group in any case, since
 * an H100 lets the others run on without them. */
#include "extract/machine/divergence.h"

static bool signals(const Step *step) {
    Opcode opcode = step->form->opcode;
    return (opcode >= I_MBAR_ARRIVE && opcode <= I_MBAR_TRY) || opcode == I_CP_ASYNC_ARRIVE || opcode == I_ATOM ||
           opcode == I_RED || ((opcode == I_LD || opcode == I_ST) && step->form->scope);
}

/* A fence or a group wait taken as one step would make the groups wait for each other. */
bool may_diverge(const Step *step) {
    Opcode opcode = step->form->opcode;
    return signals(step) || opcode == I_FENCE || opcode == I_PROXY_FENCE || opcode == I_CP_ASYNC_GROUP ||
           opcode == I_BULK_GROUP || opcode == I_TMEM_FENCE || opcode == I_TMEM_COMMIT;
}

void split_off(Partition *partition, Lanes lanes, Lanes alive) {
    if (!(alive & ~lanes)) return;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) partition->others[lane] |= lanes >> lane & 1 ? ~lanes : lanes;
    partition->is_split = true;
}

static void unite(Partition *partition, Lanes lanes, Lanes alive) {
    if (!partition->is_split) return;
    if (!(alive & ~lanes)) {
        *partition = (Partition){0};
        return;
    }
    split_off(partition, lanes, alive);
    EACH_LANE (lane, lanes) partition->others[lane] = ~lanes;
}

void rejoin(const Step *step) {
    unite(&step->warp->branched, step->lanes, step->warp->alive);
    unite(&step->warp->scattered, step->lanes, step->warp->alive);
}

void scatter(const Step *step) {
    Machine *machine = step->machine;
    if (!(step->warp->alive & ~step->lanes) || machine->extractor->in_lock_step) return;
    if (machine->extractor->lanes_scatter)
        split_off(&step->warp->scattered, step->lanes, step->warp->alive);
    else
        rely_on(machine, ASSUME_LANES_REJOIN);
}

static Lanes first_division(const Step *step, Lanes lanes) {
    Lanes first = lanes & -lanes;
    VEC_EACH (division, step->machine->extractor->divisions[step->warp->index])
        lanes &= *division & first ? *division : ~*division;
    return first == LANE_BIT(0) ? first : lanes;
}

Lanes first_group(const Step *step, Lanes lanes) {
    lanes &= group_of(&step->warp->scattered, first_lane(lanes));
    return step->machine->extractor->lanes_diverge ? first_division(step, lanes) : lanes;
}

void note_division(const Step *step, const Op *op) {
    Extractor *extractor = step->machine->extractor;
    if (op->kind == OP_WAIT || op->flags & IS_SPINNING) scatter(step);
    if (!extractor->lanes_diverge) {
        if (!extractor->in_lock_step && op->lanes & (op->lanes - 1) && op_is_scheduled(op) && signals(step))
            rely_on(step->machine, ASSUME_CONVERGED_LANES);
        return;
    }
    if (op->kind == OP_ACCESS) return;
    for (Lanes left = step->warp->record->lanes, group; left; left &= ~group) {
        group = first_division(step, left);
        if (!(group & op->lanes) || !(group & ~op->lanes)) continue;
        VEC_PUSH(extractor->arena, extractor->divisions[step->warp->index], op->lanes);
        return repeat_run(step->machine);
    }
}
