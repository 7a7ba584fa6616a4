/* Unknown values that steer an edge. Each way that they can go is another edge from the same node. */
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"
#include "extract/program/stretch.h"
#include "extract/proof/prover.h"
#include "extract/terms/substitute.h"
#include "extract/terms/sums.h"

#include <string.h>

enum {
    MOST_CHOICES = 512,
    MOST_VALUES = 64,
    LONGEST_PERIOD = 64,
    MOST_REFINEMENTS = 12,
    LARGE_TERM = 24,
    MOST_REMEMBERED = 14
};

static bool allows(Proof *proof, Value condition) {
    return integers_allow(proof->unknowns.integers, &proof->extraction.conditions, condition);
}

bool proof_is_possible(Step *step, Value condition) { return allows(proof_of(step), condition); }

bool choose_way(Proof *proof) {
    EdgeRun *run = &proof->run;
    if (run->choices == run->outcomes.count) VEC_PUSH(run->arena, run->outcomes, false);
    return run->outcomes.at[run->choices++];
}

Value has_tiles_for(const Proof *proof, Value wins) {
    return apply_to(proof->unknowns.terms, T_ULT, wins, proof->unknowns.most_wins + 1);
}

/* Where the sizes are free, so is the grid that the host makes of them, and the wins have no bound. */
bool wins_another(Proof *proof) {
    Terms *terms = proof->unknowns.terms;
    if (proof->unknowns.clusters == 1) return false;
    if (proof->request.leaves_out_global) return choose_way(proof);
    Value wins = apply_to(terms, T_ADD, *wins_so_far(proof), 1);
    Value is_left = has_tiles_for(proof, wins);
    if (same_value(is_left, known(0)) || !choose_way(proof)) return false;
    if (is_left.term) VEC_PUSH(proof->run.arena, proof->extraction.conditions, is_left);
    *wins_so_far(proof) = wins;
    return true;
}

static bool is_negation(const Terms *terms, Value truth) {
    const Term *term = &terms->all.at[truth.term];
    return term->op == T_XOR && term->high == 1 && same_value(as_value(terms, term->operands[1]), known(1));
}

/* A loop that counts up or down to an exact number keeps its counter on one side of it. That is the fact which carries
 * over to the next round, where the mere inequality would not. */
static Value strengthened(Proof *proof, Value fact) {
    Terms *terms = proof->unknowns.terms;
    if (!is_negation(terms, fact)) return fact;
    Term equation = terms->all.at[terms->all.at[fact.term].operands[0]];
    if (equation.op != T_EQ) return fact;
    Value sides[] = {as_value(terms, equation.operands[0]), as_value(terms, equation.operands[1])};
    Value zero = known(0);
    for (int side = 0; side < 2; side++) {
        if (!has_hidden_zero(&proof->unknowns, sides[side])) continue;
        zero = hidden_zero(&proof->unknowns);
        sides[side] = apply(terms, T_SUB, sides[side], zero);
    }
    unsigned bits = MAX(highest(terms, sides[0]), highest(terms, sides[1])) > UINT32_MAX ? 64 : 32;
    Value distance = apply_to(terms, T_SEXT, apply(terms, T_SUB, sides[0], sides[1]), bits);
    distance = apply(terms, T_ADD, distance, zero);
    Value orders[] = {apply(terms, T_SLT, known(0), distance), apply(terms, T_SLT, distance, known(0))};
    for (size_t index = 0; index < LENGTH(orders); index++)
        if (orders[index].term && !allows(proof, negation(terms, orders[index]))) return orders[index];
    return fact;
}

void set_fact(EdgeRun *run, uint64_t key, Value condition) {
    size_t place = 0;
    while (place < run->facts.count && run->facts.at[place].key < key) place++;
    if (place == run->facts.count || run->facts.at[place].key != key) {
        VEC_PUSH(run->arena, run->facts, (Fact){0});
        memmove(&run->facts.at[place + 1], &run->facts.at[place], (run->facts.count - 1 - place) * sizeof(Fact));
    }
    run->facts.at[place] = (Fact){key, condition};
}

