#include "extract/proof/unknowns.h"

#include "extract/terms/sums.h"

/* The keys of a proof's unknowns. Those of extraction's own are in extractor.h. */
enum { KIND_SHIFT = 56 };
#define COUNTER_KEY (UINT64_C(0xf0) << KIND_SHIFT)
#define TILE_KEY (UINT64_C(0xf1) << KIND_SHIFT)
#define CLUSTER_KEY (UINT64_C(0xf2) << KIND_SHIFT)
#define INPUT_AT_KEY (UINT64_C(0xf3) << KIND_SHIFT)
#define ZERO_KEY (UINT64_C(0xf4) << KIND_SHIFT)
#define TWIN_KEY (UINT64_C(0xf5) << KIND_SHIFT)
#define ROUND_KEY (UINT64_C(0xf6) << KIND_SHIFT)
#define FORGOTTEN_KEY (UINT64_C(0xf7) << KIND_SHIFT)
#define SPARE_KEY (UINT64_C(0xf8) << KIND_SHIFT)
#define LAPS_KEY (UINT64_C(0xf9) << KIND_SHIFT)
#define REST_KEY (UINT64_C(0xfa) << KIND_SHIFT)
#define HIDDEN_MIDDLE (UINT64_C(1) << 40)
enum { WON_TILES = 1 << 28, OWN_TILE = 2 << 28, TILES_SHIFT = 30 };

static Value bounded(Unknowns *unknowns, uint64_t key, uint64_t highest) {
    if (!highest) return known(0);
    Value leaf = term_leaf(unknowns->terms, T_OPAQUE, key, sizeof(uint64_t), 0);
    term_bound(unknowns->terms, leaf, 0, highest);
    return leaf;
}

Value counter_value(Unknowns *unknowns, uint32_t number, uint64_t highest) {
    uint32_t *name = map_slot(unknowns->terms->arena, &unknowns->counters, KEY(number, highest));
    if (!*name) *name = (uint32_t)unknowns->counters.count;
    return bounded(unknowns, COUNTER_KEY | (uint64_t)number << 32 | *name, highest);
}

Value counter_like(Unknowns *unknowns, uint32_t counter, uint64_t highest) {
    return counter_value(unknowns, (uint32_t)((unknowns->terms->all.at[counter].key - COUNTER_KEY) >> 32), highest);
}

/* The number of tiles may be learnt, and a term's bounds never change. */
static Value tile_named(Unknowns *unknowns, uint64_t name) {
    return bounded(unknowns, TILE_KEY | unknowns->clusters << TILES_SHIFT | name, unknowns->clusters - 1);
}

Value tile_value(Unknowns *unknowns, uint32_t number) { return tile_named(unknowns, number); }
Value won_tile_value(Unknowns *unknowns, uint32_t nth) { return tile_named(unknowns, WON_TILES | nth); }
Value own_tile_value(Unknowns *unknowns) { return tile_named(unknowns, OWN_TILE); }

Value spare_ticket_value(Unknowns *unknowns, uint32_t nth, uint64_t count) {
    return bounded(unknowns, SPARE_KEY | nth, count - 1);
}

Value cluster_value(Unknowns *unknowns) { return bounded(unknowns, CLUSTER_KEY, unknowns->clusters - 1); }

Value round_value(Unknowns *unknowns, uint32_t branch, uint64_t count) {
    return bounded(unknowns, ROUND_KEY | (uint64_t)__builtin_ctzll(count) << 32 | branch, count - 1);
}

Value forgotten_value(Unknowns *unknowns, unsigned size) {
    uint64_t key = FORGOTTEN_KEY | unknowns->forgotten++;
    return term_leaf(unknowns->terms, T_OPAQUE, key, size, TAINT_OPAQUE | TAINT_ARBITRARY);
}

Value twin_value(Unknowns *unknowns, uint32_t leaf) {
    return bounded(unknowns, TWIN_KEY | leaf, unknowns->terms->all.at[leaf].high);
}

