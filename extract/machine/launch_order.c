/* A child grid sees what the launching thread has seen [CUDA Programming Guide, Dynamic Parallelism, Memory Coherence].
 * That is followed back through the barriers of its CTA. One run is enough for a scenario, since the search shows that
 * each wait meets the same round in all its schedules. */
#include "extract/machine/launch_order.h"

/* Lanes of one warp at a barrier. */
typedef struct Passage {
    OpKind kind;
    uint32_t warp;
    Lanes lanes;
    uint32_t time;
    uint32_t barrier, round;
} Passage;

void note_passage(Step *step, const Op *op) {
    if (!step->machine->program->has[I_LAUNCH] || op->flags & IS_STUCK) return;
    RunningWarp *warp = step->warp;
    RunningCta *cta = warp->cta;
    bool is_named = (op->kind == OP_BAR_ARRIVE || op->kind == OP_BAR_WAIT) && op->address != CLUSTER_BARRIER;
    if (!is_named && op->kind != OP_WARP_SYNC) return;
    Passage passage = {op->kind, warp->index, op->lanes, op->time, .barrier = (uint32_t)op->address};
    if (op->kind == OP_BAR_ARRIVE) passage.round = cta->barriers[op->address].round;
    if (op->kind == OP_BAR_WAIT) passage.round = warp->barrier_round;
    VEC_PUSH(cta->arena, cta->passages, passage);
}

const uint32_t *times_seen_by(const Step *step, unsigned lane) {
    const Machine *machine = step->machine;
    const RunningCta *cta = step->warp->cta;
    uint32_t *seen = NEW_ARRAY(machine->arena, uint32_t, machine->skeleton->warps_per_cta * WARP_SIZE);
    seen[step->warp->index * WARP_SIZE + lane] = machine->recording.time;

    Arena *scratch = arena_new();
    Lanes reached[WARP_SIZE] = {0}; /* by warp */
    reached[step->warp->index] = LANE_BIT(lane);
    Map awaited = {0}; /* the rounds that a reached lane has waited for */
    for (size_t index = cta->passages.count; index--;) {
        const Passage *passage = &cta->passages.at[index];
        bool has_reached_lane = passage->lanes & reached[passage->warp];
        if (passage->kind == OP_BAR_WAIT) {
            if (has_reached_lane) map_add(scratch, &awaited, KEY(passage->barrier, passage->round));
            continue;
        }
        bool is_seen =
            passage->kind == OP_WARP_SYNC ? has_reached_lane : map_get(&awaited, KEY(passage->barrier, passage->round));
        if (!is_seen) continue;
        EACH_LANE (other, passage->lanes & ~reached[passage->warp])
            seen[passage->warp * WARP_SIZE + other] = passage->time;
        reached[passage->warp] |= passage->lanes;
    }
    arena_free(scratch);
    return seen;
}
