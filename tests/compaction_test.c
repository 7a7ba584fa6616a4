/* Random compactions with a look-back, some of them wrong. Each verdict is compared with a run of every input and of
 * every choice of statuses. */
#include "tests/framed.h"
#include <glib.h>

enum { CTAS = 4, LANES = 3, ALL = (1 << LANES) - 1, ITEMS = CTAS * LANES, ROUNDS = 60 };

typedef enum { IN_VECTOR, TAG_ABOVE, TAG_BELOW, PACKINGS } Packing;

typedef struct {
    Packing packing;
    bool counts_own_flag; /* in a lane's rank */
    int shift;            /* of each index */
    int partial_lanes;    /* that a partial status counts */
    int complete_lanes;   /* likewise */
    int gap;              /* that a complete status adds */
    bool forgets_prefix;  /* there */
    int room;             /* in items */
} Compaction;

static bool seldom(GRand *random) { return !g_rand_int_range(random, 0, 7); }

static Compaction random_compaction(GRand *random) {
    Compaction c = {.packing = g_rand_int_range(random, 0, PACKINGS), .counts_own_flag = g_rand_boolean(random)};
    c.shift = seldom(random) - c.counts_own_flag;
    c.partial_lanes = seldom(random) ? ALL >> 1 : ALL;
    c.complete_lanes = seldom(random) ? ALL >> 1 : ALL;
    if (seldom(random)) c.partial_lanes = c.complete_lanes = ALL >> 1;
    c.gap = seldom(random);
    c.forgets_prefix = seldom(random);
    c.room = seldom(random) ? ITEMS - 1 : ITEMS + CTAS * g_rand_boolean(random);
    return c;
}

/* Of the count in %r5. */
static const char *publishing(Arena *arena, const Compaction *c, int tag) {
    if (c->packing == IN_VECTOR)
        return arena_printf(arena, "mov.u32 %%r6, %d;\nst.relaxed.gpu.global.v2.u32 [%%rd7+256], {%%r6, %%r5};", tag);
    bool is_above = c->packing == TAG_ABOVE;
    return arena_printf(arena,
                        "shl.b32 %%r6, %%r5, %d;\nor.b32 %%r6, %%r6, %d;\nst.relaxed.gpu.global.u32 [%%rd7+256], %%r6;",
                        is_above ? 0 : 2, is_above ? tag << 16 : tag);
}

static const char *body_of(Arena *arena, const Compaction *c) {
    /* Each leaves %r6 0 for no status, and sets %p1 for a partial one. */
    static const char *const pollings[] = {
        [IN_VECTOR] = "ld.relaxed.gpu.global.v2.u32 {%r6, %r5}, [%rd0+256];\nsetp.ne.u32 %p1, %r6, 2;",
        [TAG_ABOVE] = "ld.relaxed.gpu.global.u32 %r7, [%rd0+256];\nand.b32 %r6, %r7, 0xffff0000;\n"
                      "and.b32 %r5, %r7, 0xffff;\nsetp.ne.u32 %p1, %r6, 0x20000;",
        [TAG_BELOW] = "ld.relaxed.gpu.global.u32 %r7, [%rd0+256];\nand.b32 %r6, %r7, 3;\nshr.u32 %r5, %r7, 2;\n"
                      "setp.ne.u32 %p1, %r6, 2;",
    };
    return arena_printf(
        arena,
        "mad.lo.u32 %%r0, %%cta, %d, %%t;\nmad.wide.u32 %%rd0, %%r0, 4, %%in;\nld.global.u32 %%r0, [%%rd0];\n"
        "setp.gt.s32 %%ok, %%r0, 0;\nvote.sync.ballot.b32 %%r1, %%ok, %d;\n"
        "@!%%t0 bra SCATTER;\nmad.wide.u32 %%rd7, %%cta, 8, %%in;\nmov.u64 %%rd0, %%rd7;\nmov.u32 %%r4, 0;\n@%%c0 bra "
        "DONE;\n"
        "and.b32 %%r5, %%r1, %d;\npopc.b32 %%r5, %%r5;\n%s\n"
        "BACK:\nsub.u64 %%rd0, %%rd0, 8;\nPOLL:\n%s\nsetp.eq.u32 %%p0, %%r6, 0;\n@%%p0 bra POLL;\n"
        "add.u32 %%r4, %%r4, %%r5;\n@%%p1 bra BACK;\n"
        "DONE:\nst.shared.u32 [slot], %%r4;\nand.b32 %%r5, %%r1, %d;\npopc.b32 %%r5, %%r5;\nadd.u32 %%r5, %%r5, %d;\n"
        "add.u32 %%r5, %%r5, %s;\n%s\n"
        "SCATTER:\nbar.sync 0;\nld.shared.u32 %%r4, [slot];\nmov.u32 %%r2, %%lanemask_%s;\nand.b32 %%r2, %%r2, %%r1;\n"
        "popc.b32 %%r2, %%r2;\nadd.u32 %%r2, %%r2, %%r4;\nadd.s32 %%r2, %%r2, %d;\nmad.wide.u32 %%rd1, %%r2, 4, "
        "%%out;\n"
        "@%%ok st.global.u32 [%%rd1], %%r0;\n",
        LANES, ALL, c->partial_lanes, publishing(arena, c, 1), pollings[c->packing], c->complete_lanes, c->gap,
        c->forgets_prefix ? "0" : "%r4", publishing(arena, c, 2), c->counts_own_flag ? "le" : "lt", c->shift);
}

