/* What memory holds, byte by byte. Most stores are not computed: they leave a mark that says which instruction made
 * them, or just that their page has changed. A needed load that meets such a mark has the run repeated with more. */
#include "extract/machine/memory.h"

#include "extract/machine/page.h"
#include "launch/contents.h"

#include <assert.h>

enum { WIDEST_CLOBBER = 1 << 18, WIDEST_SKIP = 1 << 20 };

/* What one CTA needs of its shared memory, they all do. */
static uint64_t wanted_name(uint64_t key) { return common_key(key) / PAGE_SIZE; }

static Page *made_page(Machine *machine, uint64_t key) {
    if (machine->memory.last_page && machine->memory.last_page_number == key / PAGE_SIZE)
        return machine->memory.last_page;
    uint32_t index = map_get(&machine->memory.page_index, KEY(key / PAGE_SIZE));
    machine->memory.last_page_number = key / PAGE_SIZE;
    return machine->memory.last_page = index ? machine->memory.pages.at[index - 1] : NULL;
}

static const WideSkip *wide_skip_at(const Machine *machine, uint64_t key) {
    VEC_EACH (skip, machine->memory.wide_skips)
        if (intervals_overlap(skip->bytes, interval_at(key - key % PAGE_SIZE, PAGE_SIZE))) return skip;
    return NULL;
}

static void mark_page(Page *page, Interval bytes, Cell cell) {
    page->smudged = true;
    uint64_t end = MIN(bytes.end, page->first_key + PAGE_SIZE);
    for (uint64_t key = MAX(bytes.start, page->first_key); page->cells && key < end; key++)
        page->cells[key % PAGE_SIZE] = cell;
}

static Page *page_for(Machine *machine, uint64_t key, bool in_detail) {
    Page *page = made_page(machine, key);
    bool is_new = !page;
    if (is_new) {
        page = NEW(machine->arena, Page);
        page->first_key = key - key % PAGE_SIZE;
        VEC_PUSH(machine->arena, machine->memory.pages, page);
        *map_slot(machine->arena, &machine->memory.page_index, KEY(key / PAGE_SIZE)) =
            (uint32_t)machine->memory.pages.count;
        in_detail |= is_local_key(key) || map_get(&machine->extractor->wanted_pages, KEY(wanted_name(key)));
    }
    if (in_detail && !page->cells) {
        page->cells = NEW_ARRAY(machine->arena, Cell, PAGE_SIZE);
        for (size_t index = 0; page->smudged && index < PAGE_SIZE; index++)
            page->cells[index] = (Cell){NO_PC, CELL_SKIPPED, 0};
    }
    VEC_EACH (skip, machine->memory.wide_skips)
        if (is_new && intervals_overlap(skip->bytes, interval_at(page->first_key, PAGE_SIZE)))
            mark_page(page, skip->bytes, (Cell){skip->pc, CELL_SKIPPED, 0});
    return page;
}

/* NULL if nothing there has been written. */
static Page *find_page(Machine *machine, uint64_t key) {
    return made_page(machine, key) ?: wide_skip_at(machine, key) ? page_for(machine, key, false) : NULL;
}

static Cell cell_at(const Page *page, uint64_t key) {
    if (page && page->cells) return page->cells[key % PAGE_SIZE];
    return (Cell){NO_PC, page && page->smudged ? CELL_SKIPPED : CELL_UNTOUCHED, 0};
}

static Value joined(Terms *terms, Value low, Value byte, unsigned index) {
    return apply(terms, T_OR, low, apply_to(terms, T_SHL, byte, 8UL * index));
}

unsigned memory_note_unknown(Machine *machine, Interval bytes) {
    if (bytes.start < GLOBAL_START) return 0;
    Extractor *extractor = machine->extractor;
    if (map_add(extractor->arena, &extractor->noted_unknown, KEY(bytes.start, bytes.end)))
        intervals_add(extractor->arena, &extractor->unknown_reads, bytes);
    extractor->has_read_awaited |= intervals_touch(&extractor->awaited, bytes);
    if (extractor->has_read_awaited && extractor->awaits_hastily) solver_ration(extractor->solver);
    return launch_earlier_writer(machine->launch, bytes) ? TAINT_ARBITRARY : 0;
}

void memory_note_given(Machine *machine, const Area *area) {
    Extractor *extractor = machine->extractor;
    if (area->address >= CONST_WINDOW) map_add(extractor->arena, &extractor->steering_areas, KEY(area->address));
}

/* Some bytes of an element of a range. Its bounds are part of its term, since there may be too many for premises. */
static Value part_of_element(Machine *machine, const Bounds *range, uint64_t element, uint64_t key, unsigned size) {
    Extractor *extractor = machine->extractor;
    unsigned taint = memory_note_unknown(machine, interval_at(element, range->size));
    Value leaf = term_leaf(machine->terms, T_INPUT, element, range->size, taint);
    map_add(extractor->arena, &extractor->ranged, KEY(leaf.term));
    return bit_field(machine->terms, element_of_range(machine->terms, range, leaf), 8 * (unsigned)(key - element),
                     8 * size);
}

