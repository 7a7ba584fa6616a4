/* Spans and refutation by cases, against the value of a term for each of its inputs. */
#include "extract/terms/cases.h"
#include "extract/terms/guess.h"
#include "extract/terms/linear.h"
#include "extract/terms/solver.h"
#include "extract/terms/span.h"
#include "tests/harness.h"
#include <glib.h>

/* `x` is tried with every byte. `y` is a word, tried with these values. */
static const uint32_t words[] = {0, 1, 9, 10, 255, INT32_MAX, 1U << 31, UINT32_MAX - 6, UINT32_MAX};

typedef struct {
    Terms *terms;
    GRand *random;
    Value x, y;
    Guess guess;
} World;

static World *new_world(Arena *arena, GRand *random) {
    World *world = NEW(arena, World);
    Terms *terms = NEW(arena, Terms);
    terms_init(terms, arena);
    *world = (World){
        terms, random, term_leaf(terms, T_INPUT, 0, 1, 0), term_leaf(terms, T_INPUT, 8, 4, 0), {terms, .arena = arena}};
    return world;
}

enum { INPUTS = 256 * LENGTH(words) };

static void set_input(World *world, unsigned number) {
    guess_set(&world->guess, world->x.term, number % 256);
    guess_set(&world->guess, world->y.term, words[number / 256]);
}

#define PICK(world, array) ((array)[g_rand_int_range((world)->random, 0, LENGTH(array))])

static Value some_constant(World *world) {
    static const int64_t constants[] = {0,  1,   2,   3,  4,  7,   8,    10,        12,         31,       33,
                                        64, 100, 255, -1, -4, -16, -100, INT32_MAX, UINT32_MAX, INT64_MIN};
    return known((uint64_t)PICK(world, constants));
}

static Value random_value(World *world, unsigned depth);

static Value random_test(World *world, Value a, Value b) {
    static const TermOp tests[] = {T_ULT, T_SLT, T_SLT, T_EQ};
    Value truth = g_rand_boolean(world->random) ? apply(world->terms, PICK(world, tests), a, b)
                                                : apply(world->terms, PICK(world, tests), b, a);
    return g_rand_boolean(world->random) ? truth : negation(world->terms, truth);
}

static Value random_value(World *world, unsigned depth) {
    static const TermOp ops[] = {T_ADD,  T_ADD,  T_SUB,  T_MUL,  T_AND,  T_OR,  T_XOR, T_SHL,
                                 T_LSHR, T_ASHR, T_UDIV, T_SREM, T_UREM, T_ITE, T_ITE};
    static const unsigned widths[] = {8, 32, 32, 64};
    Terms *t = world->terms;
    if (!depth) return g_rand_int_range(world->random, 0, 3) ? world->x : world->y;
    Value a = random_value(world, depth - 1);
    Value b = g_rand_int_range(world->random, 0, 3) ? some_constant(world) : random_value(world, depth - 1);
    TermOp op = PICK(world, ops);
    unsigned bits = PICK(world, widths);
    Value value = op == T_ITE ? choose(t, random_test(world, a, b), truncated(t, a, bits), b) : apply(t, op, a, b);
    value = tightly_truncated(t, value, bits);
    return g_rand_boolean(world->random) ? apply_to(t, T_SEXT, value, bits) : value;
}

static bool holds(Span span, uint64_t bits) {
    uint64_t distance = bits - span.first;
    return distance <= span.width && (!distance || (span.stride && distance % span.stride == 0));
}

