/* Random protocols: the stall search, the full search and the oracle must give one verdict.
 * WARPSPIN_SEEDS=FIRST..LAST takes other seeds and prints a tally; WARPSPIN_KEEP=DIR keeps the kernels. */
#include "check/check.h"
#include "extract/launch/flags.h"
#include "tests/harness.h"
#include "tests/oracle_search.h"
#include <glib.h>

/* A long run meets protocols that are too large or too racy for a search, and soon moves on from them. */
enum { LONG_RUN_SECONDS = 30, LONG_RUN_MIB = 16, LONG_RUN_SCENARIOS = 40 };

typedef enum {
    BOTH_CLEAN,
    BOTH_FLAWED,
    FULL_GAVE_UP,
    STALL_GAVE_UP,
    BOTH_GAVE_UP,
    ORACLE_GAVE_UP,
    DISAGREE,
    RESULTS
} Result;
static const char *const result_names[] = {"all three find no error",
                                           "all three find a violation",
                                           "the stall search agrees, and the full search is inconclusive",
                                           "the full search agrees, and the stall search is inconclusive",
                                           "both searches are inconclusive",
                                           "the oracle has too many states",
                                           "DISAGREE"};

static bool is_long_run(void) { return g_getenv("WARPSPIN_SEEDS") != NULL; }

static Subject subject_of(Arena *arena, Diag *diag, const Protocol *protocol, unsigned seed) {
    const char *kept = g_getenv("WARPSPIN_KEEP");
    g_autofree char *ptx = protocol_ptx(protocol);
    const char *path = kept ? arena_printf(arena, "%s/%u.ptx", kept, seed) : temp_path("protocol.ptx");
    remove(path);
    REQUIRE(g_file_set_contents_full(path, ptx, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL));
    Subject subject = {.module = ptx_read(arena, diag, path)};
    REQUIRE(subject.module && (subject.kernel = ptx_find_kernel(diag, subject.module, NULL)));
    LaunchFlag flags[] = {{"block", arena_printf(arena, "%d", WARP_SIZE * protocol->warps)}, {"arg", "2=zeros:8"}};
    Launch *launch = NEW(arena, Launch);
    REQUIRE(
        launch_complete(arena, diag, launch, &(LaunchFlags){flags, LENGTH(flags), 0}, subject.module, subject.kernel));
    subject.launch = launch;
    return subject;
}

/* A counterexample that does not replay is no verdict at all. */
static Status status_of(Arena *arena, Diag *diag, const Subject *subject, CheckOptions options, SearchKind search) {
    Report report;
    options.search = search;
    REQUIRE(check_subject(arena, diag, subject, &options, &report));
    VEC_EACH (obstacle, report.obstacles)
        if (strstr(obstacle->message, "internal error") || strstr(obstacle->message, "a fault in warpspin"))
            return STATUS_BAD_INPUT;
    return report_status(&report);
}

static Result result_of(const Protocol *protocol, Opinion opinion, Status stall, Status full) {
    Status expected = opinion.flaw ? STATUS_VIOLATION : STATUS_VERIFIED;
    if (protocol->correct_by_construction && opinion.flaw) return DISAGREE;
    if (opinion.gave_up && !protocol->correct_by_construction) expected = stall == STATUS_INCONCLUSIVE ? full : stall;
    if (expected == STATUS_BAD_INPUT || (stall != expected && stall != STATUS_INCONCLUSIVE) ||
        (full != expected && full != STATUS_INCONCLUSIVE))
        return DISAGREE;
    if (opinion.gave_up) return ORACLE_GAVE_UP;
    if (stall != expected) return full != expected ? BOTH_GAVE_UP : STALL_GAVE_UP;
    return full != expected ? FULL_GAVE_UP : opinion.flaw ? BOTH_FLAWED : BOTH_CLEAN;
}

