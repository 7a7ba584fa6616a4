/* A guess gives each unknown a value. Where a condition fails, its unknowns are drawn again: small first, then at
 * random, and at last at the ends of their ranges. */
#include "extract/terms/guess.h"

#include <xxhash.h>

enum {
    TRIES_PER_CONDITION = 24,
    EXTREME_TRIES = 16,
    FLOAT_TRIES = 16,
    CROWDED_TRIES = 72,
    MOST_PARTS = 256,
    MOST_COUNTED = 256
};
/* A condition on so many unknowns takes long to work out, and gets fewer tries. */
enum { MANY_UNKNOWNS = 256, TRIES_WITH_MANY = 2 };

typedef struct Evaluation {
    uint64_t bits;
    uint32_t version; /* of the guess, plus 1 */
} Evaluation;

/* Inputs that overlap share their bytes. */
static uint32_t *byte_of(Guess *guess, uint32_t leaf, unsigned index) {
    const Term *term = &guess->terms->all.at[leaf];
    bool is_input = term->op == T_INPUT;
    return map_slot(guess->arena, &guess->bytes, KEY(is_input ? 0 : leaf, (is_input ? term->key : 0) + index));
}

static uint64_t evaluate(Guess *guess, uint32_t id) {
    const Term *term = &guess->terms->all.at[id];
    uint64_t in[3];
    uint64_t bits = 0;
    uint64_t mask = term->size ? low_bits(8 * term->size) : 1;
    for (int index = 0; index < 3; index++) in[index] = guess->evaluations.at[term->operands[index]].bits;
    switch (term->op) {
    case T_CONSTANT: return term->key;
    case T_INPUT:
    case T_OPAQUE:
        for (unsigned index = 0; !index || index < term->size; index++)
            bits |= (uint64_t)*byte_of(guess, id, index) << 8 * index;
        return bits & mask;
    case T_CALL:
        if (guess->interpret && guess->interpret(guess, term, &bits)) return bits & mask;
        return XXH3_64bits(KEY(term->key, in[0], in[1], map_get(&guess->rolls, KEY(id)))) & mask;
    case T_ITE: return in[0] ? in[1] : in[2];
    default: return term_fold(term->op, in[0], in[1]);
    }
}

uint64_t guess_value(Guess *guess, Value value) {
    if (!value.term) return value.bits;
    while (guess->evaluations.count <= value.term) VEC_PUSH(guess->arena, guess->evaluations, (Evaluation){0});
    Evaluation *evaluations = guess->evaluations.at;
    if (evaluations[value.term].version == guess->version + 1) return evaluations[value.term].bits;
    Arena *arena = arena_new();
    Indexes pending = {0};
    VEC_PUSH(arena, pending, value.term);
    while (pending.count) {
        uint32_t id = VEC_LAST(pending);
        const uint32_t *operands = guess->terms->all.at[id].operands;
        size_t before = pending.count;
        for (int index = 0; index < 3; index++)
            if (operands[index] && evaluations[operands[index]].version != guess->version + 1)
                VEC_PUSH(arena, pending, operands[index]);
        if (pending.count > before) continue;
        evaluations[id] = (Evaluation){evaluate(guess, id), guess->version + 1};
        pending.count--;
    }
    arena_free(arena);
    return evaluations[value.term].bits;
}

void guess_set(Guess *guess, uint32_t leaf, uint64_t bits) {
    guess->version++;
    for (unsigned index = 0; !index || index < guess->terms->all.at[leaf].size; index++)
        *byte_of(guess, leaf, index) = bits >> 8 * index & 0xff;
}

/* Early tries are small numbers, which make the clearest counterexamples. */
static uint64_t drawn(const Term *leaf, unsigned attempt, uint64_t random) {
    if (attempt < 2) return leaf->low + attempt;
    if (attempt < TRIES_PER_CONDITION / 2) return leaf->low + (random & low_bits(attempt - 1));
    return random;
}

static void redraw(Guess *guess, const Indexes *leaves, unsigned attempt) {
    VEC_EACH (leaf, *leaves) {
        const Term *term = &guess->terms->all.at[*leaf];
        uint64_t draw = guess->draws++;
        uint64_t random = XXH3_64bits(KEY(draw));
        guess_set(guess, *leaf, drawn(term, attempt, random));
    }
}

/* Neighbours collide where one is at its highest and the other at its lowest. The first try has all at their highest.
 */
