/* The whole multiples of some rows of numbers, and their sums. */
#ifndef WARPSPIN_EXTRACT_PROOF_LATTICE_H
#define WARPSPIN_EXTRACT_PROOF_LATTICE_H
#include "base/vec.h"
#include <stdbool.h>

typedef struct {
    size_t columns;
    VEC(int64_t *) rows;
} Lattice;

/* Leaves the rows in Hermite normal form, which is the same for all sets of rows that span one lattice. */
void lattice_reduce(Lattice *lattice);
/* Adds points to a reduced lattice until no row has anything in the first column of another. A counter of an inner loop
 * is then free of the outer's. Each step is left out if it would change the remainders that a `kept` column can have.
 */
void lattice_uncouple(Arena *arena, Lattice *lattice, const bool *kept);
/* The first column in which a row is not 0, or the number of columns. */
size_t lattice_pivot(const Lattice *lattice, size_t row);

#endif