void learn_fact(Step *step, Value condition) {
    Proof *proof = proof_of(step);
    VEC_PUSH(proof->run.arena, proof->extraction.conditions, condition);
    set_fact(&proof->run, fact_key(actor_of(proof, step->warp), step->pc, FACT_TRUE), condition);
}

/* Whether lanes for which the branch's guard has this truth stay in its loop. */
static bool stays_in_loop(const Step *step, bool truth) {
    const Program *program = step->machine->program;
    uint32_t next = truth ? step->insn->targets.at[0] : step->pc + 1;
    return is_within_loop(program, block_at(program, step->pc)->loop, next);
}

static bool may_end_loop(const Step *step) {
    bool is_jump = step->form->effect == EFFECT_BRANCH && step->form->opcode != I_BRX;
    return is_jump && step->insn->sliced && step->insn->guard.kind && can_leave_loop(step->machine->program, step->pc);
}

/* As opposed to a length in memory. */
static bool is_data_of_round(const Step *step, Value condition) {
    bool is_in_loop = block_at(step->machine->program, step->pc)->loop != NO_PC;
    return taints(step->terms, condition) && is_in_loop && !may_end_loop(step);
}

static void note_fact(Step *step, Value condition, bool truth) {
    Proof *proof = proof_of(step);
    Value fact = truth ? condition : negation(step->terms, condition);
    uint32_t actor = actor_of(proof, step->warp);
    bool goes_on = may_end_loop(step) && stays_in_loop(step, truth) && !stays_in_loop(step, !truth);
    bool ends = may_end_loop(step) && !stays_in_loop(step, truth);
    if (goes_on) fact = strengthened(proof, fact);
    set_fact(&proof->run, fact_key(actor, step->pc, goes_on ? FACT_GOES_ON : truth), fact);
    if (is_data_of_round(step, condition)) set_fact(&proof->run, fact_key(actor, step->pc, !truth), known(1));
    if (ends) set_fact(&proof->run, fact_key(actor, step->pc, FACT_GOES_ON), known(1));
}

typedef enum { OPEN, NEVER, ALWAYS } Truth;

static void set_truth(Proof *proof, Value condition, bool truth) {
    EdgeRun *run = &proof->run;
    *map_slot(run->arena, &run->decided, KEY(condition.term)) = truth ? ALWAYS : NEVER;
    *map_slot(run->arena, &run->decided, KEY(negation(proof->unknowns.terms, condition).term)) = truth ? NEVER : ALWAYS;
}

static Truth truth_of(Proof *proof, Value condition) {
    Truth earlier = map_get(&proof->run.decided, KEY(condition.term));
    if (earlier != OPEN) return earlier;
    bool may_hold = allows(proof, condition);
    if (may_hold && allows(proof, negation(proof->unknowns.terms, condition))) return OPEN;
    set_truth(proof, condition, may_hold);
    return may_hold ? ALWAYS : NEVER;
}

static bool is_granted(const Proof *proof, const Step *step) {
    const Grant *grant = &proof->run.grant;
    return grant->lanes & step->lanes && grant->actor == actor_of(proof, step->warp) && grant->pc == step->pc;
}

/* While a size is smaller than a ring, one warp may run through whole loops before another starts. */
static void remember(Proof *proof, Value fact) {
    if (!proof->request.remembers || !is_size_like(&proof->unknowns, fact)) return;
    unsigned count = 0;
    VEC_EACH (other, proof->run.facts) count += fact_kind(other->key) == FACT_SETTLED;
    if (count < MOST_REMEMBERED) set_fact(&proof->run, fact_key(0, fact.term, FACT_SETTLED), fact);
}

bool proof_decide(Step *step, Value condition) {
    Proof *proof = proof_of(step);
    Truth settled = truth_of(proof, condition);
    bool truth = settled == ALWAYS;
    bool is_of_count = settled == OPEN && (proof->cases.size || may_end_loop(step));
    bool starts_again = learns_last_tile(step, condition) || (is_of_count && refines_size_cases(step, condition));
    if (settled == OPEN && !starts_again) {
        truth = choose_way(proof) != (sample(step->terms, condition) != 0);
        set_truth(proof, condition, truth);
        VEC_PUSH(proof->run.arena, proof->extraction.conditions, truth ? condition : negation(step->terms, condition));
        if (!is_data_of_round(step, condition)) remember(proof, VEC_LAST(proof->extraction.conditions));
        if (proof->run.choices > MOST_CHOICES) decline(proof, step->pc, "data decides too often within one round here");
    }
    note_fact(step, condition, truth);
    return truth;
}

