/* Random protocols with loops: the proof must agree with unrolled checks at every size up to four periods.
 * tests/seeds.h says how to take other seeds. */
#include "tests/framed.h"
#include "tests/random_loops.h"
#include "tests/seeds.h"
#include <glib.h>

enum { PERIODS = 4, MOST_TILES = 5, MOST_SCENARIOS = 40, SECONDS = 60 };
/* A proof of a known count starts after fewer rounds than these, so that no run has met the damage. */
enum { LATE = 24, KNOWN_SIZE = 40 };
#define ANY_SIZE "--arg 2=unknown:1..1000000"

typedef enum { PROVED, REFUTED, PROOF_GAVE_UP, UNROLLING_GAVE_UP, DISAGREE, RESULTS } Result;

typedef struct {
    Result result;
    const char *reason, *flags;
    bool names_other_size;
} Agreement;

/* Most of a long run goes to the hunt after proofs that fail. It may ask to cut that short. */
static unsigned seconds_for_proof(void) {
    const char *asked = g_getenv("WARPSPIN_PROOF_SECONDS");
    return asked ? (unsigned)g_ascii_strtoull(asked, NULL, 10) : SECONDS;
}

static bool gives_proof_all_time;

static Report check_with(Arena *arena, const LoopProtocol *protocol, const char *size, CheckOptions options) {
    Diag diag = {0};
    Subject subject = framed_subject(arena, &diag, arena_printf(arena, "%s %s", protocol->flags, size), protocol->body);
    options.jobs = 1;
    options.max_scenarios = MIN(options.max_scenarios, MOST_SCENARIOS);
    options.timeout_seconds = options.without & SHORTCUT_PROOF || gives_proof_all_time ? SECONDS : seconds_for_proof();
    Report report;
    if (!check_subject(arena, &diag, &subject, &options, &report)) ASSERT_TEXT(diag.text, "");
    REQUIRE(!diag.failed);
    return report;
}

static Verdict unrolled_verdict(const LoopProtocol *protocol, const char *flag, unsigned size) {
    Arena *arena = arena_new();
    CheckOptions options = check_default_options();
    options.without = SHORTCUT_PROOF;
    Report report = check_with(arena, protocol, arena_printf(arena, "%s%u", flag, size), options);
    Verdict verdict = report_verdict(&report);
    arena_free(arena);
    return verdict;
}

/* The size that the first error names, or 0. */
static unsigned failing_size(const Report *report) {
    VEC_EACH (finding, report->findings)
        if (finding_fails(finding) && finding->inputs.count)
            return (unsigned)g_ascii_strtoull(strrchr(finding->inputs.at[0], '=') + 1, NULL, 0);
    return 0;
}

/* The proof is tried after one scenario, so that no other hides a bug from it. */
static Report report_of_proof(Arena *arena, const LoopProtocol *protocol, const char *size, bool skips_induction) {
    CheckOptions options = check_default_options();
    options.even_if_small = SHORTCUT_PROOF;
    options.skips_induction = skips_induction;
    if (!protocol->has_launch_control) options.max_scenarios = 1;
    return check_with(arena, protocol, size, options);
}

static Agreement compare_verdicts(Verdict unrolled, const Report *proof) {
    if (unrolled == VERDICT_INCONCLUSIVE) return (Agreement){.result = UNROLLING_GAVE_UP, "unrolling gives up"};
    if (report_verdict(proof) == VERDICT_INCONCLUSIVE)
        return (Agreement){.result = PROOF_GAVE_UP, proof->obstacles.at[0].message};
    if (report_verdict(proof) != unrolled)
        return (Agreement){.result = DISAGREE, unrolled == VERDICT_VERIFIED ? "a false alarm" : "a bug is missed"};
    return (Agreement){.result = unrolled == VERDICT_VERIFIED ? PROVED : REFUTED};
}

static Agreement compare_up_to_failure(Arena *arena, const LoopProtocol *protocol, const Report *proof) {
    unsigned named = failing_size(proof);
    unsigned size = 0;
    Verdict unrolled = VERDICT_VERIFIED;
    while (unrolled == VERDICT_VERIFIED && size < MAX(PERIODS * protocol->period, named))
        unrolled = unrolled_verdict(protocol, "--arg 2=", ++size);
    Agreement agreement = compare_verdicts(unrolled, proof);
    if (agreement.result == REFUTED && named && named != size)
        agreement = (Agreement){.result = DISAGREE,
                                arena_printf(arena, "size %u is named, and not %u", named, size),
                                .names_other_size = true};
    return agreement;
}

static Agreement compare_on_sizes(Arena *arena, const LoopProtocol *protocol, bool skips_induction) {
    Report proof = report_of_proof(arena, protocol, ANY_SIZE, skips_induction);
    Agreement agreement = compare_up_to_failure(arena, protocol, &proof);
    /* A hunt that is cut short may stop before the smallest size. */
    if (agreement.names_other_size && seconds_for_proof() < SECONDS) {
        gives_proof_all_time = true;
        proof = report_of_proof(arena, protocol, ANY_SIZE, skips_induction);
        gives_proof_all_time = false;
        agreement = compare_up_to_failure(arena, protocol, &proof);
    }
    agreement.flags = ANY_SIZE;
    return agreement;
}

/* One cluster runs at a time, and may win any number of the others. */
static Agreement compare_on_tiles(Arena *arena, const LoopProtocol *protocol, bool skips_induction) {
    const char *grid = arena_printf(arena, "--grid %u", MOST_TILES);
    Report proof = report_of_proof(arena, protocol, grid, skips_induction);
    Agreement agreement = compare_verdicts(unrolled_verdict(protocol, "--grid ", MOST_TILES), &proof);
    /* Unrolling takes the tiles in order, and a damaged kernel may fail only in another. */
    if (agreement.result == DISAGREE && report_verdict(&proof) == VERDICT_VIOLATION && protocol->is_damaged)
        agreement = (Agreement){.result = UNROLLING_GAVE_UP, "unrolling leaves out the order that fails"};
    agreement.flags = grid;
    return agreement;
}

