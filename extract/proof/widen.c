/* Two values that have one form keep it, and only their operands are widened. What is left is sums, whose differences
 * span a lattice. Its dimensions are the new counters, so that values which move together stay related, and each keeps
 * its remainders.
 *
 * All that is a guess. It stands only if each side comes back, term for term, when the counters are given the values
 * that they have there, and if those are within the counters' bounds. */
#include "extract/proof/widening.h"

#include <glib.h>
#include <string.h>

enum { MOST_COLUMNS = 1024, MOST_CHANGES = 6 };

/* Other bounds may leave one value in two forms, which the solver then compares. */
static bool comes_back(Widening *w, int side, Value wide, Value value) {
    Value back = substituted(&w->back[side], wide);
    if (same_value(back, value)) return true;
    Value differs = negation(w->terms, apply(w->terms, T_EQ, back, value));
    return !integers_allow(w->unknowns->integers, w->sides[side].conditions, differs);
}

typedef struct {
    uint64_t key;
    const Pattern *pattern;
} FactPattern;
typedef VEC(FactPattern) FactPatterns;

static bool have_one_form_throughout(const Widening *w, Value old, Value new) {
    if (!have_one_form(w, old.term, new.term)) return same_value(old, new);
    const Term *a = term_at(w, old.term);
    const Term *b = term_at(w, new.term);
    if (a->op != T_XOR && a->op != T_AND && a->op != T_OR) return true;
    for (int index = 0; index < 2; index++)
        if (!have_one_form_throughout(w, (Value){0, a->operands[index]}, (Value){0, b->operands[index]})) return false;
    return true;
}

static FactPatterns pair_facts(Widening *w) {
    FactPatterns pairs = {0};
    const Facts *others = &w->sides[NEW].valuation->facts;
    size_t next = 0;
    VEC_EACH (fact, w->sides[OLD].valuation->facts) {
        while (next < others->count && others->at[next].key < fact->key) next++;
        if (next == others->count || others->at[next].key != fact->key) continue;
        Value other = others->at[next].condition;
        if (have_one_form_throughout(w, fact->condition, other))
            VEC_PUSH(w->arena, pairs, (FactPattern){fact->key, pattern_of(w, fact->condition, other, 64, 0)});
    }
    return pairs;
}

static bool holds_on(Widening *w, int side, Value fact) {
    Value back = substituted(&w->back[side], fact);
    VEC_EACH (condition, *w->sides[side].conditions)
        if (same_value(*condition, back)) return true;
    return !integers_allow(w->unknowns->integers, w->sides[side].conditions, negation(w->terms, back));
}

static bool comes_back_on_both(Widening *w, size_t slot, Value wide) {
    for (int side = OLD; side < SIDES; side++)
        if (!comes_back(w, side, wide, w->sides[side].valuation->slots.at[slot].value)) return false;
    return true;
}

static bool renames_slot(Widening *w, size_t slot, Value *wide) {
    for (int side = OLD; side < SIDES; side++)
        if (renamed(&w->forth[side], w->sides[side].valuation->slots.at[slot].value, wide) &&
            comes_back_on_both(w, slot, *wide))
            return true;
    return false;
}

/* A value whose form keeps changing loses it, and keeps only its bounds.
 * The first columns each get a counter of their own, and so the closest bounds. Those of rings need them most. */
static const Pattern **pair_slots(Widening *w) {
    const Valuation *old = w->sides[OLD].valuation;
    const Valuation *new = w->sides[NEW].valuation;
    const Pattern **patterns = NEW_ARRAY(w->arena, const Pattern *, old->slots.count);
    for (int wants_ring = true; wants_ring >= false; wants_ring--) {
        for (size_t index = 0; index < old->slots.count; index++) {
            const Slot *slot = &old->slots.at[index];
            if (slot->is_ring == wants_ring && !(w->is_renamed && w->is_renamed[index]))
                patterns[index] = pattern_of(w, slot->value, new->slots.at[index].value, slot->bits,
                                             slot->changes < MOST_CHANGES ? 0 : DEEPEST_FORM);
        }
        VEC_EACH (column, w->columns) column->is_ring |= wants_ring;
    }
    w->slot_columns = w->columns.count;
    return patterns;
}