static bool has_data(const Terms *terms, uint32_t id, unsigned depth) {
    const Term *term = &terms->all.at[id];
    if (!id || !depth || term->op == T_CALL || term->taints) return id != 0;
    for (int index = 0; index < 3; index++)
        if (has_data(terms, term->operands[index], depth - 1)) return true;
    return false;
}

/* A graph keeps no guards, so a copy that a size skips would race with all that comes later. The second try splits. */
bool proof_settles(Step *step, Value condition) {
    Program *program = step->machine->program;
    if (!proof_of(step)->request.remembers || taints(step->terms, condition) & ~TAINT_OPAQUE) return false;
    if (step->form->effect != EFFECT_BRANCH) return step->form->effect != EFFECT_NONE;
    unsigned effects = stretch_of_side(program, step->pc, step->insn->targets.at[0])->effects;
    effects |= stretch_of_side(program, step->pc, step->pc + 1)->effects;
    return effects & (EFFECT_BIT(LOAD) | EFFECT_BIT(STORE));
}

bool proof_is_of_data(Step *step, Value value) {
    Proof *proof = proof_of(step);
    if (has_forgotten(&proof->unknowns, proof->run.arena, value)) return false;
    Indexes leaves = {0};
    term_leaves(step->terms, proof->run.arena, value, &leaves);
    VEC_EACH (leaf, leaves)
        if (step->terms->all.at[*leaf].op == T_INPUT && *leaf != hidden_leaf(&proof->unknowns).term) return true;
    return taints(step->terms, value);
}

/* Whether the branch decides, for some lane, what nothing has settled yet. Where each lane's own data ends a loop, the
 * machine takes both sides if it can, as it does outside proofs. */
static bool is_open_branch(Step *step) {
    enum { DEEPEST_LOOK = 8 };
    const Register *guard = &step->warp->registers[step->insn->guard.reg];
    Value first = lane_value(guard, first_lane(step->lanes));
    bool is_open = false;
    EACH_LANE (lane, guard->spread ? step->lanes : LANE_BIT(first_lane(step->lanes))) {
        Value own = lane_value(guard, lane);
        if (!own.term) continue;
        if (taints(step->terms, own) & ~(TAINT_OPAQUE | TAINT_FLOAT | TAINT_ARBITRARY)) return false;
        if (!step->insn->must_split && !same_value(own, first) && has_data(step->terms, own.term, DEEPEST_LOOK))
            return false;
        step->machine->program->insns.at[step->pc].must_split = true;
        is_open = is_open || truth_of(proof_of(step), own) == OPEN;
    }
    return is_open;
}

static bool may_trap(const Step *step) {
    const Program *program = step->machine->program;
    return block_at(program, step->insn->targets.at[0])->doomed || block_at(program, step->pc + 1)->doomed;
}

/* Whether some lane is known to go round again. */
static bool surely_stays(Step *step) {
    EACH_LANE (lane, step->lanes) {
        Value guard = read_arg(step, &step->insn->guard, lane);
        bool truth = guard.term ? map_get(&proof_of(step)->run.decided, KEY(guard.term)) == ALWAYS : guard.bits;
        bool is_known = !guard.term || map_get(&proof_of(step)->run.decided, KEY(guard.term)) != OPEN;
        if (is_known && stays_in_loop(step, truth) && !stays_in_loop(step, !truth)) return true;
    }
    return false;
}

static bool is_place_to_pause(Step *step) {
    if (!may_end_loop(step) || may_trap(step) || is_at_thread_loop(step)) return false;
    bool is_open = is_open_branch(step);
    return ends_long_loop(step, !is_open && surely_stays(step), is_open) || is_open;
}

