/* Fits a condition as a few comparisons of simple terms with constants.
 *
 * Every comparison of a conjunction holds at all the samples inside it. Of those that do, the one that shuts out most
 * of the other samples is taken, until none is left. A disjunction is the negation of a conjunction for the others. */
#include "skeleton/fit/fit.h"

#include <glib.h>

enum { MOST_COMPARISONS = 4, LARGEST_MODULUS = 16, LONGEST_LAP = 8 };

/* `(weight * outer + inner) / divisor % modulus`. A modulus of 0 is none. */
typedef struct {
    unsigned outer, inner;
    int32_t weight, divisor, modulus;
} Term;
typedef VEC(Term) Terms;

typedef struct {
    Term term;
    NodeKind kind;
    int32_t constant;
} Comparison;

static int32_t term_at(const Term *term, const Point *point) {
    int32_t value = term->weight * point->of[term->outer] + point->of[term->inner];
    if (term->divisor > 1) value /= term->divisor;
    return term->modulus ? value % term->modulus : value;
}

/* A remainder is tried only if the samples go round about twice. */
static void add_remainders(Arena *arena, Terms *terms, Term plain, const Extent *extent) {
    int64_t span = (int64_t)term_at(&plain, &extent->high) - term_at(&plain, &extent->low) + 1;
    for (int32_t modulus = 2; modulus <= LARGEST_MODULUS && 2 * modulus - 1 <= span; modulus++)
        VEC_PUSH(arena, *terms, (Term){plain.outer, plain.inner, plain.weight, 1, modulus});
    for (int32_t lap = 2; lap <= LONGEST_LAP && 3 * lap <= span; lap++)
        VEC_PUSH(arena, *terms, (Term){plain.outer, plain.inner, plain.weight, lap, 2});
}

/* The simplest first. */
static Terms terms_for(Arena *arena, const Extent *extent) {
    Terms terms = {0};
    const unsigned *variables = extent->variables;
    for (unsigned index = 0; index < extent->variable_count; index++)
        VEC_PUSH(arena, terms, (Term){.inner = variables[index], .divisor = 1});
    for (unsigned index = 0; index < extent->variable_count; index++)
        add_remainders(arena, &terms, terms.at[index], extent);
    /* The count of an inner loop's rounds over all rounds of the outer one. */
    for (unsigned index = 1; index < extent->variable_count; index++) {
        unsigned outer = variables[index - 1];
        int64_t rounds = (int64_t)extent->high.of[variables[index]] + 1;
        if (outer < FIRST_COUNTER || rounds * ((int64_t)extent->high.of[outer] + 1) > INT32_MAX) continue;
        Term running = {outer, variables[index], (int32_t)rounds, 1, 0};
        VEC_PUSH(arena, terms, running);
        add_remainders(arena, &terms, running, extent);
    }
    return terms;
}

static bool holds(const Comparison *comparison, const Point *point) {
    int32_t value = term_at(&comparison->term, point);
    switch (comparison->kind) {
    case NODE_EQUAL: return value == comparison->constant;
    case NODE_UNEQUAL: return value != comparison->constant;
    case NODE_LESS: return value < comparison->constant;
    default: return value >= comparison->constant;
    }
}

typedef struct {
    Comparison comparison;
    size_t shut_out;
} Candidate;

static void consider(Candidate *best, Comparison comparison, Samples outside) {
    size_t shut_out = 0;
    VEC_EACH (sample, outside) shut_out += !holds(&comparison, &sample->at);
    if (shut_out > best->shut_out) *best = (Candidate){comparison, shut_out};
}

static void consider_term(Candidate *best, Term term, Samples inside, Samples outside) {
    int32_t least = INT32_MAX;
    int32_t most = 0;
    int32_t unwanted = term_at(&term, &outside.at[0].at);
    bool meets_unwanted = false;
    VEC_EACH (sample, inside) {
        int32_t value = term_at(&term, &sample->at);
        least = MIN(least, value);
        most = MAX(most, value);
        meets_unwanted |= value == unwanted;
    }
    /* A pipeline of two stages waits from `i >= 2` on, even in a run that ends with that round. */
    bool counts_rounds = term.inner >= FIRST_COUNTER && !term.modulus;
    if (least == most && !counts_rounds) consider(best, (Comparison){term, NODE_EQUAL, least}, outside);
    if (least > 0) consider(best, (Comparison){term, NODE_AT_LEAST, least}, outside);
    if (least == most) {
        consider(best, (Comparison){term, NODE_EQUAL, least}, outside);
        return;
    }
    if (most < INT32_MAX) consider(best, (Comparison){term, NODE_LESS, most + 1}, outside);
    if (!meets_unwanted) consider(best, (Comparison){term, NODE_UNEQUAL, unwanted}, outside);
}

static const Formula *comparison_formula(Arena *arena, const Comparison *comparison, bool is_negated) {
    static const NodeKind opposites[NODE_KINDS] = {[NODE_EQUAL] = NODE_UNEQUAL,
                                                   [NODE_UNEQUAL] = NODE_EQUAL,
                                                   [NODE_LESS] = NODE_AT_LEAST,
                                                   [NODE_AT_LEAST] = NODE_LESS};
    const Term *term = &comparison->term;
    const Formula *outer = formula_scaled(arena, term->weight, formula_variable(arena, term->outer));
    const Formula *value = formula_sum(arena, outer, formula_variable(arena, term->inner));
    value = formula_with(arena, value, NODE_QUOTIENT, term->divisor);
    if (term->modulus) value = formula_with(arena, value, NODE_REMAINDER, term->modulus);
    return formula_with(arena, value, is_negated ? opposites[comparison->kind] : comparison->kind,
                        comparison->constant);
}

/* It holds at the samples inside, and at none outside; or, negated, the other way round. */
static const Formula *fit_conjunction(Arena *arena, Terms terms, Samples inside, Samples outside, bool is_negated) {
    const Formula *whole = NULL;
    outside = copied_samples(arena, outside);
    for (unsigned count = 0; count < MOST_COMPARISONS && outside.count; count++) {
        Candidate best = {0};
        VEC_EACH (term, terms)
            if (best.shut_out < outside.count) consider_term(&best, *term, inside, outside);
        /* The first comparison is the best, so the rest cannot make up for one that does little. */
        if (best.shut_out * (MOST_COMPARISONS - count) < outside.count) return NULL;
        size_t kept = 0;
        VEC_EACH (sample, outside)
            if (holds(&best.comparison, &sample->at)) outside.at[kept++] = *sample;
        outside.count = kept;
        const Formula *part = comparison_formula(arena, &best.comparison, is_negated);
        whole = whole ? formula_binary(arena, whole, is_negated ? NODE_OR : NODE_AND, part) : part;
    }
    return outside.count ? NULL : whole;
}

const Formula *fit_comparisons(Arena *arena, Samples samples, int64_t value) {
    Samples with = {0};
    Samples without = {0};
    VEC_EACH (sample, samples) {
        Samples *side = sample->value == value ? &with : &without;
        VEC_PUSH(arena, *side, *sample);
    }
    Extent extent = extent_of(samples);
    Terms terms = terms_for(arena, &extent);
    const Formula *conjunction = fit_conjunction(arena, terms, with, without, false);
    return simpler(conjunction, fit_conjunction(arena, terms, without, with, true));
}
