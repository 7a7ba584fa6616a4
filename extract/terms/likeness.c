/* Terms are numbered in the order in which a walk meets them, and hashed with those numbers. */
#include "extract/terms/likeness.h"

#include "base/interval.h"

#include <xxhash.h>

typedef struct {
    const Terms *terms;
    Arena *arena;
    Map numbers; /* by term, from 1 */
    Indexes met; /* the terms in that order */
    VEC(uint64_t) text;
    VEC(Interval) inputs;
    bool has_calls;
} Walk;

static uint64_t number_of(Walk *walk, uint32_t id) {
    if (!id) return 0;
    uint32_t *number = map_slot(walk->arena, &walk->numbers, KEY(id));
    if (!*number) {
        VEC_PUSH(walk->arena, walk->met, id);
        *number = (uint32_t)walk->met.count;
    }
    return *number;
}

static void describe(Walk *walk, const Term *term) {
    bool has_own_key = term->op == T_CONSTANT || term->op == T_CALL;
    uint64_t first = number_of(walk, term->operands[0]);
    uint64_t second = number_of(walk, term->operands[1]);
    uint64_t third = number_of(walk, term->operands[2]);
    VEC_PUSH(walk->arena, walk->text, term->op | (uint64_t)term->size << 8 | first << 32);
    VEC_PUSH(walk->arena, walk->text, second | third << 32);
    if (has_own_key) VEC_PUSH(walk->arena, walk->text, term->key);
    if (term->op == T_INPUT) VEC_PUSH(walk->arena, walk->inputs, interval_at(term->key, term->size));
    walk->has_calls |= term->op == T_CALL;
}

static int by_start(const void *a, const void *b) {
    return COMPARE(((const Interval *)a)->start, ((const Interval *)b)->start);
}

Likeness likeness_of(const Terms *terms, const Values *values) {
    Walk walk = {.terms = terms, .arena = arena_new()};
    VEC_PUSH(walk.arena, walk.text, values->count);
    VEC_EACH (value, *values) {
        uint64_t number = number_of(&walk, value->term);
        VEC_PUSH(walk.arena, walk.text, number);
        VEC_PUSH(walk.arena, walk.text, value->bits);
    }
    for (size_t index = 0; index < walk.met.count; index++) describe(&walk, &terms->all.at[walk.met.at[index]]);
    XXH128_hash_t hash = XXH3_128bits(walk.text.at, walk.text.count * sizeof *walk.text.at);
    Likeness likeness = {{hash.low64, hash.high64}, .has_calls = walk.has_calls};
    VEC_SORT(walk.inputs, by_start);
    for (size_t index = 1; index < walk.inputs.count; index++)
        likeness.shares_bytes |= intervals_overlap(walk.inputs.at[index - 1], walk.inputs.at[index]);
    arena_free(walk.arena);
    return likeness;
}
