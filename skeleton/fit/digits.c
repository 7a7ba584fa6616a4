/* Fits a function of one variable x as a weighted sum of its digits in some mixed radix.
 *
 * Cut the axis into blocks of one length. If the values rise at the same slope within every block, they are that slope
 * times `x % length`, plus a function of `x / length`, which is fitted in the same way. The places where the slope
 * breaks tell where the blocks may start. */
#include "skeleton/fit/fit.h"

#include <assert.h>
#include <glib.h>

enum { MOST_CUTS = 3, LONGEST_GUESS = 16, SHORT_RUN = 5 };

typedef struct {
    int64_t x, y;
} Pair;
typedef VEC(Pair) Pairs; /* by rising x */

/* Block `(x + offset) / length`. */
typedef struct {
    int64_t length, offset;
} Blocks;
typedef VEC(Blocks) Guesses;

/* Rounded, if it is not whole. */
static int64_t slope_at(const Pair *pair) {
    assert(pair[0].x < pair[1].x);
    return minus(pair[1].y, pair[0].y) / (pair[1].x - pair[0].x);
}

static bool keeps_slope(const Pair *pair, int64_t slope) {
    return minus(pair[1].y, pair[0].y) == times(slope, pair[1].x - pair[0].x);
}

/* The first pair after `from` that is not reached at this slope, or the count. */
static size_t next_break(Pairs pairs, size_t from, int64_t slope) {
    while (from + 1 < pairs.count && keeps_slope(&pairs.at[from], slope)) from++;
    return from + 1;
}

static const Formula *fit_line(Arena *arena, Pairs pairs, const Formula *x) {
    assert(pairs.at);
    int64_t slope = pairs.count > 1 ? slope_at(pairs.at) : 0;
    if (next_break(pairs, 0, slope) < pairs.count) return NULL;
    int64_t start = minus(pairs.at[0].y, times(slope, pairs.at[0].x));
    return formula_sum(arena, formula_constant(arena, start), formula_scaled(arena, slope, x));
}

static void guess(Arena *arena, Guesses *guesses, int64_t length, int64_t start) {
    if (length < 2) return;
    Blocks blocks = {length, (length - start % length) % length};
    VEC_EACH (known, *guesses)
        if (known->length == blocks.length && known->offset == blocks.offset) return;
    VEC_PUSH(arena, *guesses, blocks);
}

static Guesses guess_blocks(Arena *arena, Pairs pairs) {
    Guesses guesses = {0};
    int64_t longest = MIN(VEC_LAST(pairs).x - pairs.at[0].x, LONGEST_GUESS);
    for (int64_t length = 2; length <= longest; length++) guess(arena, &guesses, length, 0);
    /* The second block starts at the first break, unless the first block has only one pair. */
    size_t starts[] = {next_break(pairs, 0, slope_at(pairs.at)), 1};
    for (size_t *start = starts; start < starts + LENGTH(starts); start++) {
        int64_t x = pairs.at[*start].x;
        guess(arena, &guesses, x, 0);
        for (int64_t length = 2; length <= longest; length++) guess(arena, &guesses, length, x);
        if (*start + 1 == pairs.count) continue;
        size_t end = next_break(pairs, *start, slope_at(&pairs.at[*start]));
        if (end < pairs.count) guess(arena, &guesses, pairs.at[end].x - x, x);
    }
    return guesses;
}

static int64_t block_of(Blocks blocks, const Pair *pair) { return (pair->x + blocks.offset) / blocks.length; }

/* Finds the slope within the blocks, and the value at the start of each. */
static bool cut(Arena *arena, Pairs pairs, Blocks blocks, int64_t *slope, Pairs *starts) {
    bool has_slope = false;
    *slope = 0;
    for (const Pair *pair = pairs.at; pair < &VEC_LAST(pairs); pair++) {
        if (block_of(blocks, pair) != block_of(blocks, pair + 1)) continue;
        if (!has_slope) *slope = slope_at(pair);
        has_slope = true;
        if (!keeps_slope(pair, *slope)) return false;
    }
    VEC_EACH (pair, pairs) {
        int64_t x = pair->x + blocks.offset;
        Pair start = {x / blocks.length, minus(pair->y, times(*slope, x % blocks.length))};
        if (!starts->count || VEC_LAST(*starts).x != start.x) VEC_PUSH(arena, *starts, start);
    }
    return true;
}

/* Two blocks always fit, so one with a single pair is more likely an exception than a digit. */
static bool is_exception(Pairs pairs, Blocks blocks, Pairs starts) {
    if (starts.count != 2) return false;
    return block_of(blocks, &pairs.at[1]) != starts.at[0].x || block_of(blocks, &VEC_LAST(pairs) - 1) != starts.at[1].x;
}

static const Formula *fit_with_cuts(Arena *arena, Pairs pairs, const Formula *x, unsigned cuts) {
    const Formula *best = fit_line(arena, pairs, x);
    if (best || !cuts) return best;
    Guesses guesses = guess_blocks(arena, pairs);
    VEC_EACH (blocks, guesses) {
        int64_t slope;
        Pairs starts = {0};
        if (!cut(arena, pairs, *blocks, &slope, &starts)) continue;
        bool is_short_run = x->kind == NODE_VARIABLE && x->number >= FIRST_COUNTER && VEC_LAST(pairs).x < SHORT_RUN;
        if (!is_short_run && is_exception(pairs, *blocks, starts)) continue;
        /* Scattered pairs can be cut in any way, and none is worth cutting again. */
        bool has_shrunk = 4 * starts.count <= 3 * pairs.count;
        const Formula *shifted = formula_with(arena, x, NODE_PLUS, blocks->offset);
        const Formula *block = formula_with(arena, shifted, NODE_QUOTIENT, blocks->length);
        const Formula *high = fit_with_cuts(arena, starts, block, has_shrunk ? cuts - 1 : 0);
        if (!high) continue;
        const Formula *low = formula_scaled(arena, slope, formula_with(arena, shifted, NODE_REMAINDER, blocks->length));
        best = simpler(best, formula_sum(arena, low, high));
    }
    return best;
}

const Formula *fit_digits(Arena *arena, Samples samples, unsigned variable) {
    sort_into_lines(samples, variable);
    Pairs pairs = {0};
    VEC_EACH (sample, samples) VEC_PUSH(arena, pairs, (Pair){sample->at.of[variable], sample->value});
    const Formula *x = formula_variable(arena, variable);
    /* A cut has three free numbers, so a few samples would fit by chance. */
    size_t most_cuts = MIN(MAX(pairs.count / 3, 1), MOST_CUTS);
    const Formula *found = NULL;
    for (unsigned cuts = 0; cuts <= most_cuts && !found; cuts++) found = fit_with_cuts(arena, pairs, x, cuts);
    return found;
}
