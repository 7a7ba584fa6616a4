#include "extract/terms/counts.h"

#include "extract/terms/cuts.h"

#include <assert.h>
#include <glib.h>
#include <string.h>

enum { FEW_FLAGS = 96, MOST_CONSEQUENCES = 48, DEEPEST_CUT = 4, MOST_OPENED_CUTS = 4, CUT_BITS = 32 };
#define HIGHEST_VALUE (INT64_C(1) << 62)
#define HIGHEST_FACTOR (INT64_C(1) << 20)

/* A count with no room to spare. */
typedef struct {
    uint64_t constant;
    size_t run_count;
    AtomRun runs[];
} KeptCount;

/* An atom that is no flag. */
typedef struct {
    uint32_t term;
    __int128_t lows, highs; /* summed over it and all before it */
} OtherAtom;

struct Counts {
    Arena *arena;
    VEC(const KeptCount *) by_term; /* NULL until it is asked for */
    Indexes flags;                  /* their terms, by number */
    VEC(OtherAtom) others;          /* from FIRST_OTHER_ATOM on */
    Map truths;                     /* by what a test says: 1 + an index in `flag_of_truth` */
    Indexes flag_of_truth;          /* 1 + its number, or 0 while no count has it */
    Map conditions;                 /* by term: 1 + an index in `consequences` */
    VEC(Indexes) consequences;      /* the truths that follow from it */
};
typedef struct Counts Counts;

Counts *counts_new(Arena *arena) { return arena_copy(arena, &(Counts){.arena = arena}, sizeof(Counts)); }

static bool is_negation(const Terms *terms, const Term *truth) {
    return truth->op == T_XOR && same_value(as_value(terms, truth->operands[1]), known(1));
}

typedef struct {
    uint32_t word; /* 0 if the test is of no single bit */
    unsigned position;
    bool is_negated;
} BitTest;

/* For `x >> k & 1`, `x >> k` and `(x & 1 << k) == 0`. */
static BitTest bit_tested(const Terms *terms, const Term *test) {
    const Term *all = terms->all.at;
    BitTest bit = {.is_negated = test->op == T_EQ};
    if (bit.is_negated && !same_value(as_value(terms, test->operands[1]), known(0))) return (BitTest){0};
    const Term *term = bit.is_negated ? &all[test->operands[0]] : test;
    uint64_t mask = term->op == T_AND ? as_value(terms, term->operands[1]).bits : 0;
    if (__builtin_popcountll(mask) == 1) {
        bit.position = (unsigned)__builtin_ctzll(mask);
        term = uncut(terms, term->operands[0], bit.position + 1);
    } else if (term->op != T_LSHR || term->high != 1) {
        return (BitTest){0};
    }
    Value shift = term->op == T_LSHR ? as_value(terms, term->operands[1]) : known(64);
    if (!shift.term && shift.bits < 64 - bit.position) {
        bit.position += (unsigned)shift.bits;
        term = uncut(terms, term->operands[0], bit.position + 1);
    }
    bit.word = (uint32_t)(term - all);
    return bit;
}

/* Compilers write `!(x < c)` in one place and `c - 1 < x` in another, so both are one truth. Likewise for a bit. */
static uint32_t truth_of(const Terms *terms, uint32_t test, bool is_negated) {
    const Term *term = &terms->all.at[test];
    if (is_negation(terms, term)) return truth_of(terms, term->operands[0], !is_negated);
    uint64_t key[] = {test, 0, 0};
    BitTest bit = bit_tested(terms, term);
    if (bit.word) {
        key[0] = bit.word;
        key[1] = T_AND;
        key[2] = bit.position;
        is_negated ^= bit.is_negated;
    } else if (term->op == T_ULT || term->op == T_SLT) {
        Value left = as_value(terms, term->operands[0]);
        Value right = as_value(terms, term->operands[1]);
        bool is_flipped = !left.term && term_fold(term->op, left.bits, left.bits + 1);
        if (is_flipped || !right.term) {
            key[0] = is_flipped ? right.term : left.term;
            key[1] = term->op;
            key[2] = is_flipped ? left.bits + 1 : right.bits;
            is_negated ^= is_flipped;
        }
    }
    Counts *counts = terms->counts;
    uint32_t *truth = map_slot(counts->arena, &counts->truths, key, sizeof key);
    if (!*truth) {
        *truth = (uint32_t)counts->flag_of_truth.count + 1;
        for (int side = 0; side < 2; side++) VEC_PUSH(counts->arena, counts->flag_of_truth, 0);
    }
    return *truth - 1 + is_negated;
}

