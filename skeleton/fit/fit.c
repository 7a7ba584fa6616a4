/* Finds a readable formula for samples, by trying ever more general forms:
 *
 *   1. a constant;
 *   2. a sum of formulas for separate variables;
 *   3. one piece: digits, a ring, or a choice between two constants;
 *   4. a table that repeats;
 *   5. one of those, but for the first or last few rounds;
 *   6. a choice between the formulas of two halves.
 *
 * The size of the first five does not grow with the number of samples. The last always succeeds. */
#include "skeleton/fit/fit.h"

#include <assert.h>
#include <glib.h>

enum { LONGEST_PERIOD = 256 };
/* Effort is counted in samples that the strategies are given. Once it is spent, only halving goes on. */
enum { EFFORT_PER_SAMPLE = 12, LEAST_EFFORT = 4000, EFFORT_PER_TRY = 20 };

typedef enum { FIT_NUMBER, FIT_CHOICE, FIT_CONDITION } Goal;

typedef struct {
    Arena *arena; /* for this fit alone */
    Goal goal;
    int64_t bound; /* of intermediate results */
    int64_t effort_left;
} Fitting;

/* These take any samples. fit_compact tries only the first four forms, and may return NULL. */
typedef const Formula *Fitter(Fitting *fitting, Samples samples);
static Fitter fit_any, fit_compact;

/* ---- Which formula is better ---- */

/* A choice costs more than its size: `base + 8 * (i % 2)` says more than `(i == 1 -> a : b)` does. */
enum { CHOICE_COST = 4, SUBTRACTION_COST = 3, OFFSET_COST = 2, CHEAPEST_CHOICE = 6 + CHOICE_COST };

size_t reading_cost(const Formula *formula) {
    if (!formula) return 0;
    size_t cost = 1 + reading_cost(formula->condition) + reading_cost(formula->left) + reading_cost(formula->right);
    if (formula->kind == NODE_CHOICE) cost += CHOICE_COST;
    if (formula->kind == NODE_MINUS && formula->right->kind != NODE_CONSTANT) cost += SUBTRACTION_COST;
    if (formula->kind == NODE_QUOTIENT && formula->left->kind == NODE_PLUS) cost += OFFSET_COST;
    return cost;
}

const Formula *simpler(const Formula *first, const Formula *second) {
    if (!first || !second) return first ? first : second;
    return reading_cost(second) < reading_cost(first) ? second : first;
}

/* The formula, unless its arithmetic overflows. */
static const Formula *checked(const Fitting *fitting, const Formula *formula, Samples samples) {
    if (!formula) return NULL;
    VEC_EACH (sample, samples)
        if (!formula_gives(formula, sample, fitting->bound)) return NULL;
    return formula;
}

static bool can_afford(Fitting *fitting, Samples samples) {
    if (fitting->effort_left <= 0) return false;
    fitting->effort_left -= EFFORT_PER_TRY + (int64_t)samples.count;
    return true;
}

/* ---- Sums ---- */

static const Formula *fit_separately(Fitting *fitting, Samples samples, const Extent *extent, Fitter *fit_part) {
    if (fitting->goal != FIT_NUMBER || extent->variable_count < 2) return NULL;
    for (unsigned index = 0; index < extent->variable_count; index++) {
        Samples own;
        Samples others;
        if (!separate_variable(fitting->arena, samples, extent->variables[index], &own, &others)) continue;
        const Formula *first = fit_part(fitting, own);
        const Formula *rest = first ? fit_part(fitting, others) : NULL;
        return rest ? checked(fitting, formula_sum(fitting->arena, first, rest), samples) : NULL;
    }
    return NULL;
}

/* ---- One piece ---- */

