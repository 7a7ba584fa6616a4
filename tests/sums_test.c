/* Terms that are kept as sums, and the questions that a proof asks about them, against plain arithmetic. */
#include "extract/proof/widen.h"
#include "extract/terms/integers.h"
#include "extract/terms/narrowing.h"
#include "extract/terms/splitting.h"
#include "extract/terms/table.h"
#include "tests/harness.h"
#include <glib.h>

enum { LEAVES = 2, POINTS = 12 };

/* A term, and what it comes to at each of some values of the leaves. */
typedef struct {
    Value value;
    uint64_t bits[POINTS];
} Evaluated;

typedef struct {
    Terms terms;
    GRand *random;
    Evaluated leaves[LEAVES];
} Maker;

#define PICK(maker, array) ((array)[g_rand_int_range((maker)->random, 0, LENGTH(array))])

static void start_maker(Maker *maker, Arena *arena, GRand *random) {
    static const uint64_t bounds[] = {1, 5, 255, 65535, 65536, 1000000, INT32_MAX, UINT32_MAX, UINT64_MAX};
    *maker = (Maker){.random = random};
    terms_init(&maker->terms, arena);
    maker->terms.keeps_sums = true;
    for (unsigned index = 0; index < LEAVES; index++) {
        Evaluated *leaf = &maker->leaves[index];
        uint64_t high = PICK(maker, bounds);
        leaf->value = term_leaf(&maker->terms, T_OPAQUE, index, sizeof high, 0);
        term_bound(&maker->terms, leaf->value, 0, high);
        for (unsigned point = 0; point < POINTS; point++) {
            uint64_t any = ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> g_rand_int_range(random, 0, 64);
            uint64_t near = MIN(any % 4, high);
            leaf->bits[point] =
                PICK(maker, ((uint64_t[]){near, high - near, high == UINT64_MAX ? any : any % (high + 1)}));
        }
    }
}

static Evaluated constant(uint64_t bits) {
    Evaluated result = {.value = known(bits)};
    for (unsigned point = 0; point < POINTS; point++) result.bits[point] = bits;
    return result;
}

static Evaluated combined(Maker *maker, TermOp op, Evaluated a, Evaluated b) {
    Evaluated result = {.value = apply(&maker->terms, op, a.value, b.value)};
    for (unsigned point = 0; point < POINTS; point++) result.bits[point] = term_fold(op, a.bits[point], b.bits[point]);
    return result;
}

static Evaluated extremum(Maker *maker, TermOp order, Evaluated a, Evaluated b) {
    Evaluated is_less = combined(maker, order, a, b);
    if (g_rand_boolean(maker->random)) {
        Evaluated other = a;
        a = b;
        b = other;
    }
    Evaluated result = {.value = choose(&maker->terms, is_less.value, a.value, b.value)};
    for (unsigned point = 0; point < POINTS; point++) result.bits[point] = (is_less.bits[point] ? a : b).bits[point];
    return result;
}

/* As a compiler divides by 3, 5, 6 or 7. */
static Evaluated magic_quotient(Maker *maker, Evaluated a) {
    static const uint64_t pairs[][2] = {
        {0xaaaaaaab, 33}, {0xcccccccd, 34}, {0xaaaaaaab, 34}, {0xaaab, 17}, {0x24924925, 32}};
    static const uint64_t wide_pairs[][2] = {{0xaaaaaaaaaaaaaaab, 1}, {0x5555555555555556, 0}, {0x6666666666666667, 1}};
    if (g_rand_boolean(maker->random)) {
        const uint64_t *pair = PICK(maker, wide_pairs);
        TermOp op = g_rand_boolean(maker->random) ? T_MULHI : T_SMULHI;
        return combined(maker, T_LSHR, combined(maker, op, a, constant(pair[0])), constant(pair[1]));
    }
    const uint64_t *pair = PICK(maker, pairs);
    return combined(maker, T_LSHR, combined(maker, T_MUL, a, constant(pair[0])), constant(pair[1]));
}

