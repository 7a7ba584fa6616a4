/* A question is first tried by cases, and then put to a few guesses. If neither settles it, what spans do not refute of
 * it becomes a bit-vector formula for Z3. */
#include "extract/terms/solver.h"

#include "base/supervisor.h"
#include "extract/terms/cases.h"
#include "extract/terms/guess.h"
#include "extract/terms/likeness.h"
#include "extract/terms/rewrite.h"
#include "extract/terms/span.h"
#include "extract/terms/totals.h"
#include "extract/terms/z3_context.h"

#include <glib.h>

enum { EFFORT_LIMIT = 20 * 1000 * 1000, GLANCE_LIMIT = EFFORT_LIMIT / 20 };
/* Z3 counts no effort for taking a formula in. Questions of so many terms get only a glance, and then not even that. */
enum { LARGE_QUESTION = 10000, HUGE_QUESTION = 30000, RATIONED_QUESTION = 1000 };
enum { MANY_ALTERNATIVES = 8, COUNTING_QUESTION = 500 };
/* Z3 compares the operands of every two calls of a function, which takes gigabytes for a row of a softmax. */
enum { MOST_FLOAT_CALLS = 24 };

/* What the incremental engine may spend on a question that the other could take. */
enum { FIRST_TRY_LIMIT = 50 * 1000 };
/* Float results are any function to Z3, so it has little to say about a condition on many, and takes long to. */
enum { LARGE_FLOAT_CONDITION = 200 };

typedef struct {
    Z3_solver z3;
    unsigned effort; /* the limit that it has */
} Engine;

struct Solver {
    Terms *terms;
    int64_t deadline;
    Cases fine_cases, coarse_cases, cases_of_totals;
    Guess guess;
    bool guessed; /* the last answer came from it */
    Z3_context z3;
    Engine incremental; /* quick to start */
    Engine by_bits;     /* quicker on hard questions, but it knows no functions */
    Map refuted;        /* by likeness */
    Z3_model model;
    Z3_sort word;
    VEC(Z3_ast) formulas; /* by term; NULL until needed */
    unsigned float_calls; /* among the formulas */
    bool is_rationed, has_run_dry;
};

Solver *solver_new(Terms *terms, int64_t deadline) {
    Solver *solver = NEW(terms->arena, Solver);
    *solver = (Solver){.terms = terms,
                       .deadline = deadline,
                       .fine_cases = {terms, .grain = FINE_CASES},
                       .coarse_cases = {terms, .grain = COARSE_CASES},
                       .cases_of_totals = {terms, .grain = CASES_OF_TOTALS},
                       .guess = {terms, .arena = terms->arena}};
    return solver;
}

void solver_ration(Solver *solver) { solver->is_rationed = true; }

void solver_free(Solver *solver) {
    if (!solver->z3) return;
    if (solver->model) Z3_model_dec_ref(solver->z3, solver->model);
    Z3_solver_dec_ref(solver->z3, solver->by_bits.z3);
    z3_close(solver->z3, solver->incremental.z3);
}

static Z3_solver bit_blaster(Z3_context z3) {
    static const char *const steps[] = {"simplify", "bit-blast", "sat"};
    Z3_tactic all = NULL;
    for (size_t index = 0; index < LENGTH(steps); index++) {
        Z3_tactic step = Z3_mk_tactic(z3, steps[index]);
        Z3_tactic_inc_ref(z3, step);
        if (all) {
            Z3_tactic both = Z3_tactic_and_then(z3, all, step);
            Z3_tactic_inc_ref(z3, both);
            Z3_tactic_dec_ref(z3, all);
            Z3_tactic_dec_ref(z3, step);
            step = both;
        }
        all = step;
    }
    Z3_solver engine = Z3_mk_solver_from_tactic(z3, all);
    Z3_solver_inc_ref(z3, engine);
    Z3_tactic_dec_ref(z3, all);
    return engine;
}

