/* What a launch takes from its family, and what it hands on to its children. */
#include "extract/extract.h"

#include "extract/machine/extractor.h"
#include "launch/contents.h"

void extractor_join_family(Extractor *extractor, const Kin *kin) { extractor->kin = kin; }

/* The variable of the module that lies at an address, or NULL. */
static const char *symbol_at(const Extractor *extractor, uint64_t address) {
    VEC_EACH (placement, extractor->program->placements)
        if (placement->address == address) return placement->variable->name;
    VEC_EACH (buffer, extractor->launch->buffers)
        if (buffer->address == address) return buffer->symbol;
    return NULL;
}

static bool has_symbol(const Buffers *buffers, const char *symbol) {
    VEC_EACH (buffer, *buffers)
        if (g_strcmp0(buffer->symbol, symbol) == 0) return true;
    return false;
}

Buffers extractor_memory(const Extractor *extractor, Arena *arena) {
    Buffers buffers = {0};
    VEC_EACH (area, extractor->areas) {
        if (area->address < GLOBAL_START || area->address == GRID_WORKSPACE) continue;
        VEC_PUSH(arena, buffers,
                 (Buffer){area->name, symbol_at(extractor, area->address), area->address, area->size,
                          .contents = contents_copy(arena, &area->contents)});
    }
    /* These are the constants. */
    VEC_EACH (buffer, extractor->launch->buffers)
        if (buffer->symbol && !has_symbol(&buffers, buffer->symbol)) VEC_PUSH(arena, buffers, *buffer);
    return buffers;
}