static Evaluated random_sum(Maker *maker, unsigned depth) {
    static const uint64_t numbers[] = {1,
                                       2,
                                       3,
                                       4,
                                       6,
                                       7,
                                       8,
                                       12,
                                       16,
                                       31,
                                       32,
                                       0xf0,
                                       255,
                                       65535,
                                       1U << 31,
                                       UINT32_MAX,
                                       UINT32_MAX - 1,
                                       -UINT64_C(1),
                                       -UINT64_C(3),
                                       UINT64_C(1) << 63};
    static const TermOp with_number[] = {T_ADD,  T_ADD,  T_MUL, T_MUL, T_SHL, T_LSHR, T_ASHR, T_UDIV, T_SDIV,
                                         T_UREM, T_SREM, T_AND, T_AND, T_OR,  T_XOR,  T_EQ,   T_ULT,  T_SLT};
    static const TermOp with_term[] = {T_ADD, T_ADD, T_SUB, T_SUB, T_OR, T_XOR, T_AND, T_MUL, T_EQ, T_ULT, T_SLT};
    if (!depth) return PICK(maker, maker->leaves);
    Evaluated a = random_sum(maker, depth - 1);
    unsigned other_depth = (unsigned)g_rand_int_range(maker->random, 0, (int)depth);
    switch (g_rand_int_range(maker->random, 0, 12)) {
    case 0: return combined(maker, T_AND, a, constant(UINT32_MAX));
    case 1: return combined(maker, T_SEXT, a, constant(UINT64_C(8) << g_rand_int_range(maker->random, 0, 3)));
    case 2: return magic_quotient(maker, a);
    case 3: return extremum(maker, g_rand_boolean(maker->random) ? T_SLT : T_ULT, a, random_sum(maker, other_depth));
    case 4:
    case 5: return combined(maker, PICK(maker, with_term), a, random_sum(maker, other_depth));
    default: return combined(maker, PICK(maker, with_number), a, constant(PICK(maker, numbers)));
    }
}

/* Of the term as it stands, with no rule applied. */
static uint64_t value_at(const Maker *maker, uint32_t id, unsigned point) {
    const Term *term = &maker->terms.all.at[id];
    if (term->op == T_CONSTANT) return term->key;
    if (term->op == T_OPAQUE) return maker->leaves[term->key].bits[point];
    uint64_t first = value_at(maker, term->operands[0], point);
    if (term->op == T_ITE) return value_at(maker, term->operands[first ? 1 : 2], point);
    return term_fold(term->op, first, value_at(maker, term->operands[1], point));
}

TEST(no_rule_changes_a_value_and_the_bounds_hold_it) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned wrong = 0;
    unsigned outside = 0;
    for (unsigned round = 0; round < 1500; round++) {
        Arena *own = arena_new();
        Maker maker;
        start_maker(&maker, own, random);
        for (unsigned count = 0; count < 40; count++) {
            Evaluated sum = random_sum(&maker, 1 + count % 5);
            for (unsigned point = 0; point < POINTS; point++) {
                uint64_t bits = sum.bits[point];
                wrong += bits != (sum.value.term ? value_at(&maker, sum.value.term, point) : sum.value.bits);
                outside += bits < lowest(&maker.terms, sum.value) || bits > highest(&maker.terms, sum.value);
                outside += sum.value.term && bits & low_bits(maker.terms.all.at[sum.value.term].zeros);
            }
        }
        arena_free(own);
    }
    ASSERT_NUMBER(wrong, 0);
    ASSERT_NUMBER(outside, 0);
}