static void start(Solver *solver) {
    solver->z3 = z3_open(&solver->incremental.z3);
    solver->word = Z3_mk_bv_sort(solver->z3, 64);
    solver->by_bits.z3 = bit_blaster(solver->z3);
}

static void limit_effort(Z3_context z3, Engine *engine, unsigned effort) {
    if (engine->effort != effort) z3_limit_effort(z3, engine->z3, effort);
    engine->effort = effort;
}

static Z3_ast number(Solver *solver, uint64_t bits) { return Z3_mk_unsigned_int64(solver->z3, bits, solver->word); }

static Z3_symbol symbol(Solver *solver, char prefix, uint64_t key, unsigned size) {
    return Z3_mk_string_symbol(solver->z3, arena_printf(solver->terms->arena, "%c%lx_%u", prefix, key, size));
}

/* Past the limit, a float result is any value, whatever its operands. */
static bool is_free(const Solver *solver, const Term *term) {
    return term->op == T_OPAQUE || (is_float_call(term) && solver->float_calls == MOST_FLOAT_CALLS);
}

static Z3_ast leaf(Solver *solver, uint32_t id, const Z3_ast *operands) {
    Z3_context z3 = solver->z3;
    const Term *term = &solver->terms->all.at[id];
    unsigned bits = term->size ? 8 * term->size : 1;
    Z3_sort sort = Z3_mk_bv_sort(z3, bits);
    Z3_ast value = NULL;
    if (is_free(solver, term)) {
        value = Z3_mk_const(z3, symbol(solver, 'o', id, bits), sort);
    } else if (term->op == T_CALL) {
        solver->float_calls += is_float_call(term);
        Z3_sort domain[] = {solver->word, solver->word};
        value = Z3_mk_app(z3, Z3_mk_func_decl(z3, symbol(solver, 'f', term->key, bits), 2, domain, sort), 2, operands);
    } else {
        /* Byte by byte, so that loads of different widths agree. */
        for (unsigned index = 0; index < term->size; index++) {
            Z3_ast byte = Z3_mk_const(z3, symbol(solver, 'i', term->key + index, 8), Z3_mk_bv_sort(z3, 8));
            value = value ? Z3_mk_concat(z3, byte, value) : byte;
        }
    }
    return Z3_mk_zero_ext(z3, 64 - bits, value);
}

static Z3_ast is_true(Solver *solver, Z3_ast word) {
    return Z3_mk_not(solver->z3, Z3_mk_eq(solver->z3, word, number(solver, 0)));
}

static Z3_ast translate(Solver *solver, uint32_t id) {
    static Z3_ast (*const binary[])(Z3_context, Z3_ast, Z3_ast) = {
        [T_ADD] = Z3_mk_bvadd,   [T_SUB] = Z3_mk_bvsub,   [T_MUL] = Z3_mk_bvmul,   [T_UDIV] = Z3_mk_bvudiv,
        [T_SDIV] = Z3_mk_bvsdiv, [T_UREM] = Z3_mk_bvurem, [T_SREM] = Z3_mk_bvsrem, [T_AND] = Z3_mk_bvand,
        [T_OR] = Z3_mk_bvor,     [T_XOR] = Z3_mk_bvxor,   [T_SHL] = Z3_mk_bvshl,   [T_LSHR] = Z3_mk_bvlshr,
        [T_ASHR] = Z3_mk_bvashr, [T_EQ] = Z3_mk_eq,       [T_ULT] = Z3_mk_bvult,   [T_SLT] = Z3_mk_bvslt,
    };
    Z3_context z3 = solver->z3;
    const Term *term = &solver->terms->all.at[id];
    Z3_ast in[3];
    for (int index = 0; index < 3; index++) in[index] = solver->formulas.at[term->operands[index]];
    switch (term->op) {
    case T_CONSTANT: return number(solver, term->key);
    case T_INPUT:
    case T_OPAQUE:
    case T_CALL: return leaf(solver, id, in);
    case T_MULHI:
    case T_SMULHI: {
        Z3_ast (*widen)(Z3_context, unsigned, Z3_ast) = term->op == T_MULHI ? Z3_mk_zero_ext : Z3_mk_sign_ext;
        return Z3_mk_extract(z3, 127, 64, Z3_mk_bvmul(z3, widen(z3, 64, in[0]), widen(z3, 64, in[1])));
    }
    case T_SEXT: {
        unsigned bits = (unsigned)solver->terms->all.at[term->operands[1]].key;
        return Z3_mk_sign_ext(z3, 64 - bits, Z3_mk_extract(z3, bits - 1, 0, in[0]));
    }
    case T_EQ:
    case T_ULT:
    case T_SLT: return Z3_mk_ite(z3, binary[term->op](z3, in[0], in[1]), number(solver, 1), number(solver, 0));
    case T_ITE: return Z3_mk_ite(z3, is_true(solver, in[0]), in[1], in[2]);
    default: return binary[term->op](z3, in[0], in[1]);
    }
}

