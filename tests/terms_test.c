/* Terms and the solver, against plain arithmetic. */
#include "extract/terms/solver.h"
#include "tests/harness.h"
#include <glib.h>

static Terms *new_terms(Arena *arena) {
    Terms *terms = NEW(arena, Terms);
    terms_init(terms, arena);
    return terms;
}

static Value input(Terms *terms, uint64_t address, unsigned size) {
    return term_leaf(terms, T_INPUT, address, size, 0);
}

TEST(equal_terms_are_one_value) {
    Terms *terms = new_terms(arena);
    Value x = input(terms, 0, 4), y = input(terms, 4, 4);
    CU_ASSERT(same_value(x, input(terms, 0, 4)));
    CU_ASSERT(!same_value(x, y));
    CU_ASSERT(same_value(apply(terms, T_MUL, x, y), apply(terms, T_MUL, x, y)));
    CU_ASSERT(!same_value(apply(terms, T_SUB, x, y), apply(terms, T_SUB, y, x)));
    CU_ASSERT(!same_value(term_call(terms, 1, 4, 0, x, y), term_call(terms, 2, 4, 0, x, y)));
}

TEST(what_is_known_folds) {
    Terms *terms = new_terms(arena);
    Value byte = input(terms, 0, 1);
    CU_ASSERT(same_value(apply_to(terms, T_ADD, known(2), 3), known(5)));
    CU_ASSERT(same_value(apply_to(terms, T_ADD, byte, 0), byte));
    CU_ASSERT(same_value(apply_to(terms, T_AND, byte, 0), known(0)));
    CU_ASSERT(same_value(truncated(terms, byte, 32), byte));
    CU_ASSERT(same_value(apply_to(terms, T_ULT, byte, 256), known(1)));
    CU_ASSERT(apply_to(terms, T_ULT, byte, 255).term);
}

TEST(a_term_remembers_its_leaves_and_their_taints) {
    Terms *terms = new_terms(arena);
    Value x = input(terms, 0, 4), omitted = term_leaf(terms, T_INPUT, 8, 4, TAINT_OMITTED);
    Value mixed = apply(terms, T_MUL, apply(terms, T_ADD, x, omitted), x);
    Indexes leaves = {0};
    term_leaves(terms, arena, mixed, &leaves);
    ASSERT_NUMBER(leaves.count, 2);
    ASSERT_NUMBER(taints(terms, mixed), TAINT_OMITTED);
    ASSERT_NUMBER(taints(terms, x), 0);
}

/* A term, and what it comes to for one input. */
typedef struct {
    Value value;
    uint64_t bits;
} Evaluated;

static Evaluated random_term(Terms *terms, GRand *random, const Evaluated leaves[2], unsigned depth) {
    static const uint64_t edges[] = {0,  1,   2,   7,          8,         31,         32,
                                     64, 255, 256, UINT32_MAX, INT64_MAX, 1ULL << 63, UINT64_MAX};
    if (!depth && g_rand_boolean(random)) return leaves[g_rand_boolean(random)];
    if (!depth) {
        uint64_t bits = edges[g_rand_int_range(random, 0, LENGTH(edges))];
        return (Evaluated){known(bits), bits};
    }
    TermOp op = (TermOp)g_rand_int_range(random, T_ADD, T_ITE + 1);
    Evaluated a = random_term(terms, random, leaves, depth - 1);
    Evaluated b = random_term(terms, random, leaves, (unsigned)g_rand_int_range(random, 0, (int)depth));
    if (op == T_ITE)
        return (Evaluated){choose(terms, apply(terms, T_SLT, a.value, b.value), a.value, b.value),
                           (int64_t)a.bits < (int64_t)b.bits ? a.bits : b.bits};
    if (op == T_SEXT) b.value = known(b.bits = UINT64_C(8) << b.bits % 3);
    return (Evaluated){apply(terms, op, a.value, b.value), term_fold(op, a.bits, b.bits)};
}

static void random_leaves(Terms *terms, GRand *random, Evaluated leaves[2]) {
    leaves[0] = (Evaluated){input(terms, 0, 1), g_rand_int(random) % 256};
    leaves[1] = (Evaluated){input(terms, 8, 4), g_rand_int(random) >> g_rand_int_range(random, 0, 32)};
}

TEST(a_range_holds_every_value) {
    Terms *terms = new_terms(arena);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t outside = 0, narrow = 0;
    for (int round = 0; round < 50000; round++) {
        Evaluated leaves[2];
        random_leaves(terms, random, leaves);
        Evaluated term = random_term(terms, random, leaves, 3);
        outside += term.bits < lowest(terms, term.value) || term.bits > highest(terms, term.value);
        narrow += term.value.term && highest(terms, term.value) < UINT64_MAX;
    }
    ASSERT_NUMBER(outside, 0);
    CU_ASSERT(narrow > 5000);
}

TEST(the_solver_agrees_with_arithmetic) {
    Terms *terms = new_terms(arena);
    Solver *solver = solver_new(terms, INT64_MAX);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 20; round++) {
        Evaluated leaves[2];
        random_leaves(terms, random, leaves);
        Values given = {0};
        VEC_PUSH(arena, given, apply_to(terms, T_EQ, leaves[0].value, leaves[0].bits));
        REQUIRE(solver_check(solver, &given, apply_to(terms, T_EQ, leaves[1].value, leaves[1].bits)) == POSSIBLE);
        for (int count = 0; count < 100; count++) {
            Evaluated term = random_term(terms, random, leaves, 3);
            ASSERT_NUMBER(solver_witness(solver, term.value), term.bits);
        }
    }
    solver_free(solver);
}

TEST(the_solver_prunes_and_finds_inputs) {
    Terms *terms = new_terms(arena);
    Solver *solver = solver_new(terms, INT64_MAX);
    Value x = input(terms, 0, 4), thrice = apply_to(terms, T_MUL, x, 3);
    Values given = {0};
    VEC_PUSH(arena, given, apply_to(terms, T_ULT, x, 100));
    ASSERT_NUMBER(solver_check(solver, &given, apply_to(terms, T_EQ, thrice, 100)), IMPOSSIBLE);
    ASSERT_NUMBER(solver_check(solver, &given, apply_to(terms, T_EQ, thrice, 300)), IMPOSSIBLE);
    ASSERT_NUMBER(solver_check(solver, &given, apply_to(terms, T_EQ, thrice, 297)), POSSIBLE);
    ASSERT_NUMBER(solver_witness(solver, x), 99);
    /* The conditions of one question do not linger for the next. */
    ASSERT_NUMBER(solver_check(solver, &(Values){0}, apply_to(terms, T_EQ, thrice, 300)), POSSIBLE);
    solver_free(solver);
}
