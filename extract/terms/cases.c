/* A choice is a term with few values that is not looked into. Each term has the set of choices that fix it, or none if
 * it needs the data itself or too many cases. One with few values that has no such set is a choice. */
#include "extract/terms/cases.h"

#include <assert.h>

enum { MOST_CHOICES = 13, MOST_CASES = 1 << MOST_CHOICES, MOST_VALUES = 1025, MOST_PARTS = 128, MOST_NODES = 1024 };
enum { COUNT_GAIN = 4, MOST_GIVEN = 16 };
/* The first two sets. */
enum { NO_CHOICES = 1, NOT_FIXED };

typedef struct ChoiceSet {
    uint32_t count;
    uint32_t cases; /* the ways to make them all */
    uint32_t terms[MOST_CHOICES];
} ChoiceSet;

/* A term among those of one question. Its operands come before it. */
typedef struct {
    uint64_t bits;            /* of a constant; or the lowest value of a choice, whose op is T_OPAQUE */
    uint16_t op, operands[3]; /* a choice has its number of values for the first */
} Node;

typedef struct {
    const Cases *cases;
    const ChoiceSet *choices;
    Arena *arena;
    Map numbers; /* by term: 1 + an index in `nodes` */
    VEC(Node) nodes;
    unsigned visits;
} Question;

static const ChoiceSet *set_of(const Cases *cases, uint32_t term) {
    return &cases->sets.at[cases->by_term.at[term] - 1];
}

static uint32_t position(const ChoiceSet *set, uint32_t term) {
    uint32_t index = 0;
    while (index < set->count && set->terms[index] != term) index++;
    return index;
}

/* Past the limit, it is some larger number. */
static uint32_t values_of(const Term *term) {
    return term->high - term->low < MOST_CASES ? (uint32_t)(term->high - term->low) + 1 : MOST_CASES + 1;
}

/* False if there is no room. */
static bool unite(const Terms *terms, ChoiceSet *set, const ChoiceSet *more) {
    for (uint32_t index = 0; index < more->count; index++) {
        if (position(set, more->terms[index]) < set->count) continue;
        set->cases *= values_of(&terms->all.at[more->terms[index]]);
        if (set->count == MOST_CHOICES || set->cases > MOST_CASES) return false;
        set->terms[set->count++] = more->terms[index];
    }
    return true;
}

static uint32_t new_set(Cases *cases, ChoiceSet set) {
    VEC_PUSH(cases->terms->arena, cases->sets, set);
    return (uint32_t)cases->sets.count;
}

/* A sum, or a choice of whether to add to one. */
static bool adds(const Terms *terms, const Term *term) {
    for (int side = 1; side < 3 && term->op == T_ITE; side++) {
        const Term *sum = &terms->all.at[term->operands[side]];
        if (sum->op == T_ADD && sum->operands[0] == term->operands[3 - side]) return true;
    }
    return term->op == T_ADD;
}

/* Its operands have their sets. */
static uint32_t find_set(Cases *cases, uint32_t id) {
    const Term *term = &cases->terms->all.at[id];
    if (term->op == T_CONSTANT) return NO_CHOICES;
    ChoiceSet set = {.cases = 1};
    bool is_coarse = cases->grain != FINE_CASES;
    bool is_fixed = term->op >= T_ADD && !(is_coarse && term->is_float_test);
    for (int index = 0; is_fixed && index < 3 && term->operands[index]; index++)
        is_fixed = cases->by_term.at[term->operands[index]] != NOT_FIXED &&
                   unite(cases->terms, &set, set_of(cases, term->operands[index]));
    uint32_t most_values = cases->grain == CASES_OF_TOTALS ? MOST_CASES : MOST_VALUES;
    bool may_be_choice = is_coarse ? values_of(term) <= most_values : term->high <= 1;
    /* A count of flags has far fewer values than the flags have. */
    bool is_count =
        cases->grain == COARSE_CASES && adds(cases->terms, term) && set.cases > COUNT_GAIN * values_of(term);
    if (may_be_choice && (!is_fixed || is_count)) return new_set(cases, (ChoiceSet){1, values_of(term), {id}});
    if (!is_fixed) return NOT_FIXED;
    return set.count == set_of(cases, term->operands[0])->count ? cases->by_term.at[term->operands[0]]
                                                                : new_set(cases, set);
}