/* For bytes of which the first `low_size` are of another kind than the rest. */
static Value in_two_parts(Machine *machine, uint64_t key, unsigned size, unsigned low_size) {
    Value low = launch_value(machine, key, low_size);
    return joined(machine->terms, low, launch_value(machine, key + low_size, size - low_size), low_size);
}

Value launch_value(Machine *machine, uint64_t key, unsigned size) {
    if (is_shared_key(key) && (key & low_bits(RANK_SHIFT)) - RESERVED_SHARED_START < RESERVED_SHARED_SIZE)
        return known(0);
    const Area *area = key < GLOBAL_END ? area_at(machine->extractor, key) : NULL;
    if (!area)
        return term_leaf(machine->terms, T_OPAQUE, key, size,
                         TAINT_OPAQUE | (is_shared_key(key) ? TAINT_UNWRITTEN : 0));
    for (unsigned index = 0; area->contents.bounds.count && index < size; index++) {
        const Bounds *range = area_range_at(area, key + index);
        if (!range) continue;
        uint64_t element = key + index - (key + index - area->address - range->offset) % range->size;
        if (index) return in_two_parts(machine, key, size, index);
        if (key + size > element + range->size)
            return in_two_parts(machine, key, size, (unsigned)(element + range->size - key));
        return part_of_element(machine, range, element, key, size);
    }
    uint64_t bits = 0;
    unsigned given = 0;
    for (unsigned index = 0; index < size; index++) {
        uint8_t byte = 0;
        given += contents_read(&area->contents, key + index - area->address, 1, &byte);
        bits |= (uint64_t)byte << 8 * index;
    }
    if (given) memory_note_given(machine, area);
    if (given == size) return known(bits);
    if (!given) {
        unsigned taint = area->omitted ? TAINT_OMITTED : memory_note_unknown(machine, interval_at(key, size));
        return term_leaf(machine->terms, T_INPUT, key, size, area->is_uncomputed ? TAINT_ARBITRARY : taint);
    }
    Value value = known(0);
    for (unsigned index = 0; index < size; index++)
        value = joined(machine->terms, value, launch_value(machine, key + index, 1), index);
    return value;
}

/* Has the next run compute what this one lacks. */
static Value skipped_value(Machine *machine, Cell cell, uint64_t key, unsigned size) {
    Extractor *extractor = machine->extractor;
    if (cell.source == NO_PC)
        *map_slot(extractor->arena, &extractor->wanted_pages, KEY(wanted_name(key))) = 1;
    else if (!machine->program->insns.at[cell.source].needs_data)
        program_demand(machine->program, cell.source);
    repeat_run(machine);
    return term_leaf(machine->terms, T_OPAQUE, 0, size, TAINT_UNSLICED);
}

static Value cells_value(Machine *machine, Cell cell, uint64_t key, unsigned size) {
    switch ((CellKind)cell.kind) {
    case CELL_KNOWN: return known(cell.byte);
    case CELL_TERM: return bit_field(machine->terms, (Value){0, cell.source}, 8U * cell.byte, 8 * size);
    case CELL_SKIPPED: return skipped_value(machine, cell, key, size);
    case CELL_CLOBBERED: return term_call(machine->terms, cell.source, size, TAINT_ARBITRARY, known(key), known(0));
    default: return launch_value(machine, key, size);
    }
}

Value memory_load(Machine *machine, uint64_t key, unsigned size) {
    assert(size <= sizeof(uint64_t));
    if (machine->hooks->see_value_read) machine->hooks->see_value_read(machine, key);
    if (machine->memory.clobbered.count && key < GLOBAL_END) {
        uint32_t clobber = map_get(&machine->memory.clobbered, KEY((uintptr_t)area_at(machine->extractor, key)));
        if (clobber) return cells_value(machine, (Cell){machine->memory.clobber_count, CELL_CLOBBERED, 0}, key, size);
    }
    const Page *page = find_page(machine, key);
    Cell cells[sizeof(uint64_t)] = {0};
    bool whole = true; /* the bytes are one piece of one value */
    for (unsigned index = 0; index < size; index++) {
        if (index && (key + index) % PAGE_SIZE == 0) page = find_page(machine, key + index);
        Cell cell = cells[index] = cell_at(page, key + index);
        bool has_same_source = cell.kind == cells[0].kind && cell.source == cells[0].source;
        bool is_in_sequence = cell.kind != CELL_TERM || cell.byte == cells[0].byte + index;
        whole &= has_same_source && is_in_sequence && cell.kind != CELL_KNOWN;
    }
    if (whole) return cells_value(machine, cells[0], key, size);
    Value value = known(0);
    for (unsigned index = 0; index < size; index++)
        value = joined(machine->terms, value, cells_value(machine, cells[index], key + index, 1), index);
    return value;
}

