#include "promela/packing.h"

#include "models/messages.h"
#include "skeleton/warps.h"
#include <assert.h>
#include <glib.h>

/* A gap that is shortened keeps its length modulo this, and so do the addresses after it. */
enum { ALIGNMENT = TENSOR_MAP_SIZE };
/* An edit can go this far past a buffer's last access before it meets the next buffer. */
enum { ROOM_AFTER_REGION = 1 << 24 };

/* An address at which a region, an access or a run begins or ends. */
typedef struct {
    uint64_t address, packed;
    bool starts_region;
} Edge;
typedef VEC(Edge) Edges;

static bool is_global(const Op *op) {
    if (op->kind == OP_FENCE) return op->fence.kind == FENCE_TENSORMAP_ACQUIRE;
    return (op->kind == OP_ACCESS || op->kind == OP_FLAG) && op->space == SPACE_GLOBAL;
}

static int by_address(const void *a, const void *b) {
    const Edge *first = a;
    const Edge *second = b;
    if (first->address != second->address) return COMPARE(first->address, second->address);
    return COMPARE(second->starts_region, first->starts_region);
}

static void add_edges(Arena *arena, Edges *edges, const Skeleton *skeleton, const Op *op) {
    VEC_PUSH(arena, *edges, (Edge){.address = op->address});
    if (op->kind != OP_ACCESS) {
        uint64_t size = op->kind == OP_FLAG ? (uint64_t)op->flag.bytes : TENSOR_MAP_SIZE;
        VEC_PUSH(arena, *edges, (Edge){.address = op->address + size});
        return;
    }
    const Shape *shape = &skeleton->shapes.at[op->access.shape];
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++) {
        VEC_PUSH(arena, *edges, (Edge){.address = op->address + (uint64_t)run->offset});
        VEC_PUSH(arena, *edges, (Edge){.address = op->address + (uint64_t)run->offset + run->length});
    }
}

static Edges find_edges(Arena *arena, const Skeleton *skeleton) {
    Edges edges = {0};
    VEC_EACH (region, skeleton->regions)
        if (region->space == SPACE_GLOBAL) VEC_PUSH(arena, edges, (Edge){region->address, .starts_region = true});
    EACH_OP (op, cta, skeleton)
        if (is_global(op)) add_edges(arena, &edges, skeleton, op);
    VEC_SORT(edges, by_address);
    size_t kept = 0;
    VEC_EACH (edge, edges)
        if (!kept || edge->address != edges.at[kept - 1].address) edges.at[kept++] = *edge;
    edges.count = kept;
    return edges;
}

static uint64_t shortened(uint64_t gap, uint64_t longest) { return gap <= longest ? gap : longest + gap % ALIGNMENT; }

/* False if that does not fit. */
static bool pack_edges(Edges *edges, uint64_t longest_gap) {
    Edge previous = {0};
    VEC_EACH (edge, *edges) {
        uint64_t longest = edge->starts_region ? MIN(longest_gap, ROOM_AFTER_REGION) : longest_gap;
        if (edge == edges->at) longest = ALIGNMENT;
        edge->packed = previous.packed + shortened(edge->address - previous.address, longest);
        previous = *edge;
        if (edge->packed >= GLOBAL_BASE) return false;
    }
    return true;
}

static uint64_t packed(const Edges *edges, uint64_t address) {
    size_t low = 0;
    size_t high = edges->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (edges->at[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    assert(low < edges->count && edges->at[low].address == address);
    return edges->at[low].packed;
}

static uint32_t packed_shape(Arena *arena, Skeleton *skeleton, const Edges *edges, const Op *op) {
    Shape shape = skeleton->shapes.at[op->access.shape];
    g_autofree Run *runs = g_memdup2(shape.runs, shape.count * sizeof *runs);
    for (Run *run = runs; run < runs + shape.count; run++) {
        uint64_t start = op->address + (uint64_t)run->offset;
        run->length = (uint32_t)(packed(edges, start + run->length) - packed(edges, start));
        run->offset = (int64_t)(packed(edges, start) - packed(edges, op->address));
    }
    return skeleton_shape(arena, skeleton, runs, shape.count);
}

void pack_global_memory(Arena *arena, Skeleton *skeleton) {
    Arena *scratch = arena_new();
    Edges edges = find_edges(scratch, skeleton);
    uint64_t longest_gap = GLOBAL_BASE / 4;
    while (!pack_edges(&edges, longest_gap) && longest_gap > ALIGNMENT) longest_gap /= 2;
    EACH_OP (op, cta, skeleton) {
        if (!is_global(op)) continue;
        if (op->kind == OP_ACCESS) op->access.shape = packed_shape(arena, skeleton, &edges, op);
        op->address = packed(&edges, op->address);
    }
    VEC_EACH (region, skeleton->regions)
        if (region->space == SPACE_GLOBAL) region->address = packed(&edges, region->address);
    arena_free(scratch);
}
