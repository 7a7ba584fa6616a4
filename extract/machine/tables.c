#include "extract/machine/tables.h"

#include "extract/machine/flags.h"
#include "extract/machine/memory.h"
#include "extract/machine/places.h"
#include "extract/machine/quick.h"
#include "extract/machine/registers.h"
#include "skeleton/shortcuts.h"

typedef enum { TABLE_UNUSED, TABLE_USED, TABLE_WRITTEN } TableState;

typedef struct Table {
    Interval bytes;
    uint8_t *widest_reads; /* by the byte at which they start */
} Table;

/* Where launches overlap it matters when a read happens, and a proof has its own view of global memory. */
static bool has_tables(const Machine *machine) {
    return !machine->launch->members.count && !machine->program->has[I_GRID_DEPENDENCY] &&
           !machine->hooks->takes_global && !(machine->extractor->without & SHORTCUT_TABLES);
}

static bool is_taken_for_table(Machine *machine, const Area *area) {
    if (machine->hooks->skips_read) return machine->hooks->skips_read(machine, area->address);
    Extractor *extractor = machine->extractor;
    uint32_t *state = map_slot(extractor->arena, &extractor->tables, KEY(area->address));
    if (*state == TABLE_UNUSED) *state = memory_writes(machine, area->address) ? TABLE_WRITTEN : TABLE_USED;
    return *state == TABLE_USED;
}

static bool has_one_address(const Step *step) {
    const Arg *base = item(step->insn, 1, 0);
    if (is_uniform(step, base)) return true;
    uint64_t bits[WARP_SIZE];
    if (!read_known(step, base, bits)) return false;
    Lanes others = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        others |= (Lanes)(bits[lane] != bits[first_lane(step->lanes)]) << lane;
    return !(others & step->lanes);
}

/* NULL if the address lies in none. */
static Table *table_at(Machine *machine, uint64_t address) {
    VEC_EACH (table, machine->memory.tables)
        if (interval_holds(table->bytes, address)) return table;
    const Area *area = area_at(machine->extractor, address);
    if (!area || !area->is_variable || !area->sized || !area->contents.extents.count) return NULL;
    if (!has_tables(machine) || !is_taken_for_table(machine, area)) return NULL;
    VEC_PUSH(machine->arena, machine->memory.tables,
             (Table){area_reach(area), NEW_ARRAY(machine->arena, uint8_t, area->size)});
    return &VEC_LAST(machine->memory.tables);
}

bool reads_table_again(Step *step) {
    Machine *machine = step->machine;
    const Form *form = step->form;
    if (form->spaces[0] != STATE_GLOBAL || form->scope || step->insn->replica || step->addresses) return false;
    if (operand(step->insn, 0)->count != 1 || is_guarded(step)) return false;
    Value address = address_of(step, 1, first_lane(step->lanes));
    Table *table = address.term ? NULL : table_at(machine, address.bits);
    uint8_t size = form->types[0].bits / 8;
    if (!table || address.bits % size || address.bits + size > table->bytes.end) return false;
    if (!has_one_address(step) || is_flag(machine, address.bits, size)) return false;
    uint8_t *widest = &table->widest_reads[address.bits - table->bytes.start];
    if (*widest < size) {
        *widest = size;
        return false;
    }
    if (step->insn->needs_data)
        write_arg(step, item(step->insn, 0, 0), step->lanes,
                  as_type(step->terms, memory_load(machine, address.bits, size), form->types[0]));
    settle_results(step);
    return true;
}

void note_write_to_table(Machine *machine, uint64_t object_key) {
    Extractor *extractor = machine->extractor;
    if (map_get(&extractor->tables, KEY(object_key)) != TABLE_USED) return;
    *map_slot(extractor->arena, &extractor->tables, KEY(object_key)) = TABLE_WRITTEN;
    repeat_run(machine);
}
