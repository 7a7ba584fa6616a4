#include "extract/terms/splitting.h"

#include "extract/terms/narrowing.h"
#include "extract/terms/substitute.h"
#include "extract/terms/table.h"

#include <glib.h>

enum { MOST_VALUES = 1 << 14, MOST_CASES = 300, FEWEST_HARD_TERMS = 4 };
#define SEVERAL UINT32_MAX

typedef struct {
    Terms *terms;
    Arena *arena;
    Map leaf_of;  /* by term: its one unknown, or SEVERAL */
    Map hardness; /* by unknown: the divisions and choices that depend on it alone */
} Splitter;

static uint32_t only_leaf(Splitter *s, uint32_t id) {
    const Term *term = &s->terms->all.at[id];
    if (term->op == T_CONSTANT) return 0;
    if (term->op <= T_CALL) return term->op == T_CALL ? SEVERAL : id;
    uint32_t leaf = map_get(&s->leaf_of, KEY(id));
    if (leaf) return leaf;
    for (int index = 0; index < 3; index++) {
        uint32_t own = only_leaf(s, term->operands[index]);
        if (own) leaf = !leaf || leaf == own ? own : SEVERAL;
    }
    if (!term->is_sum && term->high > 1) ++*map_slot(s->arena, &s->hardness, KEY(leaf));
    return *map_slot(s->arena, &s->leaf_of, KEY(id)) = leaf;
}

static bool shares_leaf(const Indexes *some, const Map *others) {
    VEC_EACH (leaf, *some)
        if (map_get(others, KEY(*leaf))) return true;
    return false;
}

/* The conditions that bear on the question, with the question itself first. An unknown with one value links none. */
static Values connected(Splitter *s, Question question, Indexes *leaves) {
    size_t count = question.conditions.count + 1;
    Values all = {0};
    VEC_PUSH(s->arena, all, question.and_also);
    VEC_EACH (condition, question.conditions) VEC_PUSH(s->arena, all, *condition);
    Indexes *own = NEW_ARRAY(s->arena, Indexes, count);
    for (size_t index = 0; index < count; index++) term_leaves(s->terms, s->arena, all.at[index], &own[index]);
    Values kept = {0};
    Map seen = {0};
    Map links = {0};
    for (size_t before = SIZE_MAX; kept.count != before;) {
        before = kept.count;
        for (size_t index = 0; index < count; index++) {
            bool is_pinning = own[index].count == 1 && map_get(&seen, KEY(own[index].at[0]));
            if (!own[index].count || (index && !is_pinning && !shares_leaf(&own[index], &links))) continue;
            VEC_PUSH(s->arena, kept, all.at[index]);
            VEC_EACH (leaf, own[index]) {
                if (!map_add(s->arena, &seen, KEY(*leaf))) continue;
                VEC_PUSH(s->arena, *leaves, *leaf);
                if (narrowed_range(s->terms, &question.conditions, *leaf).width) map_add(s->arena, &links, KEY(*leaf));
            }
            own[index].count = 0;
        }
    }
    return kept;
}

static void find_parts(Splitter *s, uint32_t id, uint32_t leaf, Map *seen, Indexes *parts) {
    uint32_t own = only_leaf(s, id);
    if ((own != leaf && own != SEVERAL) || !map_add(s->arena, seen, KEY(id))) return;
    if (own == leaf) VEC_PUSH(s->arena, *parts, id);
    const Term *term = &s->terms->all.at[id];
    for (int index = 0; index < 3 && own == SEVERAL && term->op != T_CALL; index++)
        find_parts(s, term->operands[index], leaf, seen, parts);
}

static void add_case(Splitter *s, const Values *all, const Indexes *parts, const uint64_t *values, Questions *cases) {
    Substitution with_values = {s->terms, .arena = s->arena};
    for (size_t index = 0; index < parts->count; index++)
        substitution_set(&with_values, parts->at[index], known(values[index]));
    Question question = {.and_also = substituted(&with_values, all->at[0])};
    VEC_EACH (condition, *all) {
        Value own = substituted(&with_values, *condition);
        if (same_value(own, known(0))) return;
        if (own.term && condition != all->at) VEC_PUSH(s->arena, question.conditions, own);
    }
    /* A question that holds outright is as possible as its conditions. */
    if (!question.and_also.term && question.conditions.count)
        question.and_also = question.conditions.at[--question.conditions.count];
    VEC_PUSH(s->arena, *cases, question);
}

static bool list_cases(Splitter *s, const Values *all, uint32_t leaf, NarrowedRange range, Questions *cases) {
    Indexes parts = {0};
    Map seen = {0};
    VEC_EACH (condition, *all) find_parts(s, condition->term, leaf, &seen, &parts);
    TermTable table = {s->terms, .arena = s->arena};
    uint32_t leaf_row = table_row(&table, (Value){0, leaf});
    Indexes rows = {0};
    VEC_EACH (part, parts) VEC_PUSH(s->arena, rows, table_row(&table, (Value){0, *part}));
    uint64_t *values = NEW_ARRAY(s->arena, uint64_t, parts.count);
    Map tuples = {0};
    for (uint64_t offset = 0; offset <= range.width && tuples.count <= MOST_CASES; offset++) {
        table.rows.at[leaf_row].bits = range.low + offset;
        table_evaluate(&table);
        for (size_t index = 0; index < rows.count; index++) values[index] = table.rows.at[rows.at[index]].bits;
        if (map_add(s->arena, &tuples, values, parts.count * sizeof *values)) add_case(s, all, &parts, values, cases);
    }
    return tuples.count <= MOST_CASES;
}

bool split_question(Terms *terms, Arena *arena, Question question, Questions *cases) {
    Splitter s = {terms, .arena = arena};
    Indexes leaves = {0};
    Values all = connected(&s, question, &leaves);
    VEC_EACH (condition, all) only_leaf(&s, condition->term);
    uint32_t hardest = 0;
    uint32_t most = FEWEST_HARD_TERMS - 1;
    NarrowedRange range = {0};
    VEC_EACH (leaf, leaves) {
        uint32_t hardness = map_get(&s.hardness, KEY(*leaf));
        if (hardness <= most) continue;
        NarrowedRange own = narrowed_range(terms, &all, *leaf);
        if (own.width >= MOST_VALUES) continue;
        hardest = *leaf;
        most = hardness;
        range = own;
    }
    return hardest && list_cases(&s, &all, hardest, range, cases);
}