static void add_consequences(const Terms *terms, uint32_t test, bool is_negated, Indexes *truths) {
    const Term *term = &terms->all.at[test];
    if (term->high != 1 || truths->count == MOST_CONSEQUENCES) return;
    if (is_negation(terms, term)) return add_consequences(terms, term->operands[0], !is_negated, truths);
    uint32_t truth = truth_of(terms, test, is_negated);
    VEC_PUSH(terms->counts->arena, *truths, truth);
    for (int side = 0; side < 2 && term->op == (is_negated ? T_OR : T_AND); side++)
        add_consequences(terms, term->operands[side], is_negated, truths);
}

Indexes consequences_of(const Terms *terms, Value condition) {
    if (!condition.term) return (Indexes){0};
    Counts *counts = terms->counts;
    uint32_t *index = map_slot(counts->arena, &counts->conditions, KEY(condition.term));
    if (!*index) {
        Indexes truths = {0};
        add_consequences(terms, condition.term, false, &truths);
        VEC_PUSH(counts->arena, counts->consequences, truths);
        *index = (uint32_t)counts->consequences.count;
    }
    return counts->consequences.at[*index - 1];
}

static uint32_t number_other(const Terms *terms, uint32_t id) {
    Counts *counts = terms->counts;
    OtherAtom last = counts->others.count ? VEC_LAST(counts->others) : (OtherAtom){0};
    const Term *term = &terms->all.at[id];
    VEC_PUSH(counts->arena, counts->others, (OtherAtom){id, last.lows + term->low, last.highs + term->high});
    return FIRST_OTHER_ATOM + (uint32_t)counts->others.count - 1;
}

bool is_counted_flag(const Terms *terms, Value condition) {
    uint32_t truth = truth_of(terms, condition.term, false);
    return terms->counts->flag_of_truth.at[truth] || terms->counts->flag_of_truth.at[truth ^ 1];
}

Value count_atom(const Terms *terms, uint32_t number) {
    const Counts *counts = terms->counts;
    return (Value){0, number < FIRST_OTHER_ATOM ? counts->flags.at[number]
                                                : counts->others.at[number - FIRST_OTHER_ATOM].term};
}

static bool append_run(Count *count, AtomRun run) {
    if (!run.factor) return true;
    AtomRun *last = count->run_count ? &count->runs[count->run_count - 1] : NULL;
    if (last && last->end == run.first && last->factor == run.factor)
        last->end = run.end;
    else if (count->run_count < MOST_ATOM_RUNS)
        count->runs[count->run_count++] = run;
    else
        return false;
    return true;
}

static void copy_count(Count *to, uint64_t constant, const AtomRun *runs, size_t run_count) {
    to->constant = constant;
    to->run_count = run_count;
    memcpy(to->runs, runs, run_count * sizeof *runs);
}

/* Where the factor that a run gives to the atoms from `at` on changes next. */
static uint32_t next_edge(const AtomRun *run, uint32_t at) { return run->first > at ? run->first : run->end; }

bool count_add(Count *count, const Count *other, uint64_t factor) {
    static const AtomRun beyond = {UINT32_MAX, UINT32_MAX, 0};
    Count sum;
    count_clear(&sum);
    size_t mine = 0;
    size_t theirs = 0;
    for (uint32_t at = 0; mine < count->run_count || theirs < other->run_count;) {
        const AtomRun *a = mine < count->run_count ? &count->runs[mine] : &beyond;
        const AtomRun *b = theirs < other->run_count ? &other->runs[theirs] : &beyond;
        uint32_t end = MIN(next_edge(a, at), next_edge(b, at));
        uint64_t both = (a->first <= at ? a->factor : 0) + (b->first <= at ? b->factor * factor : 0);
        if (!append_run(&sum, (AtomRun){at, end, both})) return false;
        mine += a->end == end;
        theirs += b->end == end;
        at = end;
    }
    copy_count(count, count->constant + other->constant * factor, sum.runs, sum.run_count);
    return true;
}

