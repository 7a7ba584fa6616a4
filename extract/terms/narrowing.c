#include "extract/terms/narrowing.h"

#include "extract/terms/sums.h"

#include <glib.h>

enum { MOST_ATOMS = 32, MOST_RULES = 48, MOST_PASSES = 4, MOST_VISITS = 4000 };
#define SAFE (INT64_C(1) << 62)

typedef enum { AT_MOST_ZERO, ZERO, NOT_ZERO } Relation;

/* It holds of whole numbers, which do not wrap. */
typedef struct {
    Linear sum;
    Relation relation;
} Rule;

typedef struct {
    uint32_t atom;
    __int128_t low, high;
} Bounds;

typedef struct {
    const Terms *terms;
    Rule rules[MOST_RULES];
    Bounds bounds[MOST_ATOMS];
    unsigned rule_count, atom_count;
    bool is_empty, has_changed;
    unsigned highs; /* of the point that is being tried: a bit for each atom that is at its upper end */
    unsigned visits;
} Narrowing;

static Bounds *find_bounds(Narrowing *n, uint32_t atom) {
    for (Bounds *bounds = n->bounds; bounds < n->bounds + n->atom_count; bounds++)
        if (bounds->atom == atom) return bounds;
    return NULL;
}

/* A rule that finds no room is left out, which only allows more. */
static void add_rule(Narrowing *n, const Linear *sum, Relation relation) {
    if (n->rule_count == MOST_RULES || n->atom_count + sum->count > MOST_ATOMS) return;
    EACH_ADDEND (addend, sum) {
        const Term *atom = &n->terms->all.at[addend->atom];
        if (!find_bounds(n, addend->atom)) n->bounds[n->atom_count++] = (Bounds){addend->atom, atom->low, atom->high};
    }
    n->rules[n->rule_count++] = (Rule){*sum, relation};
}

static void add_comparison(Narrowing *n, const Term *test, bool truth) {
    Linear first = linear_of(n->terms, as_value(n->terms, test->operands[!truth]));
    Linear second = linear_of(n->terms, as_value(n->terms, test->operands[truth]));
    __int128_t least = test->op == T_ULT ? 0 : -SAFE / 2;
    if (!lies_within(linear_extremes(n->terms, &first), least, SAFE / 2) ||
        !lies_within(linear_extremes(n->terms, &second), least, SAFE / 2))
        return;
    EACH_ADDEND (addend, &second)
        if (magnitude(addend->factor) >= SAFE) return;
    EACH_ADDEND (addend, &first)
        if (magnitude(addend->factor) >= SAFE) return;
    if (magnitude(first.constant) >= SAFE || magnitude(second.constant) >= SAFE || !linear_add(&first, &second, -1))
        return;
    /* a < b is a - b + 1 <= 0, and its negation b - a <= 0. */
    first.constant += truth && test->op != T_EQ;
    add_rule(n, &first, test->op != T_EQ ? AT_MOST_ZERO : truth ? ZERO : NOT_ZERO);
}

static void add_condition(Narrowing *n, Value condition, bool truth) {
    if (!condition.term) {
        n->is_empty |= (condition.bits != 0) != truth;
        return;
    }
    const Term *term = &n->terms->all.at[condition.term];
    if (term->high != 1 || ++n->visits > MOST_VISITS) return;
    Value first = as_value(n->terms, term->operands[0]);
    Value second = as_value(n->terms, term->operands[1]);
    bool is_logic = highest(n->terms, first) <= 1 && highest(n->terms, second) <= 1;
    if (term->op == T_EQ || term->op == T_ULT || term->op == T_SLT) {
        add_comparison(n, term, truth);
    } else if (is_logic && term->op == T_XOR && same_value(second, known(1))) {
        add_condition(n, first, !truth);
    } else if (is_logic && term->op == (truth ? T_AND : T_OR)) {
        add_condition(n, first, truth);
        add_condition(n, second, truth);
    }
}

static __int128_t least_of(Narrowing *n, const Addend *addend, int sign) {
    const Bounds *bounds = find_bounds(n, addend->atom);
    __int128_t factor = (__int128_t)sign * addend->factor;
    return factor * (factor > 0 ? bounds->low : bounds->high);
}

static __int128_t least_sum(Narrowing *n, const Linear *sum, int sign) {
    __int128_t least = (__int128_t)sign * sum->constant;
    EACH_ADDEND (addend, sum) least += least_of(n, addend, sign);
    return least;
}

