/* Without recursion, since a sum over a long loop is a deep term. */
#include "extract/terms/rewrite.h"

#include <assert.h>

/* In `places`, of a term whose operands are being rewritten. */
#define UNDER_WAY UINT32_MAX

static Value result_of(const Rewriting *rewriting, uint32_t term) {
    uint32_t place = map_get(&rewriting->places, KEY(term));
    assert(place && place != UNDER_WAY);
    return rewriting->results.at[place - 1];
}

static void settle(Rewriting *rewriting, uint32_t term, Value result) {
    VEC_PUSH(rewriting->arena, rewriting->results, result);
    *map_slot(rewriting->arena, &rewriting->places, KEY(term)) = (uint32_t)rewriting->results.count;
}

static Value rebuilt(const Rewriting *rewriting, uint32_t id) {
    Terms *t = rewriting->terms;
    Term term = t->all.at[id];
    Value in[3] = {0};
    bool changes = false;
    for (size_t index = 0; index < LENGTH(in) && term.operands[index]; index++) {
        in[index] = result_of(rewriting, term.operands[index]);
        changes |= !same_value(in[index], as_value(t, term.operands[index]));
    }
    if (!changes) return as_value(t, id);
    if (term.op == T_CALL) return term_call(t, term.key, term.size, term.taints, in[0], in[1]);
    return term.op == T_ITE ? choose(t, in[0], in[1], in[2]) : apply(t, term.op, in[0], in[1]);
}

Value rewritten(Rewriting *rewriting, Value value) {
    if (!value.term) return value;
    Indexes pending = {0};
    VEC_PUSH(rewriting->arena, pending, value.term);
    while (pending.count) {
        uint32_t id = VEC_LAST(pending);
        uint32_t place = map_get(&rewriting->places, KEY(id));
        Value replacement;
        if (place) {
            if (place == UNDER_WAY) settle(rewriting, id, rebuilt(rewriting, id));
            pending.count--;
        } else if (rewriting->replace(rewriting->context, id, &replacement)) {
            settle(rewriting, id, replacement);
        } else {
            *map_slot(rewriting->arena, &rewriting->places, KEY(id)) = UNDER_WAY;
            const uint32_t *operands = rewriting->terms->all.at[id].operands;
            for (size_t index = 0; index < 3 && operands[index]; index++)
                VEC_PUSH(rewriting->arena, pending, operands[index]);
        }
    }
    return result_of(rewriting, value.term);
}
