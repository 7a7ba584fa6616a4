#include "cli/spelling.h"

#include <glib.h>
#include <stdbool.h>

enum { LONGEST_WORD = 64, LETTERS_PER_SLIP = 3 };

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn one word into the other. */
static size_t slips_between(const char *a, const char *b) {
    size_t rows = strlen(a);
    size_t columns = strlen(b);
    if (rows > LONGEST_WORD || columns > LONGEST_WORD) return SIZE_MAX;
    size_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            slips[i][j] = i + j;
            if (!i || !j) continue;
            size_t replaced = slips[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
            slips[i][j] = MIN(replaced, MIN(slips[i - 1][j], slips[i][j - 1]) + 1);
            bool is_swap = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            if (is_swap) slips[i][j] = MIN(slips[i][j], slips[i - 2][j - 2] + 1);
        }
    return slips[rows][columns];
}

const char *did_you_mean(Arena *arena, const char *typed, const char *prefix, Strings names) {
    const char *nearest = NULL;
    size_t fewest = MAX(strlen(typed) / LETTERS_PER_SLIP, 1) + 1;
    VEC_EACH (name, names) {
        size_t slips = slips_between(typed, *name);
        if (slips >= fewest) continue;
        fewest = slips;
        nearest = *name;
    }
    return nearest ? arena_printf(arena, " (did you mean '%s%s'?)", prefix, nearest) : "";
}