uint64_t factor_of_atom(const Count *count, uint32_t number) {
    EACH_ATOM_RUN (run, count)
        if (run->first <= number && number < run->end) return run->factor;
    return 0;
}

void count_put_in_given(const Terms *terms, Count *count, Given given) {
    for (size_t side = 0; side < LENGTH(given.at) && count->run_count && is_flag_run(count->runs); side++) {
        Indexes truths = consequences_of(terms, given.at[side]);
        VEC_EACH (truth, truths) {
            const uint32_t *flag_of = terms->counts->flag_of_truth.at;
            bool is_set = flag_of[*truth];
            uint32_t number = flag_of[*truth ^ !is_set] - 1;
            uint64_t factor = factor_of_atom(count, number);
            if (!factor) continue;
            Count value_less_flag;
            copy_count(&value_less_flag, is_set, &(AtomRun){number, number + 1, UINT64_MAX}, 1);
            count_add(count, &value_less_flag, factor);
        }
    }
}

bool count_extremes(const Terms *terms, const Count *whole, Given given, CountExtremes *extremes) {
    Count count;
    copy_count(&count, whole->constant, whole->runs, whole->run_count);
    count_put_in_given(terms, &count, given);
    __int128_t least = (int64_t)count.constant;
    __int128_t most = least;
    EACH_ATOM_RUN (run, &count) {
        int64_t factor = (int64_t)run->factor;
        if (factor >= HIGHEST_FACTOR || factor <= -HIGHEST_FACTOR) return false;
        __int128_t low = 0;
        __int128_t high = run->end - run->first;
        if (!is_flag_run(run)) {
            const OtherAtom *others = terms->counts->others.at;
            OtherAtom before =
                run->first > FIRST_OTHER_ATOM ? others[run->first - FIRST_OTHER_ATOM - 1] : (OtherAtom){0};
            low = others[run->end - FIRST_OTHER_ATOM - 1].lows - before.lows;
            high = others[run->end - FIRST_OTHER_ATOM - 1].highs - before.highs;
        }
        least += factor * (factor > 0 ? low : high);
        most += factor * (factor > 0 ? high : low);
    }
    *extremes = (CountExtremes){(int64_t)least, (int64_t)most};
    return least > -HIGHEST_VALUE && most < HIGHEST_VALUE;
}

static bool is_cut(const Terms *terms, const Term *term) { return kept_bits(terms, term) == CUT_BITS; }

/* A cut only takes away a constant if all the values of its operand wrap equally often. False if that is not seen. */
static bool pass_through_cut(const Terms *terms, const Term *cut, Given given, Count *operand) {
    CountExtremes extremes;
    if (!count_extremes(terms, operand, given, &extremes)) return false;
    int64_t below = cut->op == T_SEXT ? INT64_C(1) << (CUT_BITS - 1) : 0;
    int64_t turns = (extremes.least + below) >> CUT_BITS;
    operand->constant -= (uint64_t)turns << CUT_BITS;
    return turns == (extremes.most + below) >> CUT_BITS;
}

/* An or, or an exclusive one, with a constant that lies above or below all of the other operand is their sum. */
static bool is_tagged(const Terms *terms, const Term *term) {
    uint64_t tag = term->op == T_OR || term->op == T_XOR ? as_value(terms, term->operands[1]).bits : 0;
    const Term *other = &terms->all.at[term->operands[0]];
    return tag && (other->high < (tag & -tag) || tag <= low_bits(other->zeros));
}

