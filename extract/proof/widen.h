/* The values of a node, and how they grow to take in one more state of its shape. */
#ifndef WARPSPIN_EXTRACT_PROOF_WIDEN_H
#define WARPSPIN_EXTRACT_PROOF_WIDEN_H
#include "extract/proof/unknowns.h"

typedef struct {
    Value value;
    uint8_t bits;
    bool is_ring;    /* see ring_registers */
    uint8_t changes; /* by widening */
} Slot;

/* The condition with which a warp last took a branch one way. */
typedef struct {
    uint64_t key;
    Value condition;
} Fact;
typedef VEC(Fact) Facts; /* by key */

/* It stands for all the states that some values of its unknowns give, if these meet the facts. */
typedef struct {
    VEC(Slot) slots;
    Facts facts;
} Valuation;

/* A valuation, with all that is known of its unknowns. */
typedef struct {
    const Valuation *valuation;
    const Values *conditions;
} Instance;

/* Finds one that stands for all that these two do, and proves that it does: this is the step of the induction. It is
 * the first again if that is wide enough, and was itself made here. False if none is found. */
bool widen(Arena *arena, Unknowns *unknowns, const Instance sides[2], Valuation *wide);
bool valuations_are_equal(const Valuation *a, const Valuation *b);

#endif
