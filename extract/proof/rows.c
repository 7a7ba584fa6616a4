/* A buffer whose rows have an unknown length, so that an address has a product in it. If each access keeps to its row,
 * the row's number and the column are two addresses that have none, and either may keep two threads apart. */
#include "extract/program/uses.h"
#include "extract/proof/ownership.h"

#define LONGEST_BUFFER (UINT64_C(1) << 56)

typedef struct {
    Ownership *whole;
    Terms *terms;
    uint32_t count;    /* the term of the elements in a row */
    int64_t size;      /* of an element */
    Ownership rows;    /* a use for each of the buffer's, with one lane for the warp */
    Ownership columns; /* likewise, with all lanes */
} Table;

static bool is_count(Ownership *o, uint32_t id) {
    Indexes leaves = {0};
    term_leaves(o->terms, o->arena, (Value){0, id}, &leaves);
    Unknowns *unknowns = &o->proof->unknowns;
    return is_fixed(unknowns, (Value){0, id}) && !lists_register(&leaves, cluster_value(unknowns).term);
}

/* From the first product that an address has. */
static bool find_row_length(Table *table) {
    VEC_EACH (use, table->whole->uses) {
        if (use->access->map) return false;
        Linear address = linear_of(table->terms, use->access->addresses[first_lane(use->access->lanes)]);
        EACH_ADDEND (addend, &address) {
            Term atom = table->terms->all.at[addend->atom];
            for (int side = 0; side < 2 && atom.op == T_MUL && addend->factor > 0 && !table->count; side++) {
                if (!is_count(table->whole, atom.operands[side])) continue;
                table->count = atom.operands[side];
                table->size = addend->factor;
            }
        }
    }
    return table->count;
}

/* The rows that an addend stands for, or 0. */
static Value rows_in(const Table *table, const Addend *addend) {
    Terms *t = table->terms;
    Term atom = t->all.at[addend->atom];
    Value times = known(addend->atom == table->count);
    if (atom.op == T_MUL && (atom.operands[0] == table->count || atom.operands[1] == table->count))
        times = as_value(t, atom.operands[atom.operands[0] == table->count]);
    if (addend->factor <= 0 || addend->factor % table->size) return known(0);
    uint64_t room = LONGEST_BUFFER / (uint64_t)addend->factor / MAX(t->all.at[table->count].high, 1);
    return highest(t, times) > room ? known(0) : apply_to(t, T_MUL, times, (uint64_t)(addend->factor / table->size));
}

/* Returns the row. */
static Value split_address(const Table *table, Value address, Value *column) {
    Terms *t = table->terms;
    Linear sum = linear_of(t, address);
    Value row = known(0);
    *column = apply_to(t, T_SUB, address, table->whole->area->address);
    EACH_ADDEND (addend, &sum) {
        Value rows = rows_in(table, addend);
        if (same_value(rows, known(0))) continue;
        row = apply(t, T_ADD, row, rows);
        *column = apply(t, T_SUB, *column, apply_to(t, T_MUL, (Value){0, addend->atom}, (uint64_t)addend->factor));
    }
    return row;
}

static bool keeps_to_row(const Table *table, const BufferUse *use, unsigned lane, Value column) {
    Terms *t = table->terms;
    Ownership *o = table->whole;
    Value length = apply_to(t, T_MUL, (Value){0, table->count}, (uint64_t)table->size);
    Value is_past = apply(t, T_SLT, apply_to(t, T_SUB, length, use->access->size), column);
    Value is_outside = apply(t, T_OR, apply_to(t, T_SLT, column, 0), is_past);
    Value strays = apply(t, T_AND, is_outside, use->access->guards[lane]);
    Values conditions = {use->edge->conditions.at, use->access->conditions, use->access->conditions};
    if (has_time(o) && !integers_allow(o->proof->unknowns.integers, &conditions, strays)) return true;
    o->meeting = (Values){0};
    VEC_EACH (condition, conditions) VEC_PUSH(o->arena, o->meeting, *condition);
    VEC_PUSH(o->arena, o->meeting, strays);
    return false;
}

static void add_use(Ownership *o, BufferUse use, GlobalAccess access) {
    use.access = arena_copy(o->arena, &access, sizeof access);
    VEC_PUSH(o->arena, o->uses, use);
}

/* False unless the lanes share a row, and keep to it. */
static bool split_use(Table *table, const BufferUse *use) {
    static const Value always[WARP_SIZE] = {{.bits = 1}};
    Arena *arena = table->whole->arena;
    Value *rows = NEW_ARRAY(arena, Value, WARP_SIZE);
    Value *columns = NEW_ARRAY(arena, Value, WARP_SIZE);
    GlobalAccess access = *use->access;
    EACH_LANE (lane, access.lanes) {
        Value row = split_address(table, access.addresses[lane], &columns[lane]);
        if (lane == first_lane(access.lanes)) rows[0] = row;
        if (!same_value(row, rows[0]) || !keeps_to_row(table, use, lane, columns[lane])) return false;
    }
    access.addresses = columns;
    add_use(&table->columns, *use, access);
    access.addresses = rows;
    access.guards = always;
    access.lanes = LANE_BIT(0);
    access.size = 1;
    add_use(&table->rows, *use, access);
    return true;
}

static bool columns_keep_lanes_apart(const Table *table) {
    for (uint32_t actor = 0; actor < actor_count(table->whole->proof); actor++) {
        Ownership warp = table->columns;
        warp.uses = (__typeof__(warp.uses)){0};
        VEC_EACH (use, table->columns.uses)
            if (use->access->actor == actor) VEC_PUSH(warp.arena, warp.uses, *use);
        if (warp.uses.count && !remainders_keep_threads_apart(&warp)) return false;
    }
    return true;
}

bool rows_keep_all_apart(Ownership *o) {
    Ownership empty = {o->proof, o->terms, o->arena, o->area, .tiles = o->tiles};
    Table table = {o, o->terms, .rows = empty, .columns = empty};
    if (!find_row_length(&table)) return false;
    VEC_EACH (use, o->uses)
        if (!split_use(&table, use)) return false;
    if (!solver_keeps_clusters_apart(&table.rows)) return false;
    /* A cluster shares its rows, or each warp has its own. */
    return remainders_keep_threads_apart(&table.columns) ||
           (remainders_keep_threads_apart(&table.rows) && columns_keep_lanes_apart(&table));
}
