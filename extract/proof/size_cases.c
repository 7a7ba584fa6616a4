/* A kernel divides a size by its tile, and takes that count modulo its rings and its unrolling. So the proof splits on
 * one size when it is first loaded: a case for each small count, and one for each remainder of the larger. In each the
 * size is a sum of new inputs, and all those divisions fold. */
#include "extract/machine/registers.h"
#include "extract/program/uses.h"
#include "extract/proof/prover.h"
#include "extract/terms/sums.h"

enum { SMALL_COUNTS = 10, LONGEST_PERIOD = 48, WIDE_RANGE = 1024, DEEPEST_LOOK = 12 };

/* The one size among the leaves, or 0. */
static uint32_t only_size(Proof *proof, Value value) {
    Indexes leaves = {0};
    term_leaves(proof->unknowns.terms, proof->run.arena, value, &leaves);
    uint32_t size = 0;
    VEC_EACH (leaf, leaves) {
        const Term *term = &proof->unknowns.terms->all.at[*leaf];
        bool is_parameter = term->op == T_INPUT && term->key - PARAM_WINDOW < WINDOW_SIZE;
        if (!is_parameter || !map_get(&proof->extractor->ranged, KEY(*leaf))) continue;
        if (size || term->high - term->low < WIDE_RANGE || term->high > INT32_MAX) return 0;
        size = *leaf;
    }
    return size;
}

/* Looks for (size + offset) / unit. */
static void find_unit(const Terms *terms, uint32_t id, unsigned depth, SizeCases *cases) {
    const Term *term = &terms->all.at[id];
    if (!id || !depth) return;
    for (int index = 0; index < 3; index++) find_unit(terms, term->operands[index], depth - 1, cases);
    uint64_t divisor = term->op == T_UDIV ? as_value(terms, term->operands[1]).bits : 0;
    if (!divisor || divisor > WIDE_RANGE || (cases->unit > 1 && divisor >= cases->unit)) return;
    Linear sum = linear_of(terms, as_value(terms, term->operands[0]));
    if (sum.count != 1 || factor_of(&sum, cases->size) != 1 || magnitude(sum.constant) > WIDE_RANGE) return;
    if (linear_extremes(terms, &sum).low < 0) return;
    cases->unit = divisor;
    cases->offset = sum.constant;
}

/* The least number such that the value is known if the laps are a multiple of it, or 0. */
static uint64_t further_period(Proof *proof, Value value) {
    Terms *terms = proof->unknowns.terms;
    Indexes leaves = {0};
    term_leaves(terms, proof->run.arena, value, &leaves);
    if (leaves.count != 1 || !is_laps(&terms->all.at[leaves.at[0]])) return 0;
    Value laps = {0, leaves.at[0]};
    for (uint64_t times = 2; times * proof->cases.period <= LONGEST_PERIOD; times++) {
        Substitution multiples = {terms, .arena = proof->run.arena};
        Value fewer = laps_value(&proof->unknowns, highest(terms, laps) / times);
        substitution_set(&multiples, laps.term, apply_to(terms, T_MUL, fewer, times));
        if (!substituted(&multiples, value).term) return times;
    }
    return 0;
}

bool refines_size_cases(Step *step, Value value) {
    Proof *proof = proof_of(step);
    SizeCases *cases = &proof->cases;
    if (!proof->request.splits_size) return false;
    if (cases->size) {
        uint64_t times = further_period(proof, value);
        if (!times) return false;
        cases->period *= times;
    } else {
        *cases = (SizeCases){only_size(proof, value), .unit = 1, .period = 1};
        if (!cases->size) return false;
        find_unit(step->terms, value.term, DEEPEST_LOOK, cases);
    }
    restart_run(step->machine);
    return true;
}

/* The size is unit * count + rest - offset, where the rest is below the unit. Its own bounds are among the premises. */
static Value choose_case(Proof *proof) {
    const SizeCases *cases = &proof->cases;
    Terms *terms = proof->unknowns.terms;
    Term size = terms->all.at[cases->size];
    uint64_t first = (size.low + (uint64_t)cases->offset) / cases->unit;
    uint64_t last = (size.high + (uint64_t)cases->offset) / cases->unit;
    uint64_t count = first;
    while (count < MIN(last, first + SMALL_COUNTS + cases->period - 1) && choose_way(proof)) count++;
    bool is_small = count < first + SMALL_COUNTS;
    Value laps = laps_value(&proof->unknowns, is_small ? 0 : (last - count) / cases->period);
    Value start = apply_to(terms, T_MUL, laps, cases->period * cases->unit);
    start = apply_to(terms, T_ADD, start, count * cases->unit - (uint64_t)cases->offset);
    /* The first unit may begin below the size's least. */
    uint64_t skipped = count == first ? size.low - start.bits : 0;
    Value rest = rest_value(&proof->unknowns, cases->unit - 1 - skipped);
    return apply(terms, T_ADD, apply_to(terms, T_ADD, start, skipped), rest);
}

/* A case is a settled fact, and so part of each later shape. */
static Value size_in_case(Proof *proof) {
    Terms *terms = proof->unknowns.terms;
    Value size = {0, proof->cases.size};
    uint64_t key = fact_key(0, size.term, FACT_SETTLED);
    VEC_EACH (fact, proof->run.facts) {
        const uint32_t *sides = terms->all.at[fact->condition.term].operands;
        if (fact->key == key) return as_value(terms, sides[sides[0] == size.term]);
    }
    Value value = choose_case(proof);
    Value equation = term_node(terms, T_EQ, size, value);
    VEC_PUSH(proof->run.arena, proof->extraction.conditions, equation);
    set_fact(&proof->run, key, equation);
    return value;
}

void split_loaded_size(Step *step) {
    Proof *proof = proof_of(step);
    if (is_guarded(step)) return;
    VEC_EACH (index, step->insn->defs) {
        Register *reg = &step->warp->registers[*index];
        Value loaded = lane_value(reg, first_lane(step->lanes));
        bool is_uniform = true;
        EACH_LANE (lane, step->lanes) is_uniform &= same_value(lane_value(reg, lane), loaded);
        if (!is_uniform || !step->machine->program->needed[*index]) continue;
        Indexes leaves = {0};
        term_leaves(step->terms, proof->run.arena, loaded, &leaves);
        if (!lists_register(&leaves, proof->cases.size)) continue;
        Substitution in_case = {step->terms, .arena = proof->run.arena};
        substitution_set(&in_case, proof->cases.size, size_in_case(proof));
        set_register(step->warp, reg, step->lanes, substituted(&in_case, loaded));
    }
}
