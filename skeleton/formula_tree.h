/* The inside of a formula, for the code that builds one. Nodes never change, so formulas may share them. */
#ifndef WARPSPIN_SKELETON_FORMULA_TREE_H
#define WARPSPIN_SKELETON_FORMULA_TREE_H
#include "skeleton/formula.h"

typedef enum {
    NODE_CONSTANT,
    NODE_VARIABLE,
    NODE_CHOICE,
    /* The binary operators. One comes before another whose text is the start of its own, as << does before <. */
    NODE_TIMES,
    NODE_QUOTIENT,
    NODE_REMAINDER,
    NODE_PLUS,
    NODE_MINUS,
    NODE_SHIFT,
    NODE_AT_MOST,
    NODE_AT_LEAST,
    NODE_LESS,
    NODE_GREATER,
    NODE_EQUAL,
    NODE_UNEQUAL,
    NODE_AND,
    NODE_OR,
    NODE_KINDS
} NodeKind;

struct Formula {
    NodeKind kind;
    unsigned depth;
    size_t cost;
    int64_t number; /* a constant's value, or a variable's index */
    const Formula *left, *right;
    const Formula *condition; /* of a choice, which is `left` if it holds */
};

typedef struct {
    const char *text;
    int precedence; /* higher binds tighter */
} Operator;
extern const Operator formula_operators[NODE_KINDS];

const Formula *formula_constant(Arena *arena, int64_t value);
const Formula *formula_variable(Arena *arena, unsigned variable);
const Formula *formula_binary(Arena *arena, const Formula *left, NodeKind kind, const Formula *right);
/* With a constant on the right. Adding 0 and dividing by 1 are left out. */
const Formula *formula_with(Arena *arena, const Formula *left, NodeKind kind, int64_t right);
const Formula *formula_choice(Arena *arena, const Formula *condition, const Formula *yes, const Formula *no);
const Formula *formula_scaled(Arena *arena, int64_t factor, const Formula *term);
/* The sum as a person would write it: one constant, then what is added, then what is subtracted. */
const Formula *formula_sum(Arena *arena, const Formula *a, const Formula *b);
const Formula *formula_copied(Arena *arena, const Formula *formula);
const Formula *formula_substituted(Arena *arena, const Formula *formula, unsigned variable, const Formula *by);

/* Whether it gives the sample's value, with no intermediate result beyond `bound` either side of 0. */
bool formula_gives(const Formula *formula, const Sample *sample, int64_t bound);

#endif