/* Without recursion, since a sum over a long loop is a deep term. */
static Z3_ast formula(Solver *solver, Value value) {
    if (!value.term) return number(solver, value.bits);
    Arena *arena = solver->terms->arena;
    while (solver->formulas.count <= value.term) VEC_PUSH(arena, solver->formulas, NULL);
    Indexes pending = {0};
    if (!solver->formulas.at[value.term]) VEC_PUSH(arena, pending, value.term);
    while (pending.count) {
        uint32_t id = VEC_LAST(pending);
        const uint32_t *operands = solver->terms->all.at[id].operands;
        size_t before = pending.count;
        for (int index = 0; index < 3 && !is_free(solver, &solver->terms->all.at[id]); index++)
            if (operands[index] && !solver->formulas.at[operands[index]]) VEC_PUSH(arena, pending, operands[index]);
        if (pending.count > before) continue;
        if (!solver->formulas.at[id]) solver->formulas.at[id] = translate(solver, id);
        pending.count--;
    }
    return solver->formulas.at[value.term];
}

static Possibility ask_engine(Solver *solver, Engine *engine, const Values *conditions, unsigned effort) {
    int64_t milliseconds = (solver->deadline - g_get_monotonic_time()) / 1000;
    if (milliseconds <= 0) return UNDECIDED;
    Z3_context z3 = solver->z3;
    limit_effort(z3, engine, effort);
    g_autofree char *timeout = g_strdup_printf("%d", (int)MIN(milliseconds, INT32_MAX));
    Z3_update_param_value(z3, "timeout", timeout);
    Z3_solver_push(z3, engine->z3);
    VEC_EACH (condition, *conditions) Z3_solver_assert(z3, engine->z3, is_true(solver, formula(solver, *condition)));
    Z3_lbool answer = Z3_solver_check(z3, engine->z3);
    if (answer == Z3_L_TRUE) {
        if (solver->model) Z3_model_dec_ref(z3, solver->model);
        solver->model = Z3_solver_get_model(z3, engine->z3);
        Z3_model_inc_ref(z3, solver->model);
    }
    Z3_solver_pop(z3, engine->z3, 1);
    if (answer == Z3_L_UNDEF) return UNDECIDED;
    return answer == Z3_L_TRUE ? POSSIBLE : IMPOSSIBLE;
}

bool is_free_choice(const Terms *terms, Value condition) {
    return taints(terms, condition) & TAINT_FLOAT && term_is_larger(terms, condition, LARGE_FLOAT_CONDITION);
}

/* Leaving a condition out can only make more possible. What rests on floats needs a real input anyway; without a large
 * condition, only a refutation counts. */
