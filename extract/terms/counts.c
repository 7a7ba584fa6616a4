#include "extract/terms/counts.h"

#include "extract/terms/linear.h"

#include <glib.h>
#include <xxhash.h>

enum { FEW_FLAGS = 96, DEEPEST_CONJUNCTION = 8, WORD_BITS = 64 };

/* It is `constant`, plus `factor` for each flag that holds, plus other addends. */
struct Count {
    uint64_t constant, factor;
    uint64_t others; /* a hash of those */
    size_t first_word, word_count;
    uint64_t *words; /* a bit for each flag, by number */
    size_t flags;
    Indexes given; /* flags that hold, be they counted or not */
};

static bool is_negation(const Terms *terms, const Term *truth) {
    return truth->op == T_XOR && same_value(as_value(terms, truth->operands[1]), known(1));
}

/* Compilers write `!(x < c)` in one place and `c - 1 < x` in another, so both get one number. */
static uint32_t number_of(const Terms *terms, FlagNumbers *flags, uint32_t truth, bool is_negated) {
    const Term *term = &terms->all.at[truth];
    if (is_negation(terms, term)) return number_of(terms, flags, term->operands[0], !is_negated);
    uint64_t key[] = {truth, 0, 0, is_negated};
    if (term->op == T_ULT || term->op == T_SLT) {
        Value left = as_value(terms, term->operands[0]);
        Value right = as_value(terms, term->operands[1]);
        bool is_flipped = !left.term && term_fold(term->op, left.bits, left.bits + 1);
        if (is_flipped || !right.term) {
            key[0] = is_flipped ? right.term : left.term;
            key[1] = term->op;
            key[2] = is_flipped ? left.bits + 1 : right.bits;
            key[3] = is_negated != is_flipped;
        }
    }
    uint32_t *number = map_slot(flags->arena, &flags->numbers, key, sizeof key);
    if (!*number) *number = (uint32_t)flags->numbers.count;
    return *number;
}

static void add_given(const Terms *terms, FlagNumbers *flags, uint32_t truth, bool is_negated, unsigned depth,
                      Count *count) {
    const Term *term = &terms->all.at[truth];
    if (term->high != 1) return;
    if (is_negation(terms, term)) return add_given(terms, flags, term->operands[0], !is_negated, depth, count);
    VEC_PUSH(flags->arena, count->given, number_of(terms, flags, truth, is_negated));
    for (int side = 0; side < 2 && term->op == (is_negated ? T_OR : T_AND) && depth; side++)
        add_given(terms, flags, term->operands[side], is_negated, depth - 1, count);
}

static uint64_t word_of(const Count *count, size_t word) {
    return word - count->first_word < count->word_count ? count->words[word - count->first_word] : 0;
}

static bool has_flag(const Count *count, uint32_t number) {
    return word_of(count, number / WORD_BITS) >> number % WORD_BITS & 1;
}

/* False if one flag stands there in two forms. */
static bool set_flags(Arena *arena, const Indexes *numbers, Count *count) {
    size_t last_word = 0;
    count->flags = numbers->count;
    count->first_word = SIZE_MAX;
    VEC_EACH (number, *numbers) {
        count->first_word = MIN(count->first_word, *number / WORD_BITS);
        last_word = MAX(last_word, *number / WORD_BITS);
    }
    count->word_count = numbers->count ? last_word + 1 - count->first_word : 0;
    count->words = NEW_ARRAY(arena, uint64_t, count->word_count);
    VEC_EACH (number, *numbers) {
        if (has_flag(count, *number)) return false;
        count->words[*number / WORD_BITS - count->first_word] |= UINT64_C(1) << *number % WORD_BITS;
    }
    return true;
}

const Count *count_of(const Terms *terms, FlagNumbers *flags, Value value, Value given) {
    Arena *scratch = arena_new();
    Count count = {0};
    Multiples addends = {0};
    Indexes numbers = {0};
    bool is_count = take_apart(terms, scratch, value, given, &count.constant, &addends);
    for (const Multiple *addend = addends.at; is_count && addend < addends.at + addends.count; addend++) {
        if (terms->all.at[addend->atom].high != 1) {
            count.others += XXH3_64bits(KEY(addend->atom, addend->factor));
            continue;
        }
        is_count = addend->factor <= UINT16_MAX && (!count.factor || addend->factor == count.factor);
        count.factor = addend->factor;
        VEC_PUSH(scratch, numbers, number_of(terms, flags, addend->atom, false));
    }
    is_count = is_count && set_flags(flags->arena, &numbers, &count);
    arena_free(scratch);
    if (!is_count) return NULL;
    if (given.term) add_given(terms, flags, given.term, false, DEEPEST_CONJUNCTION, &count);
    return arena_copy(flags->arena, &count, sizeof count);
}

bool count_is_long(const Count *count) { return count && count->flags > FEW_FLAGS; }

static bool adds_given_flag(const Count *high, const Count *low, const Indexes *given) {
    VEC_EACH (number, *given)
        if (has_flag(high, *number) && !has_flag(low, *number)) return true;
    return false;
}

bool count_lies_above(const Count *high, const Count *low, uint64_t gap) {
    if (high->others != low->others || (low->factor && high->factor != low->factor)) return false;
    for (size_t word = low->first_word + low->word_count; word-- > low->first_word;)
        if (word_of(low, word) & ~word_of(high, word)) return false;
    bool has_more = adds_given_flag(high, low, &low->given) || adds_given_flag(high, low, &high->given);
    int64_t least = (int64_t)(high->constant - low->constant + (has_more ? high->factor : 0));
    return least >= (int64_t)gap && least <= INT32_MAX;
}