/* Where the length of a loop is known, no decision of one warp settles that of another. So those that stand at the same
 * test as the granted one go along, once. Otherwise it could get ahead by any number of rounds that have no barrier. */
static bool keeps_abreast(Step *step) {
    Proof *proof = proof_of(step);
    EdgeRun *run = &proof->run;
    uint32_t actor = actor_of(proof, step->warp);
    uint32_t test = read_arg(step, &step->insn->guard, first_lane(step->lanes)).term;
    if (!(proof->traits[step->pc] & ENDS_LONG_LOOP) || !test || test != run->granted_test) return false;
    return actor != run->grant.actor && map_add(run->arena, &run->abreast, KEY(actor));
}

/* A warp decides that a loop goes on only once the others have caught up as far as they can, and the innermost loop
 * decides first. That keeps the warps close together, and so the shapes few. */
bool proof_pauses(Step *step) {
    bool cancels = step->form->opcode == I_TRY_CANCEL;
    if (!cancels && !is_place_to_pause(step)) return false;
    Proof *proof = proof_of(step);
    EdgeRun *run = &proof->run;
    if (is_granted(proof, step)) {
        run->grant.lanes &= ~step->lanes;
        if (!cancels) run->granted_test = read_arg(step, &step->insn->guard, first_lane(step->lanes)).term;
        return false;
    }
    if (!cancels && keeps_abreast(step)) return false;
    unsigned depth = cancels ? 0 : loop_depth(step->machine->program, step->pc);
    if (!run->pause.lanes || depth > run->pause_depth) {
        run->pause = (Grant){actor_of(proof, step->warp), step->pc, step->lanes};
        run->pause_depth = depth;
    }
    return true;
}

/* The least number such that the value is known if each of its counters is a multiple of it; or 0. */
static uint64_t period_of(Proof *proof, Value value) {
    Terms *terms = proof->unknowns.terms;
    Indexes leaves = {0};
    term_leaves(terms, proof->run.arena, value, &leaves);
    VEC_EACH (leaf, leaves)
        if (!is_counter(&terms->all.at[*leaf])) return 0;
    for (uint64_t period = 2; period <= LONGEST_PERIOD; period++) {
        Substitution multiples = {terms, .arena = proof->run.arena};
        VEC_EACH (leaf, leaves) {
            uint64_t high = terms->all.at[*leaf].high;
            Value times = counter_value(&proof->unknowns, (uint32_t)(leaf - leaves.at),
                                        high == UINT64_MAX ? high : high / period + 1);
            substitution_set(&multiples, *leaf, apply_to(terms, T_MUL, times, period));
        }
        if (!substituted(&multiples, value).term) return period;
    }
    return 0;
}

/* Nothing bounds the rounds of nested loops in all. A position that would go wrong only when a 32-bit count of them
 * wraps is proved up to there, and the report says so. */
static bool caps_rounds(Proof *proof, Value value) {
    if (proof->unknowns.caps || !has_unbounded_counter(&proof->unknowns, proof->run.arena, value)) return false;
    proof->unknowns.caps = CAPS_RINGS;
    return true;
}

static bool refines(Step *step, Value value) {
    Proof *proof = proof_of(step);
    uint64_t period = proof->refinements < MOST_REFINEMENTS ? period_of(proof, value) : 0;
    if (period && refine_period(proof, value, period))
        proof->refinements++;
    else if (!refine_positions(proof, step->insn) && !caps_rounds(proof, value))
        return false;
    restart_run(step->machine);
    return true;
}

static int by_value(const void *a, const void *b) { return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b); }

/* All that a value can be, in order. Returns 0 if those are too many. */
static size_t list_values(Proof *proof, Value value, uint64_t values[MOST_VALUES]) {
    Terms *terms = proof->unknowns.terms;
    size_t count = 0;
    for (Value other = known(1);; count++) {
        uint64_t bits;
        Possibility answer =
            integers_find(proof->unknowns.integers, &proof->extraction.conditions, other, value, &bits);
        if (answer == IMPOSSIBLE) break;
        if (answer == UNDECIDED || count == MOST_VALUES) return 0;
        values[count] = bits;
        other = apply(terms, T_AND, other, negation(terms, apply_to(terms, T_EQ, value, bits)));
    }
    qsort(values, count, sizeof *values, by_value);
    return count;
}

