/* The whole multiples of some rows of numbers, and their sums. */
#ifndef WARPSPIN_EXTRACT_PROOF_LATTICE_H
#define WARPSPIN_EXTRACT_PROOF_LATTICE_H
#include "base/vec.h"

typedef struct {
    size_t columns;
    VEC(int64_t *) rows;
} Lattice;

/* Leaves the rows in Hermite normal form, which is the same for all sets of rows that span one lattice. */
void lattice_reduce(Lattice *lattice);
/* The first column in which a row is not 0, or the number of columns. */
size_t lattice_pivot(const Lattice *lattice, size_t row);

#endif