/* `sign` times the sum is at most 0, so no addend may exceed its least value by more than the sum's least lacks. */
static void keep_at_most_zero(Narrowing *n, const Linear *sum, int sign) {
    __int128_t slack = -least_sum(n, sum, sign);
    n->is_empty |= slack < 0;
    for (const Addend *addend = sum->at; addend < sum->at + sum->count && slack >= 0; addend++) {
        Bounds *bounds = find_bounds(n, addend->atom);
        __int128_t room = slack / magnitude(addend->factor);
        if (room >= bounds->high - bounds->low) continue;
        n->has_changed = true;
        if ((addend->factor > 0) == (sign > 0))
            bounds->high = bounds->low + room;
        else
            bounds->low = bounds->high - room;
    }
}

/* A sum that is not 0, and never on one side of it, is on the other. */
static void keep_off_zero(Narrowing *n, const Linear *sum) {
    for (int sign = -1; sign <= 1 && !n->is_empty; sign += 2) {
        if (least_sum(n, sum, -sign) != 0) continue;
        Linear beyond = *sum;
        beyond.constant += sign;
        keep_at_most_zero(n, &beyond, sign);
    }
}

static void apply_rules(Narrowing *n) {
    n->has_changed = true;
    for (unsigned pass = 0; pass < MOST_PASSES && n->has_changed; pass++) {
        n->has_changed = false;
        for (const Rule *rule = n->rules; rule < n->rules + n->rule_count && !n->is_empty; rule++) {
            if (rule->relation == NOT_ZERO) keep_off_zero(n, &rule->sum);
            if (rule->relation != NOT_ZERO) keep_at_most_zero(n, &rule->sum, 1);
            if (rule->relation == ZERO) keep_at_most_zero(n, &rule->sum, -1);
        }
    }
}

/* At the point that is being tried. A call is any value within its bounds, as it is to Z3. */
static uint64_t value_at(Narrowing *n, uint32_t id) {
    const Term *term = &n->terms->all.at[id];
    if (++n->visits > MOST_VISITS) return 0;
    if (term->op <= T_CALL) {
        const Bounds *bounds = term->op == T_CONSTANT ? NULL : find_bounds(n, id);
        if (!bounds) return term->low;
        return (uint64_t)(n->highs >> (bounds - n->bounds) & 1 ? bounds->high : bounds->low);
    }
    uint64_t first = value_at(n, term->operands[0]);
    if (term->op == T_ITE) return value_at(n, term->operands[first ? 1 : 2]);
    return term_fold(term->op, first, value_at(n, term->operands[1]));
}

static bool holds_at(Narrowing *n, Value condition) {
    return (condition.term ? value_at(n, condition.term) : condition.bits) && n->visits <= MOST_VISITS;
}

static bool all_hold_at(Narrowing *n, unsigned highs, const Values *conditions, Value and_also) {
    n->highs = highs;
    n->visits = 0;
    if (!holds_at(n, and_also)) return false;
    VEC_EACH (condition, *conditions)
        if (!holds_at(n, *condition)) return false;
    return true;
}

/* Clearing all the rules would take longer than the rest. */
static void narrow_all(Narrowing *n, const Terms *terms, const Values *conditions, Value and_also) {
    n->terms = terms;
    n->rule_count = n->atom_count = n->visits = 0;
    n->is_empty = false;
    add_condition(n, and_also, true);
    VEC_EACH (condition, *conditions) add_condition(n, *condition, true);
    apply_rules(n);
}

NarrowedRange narrowed_range(const Terms *terms, const Values *conditions, uint32_t leaf) {
    Narrowing n;
    narrow_all(&n, terms, conditions, known(1));
    const Bounds *bounds = find_bounds(&n, leaf);
    if (!bounds) return (NarrowedRange){terms->all.at[leaf].low, terms->all.at[leaf].high - terms->all.at[leaf].low};
    return (NarrowedRange){(uint64_t)bounds->low, (uint64_t)(bounds->high - bounds->low)};
}

Possibility narrowing_allows(const Terms *terms, const Values *conditions, Value and_also) {
    Narrowing n;
    narrow_all(&n, terms, conditions, and_also);
    if (n.is_empty) return IMPOSSIBLE;
    if (all_hold_at(&n, 0, conditions, and_also) || all_hold_at(&n, UINT32_MAX, conditions, and_also)) return POSSIBLE;
    for (unsigned atom = 0; atom < n.atom_count; atom++)
        if (n.bounds[atom].low < n.bounds[atom].high && all_hold_at(&n, 1U << atom, conditions, and_also))
            return POSSIBLE;
    return UNDECIDED;
}
