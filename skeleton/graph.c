#include "skeleton/graph.h"

#include <assert.h>

uint32_t graph_edge_at(const Graph *graph, uint32_t time) {
    size_t low = 0;
    size_t high = graph->edges.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (graph->edges.at[middle].end_time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    assert(low < graph->edges.count);
    return (uint32_t)low;
}

static Warp unrolled_warp(Arena *arena, const Graph *graph, const Indexes *walk, const Warp *all) {
    Warp warp = {.lanes = all->lanes};
    uint32_t now = 1;
    VEC_EACH (index, *walk) {
        const GraphEdge *edge = &graph->edges.at[*index];
        VEC_EACH (op, all->ops) {
            if (op->time < edge->first_time || op->time >= edge->end_time) continue;
            Op moved = *op;
            moved.time = now + op->time - edge->first_time;
            if (op->kind == OP_SIGNAL) moved.arrival.landed = moved.time + 1;
            VEC_PUSH(arena, warp.ops, moved);
        }
        now += edge->end_time - edge->first_time;
    }
    return warp;
}

Skeleton *graph_unroll(Arena *arena, const Graph *graph, const Indexes *walk) {
    Skeleton *skeleton = arena_copy(arena, graph->skeleton, sizeof *skeleton);
    skeleton->ctas.at = arena_copy(arena, skeleton->ctas.at, skeleton->ctas.count * sizeof(Cta));
    VEC_EACH (cta, skeleton->ctas) {
        const Warp *all = cta->warps;
        cta->warps = NEW_ARRAY(arena, Warp, skeleton->warps_per_cta);
        for (uint32_t index = 0; index < skeleton->warps_per_cta; index++)
            cta->warps[index] = unrolled_warp(arena, graph, walk, &all[index]);
    }
    return skeleton;
}
