/* The proof for tiles that come from a counter, against every order of the tickets. */
#include "skeleton/shortcuts.h"
#include "tests/framed.h"

enum { TILES = 6 };

/* %p1 holds in the last tile, which the first scenario does not reach, and %rd0 is the thread's word of it.
 * The first two are harmless. */
static const char *const extras[] = {
    "@%p1 ld.global.u32 %r2, [%rd0];",     "@%p1 st.shared.u32 [%own], %t;",
    "@%p1 ld.global.u32 %r2, [%out];",     "@%p1 st.global.u32 [%rd0+-256], %t;",
    "@%p1 st.shared.u32 [slot], %t;",      "@%p1 st.global.u32 [%rd0+4], %t;",
    "@%p1 st.global.u32 [%out+1536], %t;", "and.pred %p1, %p1, %t0;\n@%p1 st.global.u32 [%in], 7;",
};

static Status status_with(Arena *arena, const char *extra, bool proves) {
    const char *body = arena_printf(
        arena,
        "DRAW:\n@%%t0 atom.global.add.u32 %%r0, [%%in], 1;\n@%%t0 st.shared.u32 [slot], %%r0;\nbar.sync 0;\n"
        "ld.shared.u32 %%r0, [slot];\nsetp.ge.u32 %%p0, %%r0, %d;\n@%%p0 ret;\nmad.lo.u32 %%r1, %%r0, 64, %%t;\n"
        "mad.wide.u32 %%rd0, %%r1, 4, %%out;\nst.global.u32 [%%rd0], %%r1;\nsetp.eq.u32 %%p1, %%r0, %d;\n%s\n"
        "bar.sync 0;\nbra DRAW;\n",
        TILES, TILES - 1, extra);
    Diag diag = {0};
    Subject subject = framed_subject(arena, &diag, "--grid 2 --block 64 --arg 0=zeros:4 --arg 1=buffer:1540", body);
    CheckOptions options = check_default_options();
    options.without = proves ? 0 : SHORTCUT_PROOF;
    options.jobs = 1;
    options.timeout_seconds = 20;
    Report report;
    REQUIRE(check_subject(arena, &diag, &subject, &options, &report));
    if (proves && report_status(&report) == STATUS_VERIFIED) CU_ASSERT(report.coverage.is_proved);
    return report_status(&report);
}

TEST(the_proof_agrees_with_every_order) {
    for (size_t index = 0; index < LENGTH(extras); index++) {
        Status expected = index < 2 ? STATUS_VERIFIED : STATUS_VIOLATION;
        ASSERT_NUMBER(status_with(arena, extras[index], false), expected);
        ASSERT_NUMBER(status_with(arena, extras[index], true), expected);
    }
}
