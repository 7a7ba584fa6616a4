/* The form that a value has on both sides of a widening. What differs is left in columns. */
#include "extract/proof/widening.h"

#include <glib.h>
#include <string.h>

bool have_one_form(const Widening *w, uint32_t first, uint32_t second) {
    const Term *a = term_at(w, first);
    const Term *b = term_at(w, second);
    if (is_tile(a)) return is_tile(b);
    if (a->op < T_CALL || a->op != b->op || a->key != b->key || a->size != b->size) return false;
    bool has_constant = term_at(w, a->operands[1])->op == T_CONSTANT || term_at(w, b->operands[1])->op == T_CONSTANT;
    return a->op >= T_EQ || a->op == T_CALL || !has_constant || a->operands[1] == b->operands[1];
}

void name_on_side(Widening *w, int side, Value name, Value value) {
    substitution_set(&w->back[side], name.term, value);
    if (w->is_renamed) renaming_learn(&w->forth[side], name, value);
}

static Value tile_for(Widening *w, const uint32_t atoms[SIDES]) {
    uint32_t *number = map_slot(w->arena, &w->tile_index, KEY(atoms[OLD], atoms[NEW]));
    if (!*number) *number = (uint32_t)w->tile_index.count;
    Value tile = tile_value(w->unknowns, *number - 1);
    for (int side = OLD; side < SIDES; side++) name_on_side(w, side, tile, (Value){0, atoms[side]});
    return tile;
}

/* Operands that commute stand in the order of their terms, which changes as a number becomes a counter. */
static bool are_crossed(const Term *a, const Term *b) {
    bool commutes = a->op == T_EQ || a->op == T_AND || a->op == T_OR || a->op == T_XOR || a->op == T_MUL;
    return commutes && a->operands[0] != b->operands[0] && a->operands[1] != b->operands[1] &&
           (a->operands[0] == b->operands[1] || a->operands[1] == b->operands[0]);
}

static Part part_of(Widening *w, const uint32_t atoms[SIDES], int64_t factor, unsigned depth) {
    Part part = {factor, .model = atoms[OLD]};
    Term old = *term_at(w, atoms[OLD]);
    Term new = *term_at(w, atoms[NEW]);
    if (are_crossed(&old, &new)) {
        new.operands[0] = new.operands[1];
        new.operands[1] = term_at(w, atoms[NEW])->operands[0];
    }
    if (is_tile(&old)) part.tile = tile_for(w, atoms);
    for (int index = 0; index < 3 && old.operands[index]; index++) {
        part.operands[index] = pattern_of(w, as_value(w->terms, old.operands[index]),
                                          as_value(w->terms, new.operands[index]), 64, depth + 1);
    }
    return part;
}

/* The atom of `sum` that goes with one of the other side, or 0. The same atom is the best. */
static uint32_t partner_in(const Widening *w, const Linear *sum, Addend other) {
    uint32_t found = 0;
    EACH_ADDEND (addend, sum)
        if (addend->factor == other.factor && have_one_form(w, other.atom, addend->atom) &&
            (!found || addend->atom == other.atom))
            found = addend->atom;
    return found;
}

/* A count that goes on from tile to tile holds more laps of a size with each. Its limit must stay one size ahead. */
static int64_t common_factor(Widening *w, uint32_t atom, const Linear rest[SIDES]) {
    int64_t factors[] = {factor_of(&rest[OLD], atom), factor_of(&rest[NEW], atom)};
    if (factors[OLD] == factors[NEW]) return is_fixed(w->unknowns, (Value){0, atom}) ? factors[OLD] : 0;
    if (!is_laps(term_at(w, atom))) return 0;
    if (w->laps[OLD] == w->laps[NEW]) memcpy(w->laps, factors, sizeof factors);
    int64_t ahead = factors[OLD] - w->laps[OLD];
    return ahead == factors[NEW] - w->laps[NEW] ? ahead : 0;
}

/* Moves what the two sums have in common to the pattern. */
static void take_common(Widening *w, Pattern *pattern, Linear rest[SIDES], unsigned depth) {
    const Linear sums[] = {rest[OLD], rest[NEW]};
    for (int own = OLD; own < SIDES; own++)
        EACH_ADDEND (addend, &sums[own]) {
            int64_t factor =
                own == NEW && factor_of(&sums[OLD], addend->atom) ? 0 : common_factor(w, addend->atom, sums);
            if (!factor) continue;
            linear_add_atom(&pattern->base, addend->atom, factor);
            for (int side = OLD; side < SIDES; side++) linear_add_atom(&rest[side], addend->atom, -factor);
        }
    Linear old = rest[OLD];
    EACH_ADDEND (addend, &old) {
        uint32_t atoms[] = {addend->atom, depth < DEEPEST_FORM ? partner_in(w, &rest[NEW], *addend) : 0};
        if (!atoms[NEW]) continue;
        VEC_PUSH(w->arena, pattern->parts, part_of(w, atoms, addend->factor, depth));
        for (int side = OLD; side < SIDES; side++) linear_add_atom(&rest[side], atoms[side], -addend->factor);
    }
}

