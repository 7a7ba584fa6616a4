/* Numbers wrap here rather than overflow. A lattice is only a guess, which widen.c checks. */
#include "extract/proof/lattice.h"

#include "extract/terms/sums.h"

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