static Result compare_checkers(Diag *diag, unsigned seed, const Protocol *protocol, bool converged) {
    Arena *arena = arena_new();
    CheckOptions options = check_default_options();
    options.jobs = 1;
    options.stances.of[ASSUME_READ_THEN_ASYNC_WRITE] = protocol->reads_need_proxy_fence ? STANCE_REPORT : STANCE_ASSUME;
    options.stances.of[ASSUME_CONVERGED_LANES] = converged ? STANCE_ASSUME : STANCE_REPORT;
    if (is_long_run())
        options.timeout_seconds = LONG_RUN_SECONDS, options.memory_mib = LONG_RUN_MIB,
        options.max_scenarios = LONG_RUN_SCENARIOS;
    Subject subject = subject_of(arena, diag, protocol, seed);
    Opinion opinion = oracle_judge(protocol, converged);
    Status stall = status_of(arena, diag, &subject, options, SEARCH_STALL),
           full = status_of(arena, diag, &subject, options, SEARCH_FULL);
    arena_free(arena);
    Result result = result_of(protocol, opinion, stall, full);
    bool is_allowed = result <= (is_long_run() ? ORACLE_GAVE_UP : BOTH_FLAWED);
    if (!is_allowed)
        printf("\nseed %u: --block %d --arg 2=zeros:8 --%sassume read-then-async-write --%sassume converged-lanes: "
               "oracle: %s; stall %d, full %d",
               seed, WARP_SIZE * protocol->warps, protocol->reads_need_proxy_fence ? "no-" : "", converged ? "" : "no-",
               opinion.flaw ?: "clean", stall, full);
    fflush(stdout);
    CU_ASSERT(is_allowed);
    return result;
}

typedef bool Filter(const Protocol *protocol, unsigned seed);

static void compare_on_seeds(Diag *diag, guint64 last, Filter *is_wanted, bool converged) {
    guint64 first = 1;
    const char *range = g_getenv("WARPSPIN_SEEDS");
    if (range) {
        g_auto(GStrv) ends = g_strsplit(range, "..", 2);
        REQUIRE(g_strv_length(ends) == 2 && g_ascii_string_to_unsigned(ends[0], 10, 0, INT32_MAX, &first, NULL) &&
                g_ascii_string_to_unsigned(ends[1], 10, first, INT32_MAX, &last, NULL));
    }
    unsigned tally[RESULTS] = {0};
    for (unsigned seed = (unsigned)first; seed <= last; seed++) {
        Protocol protocol = random_protocol(seed);
        if (!is_wanted || is_wanted(&protocol, seed)) tally[compare_checkers(diag, seed, &protocol, converged)]++;
    }
    for (Result result = 0; range && result < RESULTS; result++)
        printf("\n%7u  %s", tally[result], result_names[result]);
    if (range) puts("");
}

/* Its flaw shows in at most one random schedule of four. Most such flaws are deadlocks, which are thinned out. */
static bool is_elusive(const Protocol *protocol, unsigned seed) {
    if (protocol->correct_by_construction || oracle_count_failures(protocol, 32) > 8) return false;
    const char *flaw = oracle_judge(protocol, true).flaw;
    return flaw && (seed % 8 == 0 || strcmp(flaw, "deadlock") != 0);
}

static bool needs_divergence(const Protocol *protocol, unsigned seed) {
    (void)seed;
    return !protocol->correct_by_construction && !oracle_judge(protocol, true).flaw &&
           oracle_judge(protocol, false).flaw;
}

TEST(any_protocol) { compare_on_seeds(diag, 60, NULL, true); }
TEST(elusive_flaws) { compare_on_seeds(diag, 500, is_elusive, true); }
TEST(lanes_apart) { compare_on_seeds(diag, 12, NULL, false); }
TEST(flaws_that_need_divergence) { compare_on_seeds(diag, 400, needs_divergence, false); }

/* Long runs turned these up: barriers that an exit completes, and steps that may overtake part of a phase. */
TEST(rare_cases) {
    const unsigned seeds[] = {981, 1417, 19352, 27456, 34607, 43711, 64654, 71154, 81933};
    for (size_t index = 0; index < LENGTH(seeds); index++) {
        Protocol protocol = random_protocol(seeds[index]);
        compare_checkers(diag, seeds[index], &protocol, true);
    }
}

TEST(rare_cases_with_lanes_apart) {
    const unsigned seeds[] = {1119, 1384, 2004, 4550};
    for (size_t index = 0; index < LENGTH(seeds); index++) {
        Protocol protocol = random_protocol(seeds[index]);
        compare_checkers(diag, seeds[index], &protocol, false);
    }
}
