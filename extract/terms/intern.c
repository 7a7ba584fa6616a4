/* A run may make tens of millions of terms, and a Map would take three times their memory to index them. Here a place
 * has only a term's number, and above that half of its hash. */
#include "extract/terms/intern.h"

#include "extract/terms/counts.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_PLACES = 256 };
#define HASH_HALF (~(uint64_t)UINT32_MAX)

typedef struct {
    uint64_t words[3];
} TermForm;

static TermForm form_of(const Term *term) {
    uint32_t kind = term->op | term->size << 8 | term->taints << 16 | term->is_sum << 24;
    return (TermForm){
        {kind | (uint64_t)term->operands[0] << 32, term->operands[1] | (uint64_t)term->operands[2] << 32, term->key}};
}

/* The place of the term, or the free one that it would take. */
static uint64_t *find_place(const Terms *terms, const Term *term, uint64_t *hash) {
    TermForm form = form_of(term);
    *hash = XXH3_64bits(&form, sizeof form);
    for (size_t index = *hash;; index++) {
        uint64_t *place = &terms->places[index & (terms->place_count - 1)];
        if (!*place) return place;
        if ((*place ^ *hash) & HASH_HALF) continue;
        TermForm other = form_of(&terms->all.at[(uint32_t)*place]);
        if (memcmp(&form, &other, sizeof form) == 0) return place;
    }
}

static void grow(Terms *terms) {
    size_t old_size = terms->place_count * sizeof *terms->places;
    terms->place_count *= 2;
    terms->places = memset(arena_grow(terms->arena, terms->places, old_size, 2 * old_size), 0, 2 * old_size);
    for (uint32_t id = 1; id < terms->all.count; id++) {
        uint64_t hash;
        uint64_t *place = find_place(terms, &terms->all.at[id], &hash);
        *place = (hash & HASH_HALF) | id;
    }
}

void terms_init(Terms *terms, Arena *arena) {
    *terms = (Terms){.arena = arena, .places = NEW_ARRAY(arena, uint64_t, FIRST_PLACES), .place_count = FIRST_PLACES};
    terms->counts = counts_new(arena);
    VEC_PUSH(arena, terms->all, (Term){0});
}

Value term_intern(Terms *terms, Term term) {
    if (3 * terms->all.count >= 2 * terms->place_count) grow(terms);
    uint64_t hash;
    uint64_t *place = find_place(terms, &term, &hash);
    if (!*place) {
        *place = (hash & HASH_HALF) | terms->all.count;
        VEC_PUSH(terms->arena, terms->all, term);
    }
    return (Value){0, (uint32_t)*place};
}
