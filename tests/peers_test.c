/* Groups of peers as draws, against a check for each choice of the keys. */
#include "skeleton/shortcuts.h"
#include "tests/framed.h"

#define FLAGS "--grid 2 --block 3 --arg 0=buffer:12 --arg 1=zeros:72 --pin arg1:u32=0,6"

/* Each gap is filled from one of the lists below, whose first entries make a correct kernel. */
static const char kernel[] =
    "mad.wide.u32 %rd0, %t, 4, %in;\nld.global.u32 %r0, [%rd0];\nsetp.ge.u32 %p0, %r0, 2;\n@%p0 bra DONE;\n"
    "activemask.b32 %r1;\nmatch.any.sync.b32 %r2, %r0, %r1;\n"
    "mov.u32 %r3, %lanemask_lt;\nand.b32 %r3, %r3, %r2;\npopc.b32 %r4, %r3;\npopc.b32 %r5, %r2;\n"
    "brev.b32 %r7, %r2;\nbfind.shiftamt.u32 %r7, %r7;\nbfind.u32 %r8, %r2;\nmov.u32 %r6, 0;\n"
    "LEADER\nmad.wide.u32 %rd1, COUNTER, 4, %out;\n@%p1 atom.global.add.u32 %r6, [%rd1], AMOUNT;\n"
    "shfl.sync.idx.b32 %r6, %r6, SOURCE, 31, %r2;\nRANK\n"
    "mad.lo.u32 %r9, %cta, 3, %t;\nmad.wide.u32 %rd2, %r6, 4, %out;\nst.global.u32 [%rd2+16], %r9;\nDONE:\n";

enum { SOURCE = 3 };
static const struct {
    const char *gap, *fillings[3];
} gaps[] = {
    {"LEADER", {"setp.eq.u32 %p1, %r3, 0;", "setp.eq.u32 %p1, %r8, %lane;", "setp.le.u32 %p1, %r4, 1;"}},
    {"COUNTER", {"%r0", "0", "%r4"}},
    {"AMOUNT", {"%r5", "1", "2"}},
    {"SOURCE", {"%r7", "%r8", "%lane"}},
    {"RANK",
     {"add.u32 %r6, %r6, %r4;", "redux.sync.add.u32 %r9, 1, %r2;\nsub.u32 %r9, %r9, %r4;\nadd.u32 %r6, %r6, %r9;",
      "vote.sync.ballot.b32 %r9, %t0, %r2;\nadd.u32 %r6, %r6, %r9;"}},
};

static bool fails_for_some_keys(Arena *arena, const char *body) {
    for (unsigned keys = 0; keys < 3 * 3 * 3; keys++) {
        const char *flags = arena_printf(arena, FLAGS " --pin arg0:u32=%u,%u,%u", keys % 3, keys / 3 % 3, keys / 9);
        Subject subject = framed_subject(arena, &(Diag){0}, flags, body);
        if (errors_without(arena, &subject, SHORTCUT_DRAWS)) return true;
    }
    return false;
}

static Verdict compare(size_t changed, size_t filling, bool asks_highest) {
    Arena *arena = arena_new();
    const char *body = kernel;
    for (size_t gap = 0; gap < LENGTH(gaps); gap++)
        body = filled(arena, body, gaps[gap].gap,
                      gaps[gap].fillings[gap == changed ? filling : gap == SOURCE && asks_highest]);
    Diag diag = {0};
    Subject subject = framed_subject(arena, &diag, FLAGS " --range arg0:u32=0..2", body);
    CheckOptions options = check_default_options();
    options.jobs = 1;
    options.max_scenarios = 2;
    Report report;
    REQUIRE(check_subject(arena, &diag, &subject, &options, &report));
    Verdict verdict = report_verdict(&report);
    if (verdict != VERDICT_INCONCLUSIVE && (verdict == VERDICT_VIOLATION) != fails_for_some_keys(arena, body))
        ASSERT_TEXT(body, "the verdict that the keys give");
    arena_free(arena);
    return verdict;
}

TEST(draws_agree_with_every_grouping) {
    unsigned verified = 0;
    unsigned refuted = 0;
    for (size_t gap = 0; gap < LENGTH(gaps); gap++)
        for (size_t filling = gap != 0; filling < 3; filling++)
            for (int asks_highest = 0; asks_highest <= (gap != SOURCE); asks_highest++) {
                Verdict verdict = compare(gap, filling, asks_highest);
                verified += verdict == VERDICT_VERIFIED;
                refuted += verdict == VERDICT_VIOLATION;
            }
    CU_ASSERT(verified >= 2 && refuted >= 5);
}
