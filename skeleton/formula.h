/* Integer expressions over `cta`, `warp` and loop counters. They say what an operand is in every warp and round, so
 * that a program need not grow with its trip counts. Values have 64 bits, and the operators are C's. */
#ifndef WARPSPIN_SKELETON_FORMULA_H
#define WARPSPIN_SKELETON_FORMULA_H
#include "base/arena.h"
#include <stdbool.h>
#include <stdint.h>

enum { VARIABLE_CTA, VARIABLE_WARP, FIRST_COUNTER, MOST_VARIABLES = FIRST_COUNTER + 6 };

/* Counters start at 0, the outermost first. No variable is negative. */
typedef struct {
    int32_t of[MOST_VARIABLES];
} Point;

typedef struct {
    Point at;
    int64_t value;
} Sample;

typedef struct Formula Formula;

/* The simplest formula found that gives every sample its value. Never fails: the last resort is a table.
 * There is at least one sample, and samples at one point agree. At the samples no operand of / or % is negative, and if
 * their values fit in 32 signed bits so does every intermediate result. */
const Formula *formula_fit(Arena *arena, const Sample *samples, size_t count);
/* For values that are no numbers, such as shapes: it only chooses among constants. */
const Formula *formula_fit_choice(Arena *arena, const Sample *samples, size_t count);
/* Likewise, but a mask that moves along becomes a constant that is shifted: `1 << j`. */
const Formula *formula_fit_mask(Arena *arena, const Sample *samples, size_t count);
/* For the values 0 and 1. It prints as a condition, such as `warp == 8` or `i >= 2`. */
const Formula *formula_fit_condition(Arena *arena, const Sample *samples, size_t count);

/* For a point where the formula has a value, as a fitted one has at its samples. */
int64_t formula_value(const Formula *formula, const Point *point);
/* NULL, or why there is no value: "divides by zero" or "overflows". */
const char *formula_evaluate(const Formula *formula, const Point *point, int64_t *value);
bool formula_is_constant(const Formula *formula, int64_t *value);
/* The most operators, variables and constants that one evaluation meets. 0 for NULL. */
size_t formula_cost(const Formula *formula);

/* How constants are written, for example lane masks as LANE(0). It applies to those that are chosen or shifted. */
typedef const char *ConstantText(Arena *arena, int64_t value);
/* Valid Promela: + - * / % << comparisons && || and (c -> a : b). `names` has one for each variable. `constant` is NULL
 * for plain numbers. */
const char *formula_text(Arena *arena, const Formula *formula, const char *const *names, ConstantText *constant);

enum { DEEPEST_FORMULA = 200 };
#define FORMULA_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
/* Reads what formula_text writes, with the first `name_count` variables. On failure, sets `error` and returns NULL. */
const Formula *formula_parse(Arena *arena, const char *text, const char *const *names, size_t name_count,
                             const char **error);

#endif