static Agreement compare_with_unrolling(Arena *arena, const LoopProtocol *protocol, bool skips_induction) {
    return (protocol->has_launch_control ? compare_on_tiles : compare_on_sizes)(arena, protocol, skips_induction);
}

static Agreement compare_at_known_size(Arena *arena, const LoopProtocol *protocol, bool skips_induction) {
    unsigned size = KNOWN_SIZE + protocol->period;
    const char *flags = arena_printf(arena, "--arg 2=%u", size);
    Report proof = report_of_proof(arena, protocol, flags, skips_induction);
    Agreement agreement = compare_verdicts(unrolled_verdict(protocol, "--arg 2=", size), &proof);
    if (agreement.result == PROVED && !proof.coverage.is_proved)
        agreement = (Agreement){.result = PROOF_GAVE_UP, "it was unrolled after all"};
    agreement.flags = flags;
    return agreement;
}

static Agreement compare_on_all_sizes(Arena *arena, const LoopProtocol *protocol, bool skips_induction) {
    CheckOptions options = check_default_options();
    options.all_sizes = true;
    options.skips_induction = skips_induction;
    Report proof = check_with(arena, protocol, "--arg 2=1", options);
    Agreement agreement = compare_up_to_failure(arena, protocol, &proof);
    agreement.flags = "--arg 2=1 --all-sizes";
    return agreement;
}

static void print_tally(unsigned tally[LOOP_FAMILIES + 1][RESULTS]) {
    printf("\n%-16s %8s %8s %14s %18s %9s\n", "", "proved", "refuted", "proof gave up", "unrolling gave up",
           "disagree");
    for (LoopFamily family = 0; family <= LOOP_FAMILIES; family++) {
        const unsigned *row = tally[family];
        printf("%-16s %8u %8u %14u %18u %9u\n", family < LOOP_FAMILIES ? loop_family_name(family) : "all", row[PROVED],
               row[REFUTED], row[PROOF_GAVE_UP], row[UNROLLING_GAVE_UP], row[DISAGREE]);
    }
}

typedef struct {
    Agreement (*compare)(Arena *arena, const LoopProtocol *protocol, bool skips_induction);
    bool (*takes)(const LoopProtocol *protocol);
    unsigned delay;
} Comparison;

static bool is_any(const LoopProtocol *protocol) { return protocol; }
static bool has_size(const LoopProtocol *protocol) { return !protocol->has_launch_control; }
static bool has_size_and_sound_stores(const LoopProtocol *protocol) {
    return has_size(protocol) && !protocol->has_stray_store;
}

static const Comparison of_ranges = {compare_with_unrolling, is_any, 0};
static const Comparison of_known_counts = {compare_at_known_size, has_size, LATE};
/* --all-sizes leaves global memory out. */
static const Comparison of_all_sizes = {compare_on_all_sizes, has_size_and_sound_stores, 0};

static void assert_agreement(const Comparison *comparison) {
    Seeds seeds = seeds_or_first(16);
    unsigned tally[LOOP_FAMILIES + 1][RESULTS] = {0};
    unsigned *all = tally[LOOP_FAMILIES];
    for (unsigned seed = seeds.first; seed <= seeds.last; seed++) {
        Arena *own = arena_new();
        LoopProtocol protocol = random_loop_protocol(own, seed, comparison->delay);
        if (comparison->takes(&protocol)) {
            Agreement agreement = comparison->compare(own, &protocol, false);
            if (agreement.result == REFUTED && !protocol.is_damaged)
                agreement = (Agreement){DISAGREE, "both find a bug in a correct kernel", .flags = agreement.flags};
            tally[protocol.family][agreement.result]++;
            all[agreement.result]++;
            if (agreement.result == DISAGREE || (agreement.reason && seeds.are_asked_for)) {
                const char *flags = arena_printf(own, "%s %s", protocol.flags, agreement.flags);
                keep_kernel(seed, framed_ptx(own, "sm_100a", flags, "", protocol.body), agreement.reason);
            }
        }
        arena_free(own);
    }
    if (seeds.are_asked_for) print_tally(tally);
    ASSERT_NUMBER(all[DISAGREE], 0);
    /* A proof that gave up on everything would never disagree. */
    unsigned settled_for_each = seconds_for_proof() < SECONDS ? 4 : 10;
    CU_ASSERT(all[PROOF_GAVE_UP] + all[UNROLLING_GAVE_UP] <= 1 + (all[PROVED] + all[REFUTED]) / settled_for_each);
}

TEST(proof_agrees_with_unrolling) { assert_agreement(&of_ranges); }
TEST(known_count_agrees_with_unrolling) { assert_agreement(&of_known_counts); }
TEST(all_sizes_agree_with_unrolling) { assert_agreement(&of_all_sizes); }

static bool misses_a_bug_without_induction(Arena *arena, const Comparison *comparison) {
    for (unsigned seed = 1; seed <= 200; seed++) {
        LoopProtocol protocol = random_loop_protocol(arena, seed, comparison->delay);
        if (!protocol.is_damaged || !comparison->takes(&protocol)) continue;
        if (g_strcmp0(comparison->compare(arena, &protocol, true).reason, "a bug is missed") == 0) return true;
    }
    return false;
}

TEST(without_the_induction_step_bugs_are_missed) {
    CU_ASSERT(misses_a_bug_without_induction(arena, &of_ranges));
    CU_ASSERT(misses_a_bug_without_induction(arena, &of_all_sizes));
}