/* Whether some sum within a term is too large for the bits that are kept of it. */
static Value wraps_within(Terms *terms, uint32_t id, unsigned depth) {
    Value wraps = known(0);
    if (!id || !depth) return wraps;
    Term term = terms->all.at[id];
    unsigned bits = truncation_bits(terms, id);
    if (bits >= 8) wraps = apply(terms, T_SLT, known(low_bits(bits)), as_value(terms, term.operands[0]));
    for (int index = 0; index < 3; index++)
        wraps = apply(terms, T_OR, wraps, wraps_within(terms, term.operands[index], depth - 1));
    return wraps;
}

static void leave_address_unknown(Step *step) {
    proof_of(step)->traits[step->pc] |= HAS_UNKNOWN_ADDRESS;
    restart_run(step->machine);
}

bool proof_bars_assumption(const Step *step) { return proof_of(step)->traits[step->pc] & HAS_UNKNOWN_ADDRESS; }

/* If a counter in it may wrap, that is the likeliest cause, and the place to look for an error. */
static void doubt_value(Step *step, Value value, const char *what) {
    enum { DEEPEST_LOOK = 12 };
    Proof *proof = proof_of(step);
    Value wraps = wraps_within(step->terms, value.term, DEEPEST_LOOK);
    bool may_wrap = wraps.term && allows(proof, wraps);
    if (may_wrap) VEC_PUSH(proof->run.arena, proof->extraction.conditions, wraps);
    if (!may_wrap && proof->run.may_stay_unknown) return leave_address_unknown(step);
    doubt_edge(proof, step->pc, arena_printf(proof->run.arena, "%s may take too many values here", what));
}

/* The solver knows nothing of most bitwise logic, or of products, but may list their operands. False if the value is
 * no such operation. */
static bool settle_operands(Step *step, Value value, const char *what, uint64_t *bits) {
    Term term = step->terms->all.at[value.term];
    bool is_logic = term.op >= T_AND && term.op <= T_ASHR && !truncation_bits(step->terms, value.term);
    if (term.is_sum || !(is_logic || term.op == T_MUL)) return false;
    uint64_t operands[2] = {0};
    for (int index = 0; index < 2 && !has_ended(step); index++)
        concrete(step, as_value(step->terms, term.operands[index]), what, &operands[index]);
    *bits = term_fold(term.op, operands[0], operands[1]);
    return true;
}

/* The innermost part of a term that takes only a few values, or 0. */
static uint32_t small_part(Proof *proof, uint32_t id, Map *seen) {
    const Term *term = &proof->unknowns.terms->all.at[id];
    if (!id || term->op <= T_CALL || !map_add(proof->run.arena, seen, KEY(id))) return 0;
    for (int index = 0; index < 3; index++) {
        uint32_t part = small_part(proof, term->operands[index], seen);
        if (part) return part;
    }
    return term->high - term->low < MOST_VALUES && !term->taints && !term->is_sum ? id : 0;
}

/* Where (x + c) % d is r, x is d * ((x + c) / d) + r - c. In that form, all its other remainders by d fold. */
static void put_in(Substitution *simpler, Settled settled) {
    Terms *terms = simpler->terms;
    Term term = terms->all.at[settled.term];
    substitution_set(simpler, settled.term, known(settled.bits));
    uint64_t divisor = term.op == T_UREM ? as_value(terms, term.operands[1]).bits : 0;
    if (!divisor) return;
    Value dividend = as_value(terms, term.operands[0]);
    Linear sum = linear_of(terms, dividend);
    if (sum.count != 1 || sum.at[0].factor != 1) return;
    Value multiple = apply_to(terms, T_MUL, apply_to(terms, T_UDIV, dividend, divisor), divisor);
    substitution_set(simpler, sum.at[0].atom, apply_to(terms, T_ADD, multiple, settled.bits - (uint64_t)sum.constant));
}

