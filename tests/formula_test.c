/* Formulas: a text is parsed and sampled, and fitting must find it again. */
#include "base/vec.h"
#include "skeleton/formula.h"
#include "tests/harness.h"
#include <glib.h>

static const char *const names[MOST_VARIABLES] = {"cta", "warp", "i", "j", "k", "l", "m", "n"};
enum { I = FIRST_COUNTER, J };

typedef VEC(Sample) Samples;
typedef const Formula *Fit(Arena *, const Sample *, size_t);

static const Formula *parsed(Arena *arena, const char *text) {
    const char *error;
    const Formula *formula = formula_parse(arena, text, names, MOST_VARIABLES, &error);
    ASSERT_TEXT(error ? error : "", "");
    REQUIRE(formula);
    return formula;
}

/* For 2 CTAs of 12 warps, and so many rounds of two loops. */
static Samples sampled(Arena *arena, const char *text, const char *where, int32_t outer, int32_t inner) {
    const Formula *formula = parsed(arena, text);
    const Formula *guard = parsed(arena, where);
    Samples samples = {0};
    for (int32_t index = 0; index < 2 * 12 * outer * inner; index++) {
        Point at = {{index / inner / outer / 12, index / inner / outer % 12, index / inner % outer, index % inner}};
        if (formula_value(guard, &at)) VEC_PUSH(arena, samples, (Sample){at, formula_value(formula, &at)});
    }
    return samples;
}

/* The text of the fit, which is checked against the samples after a trip through the parser. */
static const char *fitted(Arena *arena, Fit *fit, Samples samples) {
    const char *text = formula_text(arena, fit(arena, samples.at, samples.count), names, NULL);
    const Formula *formula = parsed(arena, text);
    size_t wrong = 0;
    VEC_EACH (sample, samples) wrong += formula_value(formula, &sample->at) != sample->value;
    ASSERT_NUMBER(wrong, 0);
    return text;
}

TEST(what_rings_do_is_found_again) {
    static const char *const texts[] = {"7",
                                        "-5120",
                                        "0x80010000000000 + 5120 * i",
                                        "1024 + 4096 * cta + 128 * warp + 4 * j",
                                        "i % 2",
                                        "i / 2 % 2",
                                        "(i + 1) % 4",
                                        "(i / 2 + 1) % 2",
                                        "11264 + 8 * (i % 7)",
                                        "32 * (warp % 4) + 2048 * (i % 2)",
                                        "16 * (warp % 4) + 1000 * (warp / 4)",
                                        "4 * (i % 2) + 100 * (i / 2 % 3)",
                                        "(8 * i + j) % 3",
                                        "(8 * i + j) / 3 % 2",
                                        "((8 * i + j) / 5 + 1) % 2",
                                        "64 + 128 * warp + 8 * ((8 * i + j) % 3)",
                                        "2 * i % 5",
                                        "(2 * i + 1) / 3 % 2",
                                        "100 - 3 * i",
                                        "(i == 0 -> 5 : 77)",
                                        "(i == 0 -> 1000 : 3 * i)",
                                        "(i < 29 -> 3 * i : 1000)"};
    for (size_t index = 0; index < LENGTH(texts); index++)
        ASSERT_TEXT(fitted(arena, formula_fit, sampled(arena, texts[index], "1", 30, 8)), texts[index]);
}

TEST(three_rounds_are_enough_to_see_a_ring) {
    static const char *const texts[] = {"i % 2", "i / 2 % 2", "(i / 2 + 1) % 2", "(i + 1) % 2", "11264 + 8 * (i % 2)"};
    for (size_t index = 0; index < LENGTH(texts); index++)
        ASSERT_TEXT(fitted(arena, formula_fit, sampled(arena, texts[index], "1", 3, 1)), texts[index]);
}

TEST(three_rounds_are_enough_to_see_a_pipeline_fill) {
    ASSERT_TEXT(fitted(arena, formula_fit_condition, sampled(arena, "i >= 2", "1", 3, 1)), "i >= 2");
}

TEST(a_guard_may_leave_gaps) {
    ASSERT_TEXT(fitted(arena, formula_fit, sampled(arena, "(i - 2) / 2 % 2", "i >= 2", 30, 1)), "(i / 2 + 1) % 2");
    ASSERT_TEXT(fitted(arena, formula_fit, sampled(arena, "warp % 4", "warp >= 4", 1, 1)), "warp % 4");
    ASSERT_TEXT(fitted(arena, formula_fit, sampled(arena, "i / 2", "i % 2 == 0", 30, 1)), "i / 2");
    const char *slot = "(8 * i + j) % 3";
    ASSERT_TEXT(fitted(arena, formula_fit, sampled(arena, slot, "8 * i + j >= 3", 5, 8)), slot);
}

TEST(conditions_are_found_again) {
    static const char *const texts[] = {"warp == 8",
                                        "i >= 2",
                                        "i < 29",
                                        "i % 2 == 0",
                                        "warp % 4 != 1",
                                        "warp == 8 && i >= 2",
                                        "warp >= 4 && warp < 9",
                                        "8 * i + j >= 3",
                                        "j == 0 || i >= 28"};
    for (size_t index = 0; index < LENGTH(texts); index++) {
        const char *text = fitted(arena, formula_fit_condition, sampled(arena, texts[index], "1", 30, 8));
        ASSERT_NUMBER(formula_cost(parsed(arena, text)) <= formula_cost(parsed(arena, texts[index])), true);
        if (!strstr(texts[index], "||")) ASSERT_TEXT(text, texts[index]);
    }
}