static void take_extremes(Guess *guess, const Indexes *leaves, unsigned attempt) {
    VEC_EACH (leaf, *leaves) {
        const Term *term = &guess->terms->all.at[*leaf];
        uint64_t middle = term->low + (term->high - term->low) / 2;
        const uint64_t extremes[] = {term->high, term->low, middle, term->low + 1};
        uint64_t random = XXH3_64bits(KEY(attempt, (uint64_t)(leaf - leaves->at)));
        guess_set(guess, *leaf, extremes[attempt ? random % (attempt % 2 ? 2 : LENGTH(extremes)) : 0]);
    }
}

/* In a chain such as that of a table of offsets, the older of two unknowns is held by the condition before. */
static void redraw_newer(Guess *guess, Value condition, const Indexes *leaves) {
    uint32_t newer = leaves->at[leaves->at[1] > leaves->at[0]];
    for (unsigned attempt = 0; attempt < TRIES_PER_CONDITION && !guess_value(guess, condition); attempt++)
        redraw(guess, &(Indexes){&newer, 1, 1}, attempt);
}

/* The float result among the condition's operands that was computed last; 0 if there is none. */
static uint32_t newest_float(const Terms *terms, Arena *arena, Value condition) {
    Map seen = {0};
    Indexes pending = {0};
    uint32_t newest = 0;
    VEC_PUSH(arena, pending, condition.term);
    while (pending.count) {
        uint32_t id = pending.at[--pending.count];
        const Term *term = &terms->all.at[id];
        if (id <= newest || !(term->taints & TAINT_FLOAT) || !map_add(arena, &seen, KEY(id))) continue;
        if (is_float_call(term)) newest = id;
        for (int index = 0; id != newest && index < 3; index++) VEC_PUSH(arena, pending, term->operands[index]);
    }
    return newest;
}

/* To the solver a float result may be anything. Another value for it upsets fewer conditions than other inputs do. */
static void roll_float(Guess *guess, Arena *arena, Value condition) {
    uint32_t result = guess->interpret ? 0 : newest_float(guess->terms, arena, condition);
    for (unsigned attempt = 0; result && attempt < FLOAT_TRIES && !guess_value(guess, condition); attempt++) {
        ++*map_slot(guess->arena, &guess->rolls, KEY(result));
        guess->version++;
    }
}

/* False unless the condition gives one unknown its value. */
static bool meet_equation(Guess *guess, Value condition) {
    const Term *all = guess->terms->all.at;
    const Term *term = &all[condition.term];
    if (is_equation(guess->terms, term)) guess_set(guess, term->operands[0], all[term->operands[1]].key);
    return guess_value(guess, condition);
}

static bool meet_whole(Guess *guess, Value condition) {
    if (guess_value(guess, condition) || meet_equation(guess, condition)) return true;
    Arena *arena = arena_new();
    roll_float(guess, arena, condition);
    Indexes leaves = {0};
    term_leaves(guess->terms, arena, condition, &leaves);
    if (leaves.count == 2) redraw_newer(guess, condition, &leaves);
    unsigned stride = leaves.count < MANY_UNKNOWNS ? 1 : TRIES_PER_CONDITION / TRIES_WITH_MANY;
    for (unsigned attempt = 0; attempt < TRIES_PER_CONDITION && !guess_value(guess, condition); attempt += stride)
        redraw(guess, &leaves, attempt);
    for (unsigned attempt = 0; attempt < EXTREME_TRIES && !guess_value(guess, condition); attempt += stride)
        take_extremes(guess, &leaves, attempt);
    arena_free(arena);
    return guess_value(guess, condition);
}

static bool is_connective(const Term *term, TermOp op) { return term->op == op && term->high == 1; }

/* One lane's alternative, and one conjunct after another. Each has few unknowns, which the others mostly lack. */
static bool meet_in_parts(Guess *guess, Value condition, unsigned *parts_left) {
    if (guess_value(guess, condition)) return true;
    if (!condition.term || !*parts_left) return false;
    --*parts_left;
    Term term = guess->terms->all.at[condition.term];
    Value first = as_value(guess->terms, term.operands[0]);
    Value second = as_value(guess->terms, term.operands[1]);
    if (is_connective(&term, T_OR))
        return meet_in_parts(guess, is_connective(&guess->terms->all.at[first.term], T_OR) ? second : first,
                             parts_left);
    if (!is_connective(&term, T_AND)) return meet_whole(guess, condition);
    return meet_in_parts(guess, first, parts_left) && meet_in_parts(guess, second, parts_left) &&
           guess_value(guess, condition);
}

