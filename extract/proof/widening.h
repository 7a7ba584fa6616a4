/* What the parts of one widening share. See widen.c. */
#ifndef WARPSPIN_EXTRACT_PROOF_WIDENING_H
#define WARPSPIN_EXTRACT_PROOF_WIDENING_H
#include "extract/proof/renaming.h"
#include "extract/proof/widen.h"
#include "extract/terms/substitute.h"
#include "extract/terms/sums.h"

enum { OLD, NEW, SIDES, DEEPEST_FORM = 12, NO_COLUMN = -1 };

typedef struct Pattern Pattern;

/* An atom that both sides have in one form. */
typedef struct {
    int64_t factor;
    uint32_t model;             /* one of the two */
    const Pattern *operands[3]; /* none for a tile */
    Value tile;
} Part;

/* ((base + parts + column) cut to `bits`) + offset. */
struct Pattern {
    Linear base;
    VEC(Part) parts;
    int column;
    unsigned bits;
    uint64_t offset;
    const Pattern *unblurred; /* if not NULL, it is that plus the hidden zero instead */
    bool is_built;
    Value built;
};

/* What a sum has on each side beyond its base. */
typedef struct {
    Linear rest[SIDES];
    VEC(int64_t) origins; /* the constants of its sums */
    bool is_ring;
    uint32_t number; /* as the patterns know it */
    __int128_t width;
    Linear wide;
} Column;

typedef struct {
    Arena *arena;
    Unknowns *unknowns;
    Terms *terms;
    const Instance *sides;
    Map pattern_index, column_index, tile_index;
    VEC(Pattern *) patterns;
    VEC(Column) columns;
    Substitution back[SIDES]; /* from the new unknowns to their values on each side */
    Renaming forth[SIDES];    /* the other way */
    bool *is_renamed;         /* by slot: it keeps the form that one side has, with no pattern */
    size_t slot_columns;      /* the others are those of facts */
    int64_t laps[SIDES];      /* of a size, in the first value that holds different numbers of them */
    bool has_failed;
} Widening;

static inline const Term *term_at(const Widening *w, uint32_t id) { return &w->terms->all.at[id]; }

/* patterns.c */
bool have_one_form(const Widening *w, uint32_t first, uint32_t second);
void name_on_side(Widening *w, int side, Value name, Value value);
const Pattern *pattern_of(Widening *w, Value old, Value new, unsigned bits, unsigned depth);
/* Once the columns are wide. */
Value pattern_value(Widening *w, const Pattern *given);

/* counters.c: makes each column a sum of new counters. */
void widen_columns(Widening *w);

#endif
