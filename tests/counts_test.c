/* Random sums of flags, against their values for every input. */
#include "extract/terms/counts.h"
#include "extract/terms/guess.h"
#include "extract/terms/linear.h"
#include "tests/harness.h"
#include <glib.h>

enum { INPUTS = 4, VALUES = 4, ALL_INPUTS = 256, SEEDS = 3000, BASE = 4096 };

typedef struct {
    Terms terms;
    Value inputs[INPUTS];
    GRand *random;
} World;

typedef struct {
    Value address, guard;
} Store;

static int below(World *world, int end) { return g_rand_int_range(world->random, 0, end); }

/* Mostly `input > 1` in one of the ways that compilers write it, and sometimes another test. */
static Value flag(World *world, int index) {
    Terms *t = &world->terms;
    Value input = world->inputs[index];
    switch (below(world, 8)) {
    case 0: return apply_to(t, T_ULT, input, 2);
    case 1: return apply(t, T_ULT, known(2), input);
    case 2:
    case 3: return negation(t, apply_to(t, T_ULT, input, 2));
    default: return apply(t, T_ULT, known(1), input);
    }
}

static Store random_store(World *world) {
    Terms *t = &world->terms;
    int own = below(world, INPUTS);
    Value own_flag = flag(world, own);
    Value sum = own_flag;
    for (int index = 0; index < own; index++)
        if (below(world, 8)) sum = apply(t, T_ADD, sum, flag(world, index));
    if (below(world, 8)) sum = truncated(t, apply(t, T_SUB, sum, below(world, 2) ? own_flag : known(1)), 32);
    Value guard = flag(world, below(world, 8) ? own : 0);
    if (below(world, 2)) guard = negation(t, apply(t, T_OR, negation(t, guard), flag(world, below(world, INPUTS))));
    return (Store){apply_to(t, T_ADD, apply_to(t, T_MUL, sum, below(world, 8) ? 4 : 2), BASE), guard};
}

static Guess input_number(World *world, int number) {
    Guess guess = {&world->terms, .arena = world->terms.arena};
    for (int index = 0; index < INPUTS; index++, number /= VALUES)
        guess_set(&guess, world->inputs[index].term, number % VALUES);
    return guess;
}

TEST(what_is_said_of_counts_holds_for_every_input) {
    unsigned ordered = 0;
    unsigned wrong = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        Arena *own = arena_new();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        World world = {.random = random};
        terms_init(&world.terms, own);
        for (int index = 0; index < INPUTS; index++)
            world.inputs[index] = term_leaf(&world.terms, T_INPUT, index, 1, 0);
        Store low = random_store(&world);
        Store high = random_store(&world);
        Given both = {{low.guard, high.guard}};
        bool are_apart = differ_beyond(&world.terms, both, high.address, low.address, 4, 4);
        Span span = span_of_sum(&world.terms, low.address, low.guard);
        ordered += are_apart;
        for (int number = 0; number < ALL_INPUTS; number++) {
            Guess guess = input_number(&world, number);
            if (!guess_value(&guess, low.guard)) continue;
            uint64_t address = guess_value(&guess, low.address);
            wrong += address - span.first > span.width;
            uint64_t distance = guess_value(&guess, high.address) - address;
            wrong += are_apart && guess_value(&guess, high.guard) && MIN(distance, -distance) < 4;
        }
        arena_free(own);
    }
    ASSERT_NUMBER(wrong, 0);
    CU_ASSERT(ordered > SEEDS / 20);
}

TEST(a_sum_less_one_of_its_addends_is_the_sum_of_the_rest) {
    Terms terms;
    terms_init(&terms, arena);
    Value a = term_leaf(&terms, T_INPUT, 0, 1, 0);
    Value b = term_leaf(&terms, T_INPUT, 1, 1, 0);
    Value c = term_leaf(&terms, T_INPUT, 2, 1, 0);
    Value all = apply(&terms, T_ADD, apply(&terms, T_ADD, a, b), c);
    CU_ASSERT(same_value(apply(&terms, T_SUB, all, b), apply(&terms, T_ADD, a, c)));
    CU_ASSERT(same_value(apply(&terms, T_SUB, apply(&terms, T_ADD, a, a), a), a));
}
