/* The value and the text of a formula. */
#include "skeleton/formula_tree.h"

#include <assert.h>
#include <glib.h>
#include <inttypes.h>

/* ---- Values ---- */

typedef struct {
    const Point *point;
    int64_t bound;
    const char *error;
} Evaluation;

static int64_t fail(Evaluation *evaluation, const char *error) {
    if (!evaluation->error) evaluation->error = error;
    return 0;
}

static int64_t apply(Evaluation *evaluation, int64_t a, NodeKind kind, int64_t b) {
    int64_t result = 0;
    bool overflows = false;
    switch (kind) {
    case NODE_TIMES: overflows = __builtin_mul_overflow(a, b, &result); break;
    case NODE_PLUS: overflows = __builtin_add_overflow(a, b, &result); break;
    case NODE_MINUS: overflows = __builtin_sub_overflow(a, b, &result); break;
    case NODE_SHIFT: overflows = b < 0 || b > 62 || __builtin_mul_overflow(a, INT64_C(1) << b, &result); break;
    case NODE_QUOTIENT:
    case NODE_REMAINDER:
        if (b == 0) return fail(evaluation, "divides by zero");
        overflows = a == INT64_MIN && b == -1;
        if (!overflows) result = kind == NODE_QUOTIENT ? a / b : a % b;
        break;
    case NODE_AT_MOST: return a <= b;
    case NODE_AT_LEAST: return a >= b;
    case NODE_LESS: return a < b;
    case NODE_GREATER: return a > b;
    case NODE_EQUAL: return a == b;
    default: assert(kind == NODE_UNEQUAL); return a != b;
    }
    return overflows ? fail(evaluation, "overflows") : result;
}

static int64_t evaluate(Evaluation *evaluation, const Formula *formula) {
    int64_t value;
    switch (formula->kind) {
    case NODE_VARIABLE: return evaluation->point->of[formula->number];
    case NODE_CHOICE:
        return evaluate(evaluation, evaluate(evaluation, formula->condition) ? formula->left : formula->right);
    case NODE_AND: return evaluate(evaluation, formula->left) && evaluate(evaluation, formula->right);
    case NODE_OR: return evaluate(evaluation, formula->left) || evaluate(evaluation, formula->right);
    case NODE_CONSTANT: value = formula->number; break;
    default:
        value = evaluate(evaluation, formula->left);
        value = apply(evaluation, value, formula->kind, evaluate(evaluation, formula->right));
    }
    bool is_within = value <= evaluation->bound && value >= -evaluation->bound - 1;
    return is_within ? value : fail(evaluation, "overflows");
}

const char *formula_evaluate(const Formula *formula, const Point *point, int64_t *value) {
    Evaluation evaluation = {point, INT64_MAX, NULL};
    *value = evaluate(&evaluation, formula);
    return evaluation.error;
}

int64_t formula_value(const Formula *formula, const Point *point) {
    Evaluation evaluation = {point, INT64_MAX, NULL};
    int64_t value = evaluate(&evaluation, formula);
    assert(!evaluation.error);
    return value;
}

bool formula_gives(const Formula *formula, const Sample *sample, int64_t bound) {
    Evaluation evaluation = {&sample->at, bound, NULL};
    return evaluate(&evaluation, formula) == sample->value && !evaluation.error;
}

bool formula_is_constant(const Formula *formula, int64_t *value) {
    if (formula->kind != NODE_CONSTANT) return false;
    *value = formula->number;
    return true;
}

size_t formula_cost(const Formula *formula) { return formula ? formula->cost : 0; }

/* ---- Text ---- */

const Operator formula_operators[NODE_KINDS] = {
    [NODE_TIMES] = {"*", 7}, [NODE_QUOTIENT] = {"/", 7}, [NODE_REMAINDER] = {"%", 7}, [NODE_PLUS] = {"+", 6},
    [NODE_MINUS] = {"-", 6}, [NODE_SHIFT] = {"<<", 5},   [NODE_AT_MOST] = {"<=", 4},  [NODE_AT_LEAST] = {">=", 4},
    [NODE_LESS] = {"<", 4},  [NODE_GREATER] = {">", 4},  [NODE_EQUAL] = {"==", 3},    [NODE_UNEQUAL] = {"!=", 3},
    [NODE_AND] = {"&&", 2},  [NODE_OR] = {"||", 1}};

typedef struct {
    Arena *arena;
    const char *const *names;
    GString *text;
} Printing;

static void print_constant(Printing *printing, int64_t value, ConstantText *constant) {
    if (constant)
        g_string_append(printing->text, constant(printing->arena, value));
    else if (value > UINT32_MAX || value < INT32_MIN)
        g_string_append_printf(printing->text, "0x%" PRIx64, (uint64_t)value);
    else
        g_string_append_printf(printing->text, "%" PRId64, value);
}

static bool needs_brackets(const Formula *parent, const Formula *operand, bool is_right) {
    if (operand->kind < NODE_TIMES) return false;
    /* Few readers know how these bind. */
    if (parent->kind == NODE_SHIFT || (parent->kind == NODE_OR && operand->kind == NODE_AND)) return true;
    int outer = formula_operators[parent->kind].precedence;
    int inner = formula_operators[operand->kind].precedence;
    return inner < outer || (inner == outer && is_right);
}

static void print(Printing *printing, const Formula *formula, ConstantText *constant, bool in_brackets) {
    GString *text = printing->text;
    if (in_brackets) g_string_append_c(text, '(');
    if (formula->kind == NODE_CONSTANT) {
        print_constant(printing, formula->number, constant);
    } else if (formula->kind == NODE_VARIABLE) {
        g_string_append(text, printing->names[formula->number]);
    } else if (formula->kind == NODE_CHOICE) {
        g_string_append_c(text, '(');
        print(printing, formula->condition, NULL, false);
        g_string_append(text, " -> ");
        print(printing, formula->left, constant, false);
        g_string_append(text, " : ");
        print(printing, formula->right, constant, false);
        g_string_append_c(text, ')');
    } else {
        ConstantText *shifted = formula->kind == NODE_SHIFT ? constant : NULL;
        print(printing, formula->left, shifted, needs_brackets(formula, formula->left, false));
        g_string_append_printf(text, " %s ", formula_operators[formula->kind].text);
        print(printing, formula->right, NULL, needs_brackets(formula, formula->right, true));
    }
    if (in_brackets) g_string_append_c(text, ')');
}

const char *formula_text(Arena *arena, const Formula *formula, const char *const *names, ConstantText *constant) {
    g_autoptr(GString) text = g_string_new(NULL);
    print(&(Printing){arena, names, text}, formula, constant, false);
    return arena_strdup(arena, text->str);
}