static int column_for(Widening *w, const Linear rest[SIDES], int64_t origin) {
    Value old = linear_value(w->terms, &rest[OLD]);
    Value new = linear_value(w->terms, &rest[NEW]);
    if (same_value(old, known(0)) && same_value(new, known(0))) return NO_COLUMN;
    uint32_t *index = map_slot(w->arena, &w->column_index, KEY(old.term, new.term, new.bits));
    if (!*index) {
        VEC_PUSH(w->arena, w->columns, (Column){.rest = {rest[OLD], rest[NEW]}, .number = (uint32_t)w->columns.count});
        *index = (uint32_t)w->columns.count;
    }
    VEC_PUSH(w->arena, w->columns.at[*index - 1].origins, origin);
    return (int)*index - 1;
}

/* If a value is a truncation plus a number, returns its bits and fills in the rest. */
static unsigned find_truncation(const Widening *w, Value value, uint64_t *offset, Value *whole) {
    Linear sum = linear_of(w->terms, value);
    unsigned bits = sum.count == 1 && sum.at[0].factor == 1 ? truncation_bits(w->terms, sum.at[0].atom) : 0;
    *offset = (uint64_t)sum.constant;
    if (bits) *whole = as_value(w->terms, term_at(w, sum.at[0].atom)->operands[0]);
    return bits;
}

/* A counter that may have wrapped on one side is taken to be able to on both. */
static void open_truncation(Widening *w, Pattern *pattern, Value values[SIDES]) {
    for (int side = OLD; side < SIDES; side++) {
        uint64_t offset;
        Value whole;
        unsigned bits = find_truncation(w, values[side], &offset, &whole);
        if (!bits || bits > pattern->bits || (offset && pattern->bits < 64)) continue;
        Value other = apply_to(w->terms, T_SUB, values[!side], offset);
        if (highest(w->terms, other) > low_bits(bits)) continue;
        if (other.term && truncation_bits(w->terms, other.term) == bits)
            other = as_value(w->terms, term_at(w, other.term)->operands[0]);
        values[side] = whole;
        values[!side] = other;
        pattern->bits = bits;
        pattern->offset = offset;
        return;
    }
}

const Pattern *pattern_of(Widening *w, Value old, Value new, unsigned bits, unsigned depth) {
    const uint64_t key[] = {old.bits, old.term, new.bits, new.term, bits, depth >= DEEPEST_FORM};
    uint32_t index = map_get(&w->pattern_index, key, sizeof key);
    g_assert(index <= w->patterns.count);
    if (index) return w->patterns.at[index - 1];
    Pattern *pattern = NEW(w->arena, Pattern);
    *pattern = (Pattern){.column = NO_COLUMN, .bits = bits, .built = old};
    pattern->is_built = same_value(old, new) && is_fixed(w->unknowns, old);
    if (!pattern->is_built && has_hidden_zero(w->unknowns, old) && has_hidden_zero(w->unknowns, new)) {
        Value zero = hidden_zero(w->unknowns);
        pattern->unblurred =
            pattern_of(w, apply(w->terms, T_SUB, old, zero), apply(w->terms, T_SUB, new, zero), bits, depth);
    } else if (!pattern->is_built) {
        Value values[] = {old, new};
        open_truncation(w, pattern, values);
        Linear rest[] = {linear_of(w->terms, values[OLD]), linear_of(w->terms, values[NEW])};
        pattern->base.constant = rest[OLD].constant;
        rest[NEW].constant =
            signed_residue((int64_t)((uint64_t)rest[NEW].constant - (uint64_t)rest[OLD].constant), pattern->bits);
        rest[OLD].constant = 0;
        take_common(w, pattern, rest, depth);
        pattern->column = column_for(w, rest, signed_residue(pattern->base.constant, pattern->bits));
    }
    VEC_PUSH(w->arena, w->patterns, pattern);
    *map_slot(w->arena, &w->pattern_index, key, sizeof key) = (uint32_t)w->patterns.count;
    return pattern;
}

Value pattern_value(Widening *w, const Pattern *given) {
    Pattern *pattern = (Pattern *)given;
    if (pattern->is_built) return pattern->built;
    if (pattern->unblurred)
        return apply(w->terms, T_ADD, pattern_value(w, pattern->unblurred), hidden_zero(w->unknowns));
    Value sum = linear_value(w->terms, &pattern->base);
    if (pattern->column != NO_COLUMN)
        sum = apply(w->terms, T_ADD, sum, linear_value(w->terms, &w->columns.at[pattern->column].wide));
    VEC_EACH (part, pattern->parts) {
        Value operands[3] = {0};
        for (int index = 0; index < 3 && part->operands[index]; index++)
            operands[index] = pattern_value(w, part->operands[index]);
        Value atom = part->operands[0] ? term_like(w->terms, part->model, operands) : part->tile;
        sum = apply(w->terms, T_ADD, sum, apply_to(w->terms, T_MUL, atom, (uint64_t)part->factor));
    }
    pattern->is_built = true;
    return pattern->built = apply_to(w->terms, T_ADD, truncated(w->terms, sum, pattern->bits), pattern->offset);
}
