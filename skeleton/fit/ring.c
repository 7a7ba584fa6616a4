/* Fits the slot or the parity of a ring whose position runs on across loops.
 *
 * The position is a weighted sum of the variables, and the value is `base + stride * (position / lap % slots)`. Only
 * the position modulo `lap * slots` matters, so there are few weights to try. They are settled one at a time, from the
 * innermost variable outwards, each by the samples that differ from the first in no variable further out. */
#include "skeleton/fit/fit.h"

#include <glib.h>

enum { MOST_SLOTS = 64, LONGEST_PARITY_LAP = 16, LONGEST_LAP = 4, LEAST_TRIES = 20000 };

typedef struct {
    Extent extent;
    const Point *origin;
    Samples levels[MOST_VARIABLES]; /* like extent.variables: those that this is the outermost to differ in */
    int64_t stride, slots, lap;
    int64_t start; /* the position at the origin */
    int64_t weights[MOST_VARIABLES];
    bool tries_any_weight;
    int64_t tries_left;
} Ring;

static int64_t gcd(int64_t a, int64_t b) { return b ? gcd(b, a % b) : a; }

/* From 0 up to the period, using the weights of `level` and those further in. */
static int64_t position_at(const Ring *ring, const Point *point, unsigned level) {
    int64_t position = ring->start;
    for (; level < ring->extent.variable_count; level++) {
        unsigned variable = ring->extent.variables[level];
        position += ring->weights[level] * (point->of[variable] - ring->origin->of[variable]);
    }
    int64_t period = ring->lap * ring->slots;
    return (position % period + period) % period;
}

static bool level_fits(Ring *ring, unsigned level) {
    VEC_EACH (sample, ring->levels[level])
        if (--ring->tries_left < 0 || position_at(ring, &sample->at, level) / ring->lap != sample->value) return false;
    return --ring->tries_left >= 0;
}

/* The weight with which the position runs on from where the inner loop left it. */
static int64_t running_weight(const Ring *ring, unsigned level) {
    if (level + 1 == ring->extent.variable_count) return 1;
    int64_t rounds = (int64_t)ring->extent.high.of[ring->extent.variables[level + 1]] + 1;
    int64_t weight = ring->weights[level + 1] * rounds;
    return weight <= UINT16_MAX ? weight : weight % (ring->lap * ring->slots);
}

static bool settle_weights(Ring *ring, unsigned unsettled) {
    if (!unsettled) return true;
    unsigned level = unsettled - 1;
    ring->weights[level] = running_weight(ring, level);
    if (level_fits(ring, level) && settle_weights(ring, level)) return true;
    for (int64_t weight = 1; ring->tries_any_weight && weight < ring->lap * ring->slots; weight++) {
        ring->weights[level] = weight;
        if (level_fits(ring, level) && settle_weights(ring, level)) return true;
    }
    return false;
}

static const Formula *ring_formula(Arena *arena, const Ring *ring) {
    const Formula *position = formula_constant(arena, 0);
    for (unsigned level = 0; level < ring->extent.variable_count; level++) {
        const Formula *variable = formula_variable(arena, ring->extent.variables[level]);
        position = formula_sum(arena, position, formula_scaled(arena, ring->weights[level], variable));
    }
    int64_t offset = position_at(ring, &(Point){0}, 0);
    const Formula *laps = formula_with(arena, position, NODE_PLUS, offset % ring->lap);
    laps = formula_with(arena, laps, NODE_QUOTIENT, ring->lap);
    laps = formula_with(arena, laps, NODE_PLUS, offset / ring->lap);
    const Formula *slot = formula_with(arena, laps, NODE_REMAINDER, ring->slots);
    return formula_sum(arena, formula_constant(arena, ring->extent.least), formula_scaled(arena, ring->stride, slot));
}

static const Formula *try_laps(Arena *arena, Ring *ring, Samples samples) {
    int64_t first_slot = (samples.at[0].value - ring->extent.least) / ring->stride;
    int64_t longest = ring->slots == 2 ? LONGEST_PARITY_LAP : LONGEST_LAP;
    /* With free weights, samples that go round less than once would fit by chance. */
    if (ring->tries_any_weight) longest = MIN(longest, (int64_t)samples.count / ring->slots);
    ring->tries_left = LEAST_TRIES + 8 * (int64_t)samples.count;
    const Formula *best = NULL;
    for (ring->lap = 1; ring->lap <= longest && !best; ring->lap++)
        for (ring->start = first_slot * ring->lap; ring->start < (first_slot + 1) * ring->lap; ring->start++)
            if (settle_weights(ring, ring->extent.variable_count)) best = simpler(best, ring_formula(arena, ring));
    return best;
}

const Formula *fit_ring(Arena *arena, Samples samples) {
    Ring ring = {.extent = extent_of(samples), .origin = &samples.at[0].at};
    int64_t range;
    if (__builtin_sub_overflow(ring.extent.most, ring.extent.least, &range)) return NULL;
    ring.stride = range;
    VEC_EACH (sample, samples) {
        ring.stride = gcd(sample->value - ring.extent.least, ring.stride);
        if (range / ring.stride >= MOST_SLOTS) return NULL;
    }
    ring.slots = range / ring.stride + 1;
    VEC_EACH (sample, samples)
        for (unsigned level = 0; level < ring.extent.variable_count; level++) {
            unsigned variable = ring.extent.variables[level];
            if (sample->at.of[variable] == ring.origin->of[variable]) continue;
            VEC_PUSH(arena, ring.levels[level],
                     (Sample){sample->at, (sample->value - ring.extent.least) / ring.stride});
            break;
        }
    const Formula *running = try_laps(arena, &ring, samples);
    if (running) return running;
    ring.tries_any_weight = true;
    return try_laps(arena, &ring, samples);
}