static const Formula *fit_two_values(Fitting *fitting, Samples samples, const Extent *extent) {
    Arena *arena = fitting->arena;
    if (fitting->goal == FIT_CONDITION) return fit_comparisons(arena, samples, 1);
    size_t least_count = 0;
    VEC_EACH (sample, samples) {
        if (sample->value != extent->least && sample->value != extent->most) return NULL;
        least_count += sample->value == extent->least;
    }
    /* The exception comes first. */
    bool is_least_rare = 2 * least_count <= samples.count;
    int64_t rare = is_least_rare ? extent->least : extent->most;
    int64_t usual = is_least_rare ? extent->most : extent->least;
    const Formula *condition = fit_comparisons(arena, samples, rare);
    if (!condition) return NULL;
    return formula_choice(arena, condition, formula_constant(arena, rare), formula_constant(arena, usual));
}

/* In terms of `rounds * outer + inner`, which counts on from one round of the outer variable to the next. */
static const Formula *fit_running(Fitting *fitting, Samples samples, const Extent *extent, unsigned outer,
                                  unsigned inner) {
    Arena *arena = fitting->arena;
    int64_t rounds = (int64_t)extent->high.of[inner] + 1;
    if (rounds * ((int64_t)extent->high.of[outer] + 1) > INT32_MAX) return NULL;
    Samples joined = copied_samples(arena, samples);
    VEC_EACH (sample, joined) {
        sample->at.of[inner] += (int32_t)rounds * sample->at.of[outer];
        sample->at.of[outer] = 0;
    }
    const Formula *formula = fit_compact(fitting, joined);
    if (!formula) return NULL;
    const Formula *before = formula_scaled(arena, rounds, formula_variable(arena, outer));
    return formula_substituted(arena, formula, inner, formula_sum(arena, before, formula_variable(arena, inner)));
}

static const Formula *fit_any_running(Fitting *fitting, Samples samples, const Extent *extent) {
    if (extent->variable_count < 2) return NULL;
    unsigned outermost = extent->variables[0];
    unsigned outer = extent->variables[extent->variable_count - 2];
    unsigned inner = extent->variables[extent->variable_count - 1];
    const Formula *formula = fit_running(fitting, samples, extent, outer, inner);
    /* A loop that strides over the grid, or over the warps. */
    if (!formula && outermost < FIRST_COUNTER && inner >= FIRST_COUNTER)
        formula = fit_running(fitting, samples, extent, inner, outermost);
    return formula;
}

static const Formula *fit_piece(Fitting *fitting, Samples samples, const Extent *extent) {
    const Formula *best = NULL;
    if (fitting->goal == FIT_NUMBER) {
        if (extent->variable_count == 1)
            best = checked(fitting, fit_digits(fitting->arena, samples, extent->variables[0]), samples);
        if (best && reading_cost(best) < CHEAPEST_CHOICE) return best;
        best = simpler(checked(fitting, fit_ring(fitting->arena, samples), samples), best);
    }
    return simpler(fit_two_values(fitting, samples, extent), best);
}

/* ---- Tables that repeat ---- */

/* Moving `length` along the variable adds `drift` to the value. */
typedef struct {
    int32_t length;
    int64_t drift;
} Period;

static Period step_between(const Sample *from, const Sample *to, unsigned variable) {
    return (Period){to->at.of[variable] - from->at.of[variable], minus(to->value, from->value)};
}

/* Whether every line repeats after `count` samples, and one of them does so in full. */
static bool repeats_after(Samples lines, unsigned variable, size_t count, Period *period) {
    size_t repeated = 0;
    size_t most_repeated = 0;
    for (const Sample *sample = lines.at; sample + count < lines.at + lines.count; sample++) {
        if (!are_in_line(sample, sample + count, variable)) {
            repeated = 0;
            continue;
        }
        Period step = step_between(sample, sample + count, variable);
        if (!most_repeated) *period = step;
        if (step.length != period->length || step.drift != period->drift) return false;
        repeated++;
        most_repeated = MAX(most_repeated, repeated);
    }
    return most_repeated >= count;
}