/* Without recursion, since a sum over a long loop is a deep term. */
static void find_sets(Cases *cases, Arena *arena, uint32_t root) {
    while (cases->sets.count < NOT_FIXED) new_set(cases, (ChoiceSet){.cases = 1});
    while (cases->by_term.count <= root) VEC_PUSH(cases->terms->arena, cases->by_term, 0);
    Indexes pending = {0};
    VEC_PUSH(arena, pending, root);
    while (pending.count) {
        uint32_t id = VEC_LAST(pending);
        const Term *term = &cases->terms->all.at[id];
        size_t before = pending.count;
        for (int index = 0; term->op >= T_ADD && index < 3; index++)
            if (term->operands[index] && !cases->by_term.at[term->operands[index]])
                VEC_PUSH(arena, pending, term->operands[index]);
        if (pending.count > before) continue;
        if (!cases->by_term.at[id]) cases->by_term.at[id] = find_set(cases, id);
        pending.count--;
    }
}

static bool is_too_large(const Question *question) { return question->visits > MOST_NODES; }

static uint16_t push_node(Question *question, Node node) {
    VEC_PUSH(question->arena, question->nodes, node);
    return (uint16_t)(question->nodes.count - 1);
}

static uint16_t add_node(Question *question, uint32_t id) {
    uint32_t number = map_get(&question->numbers, KEY(id));
    if (number) return (uint16_t)(number - 1);
    question->visits++;
    if (is_too_large(question)) return 0;
    const Term *term = &question->cases->terms->all.at[id];
    Node node = {.op = T_OPAQUE, .bits = term->low, .operands = {(uint16_t)values_of(term)}};
    if (position(question->choices, id) == question->choices->count) {
        assert(term->op == T_CONSTANT || term->op >= T_ADD);
        node = (Node){.op = term->op, .bits = term->key};
        for (int index = 0; index < 3 && term->operands[index]; index++)
            node.operands[index] = add_node(question, term->operands[index]);
    }
    uint16_t index = push_node(question, node);
    *map_slot(question->arena, &question->numbers, KEY(id)) = index + 1U;
    return index;
}

/* So many cases are worked out side by side. */
enum { BATCH = 64 };
typedef uint64_t Batch[BATCH];

/* With the operation a constant, the loop has no switch in it. */
static inline __attribute__((always_inline)) void fold_batch(TermOp op, const Batch a, const Batch b, Batch result) {
    for (unsigned index = 0; index < BATCH; index++) result[index] = term_fold(op, a[index], b[index]);
}

static void work_out(const Node *node, const Batch *values, Batch result) {
    const uint64_t *a = values[node->operands[0]];
    const uint64_t *b = values[node->operands[1]];
    switch (node->op) {
    case T_ITE:
        for (unsigned index = 0; index < BATCH; index++)
            result[index] = (a[index] ? b : values[node->operands[2]])[index];
        break;
    case T_ADD: fold_batch(T_ADD, a, b, result); break;
    case T_AND: fold_batch(T_AND, a, b, result); break;
    case T_XOR: fold_batch(T_XOR, a, b, result); break;
    case T_SEXT: fold_batch(T_SEXT, a, b, result); break;
    case T_EQ: fold_batch(T_EQ, a, b, result); break;
    case T_SLT: fold_batch(T_SLT, a, b, result); break;
    default: fold_batch(node->op, a, b, result);
    }
}

/* Whether some choices make the last node true. A case's number has a digit for each choice; past the last they recur.
 */
static bool has_case(const Question *question) {
    Batch *values = NEW_ARRAY(question->arena, Batch, question->nodes.count);
    uint32_t count = 1;
    VEC_EACH (node, question->nodes) count *= node->op == T_OPAQUE ? node->operands[0] : 1;
    assert(count <= question->choices->cases);
    for (uint32_t first = 0; first < count; first += BATCH) {
        uint32_t weight = 1; /* of the next digit */
        VEC_EACH (node, question->nodes) {
            uint64_t *own = values[node - question->nodes.at];
            if (node->op == T_OPAQUE) {
                for (uint32_t index = 0; index < BATCH; index++)
                    own[index] = node->bits + (first + index) / weight % node->operands[0];
                weight *= node->operands[0];
            } else if (node->op != T_CONSTANT) {
                work_out(node, values, own);
            } else if (!first) {
                for (unsigned index = 0; index < BATCH; index++) own[index] = node->bits;
            }
        }
        for (unsigned index = 0; index < BATCH; index++)
            if (values[question->nodes.count - 1][index]) return true;
    }
    return false;
}

