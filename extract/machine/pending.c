/* Reads whose results are still unused when their warp lets others write. On Hopper an arrival, a barrier and a copy
 * all overtake such a load. */
#include "extract/machine/pending.h"

#include <glib.h>

/* Only a write that takes another way than the load can overtake it. */
static bool may_be_overtaken(const Machine *machine, const Op *read) {
    const bool *has = machine->program->has;
    bool arrives_remotely = machine->skeleton->cluster_size > 1 && (has[I_MBAR_ARRIVE] || has[I_MBAR_DROP]);
    bool copies =
        has[I_BULK_COPY] || has[I_BULK_REDUCE] || has[I_TENSOR_COPY] || has[I_TENSOR_REDUCE] || has[I_TRY_CANCEL];
    return arrives_remotely || (copies && read->space == SPACE_SHARED);
}

void note_pending(Step *step, const Op *op) {
    RunningWarp *warp = step->warp;
    if (op->kind == OP_FENCE && (op->fence.kind == FENCE_PROXY_ASYNC || op->fence.kind == FENCE_MEMORY) &&
        op->space != SPACE_GLOBAL) {
        size_t kept = 0;
        VEC_EACH (read, warp->pending_reads)
            if (read->op < warp->record->ops.count && warp->record->ops.at[read->op].lanes & ~op->lanes)
                warp->pending_reads.at[kept++] = *read;
        warp->pending_reads.count = kept;
    }
    bool is_load = op->kind == OP_ACCESS && op->unit == UNIT_THREAD && op->mode == MODE_READ && step->insn->defs.count;
    if (!is_load || op->flags & (IS_NONCOHERENT | IS_WGMMA_OPERAND) || !may_be_overtaken(step->machine, op)) return;
    VEC_PUSH(warp->cta->arena, warp->pending_reads,
             (PendingRead){(uint32_t)warp->record->ops.count, pending_after_load(step->machine->program, step->pc)});
}

/* Whether the way that the lanes took has a store of the result. */
static bool is_consumed(const Step *step, const Op *read, Pending state) {
    const Warp *record = step->warp->record;
    for (const Op *op = read + 1 + read->access.unused_for; op < record->ops.at + record->ops.count; op++)
        if (op->kind == OP_ACCESS && op->lanes & read->lanes && !(op->flags & IS_UNCERTAIN) &&
            pending_is_used_at(step->machine->program, state, op->site))
            return true;
    return false;
}

void pass_release(Step *step) {
    RunningWarp *warp = step->warp;
    Warp *record = warp->record;
    size_t kept = 0;
    Pending before = 0;
    Pending after = 0;
    VEC_EACH (read, warp->pending_reads) {
        if (read->state != before) after = pending_at_release(step->machine->program, read->state, step->pc);
        before = read->state;
        /* A round of a spin may have been taken back. */
        Op *op = read->op < record->ops.count ? &record->ops.at[read->op] : NULL;
        if (!after || !op || op->kind != OP_ACCESS || op->unit != UNIT_THREAD || op->mode != MODE_READ) continue;
        if (is_consumed(step, op, read->state)) continue;
        op->access.unused_for = (int32_t)(record->ops.count - 1 - read->op);
        warp->pending_reads.at[kept++] = (PendingRead){read->op, after};
    }
    warp->pending_reads.count = kept;
}