static const Formula *fit_one_period(Fitting *fitting, Samples samples, unsigned variable, Period period) {
    Arena *arena = fitting->arena;
    Samples once = copied_samples(arena, samples);
    VEC_EACH (sample, once) {
        sample->value = minus(sample->value, times(period.drift, sample->at.of[variable] / period.length));
        sample->at.of[variable] %= period.length;
    }
    if (!merge_samples(&once)) return NULL;
    const Formula *x = formula_variable(arena, variable);
    const Formula *place = formula_with(arena, x, NODE_REMAINDER, period.length);
    const Formula *table = formula_substituted(arena, fit_any(fitting, once), variable, place);
    if (!period.drift) return table;
    const Formula *laps = formula_with(arena, x, NODE_QUOTIENT, period.length);
    return formula_sum(arena, table, formula_scaled(arena, period.drift, laps));
}

static const Formula *fit_periodic(Fitting *fitting, Samples samples, const Extent *extent) {
    for (unsigned index = extent->variable_count; index--;) {
        unsigned variable = extent->variables[index];
        size_t span = (size_t)extent->high.of[variable] - (size_t)extent->low.of[variable] + 1;
        sort_into_lines(samples, variable);
        for (size_t count = 2; count <= MIN(span / 2, LONGEST_PERIOD); count++) {
            Period period = {0};
            if (!repeats_after(samples, variable, count, &period)) continue;
            if (period.drift && fitting->goal != FIT_NUMBER) break;
            return fit_one_period(fitting, samples, variable, period);
        }
    }
    return NULL;
}

/* The forms whose size is bounded, for essential samples. */
static const Formula *fit_bounded(Fitting *fitting, Samples samples, const Extent *extent, Fitter *fit_part) {
    const Formula *formula = fit_separately(fitting, samples, extent, fit_part);
    if (!formula) formula = fit_piece(fitting, samples, extent);
    if (!formula) formula = checked(fitting, fit_any_running(fitting, samples, extent), samples);
    if (!formula) formula = checked(fitting, fit_periodic(fitting, samples, extent), samples);
    return formula;
}

static bool is_constant(Samples samples) {
    VEC_EACH (sample, samples)
        if (sample->value != samples.at[0].value) return false;
    return true;
}

static const Formula *fit_compact(Fitting *fitting, Samples samples) {
    if (is_constant(samples)) return formula_constant(fitting->arena, samples.at[0].value);
    if (!can_afford(fitting, samples)) return NULL;
    samples = essential_samples(fitting->arena, samples);
    Extent extent = extent_of(samples);
    return fit_bounded(fitting, samples, &extent, fit_compact);
}

/* ---- Choices ---- */

static int by_variable(const void *a, const void *b, void *variable) {
    unsigned index = *(unsigned *)variable;
    return COMPARE(((const Sample *)a)->at.of[index], ((const Sample *)b)->at.of[index]);
}

static void sort_by(Samples samples, unsigned variable) {
    for (size_t index = 1; index < samples.count; index++) {
        if (by_variable(&samples.at[index - 1], &samples.at[index], &variable) <= 0) continue;
        qsort_r(samples.at, samples.count, sizeof(Sample), by_variable, &variable);
        return;
    }
}

/* Where each value of the variable starts, in samples that are in its order. */
static Indexes starts_of(Arena *arena, Samples samples, unsigned variable) {
    Indexes starts = {0};
    for (uint32_t index = 0; index < samples.count; index++)
        if (!index || samples.at[index].at.of[variable] != samples.at[index - 1].at.of[variable])
            VEC_PUSH(arena, starts, index);
    return starts;
}

static Samples before(Samples samples, size_t cut) { return (Samples){samples.at, cut, 0}; }
static Samples from(Samples samples, size_t cut) { return (Samples){samples.at + cut, samples.count - cut, 0}; }

