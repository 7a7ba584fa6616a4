/* Each term becomes the whole number that is its unsigned value, with a modulo only where its bounds allow a wrap. */
#include "extract/terms/integers.h"

#include "extract/terms/narrowing.h"
#include "extract/terms/splitting.h"
#include "extract/terms/sums.h"
#include "extract/terms/z3_context.h"

#include <stdio.h>
#include <xxhash.h>

enum { EFFORT_LIMIT = 400 * 1000 };

typedef struct {
    Z3_ast number;     /* NULL until needed */
    Z3_ast definition; /* what must hold of the variables that it brings in, if any */
    Indexes parts;     /* the terms whose numbers are in it */
    uint32_t visit;    /* the last question that has its definition */
} Translation;

struct Integers {
    Terms *terms;
    Z3_context z3;
    Z3_solver engine;
    Z3_sort sort;
    VEC(Translation) translations; /* by term */
    uint32_t current;              /* the term that is being translated, or 0 */
    uint32_t question;
    Map answers;
};

Integers *integers_new(Terms *terms) {
    Integers *integers = NEW(terms->arena, Integers);
    integers->terms = terms;
    return integers;
}

/* That takes as long as many a proof. */
static void open_z3(Integers *integers) {
    integers->z3 = z3_open(&integers->engine);
    integers->sort = Z3_mk_int_sort(integers->z3);
    z3_limit_effort(integers->z3, integers->engine, EFFORT_LIMIT);
    /* The simplex solver takes half the time of the default one on these questions. */
    z3_set_number(integers->z3, integers->engine, "smt.arith.solver", 2);
    /* Z3 counts little of the work that very large numbers cause. */
    Z3_update_param_value(integers->z3, "timeout", "2000");
}

void integers_free(Integers *integers) {
    if (integers->z3) z3_close(integers->z3, integers->engine);
}

static Z3_ast natural(const Integers *in, uint64_t bits) { return Z3_mk_unsigned_int64(in->z3, bits, in->sort); }
static Z3_ast plus(const Integers *in, Z3_ast a, Z3_ast b) { return Z3_mk_add(in->z3, 2, (Z3_ast[]){a, b}); }
static Z3_ast minus(const Integers *in, Z3_ast a, Z3_ast b) { return Z3_mk_sub(in->z3, 2, (Z3_ast[]){a, b}); }

static Z3_ast power_of_two(const Integers *in, unsigned bits) {
    return bits < 64 ? natural(in, UINT64_C(1) << bits) : Z3_mk_numeral(in->z3, "18446744073709551616", in->sort);
}

static Z3_ast number(Integers *in, Value value);

static void define(Integers *in, Z3_ast value, Z3_ast low, Z3_ast high) {
    Z3_ast *definition = &in->translations.at[in->current].definition;
    Z3_ast parts[] = {Z3_mk_ge(in->z3, value, low), Z3_mk_le(in->z3, value, high), *definition};
    *definition = Z3_mk_and(in->z3, *definition ? 3 : 2, parts);
}

/* Z3 is far quicker with a variable for the quotient than with its own div and mod. */
static Z3_ast divided(Integers *in, Z3_ast dividend, Z3_ast divisor, bool wants_rest) {
    char name[32];
    snprintf(name, sizeof name, "%u/%u", Z3_get_ast_id(in->z3, dividend), Z3_get_ast_id(in->z3, divisor));
    Z3_ast quotient = Z3_mk_const(in->z3, Z3_mk_string_symbol(in->z3, name), in->sort);
    Z3_ast rest = minus(in, dividend, Z3_mk_mul(in->z3, 2, (Z3_ast[]){divisor, quotient}));
    define(in, rest, natural(in, 0), minus(in, divisor, natural(in, 1)));
    return wants_rest ? rest : quotient;
}

static Z3_ast whole_sum(Integers *in, const Linear *sum) {
    Z3_ast total = Z3_mk_int64(in->z3, sum->constant, in->sort);
    EACH_ADDEND (addend, sum) {
        Z3_ast factors[] = {Z3_mk_int64(in->z3, addend->factor, in->sort), number(in, (Value){0, addend->atom})};
        total = plus(in, total, Z3_mk_mul(in->z3, 2, factors));
    }
    return total;
}

