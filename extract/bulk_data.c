#include "extract/bulk_data.h"

#include "skeleton/warps.h"

enum { FEWEST_BYTES = 4096 };

static bool is_bulk_data(const Extractor *extractor, const Buffer *buffer) {
    uint64_t bytes = 0;
    VEC_EACH (extent, buffer->contents.extents) bytes += extent->size;
    return bytes >= FEWEST_BYTES && !buffer->symbol && map_get(&extractor->steering_areas, KEY(buffer->address));
}

static uint64_t expected_ops(const Machine *machine) {
    const bool *chosen = machine->extractor->chosen;
    uint64_t clusters = 0;
    for (uint32_t cluster = 0; cluster < machine->grid.cluster_count; cluster++) clusters += !chosen || chosen[cluster];
    uint64_t ops = 0;
    EACH_OP (op, cta, machine->skeleton) ops += cta < machine->skeleton->cluster_size;
    return clusters * ops;
}

bool stops_at_bulk_data(const Machine *machine) {
    const Extractor *extractor = machine->extractor;
    if (!extractor->most_steered_ops) return false;
    bool has_some = false;
    VEC_EACH (buffer, extractor->launch->buffers) has_some |= is_bulk_data(extractor, buffer);
    if (!has_some) return false;
    uint64_t ops = expected_ops(machine);
    if (ops <= extractor->most_steered_ops) return false;
    machine->extraction->steered_ops = ops;
    machine->extraction->is_void = true;
    return true;
}

void extractor_stop_at_bulk_data(Extractor *extractor, uint64_t most_ops) { extractor->most_steered_ops = most_ops; }

const Launch *extractor_without_bulk_data(const Extractor *extractor, Arena *arena) {
    Launch *launch = arena_copy(arena, extractor->launch, sizeof *launch);
    launch->buffers = (__typeof__(launch->buffers)){0};
    VEC_EACH (buffer, extractor->launch->buffers) {
        VEC_PUSH(arena, launch->buffers, *buffer);
        if (is_bulk_data(extractor, buffer)) VEC_LAST(launch->buffers).contents = (Contents){0};
    }
    return launch;
}