TEST(a_span_holds_every_value_under_its_guard) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t outside = 0, narrower = 0;
    for (int round = 0; round < 1500; round++) {
        Arena *scratch = arena_new();
        World *world = new_world(scratch, random);
        Terms *t = world->terms;
        Value inner = random_value(world, 1 + round % 3);
        Value guard = apply(t, T_AND, random_test(world, inner, some_constant(world)),
                            random_test(world, round % 2 ? inner : world->x, some_constant(world)));
        Value value = apply(t, T_ADD, apply(t, T_MUL, inner, some_constant(world)), random_value(world, round % 4));
        if (round % 3 == 0) guard = known(1);
        Span span = span_of(t, value, guard);
        narrower += span.width < highest(t, value) - lowest(t, value);
        outside += span.width ? !span.stride || span.width % span.stride : span.stride != 0;
        for (unsigned input = (unsigned)round % 7; input < INPUTS; input += 7) {
            set_input(world, input);
            outside += guess_value(&world->guess, guard) && !holds(span, guess_value(&world->guess, value));
            for (uint32_t id = 1; id < t->all.count; id++) {
                uint64_t bits = guess_value(&world->guess, as_value(t, id));
                outside += bits < t->all.at[id].low || bits > t->all.at[id].high;
            }
        }
        arena_free(scratch);
    }
    ASSERT_NUMBER(outside, 0);
    CU_ASSERT(narrower > 300);
}

TEST(what_spans_refute_no_input_meets) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    size_t wrong = 0, refuted = 0;
    for (int round = 0; round < 1500; round++) {
        Arena *scratch = arena_new();
        World *world = new_world(scratch, random);
        Terms *t = world->terms;
        Value inner = random_value(world, round % 3);
        Value outer = apply(t, T_ADD, apply(t, T_MUL, inner, some_constant(world)), some_constant(world));
        Value other = round % 2 ? some_constant(world) : random_value(world, 2);
        Value condition =
            apply(t, T_AND, random_test(world, inner, some_constant(world)), random_test(world, outer, other));
        bool is_refuted = condition.term && span_refutes(t, condition);
        refuted += is_refuted;
        for (unsigned input = (unsigned)round % 3; is_refuted && input < INPUTS; input += 3) {
            set_input(world, input);
            wrong += guess_value(&world->guess, condition);
        }
        arena_free(scratch);
    }
    ASSERT_NUMBER(wrong, 0);
    CU_ASSERT(refuted > 40);
}

/* A sum of multiples of two tests and a byte, which is cut to 32 bits now and then. */
static Value random_sum(World *world, const Value tests[2]) {
    Terms *t = world->terms;
    const Value parts[] = {tests[0], tests[1], tests[0], world->x};
    Value sum = some_constant(world);
    for (int count = 0; count < 3; count++) {
        sum = apply(t, g_rand_boolean(world->random) ? T_ADD : T_SUB, sum, PICK(world, parts));
        if (g_rand_boolean(world->random)) sum = truncated(t, sum, 32);
        if (!g_rand_int_range(world->random, 0, 3)) sum = apply_to(t, T_SEXT, sum, 32);
    }
    return apply_to(t, T_MUL, sum, 4);
}

TEST(sums_that_are_said_to_differ_do_for_every_input) {
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    World *world = new_world(arena, random);
    Terms *t = world->terms;
    const Value tests[] = {bit_field(t, world->x, 0, 1), apply_to(t, T_ULT, world->x, 100)};
    size_t wrong = 0, apart = 0;
    for (int round = 0; round < 1500; round++) {
        const Value given[] = {round % 2 ? tests[0] : known(1), round % 3 ? known(1) : tests[1]};
        Value a = random_sum(world, tests);
        Value b = random_sum(world, tests);
        if (!differ_beyond(t, (Given){{given[0], given[1]}}, a, b, 4, 8)) continue;
        apart++;
        for (unsigned input = 0; input < 256; input++) {
            set_input(world, input);
            int64_t distance = (int64_t)(guess_value(&world->guess, a) - guess_value(&world->guess, b));
            bool is_given = guess_value(&world->guess, given[0]) && guess_value(&world->guess, given[1]);
            wrong += is_given && distance > -4 && distance < 8;
        }
    }
    ASSERT_NUMBER(wrong, 0);
    CU_ASSERT(apart > 200);
}

