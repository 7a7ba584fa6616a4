/* Values that may be unknown. An unknown is a hash-consed term over 64-bit words, so equal terms are equal values.
 * Instructions are written once against these operations, which fold whatever is known. */
#ifndef WARPSPIN_EXTRACT_TERMS_TERM_H
#define WARPSPIN_EXTRACT_TERMS_TERM_H
#include "base/map.h"
#include "base/vec.h"
#include "extract/terms/keys.h"
#include <stdbool.h>

/* Known if `term` is 0; otherwise `bits` is 0. */
typedef struct {
    uint64_t bits;
    uint32_t term;
} Value;

typedef enum {
    T_CONSTANT,
    T_INPUT,  /* `size` bytes at the address `key`, as they were at launch */
    T_OPAQUE, /* any value of `size` bytes; `key` tells one from another */
    T_CALL,   /* some function, named by `key`, of two operands */
    T_ADD,
    T_SUB,
    T_MUL,
    T_MULHI,
    T_SMULHI,
    T_UDIV,
    T_SDIV,
    T_UREM,
    T_SREM,
    T_AND,
    T_OR,
    T_XOR,
    T_SHL,
    T_LSHR,
    T_ASHR,
    T_SEXT, /* from as many bits as the second operand says */
    T_EQ,
    T_ULT,
    T_SLT, /* 0 or 1 */
    T_ITE,
} TermOp;

/* What a term is made of, as far as that limits its use. */
typedef enum {
    TAINT_OPAQUE = 1,      /* computed data that is not followed */
    TAINT_PEEK = 2,        /* the result of a try_wait that may only be a shortcut */
    TAINT_UNSLICED = 4,    /* a stored value that this run did not compute */
    TAINT_OMITTED = 8,     /* a parameter that the launch does not give */
    TAINT_UNMODELLED = 16, /* the result of an instruction whose meaning is not known; `key` is its site */
    TAINT_FLOAT = 32,      /* float arithmetic: any function to the solver, but it can be worked out for one input */
    TAINT_ARBITRARY = 64,  /* the inputs fix it, but it is taken to be anything; so it is no witness */
    TAINT_UNWRITTEN = 128, /* shared memory that nothing had written when it was read */
} Taint;

typedef struct {
    uint8_t op, size, taints;
    uint8_t zeros;      /* so many of its lowest bits are 0 */
    bool is_sum;        /* a part of a sum; see sums.h */
    bool counts_flags;  /* it is a sum of flags and constants */
    bool is_float_test; /* the outcome of one comparison of floats; see cases.h */
    uint32_t operands[3];
    uint64_t key;
    uint64_t low, high; /* the value lies between these, unsigned */
    uint64_t sample;    /* its value when every leaf is at its lowest */
} Term;

typedef struct {
    Arena *arena;
    VEC(Term) all;
    uint64_t *places; /* intern.c, like the next */
    size_t place_count;
    bool keeps_sums;       /* see sums.h */
    struct Built *built;   /* the last results of term_build, by hash */
    struct Counts *counts; /* counts.c */
} Terms;

static inline Value known(uint64_t bits) { return (Value){bits, 0}; }
static inline bool same_value(Value a, Value b) { return a.term == b.term && a.bits == b.bits; }
static inline uint64_t low_bits(unsigned count) { return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1; }
static inline uint64_t lowest(const Terms *t, Value v) { return v.term ? t->all.at[v.term].low : v.bits; }
static inline uint64_t highest(const Terms *t, Value v) { return v.term ? t->all.at[v.term].high : v.bits; }
static inline uint64_t sample(const Terms *t, Value v) { return v.term ? t->all.at[v.term].sample : v.bits; }
static inline unsigned taints(const Terms *t, Value v) { return v.term ? t->all.at[v.term].taints : 0; }
static inline bool is_float_call(const Term *term) { return term->op == T_CALL && term->taints & TAINT_FLOAT; }
/* Whether it says that one unknown, its first operand, equals a constant. */
static inline bool is_equation(const Terms *t, const Term *term) {
    TermOp first = t->all.at[term->operands[0]].op;
    return term->op == T_EQ && (first == T_INPUT || first == T_OPAQUE) && t->all.at[term->operands[1]].op == T_CONSTANT;
}