static Value bounded_input(Unknowns *unknowns, uint64_t key, uint64_t highest) {
    if (!highest) return known(0);
    Value leaf = term_leaf(unknowns->terms, T_INPUT, key | highest, sizeof(uint64_t), 0);
    term_bound(unknowns->terms, leaf, 0, highest);
    return leaf;
}

Value laps_value(Unknowns *unknowns, uint64_t highest) { return bounded_input(unknowns, LAPS_KEY, highest); }
Value rest_value(Unknowns *unknowns, uint64_t highest) { return bounded_input(unknowns, REST_KEY, highest); }

Value hidden_leaf(Unknowns *unknowns) { return bounded_input(unknowns, ZERO_KEY, 2 * HIDDEN_MIDDLE); }

Value hidden_zero(Unknowns *unknowns) { return apply_to(unknowns->terms, T_SUB, hidden_leaf(unknowns), HIDDEN_MIDDLE); }

bool has_hidden_zero(Unknowns *unknowns, Value sum) {
    if (!unknowns->has_known_limits) return false;
    Linear addends = linear_of(unknowns->terms, sum);
    return factor_of(&addends, hidden_leaf(unknowns).term) == 1;
}

Value input_at(Unknowns *unknowns, Value address, unsigned size) {
    return term_call(unknowns->terms, INPUT_AT_KEY | size, size, 0, address, known(0));
}

static bool has_kind(const Term *term, TermOp op, uint64_t key) {
    return term->op == op && term->key >> KIND_SHIFT == key >> KIND_SHIFT;
}

bool is_counter(const Term *term) { return has_kind(term, T_OPAQUE, COUNTER_KEY); }
bool is_tile(const Term *term) { return has_kind(term, T_OPAQUE, TILE_KEY); }
bool is_cluster(const Term *term) { return has_kind(term, T_OPAQUE, CLUSTER_KEY); }
bool is_laps(const Term *term) { return has_kind(term, T_INPUT, LAPS_KEY); }
bool is_input_at(const Term *term) { return term->op == T_CALL && term->key == (INPUT_AT_KEY | term->size); }

static bool reaches_forgotten(const Terms *terms, Arena *arena, Map *seen, uint32_t id) {
    const Term *term = &terms->all.at[id];
    if (!id || !(term->taints & TAINT_ARBITRARY) || is_input_at(term) || !map_add(arena, seen, KEY(id))) return false;
    for (int index = 0; index < 3; index++)
        if (reaches_forgotten(terms, arena, seen, term->operands[index])) return true;
    return has_kind(term, T_OPAQUE, FORGOTTEN_KEY);
}

bool has_forgotten(const Unknowns *unknowns, Arena *arena, Value value) {
    return unknowns->forgotten && reaches_forgotten(unknowns->terms, arena, &(Map){0}, value.term);
}

bool has_unbounded_counter(const Unknowns *unknowns, Arena *arena, Value value) {
    const Terms *terms = unknowns->terms;
    Indexes leaves = {0};
    term_leaves(terms, arena, value, &leaves);
    VEC_EACH (leaf, leaves)
        if (is_counter(&terms->all.at[*leaf]) && terms->all.at[*leaf].high == UINT64_MAX) return true;
    return false;
}

bool is_fixed(Unknowns *unknowns, Value value) {
    if (!value.term) return true;
    const Terms *terms = unknowns->terms;
    while (unknowns->fixed.count <= value.term) VEC_PUSH(terms->arena, unknowns->fixed, 0);
    if (!unknowns->fixed.at[value.term]) {
        const Term *term = &terms->all.at[value.term];
        /* A peek is named by what it asks, and only ever skips the wait for that. */
        bool fixed = term->op != T_OPAQUE || is_cluster(term) || term->taints & TAINT_PEEK;
        for (int index = 0; index < 3; index++) fixed = fixed && is_fixed(unknowns, (Value){0, term->operands[index]});
        unknowns->fixed.at[value.term] = 1 + fixed;
    }
    return unknowns->fixed.at[value.term] - 1;
}

bool is_size_like(Unknowns *unknowns, Value value) {
    return is_fixed(unknowns, value) && !(taints(unknowns->terms, value) & ~TAINT_OPAQUE);
}