TEST(integer_arithmetic_rules_out_only_what_cannot_be) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    unsigned ruled_out = 0;
    for (unsigned round = 0; round < 10; round++) {
        Maker maker;
        start_maker(&maker, arena, random);
        Terms *terms = &maker.terms;
        Integers *integers = integers_new(terms);
        Values given = {0};
        for (unsigned index = 0; index < LEAVES; index++)
            VEC_PUSH(arena, given, apply_to(terms, T_EQ, maker.leaves[index].value, maker.leaves[index].bits[0]));
        for (unsigned count = 0; count < 30; count++) {
            Evaluated sum = random_sum(&maker, 1 + count % 4);
            Value is_right = apply_to(terms, T_EQ, sum.value, sum.bits[0]);
            CU_ASSERT(integers_allow(integers, &given, is_right));
            ruled_out += is_right.term && !integers_allow(integers, &given, negation(terms, is_right));
        }
        integers_free(integers);
    }
    CU_ASSERT(ruled_out > 100);
}

TEST(a_ring_position_of_a_multiple_is_known) {
    Terms terms;
    terms_init(&terms, arena);
    terms.keeps_sums = true;
    Value laps = term_leaf(&terms, T_OPAQUE, 0, sizeof(uint64_t), 0);
    term_bound(&terms, laps, 0, 1000000);
    Value use = truncated(&terms, apply_to(&terms, T_ADD, apply_to(&terms, T_MUL, laps, 6), 4), 32);
    Value lap = apply_to(&terms, T_LSHR, apply_to(&terms, T_MUL, use, 0xaaaaaaab), 33);
    CU_ASSERT(same_value(truncated(&terms, apply(&terms, T_SUB, use, apply_to(&terms, T_MUL, lap, 3)), 32), known(1)));
    CU_ASSERT(same_value(apply_to(&terms, T_AND, lap, 1), known(1)));
    /* 65,536 is no multiple of 3. */
    CU_ASSERT(apply_to(&terms, T_UREM, truncated(&terms, use, 16), 3).term);
}

TEST(a_test_against_a_size_keeps_the_size_when_widened) {
    Terms terms;
    terms_init(&terms, arena);
    terms.keeps_sums = true;
    Unknowns unknowns = {&terms, integers_new(&terms), .clusters = 1, .most_rounds = 1000};
    Value size = term_leaf(&terms, T_INPUT, 0, 2, 0);
    Value count = apply_to(&terms, T_ADD, counter_value(&unknowns, 0, 1000), 3);
    Valuation later = {0}, second = {0}, wide;
    VEC_PUSH(arena, later.slots, (Slot){apply(&terms, T_EQ, count, size), .bits = 1});
    VEC_PUSH(arena, second.slots, (Slot){apply_to(&terms, T_EQ, size, 2), .bits = 1});
    REQUIRE(widen(arena, &unknowns, (Instance[]){{&later, &(Values){0}}, {&second, &(Values){0}}}, &wide));
    const Term *test = &terms.all.at[wide.slots.at[0].value.term];
    CU_ASSERT(test->operands[0] == size.term || test->operands[1] == size.term);
    integers_free(unknowns.integers);
}

/* A question about two leaves with few values, which can be answered by trying all. */
enum { FEW_VALUES = 24 };

static void start_small_maker(Maker *maker, Arena *arena, GRand *random) {
    *maker = (Maker){.random = random};
    terms_init(&maker->terms, arena);
    maker->terms.keeps_sums = true;
    for (unsigned index = 0; index < LEAVES; index++) {
        maker->leaves[index].value = term_leaf(&maker->terms, T_OPAQUE, index, sizeof(uint64_t), 0);
        term_bound(&maker->terms, maker->leaves[index].value, 0, FEW_VALUES - 1);
    }
}

static Value random_condition(Maker *maker, unsigned depth) {
    static const TermOp tests[] = {T_EQ, T_ULT, T_ULT, T_SLT};
    Value other = g_rand_boolean(maker->random) ? random_sum(maker, 1).value
                                                : known((uint64_t)g_rand_int_range(maker->random, -2, FEW_VALUES));
    Value test = apply(&maker->terms, PICK(maker, tests), random_sum(maker, depth).value, other);
    return g_rand_boolean(maker->random) ? test : negation(&maker->terms, test);
}

static Question random_question(Maker *maker, Arena *arena, unsigned depth) {
    Question question = {0};
    while (question.conditions.count < 3) {
        Value condition = random_condition(maker, depth);
        if (condition.term) VEC_PUSH(arena, question.conditions, condition);
    }
    question.and_also = question.conditions.at[--question.conditions.count];
    return question;
}