bool memory_store(Machine *machine, uint64_t key, unsigned size, Value value) {
    assert(size <= sizeof(uint64_t));
    Page *page = NULL;
    bool changes = false;
    machine->memory.clobber_count += machine->memory.clobbered.count != 0;
    for (unsigned index = 0; index < size; index++) {
        if (!page || (key + index) % PAGE_SIZE == 0) page = page_for(machine, key + index, true);
        Cell *cell = &page->cells[(key + index) % PAGE_SIZE];
        Cell stored = value.term ? (Cell){value.term, CELL_TERM, (uint8_t)index}
                                 : (Cell){0, CELL_KNOWN, (uint8_t)(value.bits >> 8 * index)};
        changes |= cell->kind != stored.kind || cell->source != stored.source || cell->byte != stored.byte;
        *cell = stored;
    }
    return changes;
}

static void fill(Machine *machine, uint64_t key, uint64_t size, Cell cell) {
    for (uint64_t at = key; at < key + size; at = (at / PAGE_SIZE + 1) * PAGE_SIZE)
        mark_page(page_for(machine, at, cell.kind != CELL_SKIPPED), interval_at(key, size), cell);
}

/* The pages of a wide store are made only when something else touches them. */
void memory_skip(Machine *machine, uint64_t key, uint64_t size, uint32_t pc) {
    Cell cell = {pc, CELL_SKIPPED, 0};
    if (size <= WIDEST_SKIP) return fill(machine, key, size, cell);
    Interval bytes = interval_at(key, size);
    VEC_EACH (page, machine->memory.pages)
        if (intervals_overlap(bytes, interval_at((*page)->first_key, PAGE_SIZE))) mark_page(*page, bytes, cell);
    VEC_EACH (skip, machine->memory.wide_skips) {
        if (skip->pc != pc || !intervals_overlap(skip->bytes, bytes)) continue;
        skip->bytes = (Interval){MIN(skip->bytes.start, bytes.start), MAX(skip->bytes.end, bytes.end)};
        return;
    }
    VEC_PUSH(machine->arena, machine->memory.wide_skips, (WideSkip){bytes, pc});
}

void memory_clobber(Machine *machine, uint64_t key, uint64_t size) {
    machine->memory.clobber_count++;
    if (size <= WIDEST_CLOBBER)
        fill(machine, key, size, (Cell){machine->memory.clobber_count, CELL_CLOBBERED, 0});
    else
        *map_slot(machine->arena, &machine->memory.clobbered, KEY((uintptr_t)area_at(machine->extractor, key))) = 1;
}

void memory_copy(Machine *machine, uint64_t to, uint64_t from, uint64_t size) {
    for (uint64_t offset = 0; offset < size; offset += 4) {
        unsigned piece = (unsigned)MIN(4, size - offset);
        memory_store(machine, to + offset, piece, memory_load(machine, from + offset, piece));
    }
}

bool memory_is_untouched(Machine *machine, uint64_t key) {
    return cell_at(find_page(machine, key), key).kind == CELL_UNTOUCHED;
}

/* A byte whose store was skipped has the run repeated, as for a load. */
static void find_stores_in(Machine *machine, Interval bytes) {
    Stores *stores = &machine->extraction->stores;
    uint8_t *values = NULL;
    for (uint64_t key = bytes.start; key < bytes.end; key++) {
        if (memory_is_untouched(machine, key)) continue;
        Value value = memory_load(machine, key, 1);
        if (value.term) continue;
        if (!values) values = arena_alloc(machine->arena, bytes.end - bytes.start);
        values[key - bytes.start] = (uint8_t)value.bits;
        Extent *last = stores->count ? &VEC_LAST(*stores) : NULL;
        if (last && key > bytes.start && last->offset + last->size == key)
            last->size++;
        else
            VEC_PUSH(machine->arena, *stores, (Extent){key, 1, &values[key - bytes.start]});
    }
}

void memory_find_stores(Machine *machine) {
    const Intervals *kept = &machine->extractor->kept;
    if (machine->extraction->cut_short || !kept->count) return;
    Intervals touched = {0};
    VEC_EACH (page, machine->memory.pages)
        intervals_add(machine->arena, &touched, interval_at((*page)->first_key, PAGE_SIZE));
    intervals_tidy(&touched);
    Intervals wanted = intervals_common(machine->arena, &touched, kept);
    VEC_EACH (bytes, wanted) find_stores_in(machine, *bytes);
}

void memory_count_write(Machine *machine, uint64_t object_key) {
    ++*map_slot(machine->arena, &machine->memory.writes, KEY(object_key));
}

uint32_t memory_writes(const Machine *machine, uint64_t object_key) {
    return map_get(&machine->memory.writes, KEY(object_key));
}