/* The condition that holds before the cut, for samples in order of the variable. */
static const Formula *is_before(Arena *arena, Samples samples, unsigned variable, size_t cut) {
    const Formula *x = formula_variable(arena, variable);
    int32_t first = samples.at[0].at.of[variable];
    if (samples.at[cut - 1].at.of[variable] == first) return formula_with(arena, x, NODE_EQUAL, first);
    return formula_with(arena, x, NODE_LESS, samples.at[cut].at.of[variable]);
}

static const Formula *choose(Fitting *fitting, const Formula *condition, const Formula *yes, const Formula *no) {
    int64_t truth;
    if (fitting->goal == FIT_CONDITION && formula_is_constant(no, &truth) && !truth)
        return yes->kind == NODE_CONSTANT ? condition : formula_binary(fitting->arena, condition, NODE_AND, yes);
    if (fitting->goal == FIT_CONDITION && formula_is_constant(yes, &truth) && truth)
        return formula_binary(fitting->arena, condition, NODE_OR, no);
    return formula_choice(fitting->arena, condition, yes, no);
}

/* Pipelines fill and drain, so the rounds at either end are often the only irregular ones. */
static const Formula *fit_peeled(Fitting *fitting, Samples samples, unsigned variable) {
    static const int peeled_rounds[] = {1, -1, 2, -2, 3, 4, 8}; /* negative for the last ones */
    if (fitting->effort_left <= 0) return NULL;
    sort_by(samples, variable);
    Indexes starts = starts_of(fitting->arena, samples, variable);
    assert(starts.at);
    int rounds = (int)starts.count;
    for (const int *peeled = peeled_rounds; peeled < peeled_rounds + LENGTH(peeled_rounds); peeled++) {
        if (rounds < 2 * abs(*peeled) + 3) break;
        bool at_start = *peeled > 0;
        size_t cut = starts.at[at_start ? *peeled : rounds + *peeled];
        const Formula *steady = fit_compact(fitting, at_start ? from(samples, cut) : before(samples, cut));
        if (!steady) continue;
        const Formula *condition = is_before(fitting->arena, samples, variable, cut);
        if (at_start) return choose(fitting, condition, fit_any(fitting, before(samples, cut)), steady);
        return choose(fitting, condition, steady, fit_any(fitting, from(samples, cut)));
    }
    return NULL;
}

/* The variable that spans least, as its halves are soonest done with it. */
static unsigned narrowest_variable(const Extent *extent) {
    assert(extent->variable_count); /* or two samples at one point disagree */
    unsigned narrowest = extent->variables[0];
    for (unsigned index = 1; index < extent->variable_count; index++) {
        unsigned variable = extent->variables[index];
        int32_t span = extent->high.of[variable] - extent->low.of[variable];
        if (span < extent->high.of[narrowest] - extent->low.of[narrowest]) narrowest = variable;
    }
    return narrowest;
}

/* The cut nearest to the middle that parts no samples at one place, nor a run of one value in a plain list. */
static size_t middle_cut(Samples samples, unsigned variable, bool is_list) {
    for (size_t distance = 0;; distance++) {
        assert(distance <= samples.count / 2);
        size_t cuts[] = {samples.count / 2 - distance, samples.count / 2 + distance};
        for (size_t *cut = cuts; cut < cuts + LENGTH(cuts); cut++) {
            if (*cut == 0 || *cut == samples.count) continue;
            const Sample *next = &samples.at[*cut];
            if (is_list ? next[-1].value != next->value : next[-1].at.of[variable] != next->at.of[variable])
                return *cut;
        }
    }
}

static const Formula *fit_halves(Fitting *fitting, Samples samples);

/* Any line goes through two samples, and would only hide that they are entries of a table. */
static const Formula *fit_half(Fitting *fitting, Samples samples) {
    return samples.count > 2 || is_constant(samples) ? fit_any(fitting, samples) : fit_halves(fitting, samples);
}