static bool holds(const Maker *maker, Value condition) {
    return condition.term ? value_at(maker, condition.term, 0) : condition.bits;
}

static bool has_solution(Maker *maker, const Question *question) {
    for (unsigned point = 0; point < FEW_VALUES * FEW_VALUES; point++) {
        maker->leaves[0].bits[0] = point % FEW_VALUES;
        maker->leaves[1].bits[0] = point / FEW_VALUES;
        bool all_hold = holds(maker, question->and_also);
        VEC_EACH (condition, question->conditions) all_hold = all_hold && holds(maker, *condition);
        if (all_hold) return true;
    }
    return false;
}

TEST(narrowing_agrees_with_trying_all_values) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    unsigned answers[2] = {0};
    unsigned wrong = 0;
    for (unsigned round = 0; round < 6000; round++) {
        Arena *own = arena_new();
        Maker maker;
        start_small_maker(&maker, own, random);
        Question question = random_question(&maker, own, round % 3);
        Possibility answer = narrowing_allows(&maker.terms, &question.conditions, question.and_also);
        if (answer != UNDECIDED) {
            answers[answer == POSSIBLE]++;
            wrong += (answer == POSSIBLE) != has_solution(&maker, &question);
        }
        arena_free(own);
    }
    ASSERT_NUMBER(wrong, 0);
    CU_ASSERT(answers[false] > 300 && answers[true] > 300);
}

TEST(splitting_a_question_loses_no_solution) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    unsigned ruled_out = 0;
    unsigned lost = 0;
    for (unsigned round = 0; round < 1500; round++) {
        Arena *own = arena_new();
        Maker maker;
        start_small_maker(&maker, own, random);
        Question question = random_question(&maker, own, 5);
        Questions cases = {0};
        bool has_any = !split_question(&maker.terms, own, question, &cases);
        VEC_EACH (one, cases) has_any = has_any || has_solution(&maker, one);
        ruled_out += !has_any;
        lost += !has_any && has_solution(&maker, &question);
        arena_free(own);
    }
    ASSERT_NUMBER(lost, 0);
    CU_ASSERT(ruled_out > 20);
}

TEST(a_table_gives_the_values_of_its_terms) {
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    unsigned wrong = 0;
    for (unsigned round = 0; round < 500; round++) {
        Maker maker;
        start_maker(&maker, arena, random);
        Evaluated sum = random_sum(&maker, 1 + round % 5);
        TermTable table = {&maker.terms, .arena = arena};
        uint32_t row = table_row(&table, sum.value);
        for (unsigned point = 0; point < POINTS; point++) {
            for (unsigned index = 0; index < LEAVES; index++) {
                uint32_t leaf = table_row(&table, maker.leaves[index].value);
                table.rows.at[leaf].bits = maker.leaves[index].bits[point];
            }
            table_evaluate(&table);
            wrong += table.rows.at[row].bits != sum.bits[point];
        }
    }
    ASSERT_NUMBER(wrong, 0);
}

TEST(a_count_and_its_limit_are_compared_by_their_distance) {
    Terms terms;
    terms_init(&terms, arena);
    terms.keeps_sums = true;
    Value length = term_leaf(&terms, T_INPUT, 0, 2, 0);
    Value start = term_leaf(&terms, T_OPAQUE, 0, sizeof(uint64_t), 0);
    Value count = truncated(&terms, apply_to(&terms, T_ADD, start, 5), 32);
    Value limit = truncated(&terms, apply(&terms, T_ADD, start, length), 32);
    Indexes leaves = {0};
    term_leaves(&terms, arena, apply(&terms, T_EQ, count, limit), &leaves);
    REQUIRE(leaves.count == 1);
    ASSERT_NUMBER(leaves.at[0], length.term);
    CU_ASSERT(same_value(apply(&terms, T_EQ, count, limit), apply(&terms, T_EQ, limit, count)));
}