/* The truth values that `op` joins in a condition. Past the limit, some stay joined. */
static Indexes parts_of(const Terms *terms, Arena *arena, uint32_t condition, TermOp op) {
    Indexes parts = {0};
    VEC_PUSH(arena, parts, condition);
    for (size_t index = 0; index < parts.count && parts.count < MOST_PARTS;) {
        const Term *term = &terms->all.at[parts.at[index]];
        if (term->op == op && terms->all.at[term->operands[0]].high == 1 &&
            terms->all.at[term->operands[1]].high == 1) {
            parts.at[index] = term->operands[0];
            VEC_PUSH(arena, parts, term->operands[1]);
        } else {
            index++;
        }
    }
    return parts;
}

/* Only the parts that these choices fix count. */
static bool refute_with(Cases *cases, Arena *arena, const Indexes *parts, const ChoiceSet *choices) {
    Question question = {.cases = cases, .choices = choices, .arena = arena};
    uint16_t all = push_node(&question, (Node){.op = T_CONSTANT, .bits = 1});
    VEC_EACH (part, *parts) {
        ChoiceSet both = *choices;
        if (!unite(cases->terms, &both, set_of(cases, *part)) || both.count > choices->count) continue;
        uint16_t own = add_node(&question, *part);
        all = push_node(&question, (Node){.op = T_AND, .operands = {all, own}});
    }
    if (is_too_large(&question)) return false;
    /* Lanes ask the same question about different choices. */
    enum { REFUTED = 1, NOT_REFUTED };
    uint32_t *answer =
        map_slot(cases->terms->arena, &cases->answers, question.nodes.at, question.nodes.count * sizeof(Node));
    if (!*answer) *answer = has_case(&question) ? NOT_REFUTED : REFUTED;
    return *answer == REFUTED;
}

/* What is in doubt is usually the newest part. If its choices are not enough, those of parts that share some join. */
static bool refute_conjunction(Cases *cases, Arena *arena, uint32_t condition, const Indexes *given) {
    Indexes parts = parts_of(cases->terms, arena, condition, T_AND);
    uint32_t newest = 0;
    VEC_EACH (part, parts) newest = *part > newest ? *part : newest;
    const ChoiceSet *own = set_of(cases, newest);
    VEC_EACH (part, *given) VEC_PUSH(arena, parts, *part);
    if (refute_with(cases, arena, &parts, own)) return true;
    ChoiceSet wider = *own;
    VEC_EACH (part, parts) {
        ChoiceSet both = wider;
        const ChoiceSet *more = set_of(cases, *part);
        if (unite(cases->terms, &both, more) && both.count < wider.count + more->count) wider = both;
    }
    return wider.count > own->count && refute_with(cases, arena, &parts, &wider);
}

static Indexes latest_of(Cases *cases, Arena *arena, const Values *conditions) {
    Indexes latest = {0};
    for (size_t index = conditions->count; index-- && latest.count < MOST_GIVEN;) {
        Value condition = conditions->at[index];
        if (!condition.term || highest(cases->terms, condition) > 1) continue;
        find_sets(cases, arena, condition.term);
        VEC_PUSH(arena, latest, condition.term);
    }
    return latest;
}

bool cases_refute(Cases *cases, const Values *conditions, Value condition) {
    if (!condition.term) return !condition.bits;
    if (highest(cases->terms, condition) > 1) return false;
    Arena *arena = arena_new();
    find_sets(cases, arena, condition.term);
    Indexes given = latest_of(cases, arena, conditions);
    Indexes parts = parts_of(cases->terms, arena, condition.term, T_OR);
    bool is_refuted = true;
    VEC_EACH (part, parts) is_refuted = is_refuted && refute_conjunction(cases, arena, *part, &given);
    arena_free(arena);
    return is_refuted;
}
