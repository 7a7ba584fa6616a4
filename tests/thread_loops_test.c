/* A proof runs one round of a thread loop for all of them. It must agree with unrolling the loop at given sizes. */
#include "skeleton/shortcuts.h"
#include "tests/framed.h"
#include <glib.h>

enum { THREADS = 32, CTAS = 2, LARGEST = 700, SEEDS = 30 };

static int now_and_then(GRand *random, int usual, int other) { return g_rand_int_range(random, 0, 6) ? usual : other; }

/* %r1 counts, %r2 is where the CTA's row starts, and %r3 lags %r1 by a round. Most flaws need a late round. */
static const char *some_kernel(Arena *arena, GRand *random) {
    bool has_rows = g_rand_boolean(random);
    int stride = has_rows ? THREADS : THREADS * CTAS;
    stride = now_and_then(random, stride, stride - 1);
    const char *start =
        has_rows ? "mov.u32 %r1, %t;\nmul.lo.u32 %r2, %cta, %n;\n" : "mad.lo.u32 %r1, %cta, 32, %t;\nmov.u32 %r2, 0;\n";
    const char *body = arena_printf(
        arena,
        "setp.gt.u32 %%p1, %%r1, %d;\nselp.u32 %%r4, %d, 0, %%p1;\nadd.u32 %%r4, %%r4, %%r%d;\n"
        "add.u32 %%r4, %%r4, %%r2;\nmad.wide.u32 %%rd0, %%r4, 4, %%out;\nst.global.u32 [%%rd0], %%r1;\n"
        "mad.wide.u32 %%rd1, %%r1, 4, %%in;\nld.global.u32 %%r5, [%%rd1+%d];\n"
        "mov.u32 %%r3, %%r1;\nadd.u32 %%r1, %%r1, %d;\n",
        g_rand_int_range(random, 300, LARGEST + 100), now_and_then(random, 0, g_rand_boolean(random) ? 1 : stride),
        now_and_then(random, 1, 3), now_and_then(random, 0, 4), stride);
    const char *leaves =
        arena_printf(arena, "setp.%s.u32 %%p0, %%r1, %%n;\n", now_and_then(random, 1, 0) ? "ge" : "gt");
    const char *end = g_rand_boolean(random) ? "bra TEST;\n" : arena_printf(arena, "%s@!%%p0 bra ROUND;\n", leaves);
    return arena_printf(arena, "%smov.u32 %%r3, %%r1;\nTEST:\n%s@%%p0 bra DONE;\nROUND:\n%s%sDONE:\n", start, leaves,
                        body, end);
}

static Report check_at(Arena *arena, const char *body, const char *size, unsigned without) {
    Diag diag = {0};
    const char *flags = arena_printf(arena, "--grid %d --block %d --arg 0=buffer:%d --arg 1=buffer:%d --arg 2=%s", CTAS,
                                     THREADS, 4 * LARGEST, 8 * LARGEST, size);
    Subject subject = framed_subject(arena, &diag, flags, body);
    CheckOptions options = check_default_options();
    options.without = without;
    options.jobs = 1;
    /* Where the proof fails, unrolling at an unknown size is slow, and is not what this tests. */
    if (!without) options.timeout_seconds = 2;
    Report report;
    REQUIRE(check_subject(arena, &diag, &subject, &options, &report));
    return report;
}

static bool fails_unrolled(Arena *arena, const char *body) {
    for (int size = LARGEST; size > LARGEST - 3 * THREADS; size -= THREADS - 1) {
        Report report = check_at(arena, body, arena_printf(arena, "%d", size), SHORTCUT_PROOF);
        CU_ASSERT(report_status(&report) != STATUS_INCONCLUSIVE);
        if (report_status(&report) == STATUS_VIOLATION) return true;
    }
    return false;
}

TEST(a_proof_agrees_with_unrolling) {
    unsigned proved = 0, flawed = 0;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        Arena *arena = arena_new();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const char *body = some_kernel(arena, random);
        Report report = check_at(arena, body, arena_printf(arena, "unknown:0..%d", LARGEST), 0);
        bool fails = fails_unrolled(arena, body);
        if (fails) CU_ASSERT(report_status(&report) != STATUS_VERIFIED);
        proved += report.coverage.is_proved;
        flawed += fails;
        arena_free(arena);
    }
    CU_ASSERT(proved > SEEDS / 5 && flawed > SEEDS / 5);
}