TEST(a_refutation_is_not_reused_for_inputs_that_share_no_bytes) {
    Terms terms;
    terms_init(&terms, arena);
    Solver *solver = solver_new(&terms, INT64_MAX);
    Value word = term_leaf(&terms, T_INPUT, 0, 4, 0);
    /* Only Z3 finds this word. */
    Value is_odd_one = apply_to(&terms, T_EQ, apply_to(&terms, T_XOR, word, 77), 0x12345678 ^ 77);
    Possibility answers[2];
    for (unsigned index = 0; index < LENGTH(answers); index++) {
        Value byte = term_leaf(&terms, T_INPUT, 8UL * index, 1, 0);
        Value question = apply(&terms, T_AND, is_odd_one, apply_to(&terms, T_EQ, byte, 5));
        answers[index] = solver_check(solver, &(Values){0}, question);
    }
    solver_free(solver);
    CU_ASSERT(answers[0] == IMPOSSIBLE && answers[1] == POSSIBLE);
}

TEST(clipping_keeps_the_members_between_its_ends) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    size_t wrong = 0;
    for (int round = 0; round < 20000; round++) {
        /* In units of 2^58 the numbers go round after 64. */
        const unsigned unit = 58;
        uint64_t stride = (uint64_t)g_rand_int_range(random, 1, 8);
        uint64_t count = (uint64_t)g_rand_int_range(random, 0, (int)(63 / stride) + 1);
        Span whole = {(uint64_t)g_rand_int(random) << unit, stride * count << unit, count ? stride << unit : 0};
        uint64_t first = (uint64_t)g_rand_int(random) << unit;
        uint64_t last = (uint64_t)g_rand_int(random) << unit;
        Span part = whole;
        bool is_left = span_clip(&part, first, last);
        bool has_member = false;
        for (uint64_t index = 0; index <= count; index++) {
            uint64_t member = whole.first + index * whole.stride;
            if (member - first > last - first) continue;
            has_member = true;
            wrong += !holds(part, member);
        }
        wrong += is_left != has_member || (is_left && !span_is_within(part, first, last));
    }
    ASSERT_NUMBER(wrong, 0);
}

static Value remainder_by_reciprocal(Terms *t, Value a, uint64_t reciprocal, unsigned shift, uint64_t divisor) {
    Value quotient = apply_to(t, T_LSHR, apply_to(t, T_MUL, a, reciprocal), shift);
    return truncated(t, apply(t, T_SUB, a, truncated(t, apply_to(t, T_MUL, quotient, divisor), 32)), 32);
}

TEST(a_remainder_is_seen_only_with_the_right_reciprocal) {
    World *world = new_world(arena, NULL);
    Terms *t = world->terms;
    Span right = span_of(t, remainder_by_reciprocal(t, world->y, 0xcccccccd, 35, 10), known(1));
    CU_ASSERT(right.first == 0 && right.width == 9);
    CU_ASSERT(span_of(t, remainder_by_reciprocal(t, world->y, 0xcccccccc, 35, 10), known(1)).width > 10);
    CU_ASSERT(span_of(t, remainder_by_reciprocal(t, world->y, 0xccccccce, 35, 10), known(1)).width > 10);
    CU_ASSERT(span_of(t, remainder_by_reciprocal(t, world->y, 0xcccccccd, 35, 9), known(1)).width > 10);
}

static Value word(Terms *t, Value a) { return truncated(t, a, 32); }
static Value signed_word(Terms *t, Value a) { return apply_to(t, T_SEXT, word(t, a), 32); }

static Value less_multiple(Terms *t, Value a, Value quotient, uint64_t divisor) {
    return word(t, apply(t, T_SUB, a, word(t, apply_to(t, T_MUL, word(t, quotient), divisor))));
}

