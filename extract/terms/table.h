/* Terms laid out in order, to be worked out for very many values of their leaves. */
#ifndef WARPSPIN_EXTRACT_TERMS_TABLE_H
#define WARPSPIN_EXTRACT_TERMS_TABLE_H
#include "extract/terms/term.h"

typedef struct {
    uint64_t bits;
    uint32_t operands[3]; /* rows */
    uint8_t op;
} TableRow;

typedef struct {
    const Terms *terms;
    Arena *arena;
    Map index; /* by term: 1 + its row */
    VEC(TableRow) rows;
} TermTable;

/* Returns the value's row. A call counts as a leaf, and a leaf starts at its lowest. */
uint32_t table_row(TermTable *table, Value value);
/* Brings all rows up to date with those of the leaves. */
void table_evaluate(TermTable *table);

#endif
