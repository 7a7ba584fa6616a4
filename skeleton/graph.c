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

static void add_ops(Arena *arena, const Graph *graph, const Indexes *walk, const Warp *all, Warp *warp) {
    uint32_t now = 1;
    VEC_EACH (index, *walk) {
        const GraphEdge *edge = &graph->edges.at[*index];
        VEC_EACH (op, all->ops) {
            if (op->time < edge->first_time || op->time >= edge->end_time) continue;
            Op moved = *op;
            moved.time = now + op->time - edge->first_time;
            if (op->kind == OP_SIGNAL) moved.arrival.landed = moved.time + 1;
            VEC_PUSH(arena, warp->ops, moved);
        }
        now += edge->end_time - edge->first_time;
    }
}

static int by_time(const void *a, const void *b) { return COMPARE(((const Op *)a)->time, ((const Op *)b)->time); }

Skeleton *graph_unroll(Arena *arena, const Graph *graph, const Indexes *walk) {
    Skeleton *skeleton = arena_copy(arena, graph->skeleton, sizeof *skeleton);
    skeleton->ctas.at = arena_copy(arena, skeleton->ctas.at, skeleton->ctas.count * sizeof(Cta));
    const Warp *stand_ins = graph->stand_ins;
    uint64_t stores = 0;
    VEC_EACH (cta, skeleton->ctas) {
        const Warp *all = cta->warps;
        cta->warps = NEW_ARRAY(arena, Warp, skeleton->warps_per_cta);
        for (Warp *warp = cta->warps; warp < cta->warps + skeleton->warps_per_cta; warp++, all++) {
            warp->lanes = all->lanes;
            add_ops(arena, graph, walk, stand_ins++, warp);
            VEC_EACH (store, warp->ops) store->address += stores++;
            add_ops(arena, graph, walk, all, warp);
            VEC_SORT(warp->ops, by_time);
        }
    }
    return skeleton;
}
