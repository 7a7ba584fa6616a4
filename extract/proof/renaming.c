#include "extract/proof/renaming.h"

#include "extract/terms/sums.h"

void renaming_learn(Renaming *renaming, Value name, Value value) {
    Terms *terms = renaming->unknowns->terms;
    Linear sum = linear_of(terms, value);
    if (sum.count != 1 || magnitude(sum.at[0].factor) != 1 || terms->all.at[sum.at[0].atom].op != T_OPAQUE) return;
    if (map_get(&renaming->done.index, KEY(sum.at[0].atom))) return;
    Value moved = apply_to(terms, T_SUB, name, (uint64_t)sum.constant);
    substitution_set(&renaming->done, sum.at[0].atom, apply_to(terms, T_MUL, moved, (uint64_t)sum.at[0].factor));
}

/* A dividend that has lost a multiple of its divisor to the quotient may fall below 0 with an earlier counter. */
static Value divided_as_whole(Terms *terms, TermOp op, Value dividend, uint64_t divisor) {
    Linear sum = linear_of(terms, dividend);
    __int128_t lack = -linear_extremes(terms, &sum).low;
    uint64_t times = lack > 0 && lack <= UINT32_MAX ? (uint64_t)((lack + divisor - 1) / divisor) : 0;
    Value result = apply_to(terms, op, apply_to(terms, T_ADD, dividend, times * divisor), divisor);
    return apply_to(terms, T_SUB, result, op == T_UDIV ? times : 0);
}

static Value rename_in(Renaming *renaming, Value value) {
    Terms *terms = renaming->unknowns->terms;
    if (renaming->lacks_name || is_fixed(renaming->unknowns, value)) return value;
    if (map_get(&renaming->done.index, KEY(value.term))) return substituted(&renaming->done, value);
    Term term = terms->all.at[value.term];
    renaming->lacks_name = term.op < T_CALL;
    Value operands[3] = {0};
    for (int index = 0; index < 3 && term.operands[index]; index++)
        operands[index] = rename_in(renaming, as_value(terms, term.operands[index]));
    if (renaming->lacks_name) return value;
    bool divides = (term.op == T_UDIV || term.op == T_UREM) && operands[1].bits;
    Value result = divides ? divided_as_whole(terms, term.op, operands[0], operands[1].bits)
                           : term_like(terms, value.term, operands);
    substitution_set(&renaming->done, value.term, result);
    return result;
}

bool renamed(Renaming *renaming, Value value, Value *result) {
    renaming->lacks_name = false;
    *result = rename_in(renaming, value);
    return !renaming->lacks_name;
}
