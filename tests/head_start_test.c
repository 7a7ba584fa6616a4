/* With two jobs, a proof begins before it is known to be wanted. The report must be that of one job. */
#include "tests/framed.h"

#define LONG_LOOP(extra)                                                                                               \
    "mov.u32 %r2, 0;\nROUND: st.shared.u32 [%own], 1;\nbar.sync 0;\nld.shared.u32 %r3, [%other];\n" extra              \
    "bar.sync 0;\nadd.u32 %r2, %r2, 1;\nsetp.lt.u32 %p1, %r2, 30000;\n@%p1 bra ROUND;\n"

static Report report_with(Arena *arena, const char *body, unsigned jobs) {
    Diag diag = {0};
    Subject subject = framed_subject(arena, &diag, "--grid 32 --block 64", body);
    CheckOptions options = check_default_options();
    options.jobs = jobs;
    Report report;
    REQUIRE(check_subject(arena, &diag, &subject, &options, &report));
    return report;
}

static void assert_same_report(Arena *arena, const char *body, Verdict verdict) {
    Report alone = report_with(arena, body, 1);
    Report early = report_with(arena, body, 2);
    ASSERT_NUMBER(report_verdict(&alone), verdict);
    ASSERT_NUMBER(report_verdict(&early), verdict);
    ASSERT_NUMBER(early.findings.count, alone.findings.count);
    ASSERT_NUMBER(early.coverage.steps, alone.coverage.steps);
    ASSERT_NUMBER(early.coverage.is_proved, verdict == VERDICT_VERIFIED);
}

TEST(a_proof_that_holds_is_taken) { assert_same_report(arena, LONG_LOOP(""), VERDICT_VERIFIED); }

TEST(an_early_error_calls_the_proof_off) {
    assert_same_report(arena, LONG_LOOP("st.shared.u32 [slot], %t;\n"), VERDICT_VIOLATION);
}

TEST(a_late_error_keeps_the_proof_from_holding) {
    assert_same_report(arena, LONG_LOOP("setp.eq.u32 %p0, %r2, 700;\n@%p0 st.shared.u32 [slot], %t;\n"),
                       VERDICT_VIOLATION);
}