TEST(a_table_that_repeats_does_not_grow) {
    const char *table = "(i % 5 == 0 -> 17 : (i % 5 == 3 -> 2 : i % 5 * (i % 5) * 7))";
    const char *texts[] = {table, arena_printf(arena, "1000 * (i / 5) + %s", table),
                           arena_printf(arena, "(i < 2 -> 99 : %s)", table)};
    for (size_t index = 0; index < LENGTH(texts); index++)
        ASSERT_TEXT(fitted(arena, formula_fit, sampled(arena, texts[index], "1", 300, 1)),
                    fitted(arena, formula_fit, sampled(arena, texts[index], "1", 30, 1)));
}

static const char *as_lane(Arena *arena, int64_t mask) {
    return arena_printf(arena, "LANE(%d)", __builtin_ctzll((uint64_t)mask));
}

TEST(values_that_are_no_numbers_are_only_chosen_or_shifted) {
    Samples samples = sampled(arena, "1 << warp % 4", "1", 1, 1);
    ASSERT_TEXT(formula_text(arena, formula_fit_choice(arena, samples.at, samples.count), names, as_lane),
                "(warp % 4 < 2 -> (warp % 4 == 0 -> LANE(0) : LANE(1)) : (warp % 4 == 2 -> LANE(2) : LANE(3)))");
    ASSERT_TEXT(formula_text(arena, formula_fit_mask(arena, samples.at, samples.count), names, as_lane),
                "LANE(0) << (warp % 4)");
}

TEST(no_intermediate_result_of_narrow_values_is_wide) {
    /* The line through these has a constant far beyond 32 bits. */
    Samples samples = sampled(arena, "1000000000 * (i - 20)", "i >= 20 && i < 23", 30, 1);
    ASSERT_TEXT(fitted(arena, formula_fit, samples), "1000000000 * ((i + 1) % 3)");
}

TEST(random_samples_always_fit) {
    static const int64_t extremes[] = {INT64_MIN, INT64_MAX, 0, -1, INT32_MAX, INT32_MIN};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        Samples all =
            sampled(arena, "0", round % 2 ? "cta == 0 && warp == 3" : "warp < 3", 1 + round % 9, 1 + round % 4);
        Samples samples = {0};
        VEC_EACH (sample, all)
            if (!samples.count || g_rand_int_range(random, 0, 4)) VEC_PUSH(arena, samples, *sample);
        VEC_EACH (sample, samples) sample->value = g_rand_int_range(random, 0, 2);
        fitted(arena, formula_fit_condition, samples);
        fitted(arena, formula_fit, samples);
        VEC_EACH (sample, samples) sample->value = g_rand_int_range(random, 0, 2 + round % 5);
        fitted(arena, formula_fit_mask, samples);
        fitted(arena, formula_fit, samples);
        VEC_EACH (sample, samples) sample->value = extremes[sample->value];
        fitted(arena, formula_fit, samples);
    }
}

/* The parser's limit on depth shows that the table is balanced. */
TEST(a_hundred_thousand_samples_fit) {
    const char *ring = "128 * warp + 8 * ((8 * i + j) % 3)";
    Samples samples = sampled(arena, ring, "1", 521, 8);
    ASSERT_TEXT(fitted(arena, formula_fit, samples), ring);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    VEC_EACH (sample, samples) sample->value = g_rand_int_range(random, 0, 1000);
    fitted(arena, formula_fit, samples);
}

TEST(the_operators_are_those_of_c) {
    ASSERT_NUMBER(formula_value(parsed(arena, "1 + 2 * 3 << 1"), &(Point){0}), 14);
    ASSERT_NUMBER(formula_value(parsed(arena, "-7 / 2 - -7 % 2 - 1"), &(Point){0}), -3);
    ASSERT_NUMBER(formula_value(parsed(arena, "(!i && 2 > 1 || 1 / i <= 0->010:2)"), &(Point){0}), 10);
}

TEST(bad_formulas_are_refused) {
    g_autofree char *brackets = g_strnfill(100000, '(');
    g_autoptr(GString) chain = g_string_new("1");
    for (int count = 0; count < 1000; count++) g_string_append(chain, "+1");
    const char *const cases[][2] = {{"", "needs a number or a variable at its end"},
                                    {"1 2", "needs an operator at '2'"},
                                    {"(1", "needs ')'"},
                                    {"(1 -> 2)", "needs ':'"},
                                    {"j", "unknown variable 'j'"},
                                    {"9223372036854775808", "overflows"},
                                    {"0x10000000000000000", "overflows"},
                                    {brackets, "nested deeper"},
                                    {chain->str, "nested deeper"},
                                    {"1 % i", "divides by zero"},
                                    {"0x7fffffffffffffff + 1", "overflows"},
                                    {"0x8000000000000000 / -1", "overflows"},
                                    {"1 << 63", "overflows"},
                                    {"1 << -1", "overflows"}};
    for (size_t index = 0; index < LENGTH(cases); index++) {
        const char *error;
        int64_t value;
        const Formula *formula = formula_parse(arena, cases[index][0], names, J, &error);
        ASSERT_CONTAINS(formula ? formula_evaluate(formula, &(Point){0}, &value) : error, cases[index][1]);
    }
}