static Value signed_remainder_by_reciprocal(Terms *t, Value a, uint64_t reciprocal, unsigned shift, uint64_t divisor) {
    Value high = apply_to(t, T_LSHR, apply_to(t, T_MUL, signed_word(t, a), (uint64_t)(int32_t)reciprocal), 32);
    if (reciprocal > INT32_MAX) high = word(t, apply(t, T_ADD, high, a));
    Value rounded_down = word(t, apply_to(t, T_ASHR, signed_word(t, high), shift));
    return less_multiple(t, a, apply(t, T_ADD, rounded_down, apply_to(t, T_LSHR, high, 31)), divisor);
}

static Value remainder_by_long_reciprocal(Terms *t, Value a, uint64_t reciprocal, unsigned shift, uint64_t divisor) {
    Value high = apply_to(t, T_LSHR, apply_to(t, T_MUL, a, reciprocal & UINT32_MAX), 32);
    Value mean = word(t, apply(t, T_ADD, apply_to(t, T_LSHR, word(t, apply(t, T_SUB, a, high)), 1), high));
    return less_multiple(t, a, apply_to(t, T_LSHR, mean, shift), divisor);
}

/* Whether the span is that narrow. If so, it must hold the value at the ends, where a reciprocal fails first. */
static bool is_seen_as_remainder(World *world, Value remainder, uint64_t divisor) {
    Span span = span_of(world->terms, signed_word(world->terms, remainder), known(1));
    if (span.width >= 2 * divisor) return false;
    const uint32_t ends[] = {0, 1U << 31};
    for (size_t end = 0; end < LENGTH(ends); end++)
        for (uint32_t step = 0; step < 2 * divisor; step++) {
            guess_set(&world->guess, world->y.term, (uint32_t)(ends[end] - divisor + step));
            REQUIRE(holds(span, (uint64_t)(int32_t)guess_value(&world->guess, remainder)));
        }
    return true;
}

TEST(signed_and_long_reciprocals_are_seen_only_if_they_are_exact) {
    World *world = new_world(arena, NULL);
    Terms *t = world->terms;
    for (uint64_t divisor = 3; divisor < 130; divisor++) {
        if (!(divisor & (divisor - 1))) continue;
        unsigned longest = g_bit_storage(divisor) - 1;
        for (unsigned shift = 0; shift <= longest; shift++)
            for (uint64_t error = 0; error < 3; error++) {
                uint64_t reciprocal = (UINT64_C(1) << (32 + shift)) / divisor + error;
                Value remainder = signed_remainder_by_reciprocal(t, world->y, reciprocal, shift, divisor);
                bool is_seen = is_seen_as_remainder(world, remainder, divisor);
                CU_ASSERT(is_seen || shift != longest || error != 1);
            }
        for (uint64_t error = 0; error < 4; error++) {
            uint64_t reciprocal = (UINT64_C(1) << (33 + longest)) / divisor + error;
            Value remainder = remainder_by_long_reciprocal(t, world->y, reciprocal, longest, divisor);
            CU_ASSERT(is_seen_as_remainder(world, remainder, divisor) || error != 1);
        }
    }
}

TEST(a_signed_remainder_by_a_power_of_two_is_seen) {
    World *world = new_world(arena, NULL);
    Terms *t = world->terms;
    Value signs = word(t, apply_to(t, T_ASHR, signed_word(t, world->y), 31));
    for (unsigned shift = 25; shift <= 27; shift++) {
        Value multiple =
            apply_to(t, T_AND, word(t, apply(t, T_ADD, world->y, apply_to(t, T_LSHR, signs, shift))), (uint32_t)-64);
        ASSERT_NUMBER(is_seen_as_remainder(world, word(t, apply(t, T_SUB, world->y, multiple)), 64), shift == 26);
    }
}