/* A slot that could not be renamed is noted as such, for another try. */
static void find_wide(Widening *w, Arena *arena, Valuation *wide) {
    const Valuation *old = w->sides[OLD].valuation;
    const Pattern **patterns = pair_slots(w);
    FactPatterns facts = pair_facts(w);
    w->has_failed |= w->columns.count > MOST_COLUMNS;
    if (w->has_failed) return;
    widen_columns(w);
    for (size_t index = 0; index < old->slots.count; index++) {
        Slot slot = old->slots.at[index];
        if (patterns[index]) {
            slot.value = pattern_value(w, patterns[index]);
            w->has_failed = w->has_failed || !comes_back_on_both(w, index, slot.value);
        } else {
            w->is_renamed[index] = renames_slot(w, index, &slot.value);
            w->has_failed |= !w->is_renamed[index];
        }
        slot.changes += slot.changes < MOST_CHANGES && !same_value(slot.value, old->slots.at[index].value);
        VEC_PUSH(arena, wide->slots, slot);
    }
    VEC_EACH (fact, facts) {
        Value condition = w->has_failed ? known(0) : pattern_value(w, fact->pattern);
        if (condition.term && holds_on(w, OLD, condition) && holds_on(w, NEW, condition))
            VEC_PUSH(arena, wide->facts, (Fact){fact->key, condition});
    }
}

static bool try_widening(Arena *arena, Unknowns *unknowns, const Instance sides[2], bool *is_renamed, Valuation *wide) {
    Widening w = {.arena = arena_new(), .unknowns = unknowns, .terms = unknowns->terms, .sides = sides};
    w.is_renamed = is_renamed;
    for (int side = OLD; side < SIDES; side++) {
        w.back[side] = (Substitution){w.terms, .arena = w.arena};
        w.forth[side] = (Renaming){unknowns, .done = w.back[side]};
    }
    *wide = (Valuation){0};
    find_wide(&w, arena, wide);
    arena_free(w.arena);
    return !w.has_failed;
}

/* Whether a counter lies within a part of it that is no sum, as it does in a tile's coordinates. */
static bool is_derived(Unknowns *unknowns, Value value) {
    const Terms *terms = unknowns->terms;
    Linear sum = linear_of(terms, value);
    EACH_ADDEND (addend, &sum) {
        const Term *atom = &terms->all.at[addend->atom];
        if (atom->op <= T_CALL || atom->high == 1 || is_fixed(unknowns, (Value){0, addend->atom})) continue;
        if (truncation_bits(terms, addend->atom) < 16 || is_derived(unknowns, as_value(terms, atom->operands[0])))
            return true;
    }
    return false;
}

/* One value may have two forms, between which a pattern would find a counter that is not there. So a derived value is
 * first taken as one side has it. */
bool widen(Arena *arena, Unknowns *unknowns, const Instance sides[2], Valuation *wide) {
    const Valuation *old = sides[OLD].valuation;
    g_assert(old->slots.count == sides[NEW].valuation->slots.count);
    bool has_rule = try_widening(arena, unknowns, sides, NULL, wide);
    if (!unknowns->uncouples_counters || sides[OLD].valuation == sides[NEW].valuation) return has_rule;
    if (has_rule && valuations_are_equal(wide, old)) return true;
    bool *is_renamed = NEW_ARRAY(arena, bool, old->slots.count);
    for (size_t index = 0; index < old->slots.count; index++)
        for (int side = OLD; side < SIDES; side++)
            is_renamed[index] |= is_derived(unknowns, sides[side].valuation->slots.at[index].value);
    for (int tries = 0; tries < 2 && memchr(is_renamed, true, old->slots.count); tries++) {
        Valuation closer;
        if (!try_widening(arena, unknowns, sides, is_renamed, &closer)) continue;
        *wide = closer;
        return true;
    }
    return has_rule;
}

bool valuations_are_equal(const Valuation *a, const Valuation *b) {
    bool are_equal = a->slots.count == b->slots.count && a->facts.count == b->facts.count;
    for (size_t index = 0; are_equal && index < a->slots.count; index++)
        are_equal = same_value(a->slots.at[index].value, b->slots.at[index].value);
    for (size_t index = 0; are_equal && index < a->facts.count; index++)
        are_equal = a->facts.at[index].key == b->facts.at[index].key &&
                    same_value(a->facts.at[index].condition, b->facts.at[index].condition);
    return are_equal;
}
