/* An access as the bytes that it touches under conditions, whether its addresses are known or not. */
#ifndef WARPSPIN_EXTRACT_PIECES_H
#define WARPSPIN_EXTRACT_PIECES_H
#include "extract/extract.h"
#include "extract/terms/span.h"

/* Bytes that some lanes touch if a condition holds. */
typedef struct {
    Value guard, address;
    uint64_t size;
    Lanes lanes;
    Span span; /* of the address, under the guard */
} Piece;
typedef struct Pieces {
    Piece *at;
    size_t count, capacity;
    /* Only of an uncertain access */
    Indexes premises; /* the consequences that all their guards have; see counts.h */
    bool ascend;      /* as sums, none begins below the one before, even where it does not happen */
} Pieces;

Piece piece_at(const Terms *terms, Value guard, Value address, uint64_t size, Lanes lanes);
/* Lasts at least as long as `scratch`. */
Pieces pieces_of(Terms *t, Arena *scratch, const Extraction *extraction, const Op *op);
/* True only if no two of them meet. It takes far less than a look at each pair. */
bool are_wholly_apart(const Terms *terms, const Pieces *mine, const Pieces *theirs);

#endif
