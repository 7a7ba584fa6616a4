/* Numbers wrap here rather than overflow. A lattice is only a guess, which widen.c checks. */
#include "extract/proof/lattice.h"

#include "extract/terms/sums.h"
#include <glib.h>

static void subtract(const Lattice *lattice, int64_t *row, const int64_t *other, __int128_t times) {
    for (size_t column = 0; times && column < lattice->columns; column++)
        row[column] = (int64_t)((uint64_t)row[column] - (uint64_t)times * (uint64_t)other[column]);
}

/* Euclid's algorithm on one column. Afterwards no row below `top` has anything there. */
static void clear_below(Lattice *lattice, size_t top, size_t column) {
    int64_t **rows = lattice->rows.at;
    for (size_t row = top + 1; row < lattice->rows.count; row++)
        while (rows[row][column]) {
            if (magnitude(rows[top][column]) >= magnitude(rows[row][column]))
                subtract(lattice, rows[top], rows[row], (__int128_t)rows[top][column] / rows[row][column]);
            int64_t *smaller = rows[top];
            rows[top] = rows[row];
            rows[row] = smaller;
        }
}

void lattice_reduce(Lattice *lattice) {
    int64_t **rows = lattice->rows.at;
    size_t top = 0;
    for (size_t column = 0; column < lattice->columns && top < lattice->rows.count; column++) {
        clear_below(lattice, top, column);
        if (!rows[top][column]) continue;
        if (rows[top][column] < 0) subtract(lattice, rows[top], rows[top], 2);
        __int128_t pivot = rows[top][column];
        for (size_t above = 0; above < top; above++)
            subtract(lattice, rows[above], rows[top], rows[above][column] / pivot - (rows[above][column] % pivot < 0));
        top++;
    }
    lattice->rows.count = top;
}

size_t lattice_pivot(const Lattice *lattice, size_t row) {
    size_t column = 0;
    while (column < lattice->columns && !lattice->rows.at[row][column]) column++;
    return column;
}

/* Of a column that is not all zero. */
static uint64_t column_divisor(const Lattice *lattice, size_t column) {
    uint64_t divisor = 0;
    VEC_EACH (row, lattice->rows) divisor = common_divisor(divisor, magnitude((*row)[column]));
    g_assert(divisor);
    return divisor;
}

/* The row's part that is as small in its first column as that column's divisor. NULL if there is none, or it would
 * change a kept column. */
static int64_t *finer_row(Arena *arena, const Lattice *lattice, size_t row, const bool *kept) {
    const int64_t *numbers = lattice->rows.at[row];
    size_t pivot = lattice_pivot(lattice, row);
    if (numbers[pivot] < 0) return NULL;
    int64_t parts = numbers[pivot] / (int64_t)column_divisor(lattice, pivot);
    if (parts == 1) return NULL;
    int64_t *finer = NEW_ARRAY(arena, int64_t, lattice->columns);
    for (size_t column = pivot; column < lattice->columns; column++) {
        finer[column] = numbers[column] / parts;
        if (numbers[column] % parts) return NULL;
        if (kept[column] && finer[column] && magnitude(finer[column]) % column_divisor(lattice, column)) return NULL;
    }
    return finer;
}

void lattice_uncouple(Arena *arena, Lattice *lattice, const bool *kept) {
    for (size_t row = 1; row < lattice->rows.count; row++) {
        int64_t *finer = finer_row(arena, lattice, row, kept);
        if (!finer) continue;
        lattice->rows.at[row] = finer;
        lattice_reduce(lattice);
    }
}