/* The lowest bits of a value. One wrap to either side is a choice, which is far easier than a modulo. */
static Z3_ast low_part(Integers *in, Value value, unsigned bits) {
    Z3_context z3 = in->z3;
    Linear sum = linear_of(in->terms, value);
    Extremes extremes = linear_extremes(in->terms, &sum);
    __int128_t size = (__int128_t)1 << bits;
    Z3_ast total = whole_sum(in, &sum);
    Z3_ast modulus = power_of_two(in, bits);
    if (!lies_within(extremes, -size, 2 * size - 1)) return divided(in, total, modulus, true);
    Z3_ast low = total;
    if (extremes.high >= size) low = Z3_mk_ite(z3, Z3_mk_ge(z3, total, modulus), minus(in, total, modulus), low);
    if (extremes.low < 0) low = Z3_mk_ite(z3, Z3_mk_lt(z3, total, natural(in, 0)), plus(in, total, modulus), low);
    return low;
}

static Z3_ast signed_number(Integers *in, Value value) {
    Linear sum = linear_of(in->terms, value);
    if (lies_within(linear_extremes(in->terms, &sum), INT64_MIN, INT64_MAX)) return whole_sum(in, &sum);
    Z3_ast plain = number(in, value);
    return Z3_mk_ite(in->z3, Z3_mk_lt(in->z3, plain, power_of_two(in, 63)), plain,
                     minus(in, plain, power_of_two(in, 64)));
}

static Z3_ast is_true(Integers *in, Value value) {
    return Z3_mk_not(in->z3, Z3_mk_eq(in->z3, number(in, value), natural(in, 0)));
}

/* NULL if the term is no comparison, and no logic on truth values. */
static Z3_ast truth_of(Integers *in, TermOp op, Value a, Value b) {
    Z3_context z3 = in->z3;
    bool are_truths = highest(in->terms, a) <= 1 && highest(in->terms, b) <= 1;
    if (op == T_EQ) return Z3_mk_eq(z3, signed_number(in, a), signed_number(in, b));
    if (op == T_ULT) return Z3_mk_lt(z3, number(in, a), number(in, b));
    if (op == T_SLT) return Z3_mk_lt(z3, signed_number(in, a), signed_number(in, b));
    if (op == T_AND && are_truths) return Z3_mk_and(z3, 2, (Z3_ast[]){is_true(in, a), is_true(in, b)});
    if (op == T_OR && are_truths) return Z3_mk_or(z3, 2, (Z3_ast[]){is_true(in, a), is_true(in, b)});
    if (op == T_XOR && are_truths) return Z3_mk_xor(z3, is_true(in, a), is_true(in, b));
    return NULL;
}

/* NULL if it is not linear. */
static Z3_ast translate(Integers *in, uint32_t id) {
    const Terms *terms = in->terms;
    Z3_context z3 = in->z3;
    Term term = terms->all.at[id];
    if (term.op <= T_CALL) return NULL;
    Value a = as_value(terms, term.operands[0]);
    Value b = as_value(terms, term.operands[1]);
    if (term.is_sum) return low_part(in, (Value){0, id}, 64);
    if (truncation_bits(terms, id)) return low_part(in, a, truncation_bits(terms, id));
    if ((term.op == T_UDIV || term.op == T_UREM) && b.bits)
        return divided(in, number(in, a), natural(in, b.bits), term.op == T_UREM);
    if (term.op == T_LSHR && !b.term && b.bits < 64)
        return divided(in, number(in, a), power_of_two(in, (unsigned)b.bits), false);
    if (term.op == T_ITE)
        return Z3_mk_ite(z3, is_true(in, a), number(in, b), number(in, as_value(terms, term.operands[2])));
    Value as_sum = logic_as_sum(in->terms, id, 64);
    if (as_sum.term != id) return number(in, as_sum);
    Z3_ast truth = truth_of(in, term.op, a, b);
    return truth ? Z3_mk_ite(z3, truth, natural(in, 1), natural(in, 0)) : NULL;
}

static Z3_ast number(Integers *in, Value value) {
    if (!value.term) return natural(in, value.bits);
    Arena *arena = in->terms->arena;
    while (in->translations.count < in->terms->all.count) VEC_PUSH(arena, in->translations, (Translation){0});
    uint32_t outer = in->current;
    if (outer) VEC_PUSH(arena, in->translations.at[outer].parts, value.term);
    if (in->translations.at[value.term].number) return in->translations.at[value.term].number;
    in->current = value.term;
    Z3_ast result = translate(in, value.term);
    if (!result) {
        result = Z3_mk_const(in->z3, Z3_mk_int_symbol(in->z3, (int)value.term), in->sort);
        define(in, result, natural(in, lowest(in->terms, value)), natural(in, highest(in->terms, value)));
    }
    in->current = outer;
    return in->translations.at[value.term].number = result;
}