static Possibility ask_z3(Solver *solver, const Values *conditions, Value and_also, unsigned effort) {
    Arena *arena = arena_new();
    Values all = {0};
    bool has_left_out = false;
    VEC_EACH (condition, *conditions) {
        if (is_free_choice(solver->terms, *condition)) continue;
        bool is_large = term_is_larger(solver->terms, *condition, LARGE_QUESTION);
        has_left_out |= is_large;
        if (!is_large) VEC_PUSH(arena, all, *condition);
    }
    VEC_PUSH(arena, all, and_also);
    Likeness likeness = likeness_of(solver->terms, &all);
    Possibility answer = IMPOSSIBLE;
    if (!map_get(&solver->refuted, likeness.hash, sizeof likeness.hash)) {
        if (!solver->z3) start(solver);
        answer = ask_engine(solver, &solver->incremental, &all, likeness.has_calls ? effort : FIRST_TRY_LIMIT);
        if (answer == UNDECIDED && !likeness.has_calls) answer = ask_engine(solver, &solver->by_bits, &all, effort);
    }
    if (answer == IMPOSSIBLE && !likeness.shares_bytes)
        map_add(solver->terms->arena, &solver->refuted, likeness.hash, sizeof likeness.hash);
    arena_free(arena);
    return answer == POSSIBLE && has_left_out ? UNDECIDED : answer;
}

bool solver_refutes_totals(Solver *solver, Value condition) {
    return cases_refute(&solver->cases_of_totals, &(Values){0}, condition);
}

static bool is_refuted_by_totals(Solver *solver, Value condition) {
    if (!term_is_larger(solver->terms, condition, COUNTING_QUESTION)) return false;
    Totals totals;
    totals_begin(&totals, solver->terms);
    Value shorter = with_totals(&totals, condition);
    totals_end(&totals);
    return !same_value(shorter, condition) && solver_refutes_totals(solver, shorter);
}

bool solver_refutes_cheaply(Solver *solver, Value condition) {
    const Values none = {0};
    return cases_refute(&solver->fine_cases, &none, condition) ||
           cases_refute(&solver->coarse_cases, &none, condition) || is_refuted_by_totals(solver, condition);
}

/* A question about a warp has an alternative for each lane or pair of lanes, and spans refute most of those. */
static Value open_alternatives(Terms *terms, Value condition) {
    Arena *arena = arena_new();
    Map seen = {0};
    Indexes pending = {0};
    Values open = {0};
    bool has_refuted = false;
    if (condition.term) VEC_PUSH(arena, pending, condition.term);
    while (pending.count) {
        uint32_t id = pending.at[--pending.count];
        const Term *term = &terms->all.at[id];
        if (!map_add(arena, &seen, KEY(id))) continue;
        if (term->op == T_OR && term->high == 1) {
            VEC_PUSH(arena, pending, term->operands[1]);
            VEC_PUSH(arena, pending, term->operands[0]);
        } else if (span_refutes(terms, as_value(terms, id))) {
            has_refuted = true;
        } else {
            VEC_PUSH(arena, open, as_value(terms, id));
        }
    }
    if (has_refuted) {
        condition = known(0);
        VEC_EACH (alternative, open) condition = apply(terms, T_OR, condition, *alternative);
    }
    arena_free(arena);
    return condition;
}

typedef struct {
    const Terms *terms;
    Map constants; /* by unknown: the term of its value */
} Equations;

static bool replace_unknown(void *context, uint32_t term, Value *result) {
    const Equations *equations = context;
    uint32_t constant = map_get(&equations->constants, KEY(term));
    if (constant) *result = as_value(equations->terms, constant);
    return constant;
}

/* Puts in the values that the conditions give to unknowns. */
static Value with_given_values(Terms *terms, const Values *conditions, Value value) {
    Arena *arena = arena_new();
    Equations equations = {.terms = terms};
    VEC_EACH (condition, *conditions) {
        const Term *term = &terms->all.at[condition->term];
        if (is_equation(terms, term))
            *map_slot(arena, &equations.constants, KEY(term->operands[0])) = term->operands[1];
    }
    if (equations.constants.count)
        value = rewritten(&(Rewriting){terms, arena, replace_unknown, .context = &equations}, value);
    arena_free(arena);
    return value;
}

