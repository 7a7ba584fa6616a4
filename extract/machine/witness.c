/* The input behind a finding. The solver takes float arithmetic for any function, and an mma's result for anything, so
 * where those matter its answer is only a candidate: an input must be found that does with the real values. */
#include "extract/machine/witness.h"

#include "extract/machine/alu_float.h"
#include "extract/terms/guess.h"

#include <math.h>
#include <xxhash.h>

enum { MOST_INPUTS_SHOWN = 8, MOST_TRIES = 400, MOST_PROOFS = 8, MOST_EDGES = 40 };
enum { LONG_PROOF = 500 }; /* in terms */

static const char *describe_input(const Area *area, Arena *arena, const Term *leaf, uint64_t value) {
    int64_t offset = (int64_t)(leaf->key - area->address);
    const char *text =
        arena_printf(arena, "%s%s+%ld (%u bytes) = %lu", area->address < CONST_WINDOW ? "parameter " : "", area->name,
                     offset, leaf->size, value);
    if (!area->is_variable || area_range_at(area, leaf->key)) return text;
    return arena_printf(arena, "%s, as the host may have set it; if it has not, add --pin %s+%ld:u%u=0", text,
                        area->name, offset, 8U * leaf->size);
}

const char *extractor_describe_pin(const Extractor *extractor, Arena *arena, const Pin *pin) {
    Term leaf = {.key = pin->address, .size = (uint8_t)pin->size};
    return describe_input(area_at(extractor, pin->address), arena, &leaf, pin->value);
}

static void describe_inputs(Extractor *extractor, Arena *arena, Guess *guess, const Indexes *leaves, Strings *values) {
    bool has_computed = false;
    VEC_EACH (id, *leaves) {
        uint64_t value = guess_value(guess, (Value){0, *id});
        const Term *leaf = &extractor->terms.all.at[*id];
        bool is_input = leaf->op == T_INPUT && !(leaf->taints & TAINT_ARBITRARY);
        const Area *area = is_input ? area_at(extractor, leaf->key) : NULL;
        bool is_cancel = KIND_OF_KEY(leaf->key) == CANCEL_KEY;
        bool is_apart = leaf->key == APART_KEY;
        bool is_twins = leaf->key == TWINS_KEY;
        has_computed |= !area && !is_cancel && !is_apart && !is_twins && !(leaf->taints & TAINT_ARBITRARY);
        if (is_twins && value) VEC_PUSH(arena, *values, "other CTAs have the same input, and take tickets too");
        if (values->count >= MOST_INPUTS_SHOWN) continue;
        const Bounds *range = area ? area_range_at(area, leaf->key) : NULL;
        if (range) value = element_of_range(&extractor->terms, range, known(value)).bits;
        if (area) VEC_PUSH(arena, *values, describe_input(area, arena, leaf, value));
        if (is_apart && value) VEC_PUSH(arena, *values, "lanes that have diverged are still apart at activemask");
        if (is_cancel && leaf->size)
            VEC_PUSH(arena, *values,
                     arena_printf(arena, "try_cancel number %u of CTA %u wins cluster %lu", (uint32_t)leaf->key + 1,
                                  (uint32_t)((leaf->key - CANCEL_KEY) >> 32), value));
        else if (is_cancel && (value || !extractor->cancels_in_any_order))
            VEC_PUSH(arena, *values,
                     arena_printf(arena, "try_cancel number %u of CTA %u %s", (uint32_t)leaf->key + 1,
                                  (uint32_t)((leaf->key - CANCEL_KEY) >> 32), value ? "fails" : "wins"));
    }
    if (has_computed)
        VEC_PUSH(arena, *values, "a value that may be anything, such as a clock or memory that nothing wrote");
}

Value extractor_inputs_of(Extractor *extractor, const Extraction *extraction, Value condition, Value others) {
    for (size_t index = extractor->premises.count; index < extraction->conditions.count; index++)
        condition = apply(&extractor->terms, T_AND, condition, extraction->conditions.at[index]);
    return apply(&extractor->terms, T_OR, condition, others);
}

bool extractor_needs_witness(const Extractor *extractor, Value inputs) {
    return taints(&extractor->terms, inputs) & (TAINT_FLOAT | TAINT_ARBITRARY);
}

bool extractor_needs_long_proof(const Extractor *extractor, Value inputs) {
    return taints(&extractor->terms, inputs) & TAINT_ARBITRARY && term_is_larger(&extractor->terms, inputs, LONG_PROOF);
}