/* An exclusive or with ones in all the places of the other operand is their difference. */
static bool is_complement(const Terms *terms, const Term *term) {
    uint64_t mask = term->op == T_XOR ? as_value(terms, term->operands[1]).bits : 0;
    uint64_t low_ones = mask & ~(mask + 1);
    return mask > 1 && terms->all.at[term->operands[0]].high <= low_ones;
}

/* How many of its operands a term is a sum of. */
static unsigned addends_in(const Terms *terms, const Term *term) {
    if (term->op == T_ADD || term->op == T_SUB || is_tagged(terms, term) || is_complement(terms, term)) return 2;
    if (term->op == T_MUL || term->op == T_SHL) return !as_value(terms, term->operands[1]).term;
    return is_cut(terms, term);
}

static void recall(const Terms *terms, uint32_t id, Count *count) {
    const KeptCount *kept = terms->counts->by_term.at[id];
    copy_count(count, kept->constant, kept->runs, kept->run_count);
}

/* An atom of a count that is a cut. */
typedef struct {
    const Term *term;
    uint32_t number;
    uint64_t factor;
} Cut;

typedef struct {
    Cut at[MOST_OPENED_CUTS];
    size_t count;
} Cuts;

static Cuts cuts_in(const Terms *terms, const Count *count) {
    Cuts cuts = {0};
    EACH_ATOM_RUN (run, count) {
        if (is_flag_run(run) || run->end - run->first > MOST_OPENED_CUTS) continue;
        for (uint32_t number = run->first; number < run->end && cuts.count < MOST_OPENED_CUTS; number++) {
            const Term *term = &terms->all.at[count_atom(terms, number).term];
            if (is_cut(terms, term)) cuts.at[cuts.count++] = (Cut){term, number, run->factor};
        }
    }
    return cuts;
}

static void replace_cut(Count *count, const Cut *cut, Count *opened) {
    Count atom;
    copy_count(&atom, 0, &(AtomRun){cut->number, cut->number + 1, 1}, 1);
    if (count_add(opened, &atom, UINT64_MAX)) count_add(count, opened, cut->factor);
}

/* Keeps only the low 32 bits of a count right. A negated count of flags wraps, and the sum that it goes into does not.
 */
static void drop_cuts(const Terms *terms, unsigned depth, Count *count) {
    Cuts cuts = cuts_in(terms, count);
    VEC_EACH (cut, cuts) {
        Count opened;
        recall(terms, cut->term->operands[0], &opened);
        if (depth < DEEPEST_CUT) drop_cuts(terms, depth + 1, &opened);
        if (has_only_flags(&opened)) replace_cut(count, cut, &opened);
    }
}

/* As pass_through_cut, but also where only the cuts within the operand wrap. */
static bool pass_through_cuts(const Terms *terms, const Term *cut, Given given, Count *operand) {
    if (pass_through_cut(terms, cut, given, operand)) return true;
    drop_cuts(terms, 1, operand);
    return has_only_flags(operand) && pass_through_cut(terms, cut, given, operand);
}

/* False if the term is an atom. */
static bool from_operands(const Terms *terms, const Term *term, Count *count) {
    count_clear(count);
    if (term->op == T_CONSTANT) count->constant = term->key;
    if (!addends_in(terms, term)) return term->op == T_CONSTANT;
    bool is_reversed = is_complement(terms, term);
    Count last;
    recall(terms, term->operands[is_reversed ? 0 : addends_in(terms, term) - 1], &last);
    if (term->op == T_MUL || term->op == T_SHL)
        return count_add(count, &last, term_fold(term->op, 1, as_value(terms, term->operands[1]).bits));
    recall(terms, term->operands[is_reversed], count);
    if (is_cut(terms, term)) return pass_through_cuts(terms, term, (Given){0}, count);
    return count_add(count, &last, term->op == T_SUB || is_reversed ? UINT64_MAX : 1);
}

