/* When the lanes of two accesses touch the same bytes. */
#ifndef WARPSPIN_EXTRACT_MEETINGS_H
#define WARPSPIN_EXTRACT_MEETINGS_H
#include "extract/machine/extractor.h"
#include "extract/pieces.h"

typedef struct {
    Extractor *extractor;
    const Extraction *extraction;
    Pieces mine, theirs;
    bool has_program_order; /* no lane meets itself */
} Meeting;

/* False only if their spans keep them apart. */
bool may_overlap(const Piece *a, const Piece *b);
/* The condition under which one of `mine` meets one of `theirs`. */
Value meets_one(const Meeting *meeting, const Piece *piece, const Piece *other);
/* The condition under which a piece meets any of `theirs`. */
Value meets_any(const Meeting *meeting, const Piece *piece);
/* For a run with draws. POSSIBLE means only that they are not ruled out: the condition is yet to be shown in the order
 * of the run. */
Possibility find_drawn_meeting(const Meeting *meeting, Value *condition);

#endif