/* A call of n operands is a chain of n terms, with the last operand outermost. */
static bool interpret_float(Guess *guess, const Term *call, uint64_t *bits) {
    const Extractor *extractor = guess->context;
    uint32_t pc = map_get(&extractor->float_calls, KEY(call->key));
    if (!pc) return false;
    const Insn *insn = &extractor->program->insns.at[pc - 1];
    uint64_t in[3] = {0};
    for (size_t index = MIN(insn->operand_count - 1, LENGTH(in)); index--;) {
        in[index] = guess_value(guess, as_value(guess->terms, call->operands[1]));
        call = &guess->terms->all.at[call->operands[0]];
    }
    *bits = evaluate_float(insn->form, in);
    return true;
}

bool holds_for_plainest_input(Extractor *extractor, Value condition) {
    Terms *terms = &extractor->terms;
    if (!(taints(terms, condition) & TAINT_FLOAT)) return sample(terms, condition);
    if (!extractor->plainest_input) {
        extractor->plainest_input = NEW(extractor->arena, Guess);
        *extractor->plainest_input =
            (Guess){terms, extractor->arena, .interpret = interpret_float, .context = extractor};
    }
    return guess_value(extractor->plainest_input, condition);
}

/* Puts in the guessed value of all that is not arbitrary. Operands come before their terms, so one pass will do. */
static Value with_guess(Guess *guess, Arena *arena, Value value) {
    Terms *t = guess->terms;
    bool *is_part = NEW_ARRAY(arena, bool, value.term + 1);
    Value *values = NEW_ARRAY(arena, Value, value.term + 1);
    is_part[value.term] = true;
    for (uint32_t id = value.term; id; id--)
        for (int index = 0; is_part[id] && t->all.at[id].taints & TAINT_ARBITRARY && index < 3; index++)
            is_part[t->all.at[id].operands[index]] = true;
    for (uint32_t id = 1; id <= value.term; id++) {
        if (!is_part[id]) continue;
        Term term = t->all.at[id];
        Value a = values[term.operands[0]];
        Value b = values[term.operands[1]];
        if (!(term.taints & TAINT_ARBITRARY))
            values[id] = known(guess_value(guess, as_value(t, id)));
        else if (term.op == T_OPAQUE || term.op == T_INPUT)
            values[id] = (Value){0, id};
        else if (term.op == T_CALL)
            values[id] = term_call(t, term.key, term.size, TAINT_ARBITRARY, a, b);
        else
            values[id] = term.op == T_ITE ? choose(t, a, b, values[term.operands[2]]) : apply(t, term.op, a, b);
    }
    return values[value.term];
}

static bool holds_for_any_arbitrary(Extractor *extractor, Guess *guess, Value inputs) {
    Arena *arena = arena_new();
    Value fails = negation(guess->terms, with_guess(guess, arena, inputs));
    arena_free(arena);
    return solver_check(extractor->solver, &(Values){0}, fails) == IMPOSSIBLE;
}

static uint64_t as_float(double number, unsigned size) {
    /* Two bytes are taken for a bf16. */
    return size >= 4 ? float_pattern(number, 8 * size) : float_pattern(number, 32) >> 16;
}

static const double likely_floats[] = {0,   1,    -1,   0.5,    -0.5, 2,    -2,   3,     10,       -10,
                                       100, -100, 1e-3, -1e-10, 1e5,  -1e5, 1e30, -1e30, INFINITY, NAN};

/* The first tries give all the leaves one value, and later ones some of them each their own. */
static void redraw(Guess *guess, const Indexes *leaves, const uint64_t *solved, unsigned attempt) {
    for (size_t index = 0; index < leaves->count; index++) {
        uint64_t random = XXH3_64bits(KEY(attempt, index));
        bool is_common = attempt < LENGTH(likely_floats);
        bool keeps = !is_common && attempt % 2 && random >> 63;
        double number = likely_floats[is_common ? attempt : random % LENGTH(likely_floats)];
        if (!is_common && attempt % 3 == 0) number *= (double)(random >> 32 & 0xff) / 128;
        unsigned size = guess->terms->all.at[leaves->at[index]].size;
        guess_set(guess, leaves->at[index], keeps || size < 2 ? solved[index] : as_float(number, size));
    }
}

/* The constants that the newest tests of floats within a value compare with, and the numbers beside those. An index
 * that is rounded up passes its limit only there. */
static Values edges_of_tests(const Extractor *extractor, Arena *arena, Value value) {
    const Terms *terms = &extractor->terms;
    bool *is_part = NEW_ARRAY(arena, bool, value.term + 1);
    is_part[value.term] = true;
    Values edges = {0};
    Map seen = {0};
    for (uint32_t id = value.term; id && edges.count < MOST_EDGES; id--) {
        if (!is_part[id]) continue;
        for (int index = 0; index < 3; index++) is_part[terms->all.at[id].operands[index]] = true;
        uint32_t number = map_get(&extractor->float_test_index, KEY(id));
        if (!number) continue;
        const FloatTest *test = &extractor->float_tests.at[number - 1];
        uint64_t limit = test->a.bits | test->b.bits;
        if (!map_add(arena, &seen, KEY(limit))) continue;
        for (uint64_t step = 0; step < 3; step++) VEC_PUSH(arena, edges, known(limit + step - 1));
        /* Lengths are tested on either side of their root. */
        double length = float_number(limit, test->bits);
        VEC_PUSH(arena, edges, known(float_pattern(length * length, test->bits)));
        VEC_PUSH(arena, edges, known(float_pattern(sqrt(length), test->bits)));
    }
    return edges;
}

