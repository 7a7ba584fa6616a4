#include "promela/fold.h"

#include <xxhash.h>

/* How many later places of the same step are tried as the start of a second round. */
enum { MOST_PERIODS = 48 };

/* Whether the phases of `third` are as far from those of `second` as these are from those of `first`. */
static bool goes_on(const Folded *first, const Folded *second, const Folded *third) {
    if (first->likeness != third->likeness) return false;
    if (!first->body) return third->step->phase - second->step->phase == second->step->phase - first->step->phase;
    for (uint32_t index = 0; index < first->length; index++)
        if (!goes_on(&first->body[index], &second->body[index], &third->body[index])) return false;
    return true;
}

static uint32_t count_rounds(const Folded *items, size_t count, size_t period) {
    size_t end = period;
    while (end < count && (end < 2 * period ? items[end].likeness == items[end - period].likeness
                                            : goes_on(&items[end - 2 * period], &items[end - period], &items[end])))
        end++;
    return (uint32_t)(end / period);
}

static Folded with_strides(Arena *arena, const Folded *first, const Folded *second, uint32_t level) {
    Folded result = *first;
    Folded *body = first->body ? NEW_ARRAY(arena, Folded, first->length) : NULL;
    if (first->step && second->step) result.strides[level] = second->step->phase - first->step->phase;
    result.likeness = XXH3_64bits_withSeed(KEY((uint64_t)result.strides[level]), result.likeness);
    for (uint32_t index = 0; body && index < first->length; index++) {
        body[index] = with_strides(arena, &first->body[index], &second->body[index], level);
        result.likeness = XXH3_64bits_withSeed(KEY(body[index].likeness), result.likeness);
    }
    result.body = body;
    return result;
}

static Foldeds fold_once(Arena *arena, const Foldeds *items, uint32_t level) {
    uint32_t *next_alike = NEW_ARRAY(arena, uint32_t, items->count);
    Map latest = {0};
    for (size_t index = items->count; index--;) {
        uint32_t *slot = map_slot(arena, &latest, KEY(items->at[index].likeness));
        next_alike[index] = *slot;
        *slot = (uint32_t)index;
    }
    Foldeds result = {0};
    for (size_t start = 0; start < items->count;) {
        const Folded *first = &items->at[start];
        uint32_t period = 1, rounds = 1, tried = 0;
        /* The shortest period that saves something comes first; longer ones are found at the next level. */
        for (uint32_t next = next_alike[start]; next && tried++ < MOST_PERIODS && period * (rounds - 1) < 4;
             next = next_alike[next])
            period = next - (uint32_t)start, rounds = count_rounds(first, items->count - start, period);
        if (period * (rounds - 1) < 4) {
            VEC_PUSH(arena, result, items->at[start++]);
            continue;
        }
        Folded pattern = {.body = first, .length = period, .likeness = rounds}, following = {.body = first + period};
        Folded loop = with_strides(arena, &pattern, &following, level);
        loop.rounds = rounds, loop.level = level;
        for (uint32_t index = 0; index < period; index++) loop.lines += first[index].lines;
        VEC_PUSH(arena, result, loop);
        start += (size_t)period * rounds;
    }
    return result;
}

Foldeds fold_steps(Arena *arena, const PlanStep *steps, size_t count) {
    Foldeds items = {0};
    for (const PlanStep *step = steps; step < steps + count; step++)
        VEC_PUSH(arena, items,
                 (Folded){.step = step,
                          .lines = 1,
                          .likeness = XXH3_64bits(KEY(step->kind | step->order << 8 | step->scope << 16 |
                                                          (uint64_t)step->variant << 24 | (uint64_t)step->flags << 32,
                                                      step->lanes, (uint64_t)step->object, (uint64_t)step->amount,
                                                      (uint64_t)step->bytes, step->op ? step->op->site : NONE))});
    for (uint32_t level = 0; level < LOOP_DEPTH; level++) items = fold_once(arena, &items, level);
    return items;
}
