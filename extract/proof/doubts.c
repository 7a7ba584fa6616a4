/* What keeps a proof from going through, and the inputs at which to look for it. */
#include "extract/proof/prover.h"
#include "extract/terms/substitute.h"
#include "launch/contents.h"

void add_doubt(Proof *proof, uint32_t pc, const Values *conditions, const char *message) {
    Doubt doubt = {.message = arena_strdup(proof->arena, message)};
    if (pc != NO_PC) doubt.site = proof->extractor->program->sites.at[pc];
    if (conditions) {
        Values *copy = NEW(proof->arena, Values);
        VEC_EACH (condition, *conditions) VEC_PUSH(proof->arena, *copy, *condition);
        doubt.conditions = copy;
    }
    proof->is_declined |= !conditions;
    VEC_PUSH(proof->arena, proof->doubts, doubt);
}

static void end_edge(Proof *proof, uint32_t pc, const Values *conditions, const char *message) {
    Progress *progress = &proof->machine.progress;
    /* A run that is to be repeated goes on with values that mean nothing. */
    if (!proof->run.is_doubted && !progress->must_repeat) add_doubt(proof, pc, conditions, message);
    proof->run.is_doubted = true;
    progress->halted = true;
}

void doubt_edge(Proof *proof, uint32_t pc, const char *message) {
    end_edge(proof, pc, &proof->extraction.conditions, message);
}

void decline(Proof *proof, uint32_t pc, const char *message) { end_edge(proof, pc, NULL, message); }

/* By bisection. The conditions then say that it is that. */
static uint64_t settle_lowest(Proof *proof, Arena *arena, Values *conditions, Value value) {
    Terms *terms = proof->unknowns.terms;
    uint64_t low = lowest(terms, value);
    uint64_t high = highest(terms, value);
    /* Most are small, so the upper end is found by doubling. */
    for (uint64_t reach = 0; low < high;) {
        uint64_t middle = low + MIN(reach, (high - low) / 2);
        if (integers_allow(proof->unknowns.integers, conditions, apply_to(terms, T_ULT, value, middle + 1))) {
            high = middle;
        } else {
            low = middle + 1;
            reach = MIN(4 * reach + 1, UINT32_MAX);
        }
    }
    VEC_PUSH(arena, *conditions, apply_to(terms, T_EQ, value, low));
    return low;
}

static void find_inputs(const Terms *terms, Arena *arena, uint32_t id, Map *seen, Indexes *inputs) {
    if (!id || !map_add(arena, seen, KEY(id))) return;
    const Term *term = &terms->all.at[id];
    for (int index = 0; index < 3; index++) find_inputs(terms, arena, term->operands[index], seen, inputs);
    if (term->op == T_INPUT || is_input_at(term)) VEC_PUSH(arena, *inputs, id);
}

/* A proof takes a buffer's values to be any, but a run must keep to what the launch says of them. */
static bool fits_launch(Proof *proof, const Area *area, Pin *pin) {
    if (pin->address < GLOBAL_START) return true;
    const Bounds *range = area_range_at(area, pin->address);
    for (unsigned index = 0; index < pin->size; index++) {
        uint8_t byte;
        if (contents_read(&area->contents, pin->address + index - area->address, 1, &byte)) return false;
        if (area_range_at(area, pin->address + index) != range) return false;
    }
    if (!range) return true;
    g_assert(range->size);
    if (range->size != pin->size || (pin->address - area->address - range->offset) % range->size || range->high < 0)
        return false;
    pin->value = element_of_range(proof->unknowns.terms, range, known(pin->value)).bits;
    pin->lowest = (uint64_t)MAX(range->low, 0);
    pin->highest = (uint64_t)range->high;
    return pin->value >= pin->lowest && pin->value <= pin->highest;
}

Pins proof_smallest_inputs(Proof *proof, const Values *given) {
    const Terms *terms = proof->unknowns.terms;
    Arena *arena = arena_new();
    Values conditions = {0};
    Indexes inputs = {0};
    Map seen = {0};
    VEC_EACH (condition, *given) {
        VEC_PUSH(arena, conditions, *condition);
        find_inputs(terms, arena, condition->term, &seen, &inputs);
    }
    Pins pins = {0};
    VEC_EACH (id, inputs) {
        Term input = terms->all.at[*id];
        Pin pin = {input.key, input.size, .lowest = input.low, .highest = input.high};
        if (input.op != T_INPUT)
            pin.address = settle_lowest(proof, arena, &conditions, as_value(terms, input.operands[0]));
        pin.value = settle_lowest(proof, arena, &conditions, (Value){0, *id});
        const Area *area = area_at(proof->extractor, pin.address);
        if (area && fits_launch(proof, area, &pin)) VEC_PUSH(proof->arena, pins, pin);
    }
    arena_free(arena);
    /* A size may matter all the same, through the guards of a thread loop. */
    return pins.count ? pins : extractor_least_parameters(proof->extractor, proof->arena);
}