static const Formula *fit_halves(Fitting *fitting, Samples samples) {
    Extent extent = extent_of(samples);
    unsigned variable = narrowest_variable(&extent);
    sort_by(samples, variable);
    size_t cut = middle_cut(samples, variable, extent.variable_count == 1);
    const Formula *condition = is_before(fitting->arena, samples, variable, cut);
    const Formula *first = fit_half(fitting, before(samples, cut));
    return choose(fitting, condition, first, fit_half(fitting, from(samples, cut)));
}

static const Formula *fit_any(Fitting *fitting, Samples samples) {
    if (is_constant(samples)) return formula_constant(fitting->arena, samples.at[0].value);
    if (!can_afford(fitting, samples)) return fit_halves(fitting, samples);
    samples = essential_samples(fitting->arena, samples);
    Extent extent = extent_of(samples);
    const Formula *formula = fit_bounded(fitting, samples, &extent, fit_any);
    for (unsigned index = extent.variable_count; index-- && !formula;)
        formula = fit_peeled(fitting, samples, extent.variables[index]);
    return formula ? formula : fit_halves(fitting, samples);
}

/* ---- The entry points ---- */

/* A value that is 0 or 1 by turns is a parity, even if the run ends before it comes round again. */
static const Formula *fit_parity(Fitting *fitting, Samples samples) {
    VEC_EACH (sample, samples)
        if (sample->value != 0 && sample->value != 1) return NULL;
    samples = essential_samples(fitting->arena, samples);
    Extent extent = extent_of(samples);
    if (extent.variables[extent.variable_count - 1] < FIRST_COUNTER) return NULL;
    const Formula *ring = checked(fitting, fit_ring(fitting->arena, samples), samples);
    return ring ? simpler(ring, fit_two_values(fitting, samples, &extent)) : NULL;
}

static const Formula *fit(Arena *arena, Goal goal, const Sample *given, size_t count) {
    assert(count);
    size_t alike = 1;
    while (alike < count && given[alike].value == given->value) alike++;
    if (alike == count) return formula_constant(arena, given->value);

    Arena *scratch = arena_new();
    Samples samples = {arena_copy(scratch, given, count * sizeof *given), count, count};
    Extent extent = extent_of(samples);
    bool is_narrow = extent.least >= INT32_MIN && extent.most <= INT32_MAX;
    Fitting fitting = {scratch, goal, is_narrow ? INT32_MAX : INT64_MAX,
                       LEAST_EFFORT + EFFORT_PER_SAMPLE * (int64_t)count};
    const Formula *formula = goal == FIT_NUMBER ? fit_parity(&fitting, samples) : NULL;
    if (!formula) formula = fit_any(&fitting, samples);
    formula = formula_copied(arena, formula);
    arena_free(scratch);
    return formula;
}

const Formula *formula_fit(Arena *arena, const Sample *samples, size_t count) {
    return fit(arena, FIT_NUMBER, samples, count);
}

const Formula *formula_fit_choice(Arena *arena, const Sample *samples, size_t count) {
    return fit(arena, FIT_CHOICE, samples, count);
}

const Formula *formula_fit_condition(Arena *arena, const Sample *samples, size_t count) {
    return fit(arena, FIT_CONDITION, samples, count);
}

const Formula *formula_fit_mask(Arena *arena, const Sample *samples, size_t count) {
    const Formula *choice = formula_fit_choice(arena, samples, count);
    if (choice->kind == NODE_CONSTANT) return choice;
    g_autofree Sample *shifts = g_new(Sample, count);
    int64_t pattern = 0;
    for (size_t index = 0; index < count; index++) {
        int64_t mask = samples[index].value;
        if (mask <= 0) return choice;
        int shift = __builtin_ctzll((uint64_t)mask);
        if (pattern && mask >> shift != pattern) return choice;
        pattern = mask >> shift;
        shifts[index] = (Sample){samples[index].at, shift};
    }
    const Formula *shift = formula_fit(arena, shifts, count);
    return simpler(choice, formula_binary(arena, formula_constant(arena, pattern), NODE_SHIFT, shift));
}