/* Known if the condition has few. */
static Value last_alternative(const Terms *terms, Value condition) {
    const Term *term = &terms->all.at[condition.term];
    Value last = known(0);
    for (unsigned count = 1; count < MANY_ALTERNATIVES; count++) {
        if (term->op != T_OR || term->high != 1) return known(0);
        bool goes_on_first = terms->all.at[term->operands[0]].op == T_OR;
        if (!last.term) last = as_value(terms, term->operands[goes_on_first]);
        term = &terms->all.at[term->operands[!goes_on_first]];
    }
    return last;
}

static Possibility check(Solver *solver, const Values *conditions, Value and_also, unsigned effort) {
    if (solver_refutes_cheaply(solver, and_also)) return IMPOSSIBLE;
    solver->guessed = guess_inputs(&solver->guess, conditions, and_also);
    if (solver->guessed) return POSSIBLE;
    and_also = open_alternatives(solver->terms, with_given_values(solver->terms, conditions, and_also));
    if (same_value(and_also, known(0))) return IMPOSSIBLE;
    if (conditions->count && cases_refute(&solver->coarse_cases, conditions, and_also)) return IMPOSSIBLE;
    solver->guessed = guess_equal_inputs(&solver->guess, conditions, and_also) ||
                      (term_is_larger(solver->terms, and_also, COUNTING_QUESTION) &&
                       guess_by_count(&solver->guess, conditions, and_also));
    if (solver->guessed) return POSSIBLE;
    solver->has_run_dry |= solver->is_rationed && term_is_larger(solver->terms, and_also, RATIONED_QUESTION);
    if (solver->has_run_dry || term_is_larger(solver->terms, and_also, HUGE_QUESTION)) return UNDECIDED;
    if (solver->is_rationed || term_is_larger(solver->terms, and_also, LARGE_QUESTION))
        effort = MIN(effort, GLANCE_LIMIT);
    const char *stage = worker_enter("Z3 looked for an input");
    /* If any lane's alternative can hold, then most often each can, and one is far less work than all. */
    Value one = last_alternative(solver->terms, and_also);
    bool is_met_by_one = one.term && ask_z3(solver, conditions, one, MIN(effort, GLANCE_LIMIT)) == POSSIBLE;
    Possibility answer = is_met_by_one ? POSSIBLE : ask_z3(solver, conditions, and_also, effort);
    worker_enter(stage);
    solver->has_run_dry = solver->is_rationed && answer == UNDECIDED;
    return answer;
}

Possibility solver_check(Solver *solver, const Values *conditions, Value and_also) {
    return check(solver, conditions, and_also, EFFORT_LIMIT);
}

Possibility solver_glance(Solver *solver, const Values *conditions, Value and_also) {
    return check(solver, conditions, and_also, GLANCE_LIMIT);
}

bool solver_guess(Solver *solver, const Values *conditions, Value and_also) {
    return solver->guessed = guess_inputs(&solver->guess, conditions, and_also);
}

bool solver_crowd(Solver *solver, const Values *conditions, Value and_also) {
    return solver->guessed = guess_crowded_inputs(&solver->guess, conditions, and_also);
}

bool solver_guess_sparsely(Solver *solver, const Values *conditions, Value part, Value and_also) {
    return solver->guessed = guess_sparse_inputs(&solver->guess, conditions, part, and_also);
}

uint64_t solver_witness(Solver *solver, Value value) {
    if (solver->guessed) return guess_value(&solver->guess, value);
    Z3_ast result = NULL;
    uint64_t bits = 0;
    if (Z3_model_eval(solver->z3, solver->model, formula(solver, value), true, &result))
        Z3_get_numeral_uint64(solver->z3, result, &bits);
    return bits;
}
