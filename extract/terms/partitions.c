#include "extract/terms/partitions.h"

#include "extract/terms/counts.h"
#include "extract/terms/cuts.h"

/* Operations with a constant that lie between an index and its address. */
enum { LONGEST_SCALING = 12 };

static bool scales(const Terms *terms, const Term *term) {
    bool is_linear = term->op == T_ADD || term->op == T_SUB || term->op == T_MUL || term->op == T_SHL;
    return (is_linear || term->op == T_AND || term->op == T_SEXT) && !as_value(terms, term->operands[1]).term;
}

static bool is_count_of_flags(const Terms *terms, Value value, Value guard, bool *has_flags) {
    Count count;
    count_of(terms, value, (Given){{guard}}, &count);
    /* One that can go below 0 wraps. */
    if (!has_only_flags(&count))
        count_of(terms, as_value(terms, (uint32_t)(uncut(terms, value.term, 32) - terms->all.at)), (Given){{guard}},
                 &count);
    *has_flags |= count.run_count != 0;
    return has_only_flags(&count);
}

/* Has a count of 0 unless the value is such a choice. */
static Destinations split(Terms *terms, Destination whole, unsigned depth) {
    const Term term = terms->all.at[whole.value.term];
    /* A test of floats is a choice too, but is counted whole. */
    if (!whole.value.term || term.high == 1 || depth == LONGEST_SCALING) return (Destinations){0};
    Value first = as_value(terms, term.operands[0]);
    if (scales(terms, &term)) {
        Destinations inner = split(terms, (Destination){whole.guard, first}, depth + 1);
        VEC_EACH (one, inner) one->value = apply(terms, term.op, one->value, as_value(terms, term.operands[1]));
        return inner;
    }
    if (term.op != T_ITE) return (Destinations){0};
    Destinations both = {.count = 2};
    /* The first item has no flags before it. */
    bool has_flags = is_counted_flag(terms, first);
    for (size_t side = 0; side < both.count; side++) {
        Destination *one = &both.at[side];
        one->value = as_value(terms, term.operands[1 + side]);
        one->guard = apply(terms, T_AND, whole.guard, side ? negation(terms, first) : first);
        if (!is_count_of_flags(terms, one->value, one->guard, &has_flags)) return (Destinations){0};
    }
    return has_flags ? both : (Destinations){0};
}

Destinations destinations_of(Terms *terms, Destination whole) {
    Destinations both = split(terms, whole, 0);
    return both.count ? both : (Destinations){{whole}, 1};
}
