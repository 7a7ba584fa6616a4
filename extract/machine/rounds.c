/* The rounds of named barriers and of the cluster's. Warps arrive, not threads, and a round that is full makes way
 * for the next at once [PTX ISA, bar, barrier]. */
#include "extract/machine/rounds.h"

#include "extract/machine/dependency.h"

#include <assert.h>

static unsigned cluster_warps_alive(const Machine *machine, const RunningCta *cta) {
    unsigned count = 0;
    for (uint32_t rank = 0; rank < machine->skeleton->cluster_size; rank++) count += cta->cluster[rank].warps_alive;
    return count;
}

NamedBarrier *barrier_of(RunningCta *cta, uint64_t id) {
    assert(id <= CLUSTER_BARRIER);
    /* The first CTA keeps the cluster's. */
    RunningCta *owner = id == CLUSTER_BARRIER ? cta->cluster : cta;
    return &owner->barriers[id];
}

void complete_if_full(Machine *machine, RunningCta *cta, uint64_t id) {
    NamedBarrier *barrier = barrier_of(cta, id);
    unsigned alive = id == CLUSTER_BARRIER ? cluster_warps_alive(machine, cta) : cta->warps_alive;
    if (!barrier->arrivals || barrier->arrivals < (barrier->expected ? barrier->expected : alive)) return;
    EACH_LANE (index, barrier->warps) {
        cta->warps[index].reduction_sum = barrier->sum;
        cta->warps[index].reduction_threads = barrier->threads;
    }
    EACH_LANE (index, barrier->syncing)
        cta->warps[index].met_exits =
            barrier->synced_threads < volume(launch_seen_by(machine->launch, cta->index)->block);
    *barrier = (NamedBarrier){.round = barrier->round + 1};
    if (machine->hooks->see_round_end) machine->hooks->see_round_end(machine, cta, id);
}

/* A warp that has exited counts toward every later round of a barrier for all threads [PTX ISA, exit]. */
void leave_barriers(Machine *machine, RunningWarp *warp) {
    RunningCta *cta = warp->cta;
    assert(!warp->alive && cta->warps_alive);
    cta->warps_alive--;
    if (!cta->warps_alive) note_exit(machine, cta);
    NamedBarrier *shared = barrier_of(cta, CLUSTER_BARRIER);
    if (warp->cluster_arrived && warp->cluster_round == shared->round) shared->arrivals--;
    for (uint64_t id = 0; id <= CLUSTER_BARRIER; id++) {
        NamedBarrier *barrier = barrier_of(cta, id);
        if (!barrier->expected && barrier->warps >> warp->index & 1) barrier->arrivals--;
        complete_if_full(machine, cta, id);
    }
}
