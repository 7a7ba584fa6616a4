#include "extract/machine/heap.h"

#include "extract/machine/faults.h"

/* Blocks lie so far apart that an overrun of one does not reach the next. */
enum { BLOCK_GAP = 1 << 20 };
/* A block has this alignment and no more. [CUDA Programming Guide, Dynamic Global Memory Allocation] */
enum { BLOCK_ALIGNMENT = 16 };

static bool is_block(const Area *area) { return interval_holds(LAUNCH_HEAP, area->address); }

static uint64_t next_address(const Extractor *extractor) {
    uint64_t end = LAUNCH_HEAP.start;
    VEC_EACH (area, extractor->areas)
        if (is_block(area)) end = area->address + area->size;
    return (end / BLOCK_GAP + 2) * BLOCK_GAP + BLOCK_ALIGNMENT;
}

/* A block is known by its thread, its place among that thread's, and its size. So all runs give it one address. */
uint64_t heap_allocate(Step *step, unsigned lane, uint64_t size) {
    Machine *machine = step->machine;
    Extractor *extractor = machine->extractor;
    uint32_t cta = step->warp->cta->index;
    uint32_t thread = step->warp->index * WARP_SIZE + lane;
    uint32_t nth = ++*map_slot(machine->arena, &machine->heap.counts, KEY(cta, thread));
    uint32_t *gaps = map_slot(extractor->arena, &extractor->blocks, KEY(cta, thread, nth, size));
    if (!*gaps) {
        uint64_t address = next_address(extractor);
        *gaps = (uint32_t)((address - LAUNCH_HEAP.start) / BLOCK_GAP);
        const char *name = arena_printf(extractor->arena, "heap block %u of CTA %u thread %u", nth, cta, thread);
        add_area(extractor, (Area){name, address, size, .sized = true});
        repeat_run(machine);
    }
    return LAUNCH_HEAP.start + (uint64_t)*gaps * BLOCK_GAP + BLOCK_ALIGNMENT;
}

bool heap_has_blocks(const Extractor *extractor) {
    VEC_EACH (area, extractor->areas)
        if (is_block(area)) return true;
    return false;
}

void heap_free(Machine *machine, const Area *block) {
    map_add(machine->arena, &machine->heap.freed, KEY(block->address));
    VEC_PUSH(machine->arena, machine->extraction->children.freed, area_reach(block));
}

void heap_check_access(Step *step, uint64_t object_address) {
    const Machine *machine = step->machine;
    if (!interval_holds(LAUNCH_HEAP, object_address)) return;
    if (map_get(&machine->heap.freed, KEY(object_address)) ||
        intervals_touch(&machine->extractor->kin->freed, interval_at(object_address, 1)))
        fault(step, KIND_OUT_OF_BOUNDS, "%s can be used after its free",
              area_at(machine->extractor, object_address)->name);
}
