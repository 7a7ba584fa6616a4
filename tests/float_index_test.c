/* Random indexes that are made from one float, with a test on the way. Each verdict is compared with a run of floats of
 * every exponent, at both ends of each of their first 128 fractions. */
#include "tests/framed.h"
#include <glib.h>
#include <math.h>

enum { ROUNDS = 300, STEPS = 3, ITEMS = 64, FAR_ITEMS = 1 << 18 };

typedef enum { SCALE, SHIFT, SQUARE, ROOT, MAGNITUDE, INVERSE, CAP, OPERATIONS } Operation;

typedef struct {
    Operation operations[STEPS];
    float operands[STEPS];
    int tested; /* the test comes after this step */
    float limit;
    bool is_strict, tests_magnitude;
} Recipe;

static float any_number(GRand *random) {
    static const float numbers[] = {0.5F, 1, 2, 4, 7, 8, 16, 32, 63, 64};
    return numbers[g_rand_int_range(random, 0, LENGTH(numbers))];
}

static Recipe random_recipe(GRand *random) {
    Recipe recipe = {.tested = g_rand_int_range(random, 0, STEPS)};
    for (int step = 0; step < STEPS; step++) {
        recipe.operations[step] = g_rand_int_range(random, 0, OPERATIONS);
        recipe.operands[step] = any_number(random);
    }
    recipe.limit = any_number(random);
    recipe.is_strict = g_rand_boolean(random);
    recipe.tests_magnitude = g_rand_boolean(random);
    return recipe;
}

static const char *body_of(Arena *arena, const Recipe *recipe) {
    static const char *const instructions[] = {
        [SCALE] = "mul.rn.f32 %f0, %f0, %f1",  [SHIFT] = "add.rn.f32 %f0, %f0, %f1", [ROOT] = "sqrt.rn.f32 %f0, %f0",
        [SQUARE] = "mul.rn.f32 %f0, %f0, %f0", [MAGNITUDE] = "abs.f32 %f0, %f0",     [INVERSE] = "rcp.rn.f32 %f0, %f0",
        [CAP] = "min.f32 %f0, %f0, %f1",
    };
    const char *body = "ld.global.f32 %f0, [%in];\n";
    for (int step = 0; step < STEPS; step++) {
        body = arena_printf(arena, "%smov.f32 %%f1, %.1f;\n%s;\n", body, recipe->operands[step],
                            instructions[recipe->operations[step]]);
        if (step != recipe->tested) continue;
        body = arena_printf(arena, "%s%s.f32 %%f1, %%f0;\nsetp.%s.f32 %%p0, %%f1, %.1f;\n@%%p0 ret;\n", body,
                            recipe->tests_magnitude ? "abs" : "mov", recipe->is_strict ? "geu" : "gtu", recipe->limit);
    }
    return arena_printf(
        arena, "%scvt.rzi.s32.f32 %%r0, %%f0;\nmad.wide.s32 %%rd0, %%r0, 4, %%out;\nld.global.u32 %%r1, [%%rd0];\n",
        body);
}

static float applied(Operation operation, float value, float operand) {
    switch (operation) {
    case SCALE: return value * operand;
    case SHIFT: return value + operand;
    case SQUARE: return value * value;
    case ROOT: return sqrtf(value);
    case MAGNITUDE: return fabsf(value);
    case INVERSE: return 1 / value;
    default: return fminf(value, operand);
    }
}

/* 0 if the test turns the input away. */
static float index_for(const Recipe *recipe, float value) {
    for (int step = 0; step < STEPS; step++) {
        value = applied(recipe->operations[step], value, recipe->operands[step]);
        float tested = recipe->tests_magnitude ? fabsf(value) : value;
        bool passes = recipe->is_strict ? tested < recipe->limit : tested <= recipe->limit;
        if (step == recipe->tested && !passes) return 0;
    }
    return isnan(value) ? 0 : truncf(value);
}

typedef struct {
    float least, most;
} Reach;

static Reach reach_of(const Recipe *recipe) {
    Reach reach = {0};
    for (uint32_t sample = 0; sample < 1 << 17; sample++) {
        union {
            uint32_t bits;
            float number;
        } input = {sample >> 1 << 16 | (sample & 1) * 0xffff};
        /* The host's minimum does not pass over a signalling NaN. */
        float index = index_for(recipe, isnan(input.number) ? NAN : input.number);
        reach = (Reach){fminf(reach.least, index), fmaxf(reach.most, index)};
    }
    return reach;
}

TEST(an_index_from_a_float_is_verified_only_if_it_fits_or_nothing_limits_it) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned proved = 0, found = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Arena *scratch = arena_new();
        Recipe recipe = random_recipe(random);
        const char *body = body_of(scratch, &recipe);
        Subject subject = framed_subject(scratch, diag, "--block 1 --arg 1=buffer:256", body);
        CheckOptions options = check_default_options();
        options.jobs = 1;
        Report report;
        REQUIRE(check_subject(scratch, diag, &subject, &options, &report));
        Reach reach = reach_of(&recipe);
        bool fits = reach.least >= 0 && reach.most < ITEMS;
        bool is_limited_too_loosely =
            (reach.least < 0 && reach.least > -FAR_ITEMS) || (reach.most >= ITEMS && reach.most < FAR_ITEMS);
        bool is_assumed = report.relied_on[ASSUME_INPUTS_IN_RANGE];
        Status status = report_status(&report);
        if (status == STATUS_VERIFIED && (is_assumed ? is_limited_too_loosely : !fits))
            ASSERT_TEXT(body, "not verified");
        if (status == STATUS_VIOLATION && fits) ASSERT_TEXT(body, "no violation");
        proved += status == STATUS_VERIFIED && !is_assumed;
        found += status == STATUS_VIOLATION;
        arena_free(scratch);
    }
    CU_ASSERT(proved >= ROUNDS / 5);
    CU_ASSERT(found >= ROUNDS / 10);
}