/* The opposite of a flag is 1 less that flag, so that a count of zeros and one of ones add up. */
static void count_flag(const Terms *terms, uint32_t id, Count *count) {
    Counts *counts = terms->counts;
    uint32_t truth = truth_of(terms, id, false);
    bool is_opposite = counts->flag_of_truth.at[truth ^ 1];
    uint32_t *flag = &counts->flag_of_truth.at[truth ^ is_opposite];
    if (!*flag) {
        VEC_PUSH(counts->arena, counts->flags, id);
        *flag = (uint32_t)counts->flags.count;
    }
    copy_count(count, is_opposite, &(AtomRun){*flag - 1, *flag, is_opposite ? UINT64_MAX : 1}, 1);
}

static void count_as_atom(const Terms *terms, uint32_t id, Count *count) {
    if (terms->all.at[id].high == 1) return count_flag(terms, id, count);
    uint32_t number = number_other(terms, id);
    copy_count(count, 0, &(AtomRun){number, number + 1, 1}, 1);
}

static void keep_count(const Terms *terms, uint32_t id) {
    Count count;
    if (!from_operands(terms, &terms->all.at[id], &count)) count_as_atom(terms, id, &count);
    KeptCount *kept = arena_alloc(terms->counts->arena, sizeof *kept + count.run_count * sizeof *kept->runs);
    kept->constant = count.constant;
    kept->run_count = count.run_count;
    memcpy(kept->runs, count.runs, count.run_count * sizeof *kept->runs);
    terms->counts->by_term.at[id] = kept;
}

/* Without recursion, since a sum over a long loop is a deep term. Older operands go first, so that the atoms of a
 * running sum are numbered in its order. */
static void work_out(const Terms *terms, uint32_t root) {
    Counts *counts = terms->counts;
    while (counts->by_term.count <= root) VEC_PUSH(counts->arena, counts->by_term, NULL);
    if (counts->by_term.at[root]) return;
    Arena *arena = arena_new();
    Indexes pending = {0};
    VEC_PUSH(arena, pending, root);
    while (pending.count) {
        uint32_t id = VEC_LAST(pending);
        const Term *term = &terms->all.at[id];
        uint32_t oldest = UINT32_MAX;
        for (unsigned index = 0; index < addends_in(terms, term); index++)
            if (!counts->by_term.at[term->operands[index]]) oldest = MIN(oldest, term->operands[index]);
        if (oldest != UINT32_MAX) {
            VEC_PUSH(arena, pending, oldest);
            continue;
        }
        keep_count(terms, id);
        pending.count--;
    }
    arena_free(arena);
}

/* An inclusive scan less one stays above 0 only where the lane's own flag is given. */
static void open_cuts(const Terms *terms, Given given, unsigned depth, Count *count) {
    Cuts cuts = cuts_in(terms, count);
    VEC_EACH (cut, cuts) {
        Count opened;
        recall(terms, cut->term->operands[0], &opened);
        if (depth < DEEPEST_CUT) open_cuts(terms, given, depth + 1, &opened);
        if (pass_through_cuts(terms, cut->term, given, &opened)) replace_cut(count, cut, &opened);
    }
}

void count_of(const Terms *terms, Value value, Given given, Count *count) {
    count_clear(count);
    count->constant = value.bits;
    if (!value.term) return;
    work_out(terms, value.term);
    recall(terms, value.term, count);
    if (given.at[0].term || given.at[1].term) open_cuts(terms, given, 1, count);
}

bool counts_are_equal(const Count *a, const Count *b) {
    return a->constant == b->constant && a->run_count == b->run_count &&
           memcmp(a->runs, b->runs, a->run_count * sizeof *a->runs) == 0;
}

void count_take_flags(Count *count, Count *flags) {
    size_t taken = 0;
    while (taken < count->run_count && is_flag_run(&count->runs[taken])) taken++;
    copy_count(flags, 0, count->runs, taken);
    count->run_count -= taken;
    memmove(count->runs, count->runs + taken, count->run_count * sizeof *count->runs);
}

bool count_is_long(const Count *count) {
    size_t flags = 0;
    EACH_ATOM_RUN (run, count) flags += is_flag_run(run) ? run->end - run->first : 0;
    return flags > FEW_FLAGS;
}
