/* The new counters of a widening, one for each dimension of the lattice that its columns span, and their bounds. */
#include "extract/program/uses.h"
#include "extract/proof/lattice.h"
#include "extract/proof/widening.h"

#include <glib.h>

enum { MOST_AHEAD = 1024, LONGEST_RING = 32, MOST_COUNTS_A_ROUND = 16 };
#define LARGEST_STRIDE (INT64_C(1) << 30)
#define LARGEST_BOUND ((__int128_t)1 << 40)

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
    if (w->unknowns->caps < (scale.is_ring ? CAPS_RINGS : CAPS_ALL)) return LARGEST_BOUND + 1;
    /* One that is already past the first cap may still keep to that of its slowest count. */
    const __int128_t caps[] = {cap_of(w, scale, sign), (INT32_MAX - sign * scale.origin) / scale.stride};
    __int128_t ahead = MOST_AHEAD + (rounds < LARGEST_STRIDE ? rounds : 0);
    for (size_t index = 0; index < LENGTH(caps); index++)
        if (held <= caps[index] && reached <= caps[index] + ahead) return caps[index];
    return LARGEST_BOUND + 1;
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

void widen_columns(Widening *w) {
    if (w->unknowns->uncouples_counters) put_narrow_columns_first(w);
    Lattice lattice = span_columns(w);
    for (size_t row = 0; row < lattice.rows.count; row++) add_counter(w, &lattice, row);
}
