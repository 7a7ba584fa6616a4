/* Two values that have one form keep it, and only their operands are widened. What is left is sums, whose differences
 * span a lattice. Its dimensions are the new counters, so that values which move together stay related, and each keeps
 * its remainders.
 *
 * All that is a guess. It stands only if each side comes back, term for term, when the counters are given the values
 * that they have there, and if those are within the counters' bounds. */
#include "extract/proof/widen.h"

#include "extract/program/uses.h"
#include "extract/proof/lattice.h"
#include "extract/proof/renaming.h"
#include "extract/terms/substitute.h"
#include "extract/terms/sums.h"

#include <glib.h>
#include <string.h>

enum {
    OLD,
    NEW,
    SIDES,
    DEEPEST_FORM = 12,
    MOST_COLUMNS = 1024,
    MOST_AHEAD = 1024,
    MOST_CHANGES = 6,
    LONGEST_RING = 32,
    MOST_COUNTS_A_ROUND = 16,
    NO_COLUMN = -1
};
#define LARGEST_STRIDE (INT64_C(1) << 30)
#define LARGEST_BOUND ((__int128_t)1 << 40)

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

static const Term *term_at(const Widening *w, uint32_t id) { return &w->terms->all.at[id]; }

static const Pattern *pattern_of(Widening *w, Value old, Value new, unsigned bits, unsigned depth);

static bool have_one_form(const Widening *w, uint32_t first, uint32_t second) {
    const Term *a = term_at(w, first);
    const Term *b = term_at(w, second);
    if (is_tile(a)) return is_tile(b);
    if (a->op < T_CALL || a->op != b->op || a->key != b->key || a->size != b->size) return false;
    bool has_constant = term_at(w, a->operands[1])->op == T_CONSTANT || term_at(w, b->operands[1])->op == T_CONSTANT;
    return a->op >= T_EQ || a->op == T_CALL || !has_constant || a->operands[1] == b->operands[1];
}

