/* Random protocols: the stall search, the full search and the oracle must give one verdict.
 * WARPSPIN_SEEDS=FIRST..LAST takes other seeds and prints a line for each; WARPSPIN_KEEP=DIR keeps the kernels. */
#include "tests/harness.h"
#include "tests/oracle_search.h"
#include <glib.h>

enum { VERIFIED = 0, VIOLATION = 1, INCONCLUSIVE = 3 };

/* It may meet protocols that are too large or too racy for a search, and moves on from them. */
static bool is_long_run(void) { return g_getenv("WARPSPIN_SEEDS") != NULL; }

static int verdict_of(Arena *arena, const Protocol *protocol, const char *path, const char *search) {
    return RUN_WARPSPIN("check", path, "--block", arena_printf(arena, "%d", 32 * protocol->warps), "--search", search,
                        "--arg", "2=zeros:8", "--timeout", is_long_run() ? "10" : "300", "--memory", "1024", "--jobs",
                        "1", protocol->reads_need_proxy_fence ? "--no-assume" : "--assume", "read-then-async-write")
        .status;
}

static const char *save_kernel(Arena *arena, const Protocol *protocol, unsigned seed) {
    const char *kept = g_getenv("WARPSPIN_KEEP");
    const char *path = kept ? arena_printf(arena, "%s/%u.ptx", kept, seed) : temp_path("protocol.ptx");
    char *ptx = protocol_ptx(protocol);
    bool saved = g_file_set_contents_full(path, ptx, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, NULL);
    g_free(ptx);
    REQUIRE(saved);
    return path;
}

static const char *in_words(Opinion opinion) {
    return opinion.flaw ? opinion.flaw : opinion.gave_up ? "too many states" : "clean";
}

static void compare_checkers(Arena *arena, unsigned seed, const Protocol *protocol) {
    const char *path = save_kernel(arena, protocol, seed);
    Opinion apart = oracle_judge(protocol, false), together = oracle_judge(protocol, true);
    int stall = verdict_of(arena, protocol, path, "stall"), full = verdict_of(arena, protocol, path, "full");
    int expected = apart.flaw ? VIOLATION : VERIFIED;
    const char *outcome = NULL;
    if (apart.gave_up || (protocol->correct_by_construction && apart.flaw))
        outcome = NULL;
    else if (stall == expected && full == expected)
        outcome = "agree";
    else if (stall == VERIFIED && full == VERIFIED && !together.flaw && !together.gave_up)
        outcome = "needs divergence"; /* the product takes an instruction of the whole warp as one step */
    else if (is_long_run() && (stall == expected || (stall == INCONCLUSIVE && !protocol->correct_by_construction)) &&
             (full == expected || full == INCONCLUSIVE))
        outcome = "inconclusive";
    if (is_long_run() || !outcome)
        printf("\nseed %u: %s; %d warps%s%s; oracle: %s; converged: %s; %u states; stall %d, full %d", seed,
               outcome ? outcome : "DISAGREE", protocol->warps,
               protocol->correct_by_construction ? ", built correct" : "",
               protocol->reads_need_proxy_fence ? ", reads fenced" : "", in_words(apart), in_words(together),
               apart.states, stall, full);
    fflush(stdout);
    CU_ASSERT_PTR_NOT_NULL(outcome);
}

static void compare_on_seeds(Arena *arena, guint64 last, bool (*is_wanted)(const Protocol *, unsigned seed)) {
    guint64 first = 1;
    const char *range = g_getenv("WARPSPIN_SEEDS");
    if (range) {
        g_auto(GStrv) ends = g_strsplit(range, "..", 2);
        REQUIRE(g_strv_length(ends) == 2 && g_ascii_string_to_unsigned(ends[0], 10, 0, INT32_MAX, &first, NULL) &&
                g_ascii_string_to_unsigned(ends[1], 10, first, INT32_MAX, &last, NULL));
    }
    for (unsigned seed = (unsigned)first; seed <= last; seed++) {
        Protocol protocol = random_protocol(seed);
        if (!is_wanted || is_wanted(&protocol, seed)) compare_checkers(arena, seed, &protocol);
    }
}

/* Its flaw shows in at most one random schedule of four. Most such flaws are deadlocks, which are thinned out. */
static bool is_elusive(const Protocol *protocol, unsigned seed) {
    if (protocol->correct_by_construction || oracle_count_failures(protocol, 32) > 8) return false;
    const char *flaw = oracle_judge(protocol, true).flaw;
    return flaw && (seed % 8 == 0 || strcmp(flaw, "deadlock") != 0);
}

TEST(any_protocol) { compare_on_seeds(arena, 30, NULL); }
TEST(elusive_flaws) { compare_on_seeds(arena, 500, is_elusive); }
