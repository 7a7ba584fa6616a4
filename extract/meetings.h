/* When the lanes of two accesses touch the same bytes. */
#ifndef WARPSPIN_EXTRACT_MEETINGS_H
#define WARPSPIN_EXTRACT_MEETINGS_H
#include "extract/machine/extractor.h"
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
    /* Filled in by survey_pieces */
    Indexes premises; /* the consequences that all their guards have; see counts.h */
    bool ascend;      /* as sums, none begins below the one before, even where it does not happen */
} Pieces;

typedef struct {
    Extractor *extractor;
    const Extraction *extraction;
    Pieces mine, theirs;
    bool has_program_order; /* no lane meets itself */
} Meeting;

Piece piece_at(const Terms *terms, Value guard, Value address, uint64_t size, Lanes lanes);
/* False only if their spans keep them apart. */
bool may_overlap(const Piece *a, const Piece *b);
/* Worth it for pieces that are compared with many others. */
void survey_pieces(const Terms *terms, Arena *arena, Pieces *pieces);
/* True only if no two of their pieces meet. It takes far less than a look at each pair. */
bool are_wholly_apart(const Meeting *meeting);
/* The condition under which one of `mine` meets one of `theirs`. */
Value meets_one(const Meeting *meeting, const Piece *piece, const Piece *other);
/* The condition under which a piece meets any of `theirs`. */
Value meets_any(const Meeting *meeting, const Piece *piece);
/* For a run with draws. POSSIBLE means only that they are not ruled out: the condition is yet to be shown in the order
 * of the run. */
Possibility find_drawn_meeting(const Meeting *meeting, Value *condition);

#endif