TEST(a_confined_value_takes_all_of_its_range_and_no_more) {
    World *world = new_world(arena, NULL);
    Value value = apply_to(world->terms, T_SEXT, confined(world->terms, world->x, (uint64_t)-3, 7, 32), 32);
    uint64_t seen = 0;
    for (unsigned input = 0; input < 256; input++) {
        set_input(world, input);
        seen |= UINT64_C(1) << MIN(guess_value(&world->guess, value) + 3, 63);
    }
    ASSERT_NUMBER(seen, low_bits(11));
}

/* Some arithmetic on the outcomes of a few tests of the input. */
static Value random_mixture(World *world, const Value tests[4], unsigned depth) {
    static const TermOp ops[] = {T_ADD, T_SUB, T_MUL, T_XOR, T_LSHR};
    Value test = tests[g_rand_int_range(world->random, 0, 4)];
    if (!depth) return choose(world->terms, test, some_constant(world), some_constant(world));
    return apply(world->terms, PICK(world, ops), random_mixture(world, tests, depth - 1),
                 random_mixture(world, tests, depth - 1));
}

TEST(what_cases_refute_no_input_meets) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    World *world = new_world(arena, random);
    Terms *t = world->terms;
    Cases cases = {.terms = t};
    size_t wrong = 0, refuted = 0;
    for (int round = 0; round < 1500; round++) {
        Value tests[4];
        for (unsigned index = 0; index < LENGTH(tests); index++)
            tests[index] = apply_to(t, T_EQ, bit_field(t, world->x, 2 * index, 2), index);
        Value parts[3];
        for (unsigned index = 0; index < LENGTH(parts); index++)
            parts[index] = random_test(world, random_mixture(world, tests, index), some_constant(world));
        Value condition = apply(t, round % 4 ? T_AND : T_OR, apply(t, T_AND, parts[0], parts[1]), parts[2]);
        if (!condition.term || !cases_refute(&cases, &(Values){0}, condition)) continue;
        refuted++;
        for (unsigned input = 0; input < 256; input++) {
            set_input(world, input);
            wrong += guess_value(&world->guess, condition);
        }
    }
    ASSERT_NUMBER(wrong, 0);
    CU_ASSERT(refuted > 50);
}

TEST(what_coarse_cases_refute_under_conditions_no_input_meets) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    World *world = new_world(arena, random);
    Terms *t = world->terms;
    Cases cases = {t, .grain = COARSE_CASES};
    size_t wrong = 0, refuted = 0;
    for (int round = 0; round < 2000; round++) {
        Value parts[3];
        for (unsigned index = 0; index < LENGTH(parts); index++)
            parts[index] = random_test(world, random_value(world, 1 + index), some_constant(world));
        Value condition = apply(t, T_AND, parts[0], parts[2]);
        if (!condition.term || !cases_refute(&cases, &(Values){&parts[1], 1, 1}, condition)) continue;
        refuted++;
        for (unsigned input = 0; input < INPUTS; input++) {
            set_input(world, input);
            wrong += guess_value(&world->guess, condition) && guess_value(&world->guess, parts[1]);
        }
    }
    ASSERT_NUMBER(wrong, 0);
    CU_ASSERT(refuted > 100);
}

TEST(cases_tell_when_a_binary_search_ends) {
    World *world = new_world(arena, NULL);
    Terms *t = world->terms;
    Cases cases = {.terms = t};
    Value low = known(0), high = known(100), goes_on = known(1);
    for (unsigned rounds = 1; rounds <= 7; rounds++) {
        Value middle = apply_to(t, T_LSHR, apply(t, T_ADD, low, high), 1);
        Value is_below = apply(t, T_ULT, term_call(t, 1, 4, 0, middle, known(0)), world->y);
        low = choose(t, is_below, apply_to(t, T_ADD, middle, 1), low);
        high = choose(t, is_below, high, middle);
        goes_on = apply(t, T_AND, goes_on, apply(t, T_ULT, low, high));
        ASSERT_NUMBER(cases_refute(&cases, &(Values){0}, goes_on), rounds == 7);
    }
}
