/* Widening gives a counter a wide bound, and a fact that keeps it below its loop's limit. Where the limit is known, the
 * fact becomes the bound. Values that count down to it then have the same form in every round, and do not seem to wrap.
 */
#include "extract/proof/prover.h"
#include "extract/terms/substitute.h"

static uint64_t highest_allowed(Proof *proof, const Values *conditions, Value counter) {
    Terms *terms = proof->unknowns.terms;
    uint64_t low = 0;
    uint64_t high = highest(terms, counter);
    for (uint64_t middle = high; low < high; middle = high - (high - low) / 2) {
        if (integers_allow(proof->unknowns.integers, conditions, apply(terms, T_ULT, known(middle - 1), counter)))
            low = middle;
        else
            high = middle - 1;
    }
    return high;
}

void narrow(Proof *proof, Arena *arena, Valuation *valuation) {
    Terms *terms = proof->unknowns.terms;
    Values conditions = conditions_of(proof, arena, valuation);
    Indexes leaves = {0};
    VEC_EACH (fact, valuation->facts) term_leaves(terms, arena, fact->condition, &leaves);
    Substitution narrower = {terms, .arena = arena};
    VEC_EACH (leaf, leaves) {
        Term term = terms->all.at[*leaf];
        if (!is_counter(&term) || term.high == UINT64_MAX) continue;
        /* A counter that is 0 would no longer show that it counts. */
        uint64_t high = highest_allowed(proof, &conditions, (Value){0, *leaf});
        substitution_set(&narrower, *leaf, counter_like(&proof->unknowns, *leaf, MAX(high, 1)));
    }
    VEC_EACH (slot, valuation->slots) slot->value = substituted(&narrower, slot->value);
    size_t kept = 0;
    VEC_EACH (fact, valuation->facts) {
        fact->condition = substituted(&narrower, fact->condition);
        if (fact->condition.term) valuation->facts.at[kept++] = *fact;
    }
    valuation->facts.count = kept;
}