static void assert_definitions(Integers *in, uint32_t id) {
    Translation *own = id ? &in->translations.at[id] : NULL;
    if (!own || own->visit == in->question) return;
    own->visit = in->question;
    if (own->definition) Z3_solver_assert(in->z3, in->engine, own->definition);
    VEC_EACH (part, own->parts) assert_definitions(in, *part);
}

static void assert_true(Integers *in, Value condition) {
    Z3_solver_assert(in->z3, in->engine, is_true(in, condition));
    assert_definitions(in, condition.term);
}

Possibility integers_find(Integers *in, const Values *conditions, Value and_also, Value wanted, uint64_t *bits) {
    if (!in->z3) open_z3(in);
    in->question++;
    Z3_solver_push(in->z3, in->engine);
    VEC_EACH (condition, *conditions) assert_true(in, *condition);
    assert_true(in, and_also);
    Z3_ast asked = number(in, wanted);
    assert_definitions(in, wanted.term);
    Z3_lbool answer = Z3_solver_check(in->z3, in->engine);
    *bits = wanted.bits;
    if (answer == Z3_L_TRUE && wanted.term) {
        Z3_model model = Z3_solver_get_model(in->z3, in->engine);
        Z3_model_inc_ref(in->z3, model);
        Z3_ast found = NULL;
        if (!Z3_model_eval(in->z3, model, asked, true, &found) || !Z3_get_numeral_uint64(in->z3, found, bits))
            answer = Z3_L_UNDEF;
        Z3_model_dec_ref(in->z3, model);
    }
    Z3_solver_pop(in->z3, in->engine, 1);
    if (answer == Z3_L_UNDEF) return UNDECIDED;
    return answer == Z3_L_TRUE ? POSSIBLE : IMPOSSIBLE;
}

static bool is_disjunction(const Terms *terms, Value value) {
    return value.term && terms->all.at[value.term].op == T_OR && highest(terms, value) <= 1;
}

/* What is too hard for all lanes at once is often easy for each. */
static bool allow_some_side(Integers *in, const Values *conditions, Value value) {
    if (!is_disjunction(in->terms, value)) return integers_allow(in, conditions, value);
    Term term = in->terms->all.at[value.term];
    return allow_some_side(in, conditions, as_value(in->terms, term.operands[0])) ||
           allow_some_side(in, conditions, as_value(in->terms, term.operands[1]));
}

static Possibility allow_some_case(Integers *in, const Values *conditions, Value and_also) {
    Arena *arena = arena_new();
    Questions cases = {0};
    Possibility answer = UNDECIDED;
    if (split_question(in->terms, arena, (Question){*conditions, and_also}, &cases)) answer = IMPOSSIBLE;
    VEC_EACH (own, cases)
        if (answer == IMPOSSIBLE && integers_allow(in, &own->conditions, own->and_also)) answer = POSSIBLE;
    arena_free(arena);
    return answer;
}

bool integers_allow(Integers *in, const Values *conditions, Value and_also) {
    if (!and_also.term) return and_also.bits;
    /* The order of the conditions does not matter, so their hashes are summed. */
    uint64_t given[2] = {0};
    VEC_EACH (condition, *conditions) {
        XXH128_hash_t hash = XXH3_128bits(KEY(condition->term, condition->bits));
        given[0] += hash.low64;
        given[1] += hash.high64;
    }
    uint32_t answer = map_get(&in->answers, KEY(given[0], given[1], and_also.term));
    if (!answer) {
        uint64_t unused;
        answer = 1 + narrowing_allows(in->terms, conditions, and_also);
        if (answer - 1 == UNDECIDED) answer = 1 + allow_some_case(in, conditions, and_also);
        if (answer - 1 == UNDECIDED) answer = 1 + integers_find(in, conditions, and_also, known(0), &unused);
        if (answer - 1 == UNDECIDED && is_disjunction(in->terms, and_also) &&
            !allow_some_side(in, conditions, and_also))
            answer = 1 + IMPOSSIBLE;
        *map_slot(in->terms->arena, &in->answers, KEY(given[0], given[1], and_also.term)) = answer;
    }
    return answer - 1 != IMPOSSIBLE;
}