static bool meet(Guess *guess, Value condition) {
    if (meet_whole(guess, condition)) return true;
    const Term *term = &guess->terms->all.at[condition.term];
    bool has_parts = is_connective(term, T_OR) || is_connective(term, T_AND);
    return has_parts && meet_in_parts(guess, condition, &(unsigned){MOST_PARTS});
}

bool guess_inputs(Guess *guess, const Values *conditions, Value and_also) {
    VEC_EACH (condition, *conditions)
        if (!meet(guess, *condition)) return false;
    if (!meet(guess, and_also)) return false;
    VEC_EACH (condition, *conditions)
        if (!guess_value(guess, *condition)) return false;
    return true;
}

static bool meets_all(Guess *guess, const Values *conditions, Value and_also) {
    VEC_EACH (condition, *conditions)
        if (!guess_value(guess, *condition)) return false;
    return guess_value(guess, and_also);
}

static const uint64_t commons[] = {1, 0, 2, 3, 0x3f800000, UINT64_MAX};

/* The first tries give all the leaves one value. Later ones let more and more of them stray from it. */
static void crowd(Guess *guess, const Indexes *leaves, unsigned attempt) {
    unsigned strays = attempt / LENGTH(commons); /* of 16 */
    VEC_EACH (leaf, *leaves) {
        uint64_t random = XXH3_64bits(KEY(attempt, (uint64_t)(leaf - leaves->at)));
        uint64_t offset = random % 16 < strays ? random >> 62 : commons[attempt % LENGTH(commons)];
        const Term *term = &guess->terms->all.at[*leaf];
        guess_set(guess, *leaf, offset > term->high - term->low ? term->high : term->low + offset);
    }
}

/* Those of `and_also`, and of the conditions that the guess does not meet. */
static Indexes open_leaves(Guess *guess, Arena *arena, const Values *conditions, Value and_also) {
    Indexes leaves = {0};
    term_leaves(guess->terms, arena, and_also, &leaves);
    VEC_EACH (condition, *conditions)
        if (!guess_value(guess, *condition)) term_leaves(guess->terms, arena, *condition, &leaves);
    return leaves;
}

static bool try_crowds(Guess *guess, const Values *conditions, Value and_also, unsigned tries) {
    Arena *arena = arena_new();
    Indexes leaves = open_leaves(guess, arena, conditions, and_also);
    bool is_met = meets_all(guess, conditions, and_also);
    for (unsigned attempt = 0; attempt < tries && !is_met; attempt++) {
        crowd(guess, &leaves, attempt);
        is_met = meets_all(guess, conditions, and_also);
    }
    arena_free(arena);
    return is_met;
}

bool guess_equal_inputs(Guess *guess, const Values *conditions, Value and_also) {
    return try_crowds(guess, conditions, and_also, LENGTH(commons));
}

bool guess_crowded_inputs(Guess *guess, const Values *conditions, Value and_also) {
    guess_inputs(guess, conditions, known(1));
    return try_crowds(guess, conditions, and_also, CROWDED_TRIES);
}

bool guess_by_count(Guess *guess, const Values *conditions, Value and_also) {
    Arena *arena = arena_new();
    Indexes leaves = open_leaves(guess, arena, conditions, and_also);
    if (leaves.count > MOST_COUNTED) leaves.count = 0;
    crowd(guess, &leaves, 0);
    bool is_met = false;
    for (size_t index = 0; index < leaves.count && !is_met; index++) {
        guess_set(guess, leaves.at[index], guess->terms->all.at[leaves.at[index]].low);
        is_met = guess_value(guess, and_also) && meets_all(guess, conditions, and_also);
    }
    arena_free(arena);
    return is_met;
}

bool guess_sparse_inputs(Guess *guess, const Values *conditions, Value part, Value whole) {
    Arena *arena = arena_new();
    Indexes leaves = {0};
    term_leaves(guess->terms, arena, whole, &leaves);
    bool is_met = false;
    for (unsigned attempt = 0; attempt < LENGTH(commons) && !is_met; attempt++) {
        crowd(guess, &leaves, attempt);
        is_met = guess_inputs(guess, conditions, part) && guess_value(guess, whole);
    }
    arena_free(arena);
    return is_met;
}
