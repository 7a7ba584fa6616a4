/* Two scripts are aligned as a diff aligns files, by the common subsequence of the greatest likeness. Equal lines that
 * are left over have moved. */
#include "review/script.h"

#include <assert.h>
#include <glib.h>

/* Each landmark counts 1, so they only decide between lines that are alike otherwise. */
enum { SAME_ADDRESS = 8, SAME_ROUTE = 16, SAME_WORDS = 32, IS_ACCESS = 8 };

/* 0 for lines that must not be paired. */
static uint32_t likeness(const Line *a, const Line *b) {
    if (a->op->kind != b->op->kind || a->op->unit != b->op->unit || a->op->mode != b->op->mode) return 0;
    uint32_t score = a->route == b->route ? SAME_ROUTE : 0;
    if (g_str_equal(a->words, b->words)) {
        score += SAME_WORDS;
        /* Of an access and a release that swap places, it is the release that has moved. */
        if (a->op->kind == OP_ACCESS) score += IS_ACCESS;
    }
    if (!score && a->op->address == b->op->address) score = SAME_ADDRESS;
    for (int index = 0; score && index < LANDMARKS; index++)
        score += a->landmarks[index] && a->landmarks[index] == b->landmarks[index];
    return score;
}

/* For each i and j, the greatest likeness of the old lines from i on and the new ones from j on. */
typedef struct {
    uint32_t *cells;
    size_t width;
} Table;

static uint32_t *best(const Table *table, size_t i, size_t j) { return &table->cells[i * table->width + j]; }

static Table fill_table(Arena *arena, Script old, Script new) {
    Table table = {NEW_ARRAY(arena, uint32_t, (old.count + 1) * (new.count + 1)), new.count + 1};
    for (size_t i = old.count; i--;)
        for (size_t j = new.count; j--;) {
            uint32_t paired = likeness(&old.at[i], &new.at[j]) + *best(&table, i + 1, j + 1);
            uint32_t unpaired = MAX(*best(&table, i + 1, j), *best(&table, i, j + 1));
            *best(&table, i, j) = MAX(paired, unpaired);
        }
    return table;
}

static void pair(Line *a, Line *b) {
    assert(!a->partner && !b->partner);
    a->partner = b;
    b->partner = a;
}

static void pair_in_order(const Table *table, Script old, Script new) {
    size_t i = 0;
    size_t j = 0;
    size_t steps = 0;
    while (i < old.count || j < new.count) {
        uint32_t score = i < old.count && j < new.count ? likeness(&old.at[i], &new.at[j]) : 0;
        if (score && *best(table, i, j) == score + *best(table, i + 1, j + 1)) {
            Line *a = &old.at[i++];
            Line *b = &new.at[j++];
            pair(a, b);
            a->steps_before = steps;
            b->steps_before = steps;
            steps += a->op->kind != OP_ACCESS;
        } else if (i < old.count && *best(table, i, j) == *best(table, i + 1, j)) {
            old.at[i++].steps_before = steps;
        } else {
            assert(j < new.count);
            new.at[j++].steps_before = steps;
        }
    }
}

static void pair_moved(Script old, Script new) {
    VEC_EACH (a, old)
        VEC_EACH (b, new) {
            if (a->partner || b->partner || a->route != b->route || !g_str_equal(a->words, b->words)) continue;
            pair(a, b);
            a->is_moved = true;
            b->is_moved = true;
        }
}

void align_scripts(Script old, Script new) {
    Arena *scratch = arena_new();
    Table table = fill_table(scratch, old, new);
    pair_in_order(&table, old, new);
    arena_free(scratch);
    pair_moved(old, new);
}
