/* From sm_70 the lanes of a warp may take one mbarrier or flag instruction at different times. Unless that is assumed
 * away, they take it in groups: lane 0, and whichever others ever synchronize on their own. */
#include "extract/run/machine.h"

static bool signals(const Step *step) {
    Opcode opcode = step->form->opcode;
    return (opcode >= I_MBAR_ARRIVE && opcode <= I_MBAR_TRY) || opcode == I_CP_ASYNC_ARRIVE || opcode == I_ATOM ||
           opcode == I_RED || ((opcode == I_LD || opcode == I_ST) && step->form->scope);
}

/* A fence or a group wait taken as one step would make the groups wait for each other. */
bool may_diverge(const Step *step) {
    Opcode opcode = step->form->opcode;
    return signals(step) || opcode == I_FENCE || opcode == I_PROXY_FENCE || opcode == I_CP_ASYNC_GROUP ||
           opcode == I_BULK_GROUP;
}

Lanes first_group(const Step *step, Lanes lanes) {
    Lanes first = lanes & -lanes;
    VEC_EACH (division, step->machine->extractor->divisions[step->warp->index])
        lanes &= *division & first ? *division : ~*division;
    return first == LANE_BIT(0) ? first : lanes;
}

void note_division(const Step *step, const Op *op) {
    Extractor *extractor = step->machine->extractor;
    if (!extractor->lanes_diverge) {
        if (!extractor->in_lock_step && op->lanes & (op->lanes - 1) && op_is_scheduled(op) && signals(step))
            rely_on(step->machine, ASSUME_CONVERGED_LANES);
        return;
    }
    if (op->kind == OP_ACCESS) return;
    for (Lanes left = step->warp->record->lanes, group; left; left &= ~group) {
        group = first_group(step, left);
        if (!(group & op->lanes) || !(group & ~op->lanes)) continue;
        VEC_PUSH(extractor->arena, extractor->divisions[step->warp->index], op->lanes);
        return repeat_run(step->machine, false);
    }
}
