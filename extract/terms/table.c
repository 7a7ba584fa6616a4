#include "extract/terms/table.h"

uint32_t table_row(TermTable *table, Value value) {
    uint32_t known_row = value.term ? map_get(&table->index, KEY(value.term)) : 0;
    if (known_row) return known_row - 1;
    const Term *term = &table->terms->all.at[value.term];
    TableRow row = {lowest(table->terms, value), .op = term->op};
    for (int index = 0; index < 3 && term->op > T_CALL && term->operands[index]; index++)
        row.operands[index] = table_row(table, as_value(table->terms, term->operands[index]));
    VEC_PUSH(table->arena, table->rows, row);
    if (value.term) *map_slot(table->arena, &table->index, KEY(value.term)) = (uint32_t)table->rows.count;
    return (uint32_t)table->rows.count - 1;
}

void table_evaluate(TermTable *table) {
    const TableRow *rows = table->rows.at;
    VEC_EACH (row, table->rows) {
        if (row->op <= T_CALL) continue;
        uint64_t first = rows[row->operands[0]].bits;
        row->bits = row->op == T_ITE ? rows[row->operands[first ? 1 : 2]].bits
                                     : term_fold(row->op, first, rows[row->operands[1]].bits);
    }
}
