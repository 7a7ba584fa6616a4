/* Random protocols: the checker and the oracle must agree on the verdict and on the findings.
 * WARPSPIN_SEEDS=FIRST..LAST takes other seeds and prints a tally. Each kernel on which the two disagree is shrunk and
 * kept in WARPSPIN_KEEP, or else in the build folder. To make it a regression test, copy it to KEPT_KERNELS. */
#include "tests/harness.h"
#include "tests/oracle_search.h"
#include "tests/random_compare.h"
#include "tests/seeds.h"
#include <glib.h>

#define KEPT_KERNELS "tests/random_kernels"

enum {
    MOST_SHRUNK = 20, /* in one run, as each takes many checks */
    MOST_STATES_FOR_FULL_SEARCH = 300
};

typedef enum { BOTH_CLEAN, BOTH_FLAWED, CHECKER_GAVE_UP, ORACLE_GAVE_UP, DISAGREE, RESULTS } Result;

typedef struct {
    unsigned by_family[FAMILY_COUNT][RESULTS];
    unsigned by_setup[SETUPS][AGREEMENTS];
    unsigned shrunk;
} SeedTally;

typedef struct {
    Setup setup;
    bool exhaustive;
} Trial;

static bool writes_flag(const Act *act) { return act->kind == ACT_FLAG_ADD || act->kind == ACT_FLAG_SET; }

/* A word is a flag because something reads it. Where an input or a deadlock may keep that read from running, its
 * writes may be taken for signals or for data. */
static bool may_go_unread(const Protocol *protocol, const Opinion *opinion, const Act *first, const Act *second) {
    if (!writes_flag(first) || !writes_flag(second) || first->object != second->object) return false;
    bool hangs = false;
    for (const Flaw *flaw = opinion->flaws; flaw < opinion->flaws + opinion->count; flaw++)
        hangs |= g_str_equal(flaw->kind, "deadlock");
    for (const Act *act = protocol->acts; act < protocol->acts + protocol->length; act++)
        if (is_flag_act(act->kind) && !writes_flag(act) && act->object == first->object && (hangs || act->guard))
            return true;
    return false;
}

/* The protocol's PTX and, after it, the oracle's opinion by lines. */
static const char *judged_kernel(Arena *arena, const Protocol *protocol, const Opinion *opinion) {
    int lines[MOST_ACTS];
    g_autofree char *ptx = protocol_ptx_with_lines(protocol, lines);
    g_autoptr(GString) text = g_string_new(NULL);
    const Act *acts = protocol->acts;
    for (const Flaw *flaw = opinion->flaws; flaw < opinion->flaws + opinion->count; flaw++)
        if (!may_go_unread(protocol, opinion, &acts[flaw->first], &acts[flaw->second]))
            g_string_append_printf(text, "// flaw: %s %d %d%s\n", flaw->kind, lines[flaw->first], lines[flaw->second],
                                   flaw->is_undefined ? " undefined" : "");
    const char *verdict = text->len ? "violation" : "verified";
    for (int first = 0; first < protocol->length; first++)
        for (int second = first; second < protocol->length; second++)
            if (may_go_unread(protocol, opinion, &acts[first], &acts[second]))
                g_string_append_printf(text, "// maybe: global_race %d %d\n", lines[first], lines[second]);
    return arena_printf(arena, "%s// oracle: %s\n%s", ptx, verdict, text->str);
}

/* ---- Shrinking ---- */

static bool disagrees_alike(const Protocol *protocol, Trial trial, const char *reason) {
    if (!protocol_is_well_formed(protocol)) return false;
    Opinion opinion;
    oracle_judge(protocol, &opinion);
    if (opinion.gave_up) return false;
    Arena *arena = arena_new();
    Comparison own =
        compare_with_oracle(arena, judged_kernel(arena, protocol, &opinion), trial.setup, trial.exhaustive);
    bool is_alike = own.agreement == SETUP_DISAGREES && strncmp(own.reason, reason, strcspn(reason, ":") + 1) == 0;
    arena_free(arena);
    return is_alike;
}

/* Simplification number `way`: an act less, straight code, or a cluster less. False if it changes nothing. */
static bool simplify(Protocol *protocol, int way) {
    if (way < protocol->length) {
        if (protocol->acts[way].is_fixed) return false;
        protocol_drop(protocol, way);
    } else if (way == protocol->length) {
        if (!protocol->is_table_driven) return false;
        protocol->is_table_driven = false;
    } else {
        if (--protocol->clusters == 0) return false;
        for (int place = protocol->length - 1; place >= 0; place--)
            if (!(protocol->acts[place].party.ctas &= (1U << protocol_ctas(protocol)) - 1))
                protocol_drop(protocol, place);
    }
    return true;
}

static void shrink(Protocol *protocol, Trial trial, const char *reason) {
    for (bool has_shrunk = true; has_shrunk;) {
        has_shrunk = false;
        for (int way = protocol->length + 1; way >= 0; way--) {
            Protocol smaller = *protocol;
            if (!simplify(&smaller, way) || !disagrees_alike(&smaller, trial, reason)) continue;
            *protocol = smaller;
            has_shrunk = true;
        }
    }
}