static void name_on_side(Widening *w, int side, Value name, Value value) {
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

static const Pattern *pattern_of(Widening *w, Value old, Value new, unsigned bits, unsigned depth) {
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

static int by_width(const void *first, const void *second) {
    const Column *a = first;
    const Column *b = second;
    return a->width != b->width ? COMPARE(a->width, b->width) : COMPARE(a->number, b->number);
}

/* A count of all rounds so far is then a sum of the counters of the loops, each with its own bounds. */
static void put_narrow_columns_first(Widening *w) {
    VEC_EACH (column, w->columns) {
        Extremes old = linear_extremes(w->terms, &column->rest[OLD]);
        Extremes new = linear_extremes(w->terms, &column->rest[NEW]);
        column->width = MAX(old.high, new.high) - MIN(old.low, new.low);
    }
    if (w->slot_columns) qsort(w->columns.at, w->slot_columns, sizeof(Column), by_width);
    int *places = NEW_ARRAY(w->arena, int, w->columns.count);
    VEC_EACH (column, w->columns) places[column->number] = (int)(column - w->columns.at);
    VEC_EACH (pattern, w->patterns)
        if ((*pattern)->column != NO_COLUMN) (*pattern)->column = places[(*pattern)->column];
}

/* Each atom of each side may take any value, and so may the weight of the difference of the constants. */
static Lattice span_columns(Widening *w) {
    Lattice lattice = {.columns = w->columns.count};
    Map rows = {0};
    for (size_t column = 0; column < w->columns.count; column++)
        for (int side = OLD; side < SIDES; side++) {
            const Linear *rest = &w->columns.at[column].rest[side];
            for (unsigned index = 0; index <= rest->count; index++) {
                Addend addend = index < rest->count ? rest->at[index] : (Addend){0, rest->constant};
                uint32_t *row = map_slot(w->arena, &rows, KEY(side, addend.atom));
                if (!*row) {
                    VEC_PUSH(w->arena, lattice.rows, NEW_ARRAY(w->arena, int64_t, lattice.columns));
                    *row = (uint32_t)lattice.rows.count;
                }
                g_assert(lattice.rows.at);
                lattice.rows.at[*row - 1][column] = addend.factor;
            }
        }
    lattice_reduce(&lattice);
    bool *are_rings = NEW_ARRAY(w->arena, bool, lattice.columns);
    for (size_t column = 0; column < lattice.columns; column++) are_rings[column] = w->columns.at[column].is_ring;
    if (w->unknowns->uncouples_counters) lattice_uncouple(w->arena, &lattice, are_rings);
    return lattice;
}

/* The multiple of a row that one side has, once the rows above it are taken away. */
static Linear weight_on(Widening *w, const Lattice *lattice, size_t row, int side) {
    size_t pivot = lattice_pivot(lattice, row);
    const int64_t *numbers = lattice->rows.at[row];
    Linear weight = w->columns.at[pivot].rest[side];
    weight.constant = (int64_t)signed_quotient(weight.constant, numbers[pivot]);
    for (unsigned index = 0; index < weight.count; index++)
        weight.at[index].factor = (int64_t)signed_quotient(weight.at[index].factor, numbers[pivot]);
    for (size_t column = pivot; column < lattice->columns; column++)
        if (numbers[column])
            w->has_failed |=
                !linear_add(&w->columns.at[column].rest[side], &weight, (int64_t) - (uint64_t)numbers[column]);
    return weight;
}

/* Whether `sign` times the weight is at most `bound`, for all that a side stands for. */
static bool is_at_most(Widening *w, int side, const Linear *weight, int sign, __int128_t bound) {
    Extremes extremes = linear_extremes(w->terms, weight);
    if ((sign > 0 ? extremes.high : -extremes.low) <= bound) return true;
    if (!lies_within(extremes, INT64_MIN / 2, INT64_MAX / 2)) return false;
    Value signed_weight = apply_to(w->terms, T_MUL, linear_value(w->terms, weight), (uint64_t)(int64_t)sign);
    Value exceeds = apply(w->terms, T_SLT, known((uint64_t)bound), signed_weight);
    return !integers_allow(w->unknowns->integers, w->sides[side].conditions, exceeds);
}

static bool may_grow(const Widening *w, const Linear *weight) {
    EACH_ADDEND (addend, weight)
        if (is_counter(term_at(w, addend->atom))) return true;
    return !weight->count;
}

/* A counter that no condition speaks of would pass one bound after another. */
static bool may_be_limited(Widening *w, const Linear *weight) {
    Indexes leaves = {0};
    VEC_EACH (condition, *w->sides[NEW].conditions) term_leaves(w->terms, w->arena, *condition, &leaves);
    bool has_counter = false;
    EACH_ADDEND (addend, weight) {
        if (!is_counter(term_at(w, addend->atom))) continue;
        if (lists_register(&leaves, addend->atom)) return true;
        has_counter = true;
    }
    return !has_counter;
}

/* The value that a row changes by the least is most likely the loop's own counter. */
typedef struct {
    int64_t stride, origin; /* it is origin + stride * weight, or the negative of that */
    bool is_ring;
    const int64_t *row;
} Scale;

static Scale scale_of(const Widening *w, const Lattice *lattice, size_t row) {
    Scale scale = {.stride = LARGEST_STRIDE, .row = lattice->rows.at[row]};
    for (size_t column = 0; column < lattice->columns; column++) {
        int64_t number = lattice->rows.at[row][column];
        int64_t origin = w->columns.at[column].origins.at[0];
        if (origin < -LARGEST_BOUND || origin > LARGEST_BOUND / 2) origin = 0;
        if (number && number > -scale.stride && number < scale.stride)
            scale = (Scale){ABS(number), number < 0 ? -origin : origin, w->columns.at[column].is_ring, scale.row};
    }
    return scale;
}

/* The nearest bound past `held` at which a value with the counter's own stride comes to zero, or -1 if there is none.
 */
static __int128_t nearest_zero(const Widening *w, Scale scale, int sign, __int128_t held) {
    __int128_t nearest = -1;
    for (size_t column = 0; column < w->columns.count; column++) {
        if (magnitude(scale.row[column]) != (uint64_t)scale.stride) continue;
        VEC_EACH (origin, w->columns.at[column].origins) {
            __int128_t room = (__int128_t)*origin * (scale.row[column] < 0 ? sign : -sign);
            __int128_t bound = room / scale.stride;
            if (room < 0 || room > LARGEST_STRIDE || bound <= held) continue;
            if (nearest < 0 || bound < nearest) nearest = bound;
        }
    }
    return nearest;
}

/* The weight at which the first of the row's counts passes 2^31. What grows much faster is taken for an address. */
static __int128_t cap_of(const Widening *w, Scale scale, int sign) {
    int64_t fastest = scale.stride;
    for (size_t column = 0; column < w->columns.count; column++) {
        uint64_t stride = magnitude(scale.row[column]);
        if (stride <= (uint64_t)(MOST_COUNTS_A_ROUND * scale.stride)) fastest = MAX(fastest, (int64_t)stride);
    }
    /* Below zero it stops well short, since a difference of 2^31 between two constants would change its sign. */
    return ((sign > 0 ? INT32_MAX : LARGEST_STRIDE) - sign * scale.origin) / fastest;
}

/* A bound on `sign` times the weight that holds on both sides, or else one above LARGEST_BOUND. Bounds that have grown
 * once will again, so the counter's go straight to zero, or to the longest loop that the inputs allow. */
static __int128_t find_bound(Widening *w, const Linear weights[SIDES], int sign, Scale scale) {
    Extremes old = linear_extremes(w->terms, &weights[OLD]);
    Extremes new = linear_extremes(w->terms, &weights[NEW]);
    __int128_t held = sign > 0 ? old.high : -old.low;
    if (held > LARGEST_BOUND || is_at_most(w, NEW, &weights[NEW], sign, held)) return held;
    __int128_t reached = sign > 0 ? new.high : -new.low;
    bool has_grown = weights[OLD].count && may_grow(w, &weights[OLD]) && reached > LONGEST_RING;
    if (!has_grown && !may_grow(w, &weights[NEW])) return reached;
    __int128_t zero = w->unknowns->uncouples_counters ? nearest_zero(w, scale, sign, held) : -1;
    if (zero >= 0 && is_at_most(w, NEW, &weights[NEW], sign, zero)) return zero;
    __int128_t rounds = w->unknowns->most_rounds;
    const __int128_t limits[] = {0, (__int128_t)2 * w->unknowns->most_wins, MIN(rounds, LARGEST_STRIDE),
                                 MIN(rounds * scale.stride, LARGEST_STRIDE), rounds > LARGEST_STRIDE ? INT32_MAX : 0};
    bool is_guess_broken =
        held >= MIN(rounds, LARGEST_STRIDE) / scale.stride - MOST_AHEAD && !may_be_limited(w, &weights[NEW]);
    for (size_t index = 0; index < LENGTH(limits) && !is_guess_broken; index++) {
        __int128_t room = limits[index] - sign * scale.origin;
        __int128_t bound = room / scale.stride;
        if (room >= 0 && bound > held && is_at_most(w, NEW, &weights[NEW], sign, bound)) return bound;
    }
    __int128_t cap = cap_of(w, scale, sign);
    bool is_capped = w->unknowns->caps >= (scale.is_ring ? CAPS_RINGS : CAPS_ALL) && held <= cap &&
                     reached <= cap + MOST_AHEAD + (rounds < LARGEST_STRIDE ? rounds : 0);
    return is_capped ? cap : LARGEST_BOUND + 1;
}

/* A counter with no bounds is any 64-bit word, and so wraps as the registers do. */
static void add_counter(Widening *w, const Lattice *lattice, size_t row) {
    Linear weights[] = {weight_on(w, lattice, row, OLD), weight_on(w, lattice, row, NEW)};
    Scale scale = scale_of(w, lattice, row);
    __int128_t high = find_bound(w, weights, 1, scale);
    __int128_t low = high > LARGEST_BOUND ? 0 : -find_bound(w, weights, -1, scale);
    bool is_bounded = high <= LARGEST_BOUND && low >= -LARGEST_BOUND;
    uint64_t start = is_bounded ? (uint64_t)low : 0;
    Value counter = counter_value(w->unknowns, (uint32_t)row, is_bounded ? (uint64_t)(high - low) : UINT64_MAX);
    for (int side = OLD; side < SIDES && counter.term; side++)
        name_on_side(w, side, counter, apply_to(w->terms, T_SUB, linear_value(w->terms, &weights[side]), start));
    Linear weight = linear_of(w->terms, apply_to(w->terms, T_ADD, counter, start));
    for (size_t column = 0; column < lattice->columns; column++)
        if (lattice->rows.at[row][column])
            w->has_failed |= !linear_add(&w->columns.at[column].wide, &weight, lattice->rows.at[row][column]);
}

static Value build(Widening *w, const Pattern *given) {
    Pattern *pattern = (Pattern *)given;
    if (pattern->is_built) return pattern->built;
    if (pattern->unblurred) return apply(w->terms, T_ADD, build(w, pattern->unblurred), hidden_zero(w->unknowns));
    Value sum = linear_value(w->terms, &pattern->base);
    if (pattern->column != NO_COLUMN)
        sum = apply(w->terms, T_ADD, sum, linear_value(w->terms, &w->columns.at[pattern->column].wide));
    VEC_EACH (part, pattern->parts) {
        Value operands[3] = {0};
        for (int index = 0; index < 3 && part->operands[index]; index++)
            operands[index] = build(w, part->operands[index]);
        Value atom = part->operands[0] ? term_like(w->terms, part->model, operands) : part->tile;
        sum = apply(w->terms, T_ADD, sum, apply_to(w->terms, T_MUL, atom, (uint64_t)part->factor));
    }
    pattern->is_built = true;
    return pattern->built = apply_to(w->terms, T_ADD, truncated(w->terms, sum, pattern->bits), pattern->offset);
}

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
    if (w->unknowns->uncouples_counters) put_narrow_columns_first(w);
    Lattice lattice = span_columns(w);
    for (size_t row = 0; row < lattice.rows.count; row++) add_counter(w, &lattice, row);
    for (size_t index = 0; index < old->slots.count; index++) {
        Slot slot = old->slots.at[index];
        if (patterns[index]) {
            slot.value = build(w, patterns[index]);
            w->has_failed = w->has_failed || !comes_back_on_both(w, index, slot.value);
        } else {
            w->is_renamed[index] = renames_slot(w, index, &slot.value);
            w->has_failed |= !w->is_renamed[index];
        }
        slot.changes += slot.changes < MOST_CHANGES && !same_value(slot.value, old->slots.at[index].value);
        VEC_PUSH(arena, wide->slots, slot);
    }
    VEC_EACH (fact, facts) {
        Value condition = w->has_failed ? known(0) : build(w, fact->pattern);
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
