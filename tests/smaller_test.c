/* What is found of a launch that has more steps than memory holds. */
#include "tests/framed.h"

#define FLAGS "--grid 8 --block 64 --arg 1=zeros:4"
#define GRID_BARRIER                                                                                                   \
    "bar.sync 0;\n@!%t0 bra PAST;\nred.release.gpu.global.add.u32 [%out], 1;\nmov.u32 %r1, %nctaid.x;\n"               \
    "SPIN: ld.acquire.gpu.global.u32 %r0, [%out];\nsetp.lt.u32 %p0, %r0, %r1;\n@%p0 bra SPIN;\nPAST: bar.sync 0;\n"
#define LONG_LOOP                                                                                                      \
    "mov.u32 %r2, 0;\nROUND: st.shared.u32 [%own], 1;\nbar.sync 0;\nadd.u32 %r2, %r2, 1;\n"                            \
    "setp.lt.u32 %p1, %r2, 100000000;\n@%p1 bra ROUND;\n"
#define RACE "@%t0 st.shared.u32 [slot], 1;\n@%t32 st.shared.u32 [slot], 2;\n"

static Report report_on(Arena *arena, const char *body, unsigned without) {
    Diag diag = {0};
    Subject subject = framed_subject(arena, &diag, FLAGS, body);
    CheckOptions options = check_default_options();
    options.memory_mib = 128;
    options.jobs = 1;
    options.without = without;
    Report report;
    REQUIRE(check_subject(arena, &diag, &subject, &options, &report));
    return report;
}

TEST(an_error_of_the_first_clusters_is_one_of_the_launch) {
    Report report = report_on(arena, RACE GRID_BARRIER LONG_LOOP, 0);
    ASSERT_NUMBER(report_verdict(&report), VERDICT_VIOLATION);
    ASSERT_NUMBER(report.findings.at->kind, KIND_SHARED_RACE);
    report = report_on(arena, RACE GRID_BARRIER LONG_LOOP, SHORTCUT_SMALLER);
    ASSERT_NUMBER(report_verdict(&report), VERDICT_INCONCLUSIVE);
}

TEST(clusters_that_wait_for_the_rest_do_not_hang) {
    Report report = report_on(arena, GRID_BARRIER LONG_LOOP, 0);
    ASSERT_NUMBER(report_verdict(&report), VERDICT_INCONCLUSIVE);
    ASSERT_NUMBER(report.obstacles.count, 1);
    ASSERT_CONTAINS(report.obstacles.at->message, "raise --memory");
}

TEST(an_error_past_a_grid_barrier_is_pointed_out_with_its_grid) {
    Report report = report_on(arena, GRID_BARRIER RACE LONG_LOOP, 0);
    ASSERT_NUMBER(report_verdict(&report), VERDICT_INCONCLUSIVE);
    ASSERT_CONTAINS(VEC_LAST(report.obstacles).message, "with --grid 3");
}

TEST(an_error_that_only_a_smaller_grid_has_is_no_violation) {
    const char *body =
        "mov.u32 %r3, %nctaid.x;\nsetp.ge.u32 %p2, %r3, 8;\n@%p2 bra SAFE;\n" RACE "SAFE:\n" GRID_BARRIER LONG_LOOP;
    Report report = report_on(arena, body, 0);
    ASSERT_NUMBER(report_verdict(&report), VERDICT_INCONCLUSIVE);
}
