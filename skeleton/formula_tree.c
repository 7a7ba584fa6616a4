/* Builds formulas, in the forms that read best. */
#include "skeleton/formula_tree.h"

#include "base/vec.h"
#include <assert.h>
#include <glib.h>

static const Formula *new_node(Arena *arena, Formula node) {
    node.cost = 1;
    if (node.left) {
        node.depth = 1 + MAX(node.left->depth, node.right->depth);
        node.cost += node.left->cost + node.right->cost;
    }
    if (node.left && node.condition) {
        node.depth = MAX(node.depth, 1 + node.condition->depth);
        node.cost = 1 + node.condition->cost + MAX(node.left->cost, node.right->cost);
    }
    return arena_copy(arena, &node, sizeof node);
}

const Formula *formula_constant(Arena *arena, int64_t value) {
    return new_node(arena, (Formula){NODE_CONSTANT, .number = value});
}

const Formula *formula_variable(Arena *arena, unsigned variable) {
    assert(variable < MOST_VARIABLES);
    return new_node(arena, (Formula){NODE_VARIABLE, .number = variable});
}

const Formula *formula_binary(Arena *arena, const Formula *left, NodeKind kind, const Formula *right) {
    assert(kind >= NODE_TIMES && left && right);
    return new_node(arena, (Formula){kind, .left = left, .right = right});
}

const Formula *formula_with(Arena *arena, const Formula *left, NodeKind kind, int64_t right) {
    if (kind == NODE_PLUS && right == 0) return left;
    if (kind == NODE_QUOTIENT && right == 1) return left;
    return formula_binary(arena, left, kind, formula_constant(arena, right));
}

const Formula *formula_choice(Arena *arena, const Formula *condition, const Formula *yes, const Formula *no) {
    assert(condition && yes && no);
    return new_node(arena, (Formula){NODE_CHOICE, .left = yes, .right = no, .condition = condition});
}

const Formula *formula_scaled(Arena *arena, int64_t factor, const Formula *term) {
    if (factor == 0) return formula_constant(arena, 0);
    if (factor == 1) return term;
    return formula_binary(arena, formula_constant(arena, factor), NODE_TIMES, term);
}

typedef struct {
    int64_t factor;
    const Formula *term;
} Addend;

/* Its arithmetic wraps. Whoever fits a sum checks the result against the samples. */
typedef struct {
    uint64_t constant;
    VEC(Addend) addends;
} Sum;

static int64_t negated(int64_t number) { return (int64_t)(0 - (uint64_t)number); }

static void collect(Arena *arena, const Formula *formula, int sign, Sum *sum) {
    if (formula->kind == NODE_CONSTANT) {
        sum->constant += (uint64_t)sign * (uint64_t)formula->number;
    } else if (formula->kind == NODE_PLUS || formula->kind == NODE_MINUS) {
        collect(arena, formula->left, sign, sum);
        collect(arena, formula->right, formula->kind == NODE_PLUS ? sign : -sign, sum);
    } else if (formula->kind == NODE_TIMES && formula->left->kind == NODE_CONSTANT) {
        int64_t factor = formula->left->number;
        VEC_PUSH(arena, sum->addends, (Addend){sign < 0 ? negated(factor) : factor, formula->right});
    } else {
        VEC_PUSH(arena, sum->addends, (Addend){sign, formula});
    }
}

const Formula *formula_sum(Arena *arena, const Formula *a, const Formula *b) {
    Sum sum = {0};
    collect(arena, a, 1, &sum);
    collect(arena, b, 1, &sum);
    int64_t constant = (int64_t)sum.constant;
    const Formula *total = constant > 0 ? formula_constant(arena, constant) : NULL;
    VEC_EACH (addend, sum.addends) {
        if (addend->factor < 0) continue;
        const Formula *product = formula_scaled(arena, addend->factor, addend->term);
        total = total ? formula_binary(arena, total, NODE_PLUS, product) : product;
    }
    if (!total)
        total = formula_constant(arena, constant);
    else if (constant < 0)
        total = formula_with(arena, total, NODE_MINUS, negated(constant));
    VEC_EACH (addend, sum.addends)
        if (addend->factor < 0)
            total =
                formula_binary(arena, total, NODE_MINUS, formula_scaled(arena, negated(addend->factor), addend->term));
    return total;
}

const Formula *formula_substituted(Arena *arena, const Formula *formula, unsigned variable, const Formula *by) {
    if (formula->kind == NODE_VARIABLE && formula->number == variable) return by;
    Formula copy = *formula;
    if (copy.left) {
        copy.left = formula_substituted(arena, copy.left, variable, by);
        copy.right = formula_substituted(arena, copy.right, variable, by);
    }
    if (copy.condition) copy.condition = formula_substituted(arena, copy.condition, variable, by);
    return new_node(arena, copy);
}

const Formula *formula_copied(Arena *arena, const Formula *formula) {
    return formula_substituted(arena, formula, MOST_VARIABLES, NULL);
}
