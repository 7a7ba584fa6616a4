/* Random sums of flags, against their values for every input. */
#include "extract/terms/counts.h"
#include "extract/terms/guess.h"
#include "extract/terms/linear.h"
#include "extract/terms/partitions.h"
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

/* Its terms have an arena of their own. */
static World new_world(GRand *random) {
    World world = {.random = random};
    terms_init(&world.terms, arena_new());
    for (int index = 0; index < INPUTS; index++) world.inputs[index] = term_leaf(&world.terms, T_INPUT, index, 1, 0);
    return world;
}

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
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        World world = new_world(random);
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
        arena_free(world.terms.arena);
    }
    ASSERT_NUMBER(wrong, 0);
    CU_ASSERT(ordered > SEEDS / 20);
}

/* Mostly bit 1 of an input, in one of the ways that compilers write it. */
static Value bit_flag(World *world, int index) {
    Terms *t = &world->terms;
    Value input = world->inputs[index];
    switch (below(world, 16)) {
    case 0: return truncated(t, input, 1);
    case 1: return apply_to(t, T_EQ, apply_to(t, T_AND, input, 2), 0);
    case 2:
    case 3: return negation(t, apply_to(t, T_EQ, apply_to(t, T_AND, input, 2), 0));
    case 4: return apply_to(t, T_LSHR, truncated(t, input, 2), 1);
    default: return bit_field(t, input, 1, 1);
    }
}

static Value add32(Terms *t, Value a, Value b) { return truncated(t, apply(t, T_ADD, a, b), 32); }
static Value negated32(Terms *t, Value a) { return truncated(t, apply(t, T_SUB, known(0), a), 32); }

/* Items with a flag fill the array from its end, and the others from its start. */
static Value partition_address(World *world, int own) {
    Terms *t = &world->terms;
    Value ones = known(0);
    Value zeros = known(0);
    for (int index = 0; index < own; index++) {
        ones = add32(t, ones, bit_flag(world, index));
        zeros = add32(t, zeros, negation(t, bit_flag(world, index)));
    }
    Value last = known(INPUTS - 1 - !below(world, 8));
    Value high = below(world, 2) ? apply(t, T_XOR, ones, last) : add32(t, negated32(t, ones), last);
    Value low = below(world, 2) ? zeros : add32(t, negated32(t, ones), known(own - !below(world, 8)));
    Value index = choose(t, bit_flag(world, own), high, low);
    return add32(t, truncated(t, apply_to(t, T_SHL, index, 2), 32), known(BASE));
}

TEST(what_is_said_of_partitions_holds_for_every_input) {
    unsigned proved = 0;
    unsigned wrong = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        World world = new_world(random);
        Terms *t = &world.terms;
        Value addresses[2];
        Destinations places[2];
        for (int side = 0; side < 2; side++) {
            addresses[side] = partition_address(&world, below(&world, INPUTS));
            places[side] = destinations_of(t, (Destination){known(1), addresses[side]});
        }
        bool are_apart = true;
        Span spans[2];
        VEC_EACH (one, places[0]) {
            spans[one - places[0].at] = span_of_sum(t, one->value, one->guard);
            VEC_EACH (other, places[1])
                are_apart &= differ_beyond(t, (Given){{one->guard, other->guard}}, one->value, other->value, 4, 4);
        }
        proved += are_apart;
        for (int number = 0; number < ALL_INPUTS; number++) {
            Guess guess = input_number(&world, number);
            uint64_t address = guess_value(&guess, addresses[0]);
            wrong += are_apart && address == guess_value(&guess, addresses[1]);
            unsigned taken = 0;
            VEC_EACH (one, places[0]) {
                if (!guess_value(&guess, one->guard)) continue;
                const Span *span = &spans[one - places[0].at];
                wrong += guess_value(&guess, one->value) != address || address - span->first > span->width;
                taken++;
            }
            wrong += taken != 1;
        }
        arena_free(t->arena);
    }
    ASSERT_NUMBER(wrong, 0);
    CU_ASSERT(proved > SEEDS / 20);
}

TEST(the_bounds_of_a_capped_count_hold_and_are_tight) {
    unsigned capped = 0;
    unsigned wrong = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        World world = new_world(random);
        Terms *t = &world.terms;
        uint64_t cap = 1 + below(&world, 3);
        Value count = flag(&world, 0);
        for (int index = 1; index < INPUTS; index++) {
            const Value tests[] = {apply_to(t, T_ULT, count, cap), negation(t, apply_to(t, T_EQ, count, cap)),
                                   negation(t, apply(t, T_SLT, known(cap - 1), count)),
                                   apply(t, T_SLT, known(cap - 1), count), apply_to(t, T_EQ, count, cap)};
            Value grows = apply(t, below(&world, 8) ? T_AND : T_OR, flag(&world, index), tests[below(&world, 5)]);
            Value more = apply_to(t, T_ADD, count, 1 + !below(&world, 8));
            count = below(&world, 2) ? choose(t, grows, more, count) : choose(t, negation(t, grows), count, more);
        }
        capped += highest(t, count) == cap;
        for (int number = 0; number < ALL_INPUTS; number++) {
            Guess guess = input_number(&world, number);
            wrong += guess_value(&guess, count) > highest(t, count);
        }
        arena_free(t->arena);
    }
    ASSERT_NUMBER(wrong, 0);
    CU_ASSERT(capped > SEEDS / 10);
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