void note_settled(Proof *proof, Settled settled) {
    EdgeRun *run = &proof->run;
    VEC_PUSH(run->arena, run->parts, settled);
    run->simpler = (Substitution){proof->unknowns.terms, .arena = run->arena};
    VEC_EACH (part, run->parts) put_in(&run->simpler, *part);
}

/* A ring that has been moved on by a size has its position in a term that grows with each round. Once the remainder at
 * the bottom of that is settled, all the rest is arithmetic. */
static Value with_parts_settled(Step *step, Value value, const char *what) {
    Proof *proof = proof_of(step);
    EdgeRun *run = &proof->run;
    if (!is_fixed(&proof->unknowns, value) && !term_is_larger(step->terms, value, LARGE_TERM)) return value;
    for (unsigned parts = 0; parts < MOST_VALUES; parts++) {
        if (run->parts.count) value = substituted(&run->simpler, value);
        uint32_t part = small_part(proof, value.term, &(Map){0});
        uint64_t bits;
        if (!part || part == value.term || !concrete(step, (Value){0, part}, what, &bits)) break;
        Substitution own = {step->terms, .arena = run->arena};
        substitution_set(&own, part, known(bits));
        value = substituted(&own, value);
    }
    return value;
}

/* The lanes of an access mostly differ in a constant, so the rest is settled once. */
bool proof_concrete(Step *step, Value value, const char *what, uint64_t *bits) {
    Proof *proof = proof_of(step);
    EdgeRun *run = &proof->run;
    if (value.term && refines_size_cases(step, value)) return false;
    value = with_parts_settled(step, value, what);
    *bits = value.bits;
    if (!value.term || has_ended(step)) return !has_ended(step);
    uint64_t constant = (uint64_t)linear_of(step->terms, value).constant;
    Value rest = apply_to(step->terms, T_SUB, value, constant);
    if (names_own_map(step, value, rest)) {
        *bits = sample(step->terms, value);
        return true;
    }
    if (!map_get(&run->settled, KEY(rest.term))) {
        if (refines(step, rest)) return false;
        uint64_t values[MOST_VALUES];
        size_t count = list_values(proof, rest, values);
        if (!count && settle_operands(step, rest, what, bits)) {
            *bits += constant;
            return !has_ended(step);
        }
        if (!count) {
            doubt_value(step, rest, what);
            return false;
        }
        size_t index = 0;
        while (!decide(step, apply_to(step->terms, T_EQ, rest, values[index])) && index + 1 < count) index++;
        if (count > 1 && is_size_like(&proof->unknowns, rest))
            set_fact(run, fact_key(0, rest.term, FACT_SETTLED), apply_to(step->terms, T_EQ, rest, values[index]));
        note_settled(proof, (Settled){rest.term, values[index]});
        VEC_PUSH(run->arena, run->values, values[index]);
        *map_slot(run->arena, &run->settled, KEY(rest.term)) = (uint32_t)run->values.count;
    }
    *bits = run->values.at[map_get(&run->settled, KEY(rest.term)) - 1] + constant;
    return !has_ended(step);
}

/* An index stays unknown if it comes from data or has too many values, and the access covers all that it may touch. */
Value proof_settle_address(Step *step, Value address) {
    enum { DEEPEST_LOOK = 16 };
    Proof *proof = proof_of(step);
    if (has_forgotten(&proof->unknowns, proof->run.arena, address)) proof->traits[step->pc] |= HAS_UNKNOWN_ADDRESS;
    if (proof->traits[step->pc] & HAS_UNKNOWN_ADDRESS) return address;
    Linear sum = linear_of(step->terms, address);
    Linear position = {0};
    EACH_ADDEND (addend, &sum)
        if (!has_data(step->terms, addend->atom, DEEPEST_LOOK))
            linear_add_atom(&position, addend->atom, addend->factor);
    Value unknown = linear_value(step->terms, &position);
    uint64_t bits = 0;
    proof->run.may_stay_unknown = true;
    concrete(step, unknown, "an address", &bits);
    proof->run.may_stay_unknown = false;
    return apply_to(step->terms, T_ADD, apply(step->terms, T_SUB, address, unknown), bits);
}
