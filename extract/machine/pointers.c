/* Addresses whose object, and not just whose index, depends on unknown data. */
#include "extract/machine/pointers.h"

#include "extract/machine/places.h"
#include "extract/machine/unknown.h"

typedef struct {
    Step *step;
    StateSpace state;
    unsigned lane;
    uint64_t sample; /* of the whole address */
    Arena *arena;
    Map settled; /* from a term to 1 + its index in `results` */
    Values results;
} Settling;

/* Whether a selection's values, with `rest` added, name more than one object. `first` is the one seen so far, or 0. */
static bool names_several(Settling *s, Value value, uint64_t rest, uint64_t *first, Map *seen) {
    const Terms *t = s->step->terms;
    if (value.term && t->all.at[value.term].op == T_ITE) {
        const uint32_t *operands = t->all.at[value.term].operands;
        return !(*map_slot(s->arena, seen, KEY(value.term)))++ &&
               (names_several(s, as_value(t, operands[1]), rest, first, seen) ||
                names_several(s, as_value(t, operands[2]), rest, first, seen));
    }
    Place place;
    if (!find_place(s->step, s->state, rest + sample(t, value), s->lane, &place)) return false;
    if (!*first) *first = object_key(&place);
    return *first != object_key(&place);
}

static Value settle(Settling *s, Value value) {
    if (!value.term || has_ended(s->step)) return value;
    uint32_t index = map_get(&s->settled, KEY(value.term));
    if (index && s->results.at) return s->results.at[index - 1];
    Terms *t = s->step->terms;
    Term term = t->all.at[value.term];
    Value result = value;
    Value a = as_value(t, term.operands[0]);
    Value b = as_value(t, term.operands[1]);
    if (term.op == T_ADD || term.op == T_OR) {
        a = settle(s, a);
        result = apply(t, term.op, a, settle(s, b));
    } else if (term.op == T_SUB || (term.op == T_AND && !b.term && b.bits >= low_bits(RANK_SHIFT))) {
        result = apply(t, term.op, settle(s, a), b);
    } else if (term.op == T_ITE && names_several(s, value, s->sample - term.sample, &(uint64_t){0}, &(Map){0})) {
        result = settle(s, decide(s->step, a) ? b : as_value(t, term.operands[2]));
    }
    VEC_PUSH(s->arena, s->results, result);
    *map_slot(s->arena, &s->settled, KEY(value.term)) = (uint32_t)s->results.count;
    return result;
}

Value settle_object(Step *step, StateSpace state, unsigned lane, Value address) {
    Settling settling = {step, state, lane, sample(step->terms, address), .arena = arena_new()};
    address = settle(&settling, address);
    arena_free(settling.arena);
    return address;
}