/* Division by zero gives what SMT-LIB says, so that the solver agrees. In C, the lowest number over -1 would trap. */
static inline uint64_t signed_quotient(int64_t a, int64_t b) {
    if (!b) return a < 0 ? 1 : UINT64_MAX;
    return b == -1 ? -(uint64_t)a : (uint64_t)(a / b);
}
static inline uint64_t signed_remainder(int64_t a, int64_t b) {
    if (!b) return (uint64_t)a;
    return b == -1 ? 0 : (uint64_t)(a % b);
}

static inline uint64_t term_fold(TermOp op, uint64_t a, uint64_t b) {
    int64_t signed_a = (int64_t)a;
    int64_t signed_b = (int64_t)b;
    switch (op) {
    case T_ADD: return a + b;
    case T_SUB: return a - b;
    case T_MUL: return a * b;
    case T_MULHI: return (uint64_t)((__uint128_t)a * b >> 64);
    case T_SMULHI: return (uint64_t)((__int128_t)signed_a * signed_b >> 64);
    case T_UDIV: return b ? a / b : UINT64_MAX;
    case T_SDIV: return signed_quotient(signed_a, signed_b);
    case T_UREM: return b ? a % b : a;
    case T_SREM: return signed_remainder(signed_a, signed_b);
    case T_AND: return a & b;
    case T_OR: return a | b;
    case T_XOR: return a ^ b;
    case T_SHL: return b < 64 ? a << b : 0;
    case T_LSHR: return b < 64 ? a >> b : 0;
    case T_ASHR: return (uint64_t)(signed_a >> (b < 64 ? b : 63));
    case T_SEXT: return (uint64_t)((int64_t)(a << (-b & 63)) >> (-b & 63));
    case T_EQ: return a == b;
    case T_ULT: return a < b;
    case T_SLT: return signed_a < signed_b;
    default: return 0;
    }
}

void terms_init(Terms *terms, Arena *arena);
/* The value of one of a term's operands. */
Value as_value(const Terms *terms, uint32_t term);
Value term_build(Terms *terms, TermOp op, Value a, Value b);
/* These two make just the term that they are asked for. */
Value term_node(Terms *terms, TermOp op, Value a, Value b);
Value term_sum_node(Terms *terms, TermOp op, Value a, Value b, uint64_t low, uint64_t high);
Value term_select(Terms *terms, Value condition, Value then, Value otherwise);
Value term_leaf(Terms *terms, TermOp op, uint64_t key, unsigned size, unsigned taint);
Value term_call(Terms *terms, uint64_t function, unsigned size, unsigned taint, Value a, Value b);
/* Narrows a leaf before its first use. The solver must be told as well. */
void term_bound(Terms *terms, Value leaf, uint64_t low, uint64_t high);
/* Appends the inputs and opaque values that `value` depends on, each once. */
void term_leaves(const Terms *terms, Arena *arena, Value value, Indexes *leaves);
/* Whether it is made of more than so many terms. A float result counts as one. */
bool term_is_larger(const Terms *terms, Value value, size_t most);

static inline Value apply(Terms *terms, TermOp op, Value a, Value b) {
    return a.term | b.term ? term_build(terms, op, a, b) : known(term_fold(op, a.bits, b.bits));
}
static inline Value apply_to(Terms *terms, TermOp op, Value a, uint64_t b) { return apply(terms, op, a, known(b)); }
static inline Value truncated(Terms *terms, Value a, unsigned bits) {
    return apply_to(terms, T_AND, a, low_bits(bits));
}
static inline Value negation(Terms *terms, Value truth) { return apply_to(terms, T_XOR, truth, 1); }
static inline Value choose(Terms *terms, Value condition, Value then, Value otherwise) {
    if (condition.term) return term_select(terms, condition, then, otherwise);
    return condition.bits ? then : otherwise;
}
static inline Value bit_field(Terms *terms, Value a, unsigned start, unsigned bits) {
    return truncated(terms, apply_to(terms, T_LSHR, a, start), bits);
}

#endif
