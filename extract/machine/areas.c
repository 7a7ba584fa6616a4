/* Laying out a launch's memory. Bytes that the launch does not give are unknown inputs, and the ranges that it gives
 * for some of them are the premises of every scenario. */
#include "extract/machine/areas.h"

#include "base/demangle.h"
#include "extract/machine/extractor.h"
#include "extract/program/handles.h"
#include "extract/terms/span.h"
#include "launch/contents.h"

#include <string.h>

enum { GRID_WORKSPACE_SIZE = 8 };

static Contents holding(Arena *arena, const void *bytes, size_t size) {
    Contents contents = {0};
    VEC_PUSH(arena, contents.extents, (Extent){0, size, bytes ? arena_copy(arena, bytes, size) : NULL});
    return contents;
}

static void add_parameter(Extractor *extractor, size_t index, const Placement *placement) {
    Arena *arena = extractor->arena;
    const Argument *argument = &extractor->launch->arguments.at[index];
    Area area = {arena_printf(arena, "%zu", index),
                 placement->address,
                 placement->size,
                 true,
                 !argument->given,
                 .contents = argument->contents,
                 .is_uncomputed = argument->is_uncomputed};
    const PtxVariable *variable = placement->variable;
    if (!argument->given && variable->size == 8 && !variable->is_array &&
        (variable->is_pointer || program_is_pointer(extractor->program, placement->address))) {
        uint64_t address = OMITTED_START + (index + 1) * OMITTED_SPAN;
        area.contents = holding(arena, &address, sizeof address);
        VEC_PUSH(arena, extractor->areas, (Area){.name = arena_printf(arena, "arg%zu", index), .address = address});
    }
    VEC_PUSH(arena, extractor->areas, area);
}

static uint64_t relocated_address(Program *program, const PtxRelocation *relocation) {
    if (relocation->function) return function_handle(relocation->function);
    if (!relocation->target) return 0;
    return program_place(program, relocation->target, relocation->target->space) + (uint64_t)relocation->addend;
}

/* Nothing writes a table of virtual functions [Itanium C++ ABI, Virtual Tables and RTTI]. */
static bool is_virtual_table(const PtxVariable *variable) {
    return variable->initial && g_str_has_prefix(variable->name, "_ZTV");
}

/* The host may have written over an initializer, so the launch has the last word. */
static void add_variable(Extractor *extractor, const Placement *placement) {
    Arena *arena = extractor->arena;
    const PtxVariable *variable = placement->variable;
    Area area = {demangle(arena, variable->name),
                 placement->address,
                 placement->size,
                 placement->size != 0,
                 false,
                 .is_variable = true};
    /* What the kernel only reads of a variable is there for the host to set. PTX leaves out an initializer of zeros. */
    if (variable->initial) {
        VEC_PUSH(arena, area.contents.extents, (Extent){0, variable->size, variable->initial});
    } else if (variable->space == PTX_GLOBAL && !variable->is_extern) {
        VariableParts written = program_written_ranges(extractor->program, placement);
        VEC_EACH (span, written) contents_set(arena, &area.contents, span->offset, span->size, NULL);
    }
    VEC_EACH (relocation, variable->relocations) {
        uint64_t address = relocated_address(extractor->program, relocation);
        VEC_PUSH(arena, area.contents.extents,
                 (Extent){relocation->offset, sizeof address, arena_copy(arena, &address, sizeof address)});
    }
    VEC_EACH (buffer, extractor->launch->buffers) {
        if (!buffer->symbol || strcmp(buffer->symbol, variable->name) != 0 || is_virtual_table(variable)) continue;
        area.contents = buffer->contents;
    }
    VEC_PUSH(arena, extractor->areas, area);
}

static void add_premises(Extractor *extractor, const Area *area) {
    Terms *terms = &extractor->terms;
    VEC_EACH (bounds, area->contents.bounds) {
        if (bounds->count > 1) continue;
        unsigned taint = area->is_uncomputed ? TAINT_ARBITRARY : 0;
        Value leaf = term_leaf(terms, T_INPUT, area->address + bounds->offset, bounds->size, taint);
        uint64_t span = (uint64_t)bounds->high - (uint64_t)bounds->low;
        Value distance = truncated(terms, apply_to(terms, T_SUB, leaf, (uint64_t)bounds->low), 8 * bounds->size);
        VEC_PUSH(extractor->arena, extractor->premises, negation(terms, apply(terms, T_ULT, known(span), distance)));
        *map_slot(extractor->arena, &extractor->ranged, KEY(leaf.term)) = 1;
        if (bounds->low >= 0) term_bound(terms, leaf, (uint64_t)bounds->low, (uint64_t)bounds->high);
    }
}

static int by_address(const void *a, const void *b) {
    return COMPARE(((const Area *)a)->address, ((const Area *)b)->address);
}

/* A variable that the kernel does not name, but whose address the host may have passed to it. */
static bool is_only_pointed_to(const Program *program, const Buffer *variable) {
    VEC_EACH (placement, program->placements)
        if (strcmp(placement->variable->name, variable->symbol) == 0) return false;
    return variable->address && variable->size;
}

void lay_out_areas(Extractor *extractor) {
    Arena *arena = extractor->arena;
    const Program *program = extractor->program;
    for (size_t index = 0; index < program->placements.count; index++) {
        const Placement *placement = &program->placements.at[index];
        if (index < extractor->launch->arguments.count)
            add_parameter(extractor, index, placement);
        else if (placement->variable->space != PTX_SHARED)
            add_variable(extractor, placement);
    }
    VEC_EACH (buffer, extractor->launch->buffers)
        if (!buffer->symbol || is_only_pointed_to(program, buffer))
            VEC_PUSH(
                arena, extractor->areas,
                (Area){buffer->name, buffer->address, buffer->size, buffer->size != 0, .contents = buffer->contents});
    VEC_PUSH(arena, extractor->areas,
             (Area){"the grid barrier", GRID_WORKSPACE, GRID_WORKSPACE_SIZE, true,
                    .contents = holding(arena, NULL, GRID_WORKSPACE_SIZE)});
    VEC_SORT(extractor->areas, by_address);
    VEC_EACH (area, extractor->areas) add_premises(extractor, area);
}

void add_area(Extractor *extractor, Area area) {
    VEC_PUSH(extractor->arena, extractor->areas, area);
    VEC_SORT(extractor->areas, by_address);
}

const Area *area_at(const Extractor *extractor, uint64_t address) {
    size_t low = 0;
    size_t high = extractor->areas.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        Interval reach = area_reach(&extractor->areas.at[middle]);
        if (interval_holds(reach, address)) return &extractor->areas.at[middle];
        if (address >= reach.end)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

bool area_is_free(const Area *area) {
    const Contents *contents = &area->contents;
    if (contents->extents.count || contents->bounds.count > 1) return false;
    const Bounds *range = contents->bounds.at;
    return !contents->bounds.count ||
           (range->count > 1 && !range->offset && (!area->sized || bounds_bytes(range) == area->size));
}

const Bounds *area_range_at(const Area *area, uint64_t address) {
    const Bounds *bounds = contents_bounds_at(&area->contents, address - area->address);
    return bounds && bounds->count > 1 ? bounds : NULL;
}

Value element_of_range(Terms *terms, const Bounds *range, Value unknown) {
    return confined(terms, unknown, (uint64_t)range->low, (uint64_t)range->high, 8 * range->size);
}
