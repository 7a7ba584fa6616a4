#include "extract/terms/substitute.h"

void substitution_set(Substitution *substitution, uint32_t term, Value value) {
    VEC_PUSH(substitution->arena, substitution->values, value);
    *map_slot(substitution->arena, &substitution->index, KEY(term)) = (uint32_t)substitution->values.count;
}

Value term_like(Terms *terms, uint32_t term, const Value operands[3]) {
    Term model = terms->all.at[term];
    if (model.op == T_ITE) return choose(terms, operands[0], operands[1], operands[2]);
    if (model.op != T_CALL) return apply(terms, model.op, operands[0], operands[1]);
    return term_call(terms, model.key, model.size, model.taints, operands[0], operands[1]);
}

Value substituted(Substitution *substitution, Value value) {
    if (!value.term) return value;
    uint32_t place = map_get(&substitution->index, KEY(value.term));
    if (place) return substitution->values.at[place - 1];
    Term term = substitution->terms->all.at[value.term];
    if (term.op < T_CALL) return value;
    Value operands[3] = {0};
    for (int index = 0; index < 3 && term.operands[index]; index++)
        operands[index] = substituted(substitution, as_value(substitution->terms, term.operands[index]));
    Value result = term_like(substitution->terms, value.term, operands);
    substitution_set(substitution, value.term, result);
    return result;
}