static int counted(int flags, int cta, int lanes) { return __builtin_popcount(flags >> cta * LANES & lanes); }

/* From `cta` on. `taken` has a bit for each index that is written. */
static bool goes_wrong(const Compaction *c, int flags, int cta, int complete[CTAS], uint64_t taken) {
    if (cta == CTAS) return false;
    for (int met = cta ? 0 : -1; met < cta; met++) {
        int prefix = cta ? complete[met] : 0;
        for (int passed = met + 1; passed < cta; passed++) prefix += counted(flags, passed, c->partial_lanes);
        complete[cta] = (c->forgets_prefix ? 0 : prefix) + counted(flags, cta, c->complete_lanes) + c->gap;
        uint64_t all = taken;
        for (int lane = 0; lane < LANES; lane++) {
            if (!counted(flags, cta, 1 << lane)) continue;
            int index = prefix + counted(flags, cta, (1 << (lane + c->counts_own_flag)) - 1) + c->shift;
            if (index >= c->room || all >> index & 1) return true;
            all |= UINT64_C(1) << index;
        }
        if (goes_wrong(c, flags, cta + 1, complete, all)) return true;
    }
    return false;
}

static bool has_error(const Compaction *c) {
    for (int flags = 0; flags < 1 << ITEMS; flags++)
        if (goes_wrong(c, flags, 0, (int[CTAS]){0}, 0)) return true;
    return false;
}

static Report report_on(Arena *arena, Diag *diag, const Compaction *c, unsigned without) {
    const char *flags =
        arena_printf(arena, "--grid %d --block %d --arg 0=buffer:512 --arg 1=buffer:%d", CTAS, LANES, 4 * c->room);
    for (int cta = 0; cta < CTAS; cta++) flags = arena_printf(arena, "%s --pin arg0+%d:u64=0", flags, 256 + 8 * cta);
    Subject subject = framed_subject(arena, diag, flags, body_of(arena, c));
    CheckOptions options = check_default_options();
    options.jobs = 1;
    options.max_scenarios = 40;
    options.without = without;
    Report report;
    REQUIRE(check_subject(arena, diag, &subject, &options, &report));
    return report;
}

TEST(a_compaction_is_verified_just_if_no_input_and_no_statuses_break_it) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned right = 0, found = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Arena *scratch = arena_new();
        Compaction c = random_compaction(random);
        Report report = report_on(scratch, diag, &c, 0);
        Status status = report_status(&report);
        bool is_wrong = has_error(&c);
        if (status == (is_wrong ? STATUS_VERIFIED : STATUS_VIOLATION)) ASSERT_TEXT(body_of(scratch, &c), "its verdict");
        /* With a gap, the sum depends on the statuses. */
        if (!is_wrong && !c.gap && (status != STATUS_VERIFIED || report.coverage.scenarios != 1))
            ASSERT_TEXT(body_of(scratch, &c), "verified in one scenario");
        if (status == STATUS_VERIFIED && report.coverage.scenarios == 1)
            CU_ASSERT(report.relied_on[ASSUME_SHORT_VECTORS_ARE_WHOLE] == (c.packing == IN_VECTOR));
        right += !is_wrong;
        found += status == STATUS_VIOLATION;
        arena_free(scratch);
    }
    CU_ASSERT(right >= ROUNDS / 5);
    CU_ASSERT(found >= ROUNDS / 5);
}

TEST(slots_for_tiles_change_no_verdict) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    unsigned agreed[STATUS_INCONCLUSIVE + 1] = {0};
    for (int round = 0; round < ROUNDS / 3; round++) {
        Arena *scratch = arena_new();
        Compaction c = random_compaction(random);
        Report quick = report_on(scratch, diag, &c, 0);
        Report exact = report_on(scratch, diag, &c, SHORTCUT_TILE_SLOTS);
        Status status = report_status(&exact);
        if (status != STATUS_INCONCLUSIVE) ASSERT_NUMBER(report_status(&quick), status);
        agreed[status]++;
        arena_free(scratch);
    }
    CU_ASSERT(agreed[STATUS_VERIFIED] > 2);
    CU_ASSERT(agreed[STATUS_VIOLATION] > 2);
}