static void keep_disagreement(Arena *arena, SeedTally *tally, unsigned seed, Protocol protocol, Trial trial,
                              const char *reason) {
    bool is_quick = !g_str_equal(reason, RAN_OUT_OF_TIME);
    if (is_quick && tally->shrunk++ < MOST_SHRUNK) shrink(&protocol, trial, reason);
    Opinion opinion;
    oracle_judge(&protocol, &opinion);
    const char *kernel = judged_kernel(arena, &protocol, &opinion);
    if (is_quick) reason = compare_with_oracle(arena, kernel, trial.setup, trial.exhaustive).reason ?: reason;
    const char *summary = arena_printf(arena, "%s, %s%s: %s", family_name(protocol.family), setup_name(trial.setup),
                                       trial.exhaustive ? ", exhaustive" : "", reason);
    if (trial.setup != AS_SHIPPED) kernel = arena_printf(arena, "%s// also: %s\n", kernel, setup_name(trial.setup));
    keep_kernel(seed, kernel, summary);
}

/* ---- One seed ---- */

/* Beyond this, a full search needs a verifier compiled for it, which takes seconds. */
static bool fits_full_search(const Protocol *protocol) {
    return protocol_ctas(protocol) * protocol->warps <= (protocol_ctas(protocol) == 1 ? 4 : 2);
}

static bool peeks(const Act *act) { return act->peeks; }
static bool takes_ticket(const Act *act) { return act->kind == ACT_FLAG_TICKET; }
static bool is_global(const Act *act) { return act->where == AT_GLOBAL; }
static bool spins(const Act *act) { return act->kind == ACT_FLAG_REACH || act->kind == ACT_FLAG_MATCH; }
static bool spins_relaxed(const Act *act) { return spins(act) && act->relaxed; }

/* One of those that can make a difference to this protocol. They take turns, to keep a long run quick. */
static Setup second_setup(const Protocol *protocol, const Opinion *opinion, unsigned seed) {
    Setup setups[SETUPS];
    unsigned count = 0;
    if (fits_full_search(protocol) && opinion->states <= MOST_STATES_FOR_FULL_SEARCH)
        setups[count++] = WITH_FULL_SEARCH;
    if (protocol->clusters >= 4) setups[count++] = WITHOUT_OUTLINE;
    if (protocol->clusters >= 2) setups[count++] = WITHOUT_EQUAL_PARTS;
    if (protocol->clusters >= 3) setups[count++] = WITHOUT_PAIRS;
    if (has_act(protocol, peeks)) setups[count++] = WITHOUT_PEEKS;
    if (has_act(protocol, takes_ticket)) setups[count++] = WITHOUT_COUNTS;
    if (has_act(protocol, spins)) setups[count++] = WITHOUT_SPINS;
    if (protocol->clusters >= 3 && has_act(protocol, takes_ticket)) setups[count++] = WITHOUT_TICKETS;
    if (has_act(protocol, takes_ticket)) setups[count++] = WITHOUT_DRAWS;
    if (protocol->clusters >= 4 && has_act(protocol, takes_ticket)) setups[count++] = WITHOUT_LASTS;
    if (protocol->clusters >= 2 && has_act(protocol, spins_relaxed)) setups[count++] = WITH_STATUSES;
    setups[count++] = WITHOUT_SLICE;
    return setups[seed / 2 % count];
}

static bool has_undefined_flaw(const Opinion *opinion) {
    for (const Flaw *flaw = opinion->flaws; flaw < opinion->flaws + opinion->count; flaw++)
        if (flaw->is_undefined) return true;
    return false;
}

static Result compare_on(Arena *arena, SeedTally *tally, unsigned seed, const Protocol *protocol) {
    Opinion opinion;
    oracle_judge(protocol, &opinion);
    if (protocol->correct_by_construction && opinion.count) {
        keep_disagreement(arena, tally, seed, *protocol, (Trial){0}, "the oracle refutes a correct protocol:");
        return DISAGREE;
    }
    if (opinion.gave_up) return ORACLE_GAVE_UP;
    const char *kernel = judged_kernel(arena, protocol, &opinion);
    Result result = opinion.count ? BOTH_FLAWED : BOTH_CLEAN;
    /* A search past errors is slow, and past an undefined one there is nothing to compare. */
    bool is_defined = !has_undefined_flaw(&opinion), is_odd = seed % 2;
    const Trial trials[] = {{AS_SHIPPED, is_defined && is_odd},
                            {second_setup(protocol, &opinion, seed), is_defined && !is_odd},
                            {WITH_EXCERPTS, is_defined && seed / 2 % 2}};
    /* Only clusters that are searched together have excerpts. */
    bool may_share_part = protocol->clusters >= 2 && has_act(protocol, is_global);
    for (const Trial *trial = trials; trial < trials + G_N_ELEMENTS(trials) - !may_share_part; trial++) {
        Comparison comparison = compare_with_oracle(arena, kernel, trial->setup, trial->exhaustive);
        tally->by_setup[trial->setup][comparison.agreement]++;
        if (comparison.agreement == SETUP_DISAGREES) {
            keep_disagreement(arena, tally, seed, *protocol, *trial, comparison.reason);
            return DISAGREE;
        }
        if (comparison.agreement == SETUP_INCONCLUSIVE && trial->setup == AS_SHIPPED) result = CHECKER_GAVE_UP;
    }
    return result;
}

