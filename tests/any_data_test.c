/* Large buffers with given values are first taken to be unknown. The verdict must be that for the given values. */
#include "skeleton/shortcuts.h"
#include "tests/framed.h"

/* Each CTA has a word of the input in %r0. Only that of CTA 5 is not 0. */
#define FLAGS "--grid 8 --block 64 --arg 0=zeros:8192 --pin arg0+20:u32=4000000"
#define LOAD "mad.wide.u32 %rd0, %cta, 4, %in;\nld.global.u32 %r0, [%rd0];\nmov.u32 %r1, data;\n"

static Report report_on(Arena *arena, const char *body, unsigned without) {
    Diag diag = {0};
    Subject subject = framed_subject(arena, &diag, FLAGS, arena_printf(arena, "%s%s", LOAD, body));
    CheckOptions options = check_default_options();
    options.policies.of[ASSUME_INPUTS_IN_RANGE] = POLICY_ASSUME;
    options.without = without;
    options.even_if_small = SHORTCUT_ANY_DATA;
    Report report;
    REQUIRE(check_subject(arena, &diag, &subject, &options, &report));
    return report;
}

static void assert_verdict(Arena *arena, const char *body, Verdict verdict) {
    Report exact = report_on(arena, body, SHORTCUT_ANY_DATA);
    Report report = report_on(arena, body, 0);
    ASSERT_NUMBER(report_verdict(&exact), verdict);
    ASSERT_NUMBER(report_verdict(&report), verdict);
}

TEST(one_cluster_stands_for_all_if_any_data_will_do) {
    const char *body = "setp.eq.u32 %p0, %r0, 0;\n@%p0 st.shared.u32 [%own], 1;\n@!%p0 ld.shared.u32 %r2, [slot];\n";
    body = arena_printf(arena, "@%%t0 st.shared.u32 [slot], 1;\nbar.sync 0;\n%s", body);
    assert_verdict(arena, body, VERDICT_VERIFIED);
    CU_ASSERT(report_on(arena, body, 0).coverage.steps < report_on(arena, body, SHORTCUT_ANY_DATA).coverage.steps);
}

TEST(a_race_needs_the_given_values) {
    const char *race = "@%t0 st.shared.u32 [slot], 1;\nsetp.eq.and.u32 %p0, %r0, VALUE, %t32;\n"
                       "@%p0 st.shared.u32 [slot], 2;\n";
    assert_verdict(arena, filled(arena, race, "VALUE", "4000000"), VERDICT_VIOLATION);
    assert_verdict(arena, filled(arena, race, "VALUE", "7"), VERDICT_VERIFIED);
}

TEST(nothing_is_assumed_of_the_given_values) {
    assert_verdict(arena, "add.u32 %r1, %r1, %r0;\n@%t0 st.shared.u8 [%r1], 1;\n", VERDICT_VIOLATION);
    assert_verdict(arena, "setp.ne.u32 %p0, %r0, 0;\n@%p0 trap;\n", VERDICT_INCONCLUSIVE);
}