/* The leaves that reach float arithmetic. */
static Indexes float_leaves(const Terms *terms, Arena *arena, Value value) {
    Indexes leaves = {0};
    uint8_t *marks = NEW_ARRAY(arena, uint8_t, value.term + 1);
    enum { IS_PART = 1, IS_OPERAND = 2 };
    marks[value.term] = IS_PART;
    for (uint32_t id = value.term; id; id--) {
        const Term *term = &terms->all.at[id];
        if (marks[id] & IS_OPERAND && (term->op == T_INPUT || term->op == T_OPAQUE)) VEC_PUSH(arena, leaves, id);
        bool is_float = term->op == T_CALL && term->taints & TAINT_FLOAT;
        for (int index = 0; marks[id] && index < 3; index++)
            marks[term->operands[index]] |= marks[id] | (is_float ? IS_OPERAND : 0);
    }
    return leaves;
}

/* With `alone` the others are 0, which puts a vector's length at the edge. */
static void move_to_edge(Guess *guess, const Indexes *leaves, uint64_t edge, bool alone) {
    VEC_EACH (leaf, *leaves) guess_set(guess, *leaf, alone && leaf != leaves->at ? 0 : edge);
}

static bool find_real_input(Extractor *extractor, Arena *arena, Guess *guess, Value inputs, unsigned tries) {
    VEC_EACH (premise, extractor->premises) inputs = apply(guess->terms, T_AND, inputs, *premise);
    Indexes floats = float_leaves(guess->terms, arena, inputs);
    uint64_t *solved = NEW_ARRAY(arena, uint64_t, floats.count);
    for (size_t index = 0; index < floats.count; index++)
        solved[index] = guess_value(guess, (Value){0, floats.at[index]});
    bool has_arbitrary = taints(guess->terms, inputs) & TAINT_ARBITRARY;
    Values edges = floats.count ? edges_of_tests(extractor, arena, inputs) : (Values){0};
    unsigned proofs = 0;
    for (unsigned attempt = 0; attempt <= tries + 2 * edges.count && proofs < MOST_PROOFS; attempt++) {
        if (guess_value(guess, inputs)) {
            if (!has_arbitrary || holds_for_any_arbitrary(extractor, guess, inputs)) return true;
            proofs++;
        }
        if (!floats.count) break;
        if (attempt < tries)
            redraw(guess, &floats, solved, attempt);
        else if (attempt - tries < 2 * edges.count)
            move_to_edge(guess, &floats, edges.at[(attempt - tries) / 2].bits, (attempt - tries) % 2);
    }
    return false;
}

/* Sets the guess to what the solver finds, which takes floats for any function. */
static bool solve(Extractor *extractor, Arena *arena, Guess *guess, Value inputs) {
    if (extractor->draws.leaves.count) solver_crowd(extractor->solver, &extractor->premises, inputs);
    if (solver_check(extractor->solver, &extractor->premises, inputs) != POSSIBLE) return false;
    Indexes leaves = {0};
    term_leaves(guess->terms, arena, inputs, &leaves);
    if (extractor_needs_witness(extractor, inputs))
        VEC_EACH (premise, extractor->premises) term_leaves(guess->terms, arena, *premise, &leaves);
    VEC_EACH (leaf, leaves) guess_set(guess, *leaf, solver_witness(extractor->solver, (Value){0, *leaf}));
    return true;
}

bool extractor_witness(Extractor *extractor, Arena *arena, Value inputs, Strings *values) {
    if (!inputs.term) return true;
    bool needs_witness = extractor_needs_witness(extractor, inputs);
    Arena *scratch = arena_new();
    Guess guess = {&extractor->terms, scratch, .interpret = interpret_float, .context = extractor};
    bool has_floats = taints(guess.terms, inputs) & TAINT_FLOAT;
    bool is_found = has_floats && find_real_input(extractor, scratch, &guess, inputs, LENGTH(likely_floats));
    if (!is_found && solve(extractor, scratch, &guess, inputs))
        is_found = !needs_witness || find_real_input(extractor, scratch, &guess, inputs, MOST_TRIES);
    Indexes leaves = {0};
    if (is_found) term_leaves(guess.terms, scratch, inputs, &leaves);
    if (is_found) describe_inputs(extractor, arena, &guess, &leaves, values);
    arena_free(scratch);
    return is_found || !needs_witness;
}