/* ---- Many seeds ---- */

static void print_row(const char *name, const unsigned *counts, int columns) {
    printf("%-22s", name);
    for (int column = 0; column < columns; column++) printf("%14u", counts[column]);
    puts("");
}

static void print_tally(const SeedTally *tally, const unsigned *totals) {
    printf("\n\n%-22s%14s%14s%14s%14s%14s\n", "protocols", "no error", "violation", "inconclusive", "no oracle",
           "DISAGREE");
    for (Family family = 0; family < FAMILY_COUNT; family++)
        print_row(family_name(family), tally->by_family[family], RESULTS);
    print_row("all", totals, RESULTS);
    printf("\n%-22s%14s%14s%14s\n", "checks", "agree", "inconclusive", "DISAGREE");
    for (Setup setup = 0; setup < SETUPS; setup++) print_row(setup_name(setup), tally->by_setup[setup], AGREEMENTS);
}

typedef bool Filter(const Protocol *protocol);

static void compare_on_seeds(unsigned count, Filter *is_wanted) {
    Seeds seeds = seeds_or_first(count);
    SeedTally tally = {0};
    unsigned totals[RESULTS] = {0};
    for (unsigned seed = seeds.first; seed <= seeds.last; seed++) {
        Protocol protocol = random_protocol(seed);
        if (is_wanted && !is_wanted(&protocol)) continue;
        Arena *arena = arena_new();
        Result result = compare_on(arena, &tally, seed, &protocol);
        arena_free(arena);
        tally.by_family[protocol.family][result]++;
        totals[result]++;
    }
    if (seeds.are_asked_for) print_tally(&tally, totals);
    ASSERT_NUMBER(totals[DISAGREE], 0);
    /* A checker that gave up on everything would never disagree. */
    unsigned decided = totals[BOTH_CLEAN] + totals[BOTH_FLAWED];
    CU_ASSERT(decided > 0 && totals[CHECKER_GAVE_UP] + totals[ORACLE_GAVE_UP] <= 1 + decided / 20);
}

/* Its flaw shows in at most one random schedule of four. */
static bool is_elusive(const Protocol *protocol) {
    if (protocol->correct_by_construction || oracle_count_failures(protocol, 2) == 2) return false;
    if (oracle_count_failures(protocol, 32) > 8) return false;
    Opinion opinion;
    oracle_judge(protocol, &opinion);
    return opinion.count > 0;
}

static bool meets_at_flags(const Protocol *protocol) {
    return protocol->clusters >= 3 && (has_act(protocol, spins) || has_act(protocol, takes_ticket));
}

TEST(any_protocol) { compare_on_seeds(100, NULL); }
static bool has_ticket(const Protocol *protocol) { return has_act(protocol, takes_ticket); }
static bool has_peek(const Protocol *protocol) { return has_act(protocol, peeks); }
TEST(tickets) { compare_on_seeds(300, has_ticket); }
TEST(peeks) { compare_on_seeds(200, has_peek); }
TEST(grid_protocol) { compare_on_seeds(300, meets_at_flags); }
static bool is_look_back(const Protocol *protocol) { return protocol->family == FAMILY_LOOK_BACK; }
static bool has_many_lasts(const Protocol *protocol) { return protocol->family == FAMILY_LASTS; }
TEST(look_back) { compare_on_seeds(600, is_look_back); }
TEST(lasts) { compare_on_seeds(600, has_many_lasts); }
TEST(elusive_flaws) { compare_on_seeds(400, is_elusive); }

/* Long runs turned these up. A line `// also: SETUP` adds a setup to the default one, and one
 * `// may give up` lets the check be inconclusive. */
TEST(kept_kernels) {
    g_autoptr(GDir) folder = g_dir_open(KEPT_KERNELS, 0, NULL);
    REQUIRE(folder);
    for (const char *name; (name = g_dir_read_name(folder));) {
        const char *kernel = read_text(arena_printf(arena, "%s/%s", KEPT_KERNELS, name));
        for (Setup setup = 0; setup < SETUPS; setup++) {
            if (setup != AS_SHIPPED && !strstr(kernel, arena_printf(arena, "// also: %s\n", setup_name(setup))))
                continue;
            for (int exhaustive = false; exhaustive <= true; exhaustive++) {
                Comparison comparison = compare_with_oracle(arena, kernel, setup, exhaustive);
                if (comparison.agreement == SETUP_INCONCLUSIVE && strstr(kernel, "// may give up\n")) continue;
                const char *reason = comparison.reason;
                ASSERT_TEXT(reason ? arena_printf(arena, "%s, %s: %s", name, setup_name(setup), reason) : "", "");
            }
        }
    }
}
