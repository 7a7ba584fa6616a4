/* A lane knows that the earlier launch has ended once it has run griddepcontrol.wait, or has waited for a lane that
 * knew. The wait makes that launch's writes visible to the whole grid [PTX ISA, griddepcontrol], so scopes do not
 * matter. One run is enough for a scenario, since the search shows that each wait meets the same phase in all its
 * schedules. */
#include "extract/machine/dependency.h"

/* Each leads to 1 + the first round or phase at which a lane that knew has arrived; for a flag, to whether one wrote.
 */
#define BARRIER_KEY(cta, id) KEY(OP_BAR_WAIT, (id) == CLUSTER_BARRIER ? (cta)->cluster->index : (cta)->index, id)
#define MBARRIER_KEY(cta_index, address) KEY(OP_WAIT, cta_index, address)
#define FLAG_KEY(op) KEY(OP_FLAG, (op)->space, (op)->cta, (op)->address)

static void note_arrival(Machine *machine, const uint64_t *key, size_t size, uint32_t round) {
    uint32_t *first = map_slot(machine->arena, &machine->informed, key, size);
    if (!*first) *first = round + 1;
}

static bool has_news(const Machine *machine, const uint64_t *key, size_t size, uint32_t rounds_over) {
    uint32_t first = map_get(&machine->informed, key, size);
    return first && first <= rounds_over;
}

void inform_mbarrier(Machine *machine, const RunningCta *owner, const RunningMbarrier *barrier) {
    note_arrival(machine, MBARRIER_KEY(owner->index, barrier->address), barrier->counters.phase);
}

static const RunningMbarrier *mbarrier_of(const RunningCta *owner, const Op *op) {
    VEC_EACH (barrier, owner->mbarriers)
        if (barrier->address == op->address) return barrier;
    return NULL;
}

/* Each of these returns whether the op's lanes learn the news from it. */

static bool pass_mbarrier(Step *step, const Op *op, bool knows) {
    Machine *machine = step->machine;
    const RunningCta *owner = &step->warp->cta->cluster[op->cta % machine->skeleton->cluster_size];
    const RunningMbarrier *barrier = mbarrier_of(owner, op);
    if (!barrier) return false;
    if (op->kind == OP_INIT) *map_slot(machine->arena, &machine->informed, MBARRIER_KEY(op->cta, op->address)) = 0;
    if (op->kind == OP_ARRIVE && knows) inform_mbarrier(machine, owner, barrier);
    bool has_waited = op->kind == OP_WAIT || op->kind == OP_PROBE;
    return has_waited && mbarrier_passes(&barrier->counters, op->wait.parity) &&
           has_news(machine, MBARRIER_KEY(op->cta, op->address), barrier->counters.phase);
}

static bool pass_barrier(Step *step, const Op *op, bool knows) {
    const RunningWarp *warp = step->warp;
    const RunningCta *cta = warp->cta;
    bool is_cluster = op->address == CLUSTER_BARRIER;
    if (op->kind == OP_BAR_WAIT) {
        uint32_t round = is_cluster ? warp->cluster_round : warp->barrier_round;
        return has_news(step->machine, BARRIER_KEY(cta, op->address), round + 1);
    }
    const RunningCta *owner = is_cluster ? cta->cluster : cta;
    if (knows) note_arrival(step->machine, BARRIER_KEY(cta, op->address), owner->barriers[op->address].round);
    return false;
}

static bool pass_flag(Step *step, const Op *op, bool knows) {
    uint32_t *is_informed = map_slot(step->machine->arena, &step->machine->informed, FLAG_KEY(op));
    /* A spin that would have ended on an older value need not have seen this write. */
    bool sees_last_write = !op->flag.age && op->flag.excess <= 1;
    bool learns = *is_informed && op->mode != MODE_WRITE && !(op->flags & IS_COMMUTING) && sees_last_write;
    if (op->mode == MODE_WRITE) *is_informed = knows;
    if (op->mode == MODE_UPDATE) *is_informed |= knows;
    return learns;
}

static bool learns_from(Step *step, const Op *op) {
    bool knows = step->warp->informed & op->lanes;
    switch (op->kind) {
    case OP_WARP_SYNC:
    case OP_CONVERGE: return knows;
    case OP_BAR_ARRIVE:
    case OP_BAR_WAIT: return pass_barrier(step, op, knows);
    case OP_INIT:
    case OP_ARRIVE:
    case OP_WAIT:
    case OP_PROBE: return pass_mbarrier(step, op, knows);
    case OP_FLAG: return pass_flag(step, op, knows);
    default: return false;
    }
}

void note_dependency(Step *step, const Op *op) {
    Machine *machine = step->machine;
    if (!machine->program->has[I_GRID_DEPENDENCY] || op->flags & IS_STUCK) return;
    if (learns_from(step, op)) step->warp->informed |= op->lanes;
    /* ptxas takes the bytes of an ld.global.nc for constants, and may move the load above the wait. */
    bool is_access = op->kind == OP_ACCESS || op->kind == OP_FLAG;
    bool stays_in_place = is_access && op->space == SPACE_GLOBAL && !(op->flags & IS_NONCOHERENT);
    Lanes informed = step->warp->informed & op->lanes;
    if (stays_in_place && informed)
        *map_slot(machine->arena, &machine->extraction->dependency.lanes_past_wait, KEY(op->time)) = informed;
}

/* Dependents start once every CTA has triggered or exited [PTX ISA, griddepcontrol], so one CTA can hold them back. */
void note_exit(Machine *machine, const RunningCta *cta) {
    if (cta->has_waited && !cta->has_triggered_early) machine->extraction->dependency.trigger_follows_wait = true;
}
