/* Spins on flags, in printed models and in skeletons' files. Neither has values, so each says what a spin awaits. */
#include "tests/stock_spin.h"

#define TWO_WARPS "--block 64"
#define PAYLOAD "@%t0 st.shared.u32 [data], 7;\n"
#define CLEAR "@%t0 st.shared.u32 [slot], 0; bar.sync 0;\n"
#define SET(value) "@%t0 st.release.cta.shared.u32 [slot], " value ";\n"
#define POLL "ld.acquire.cta.shared.u32 %r0, [slot];"
#define SPIN_WHILE(test, value) "@!%t32 ret; S: " POLL "setp." test ".u32 %p0, %r0, " value "; @%p0 bra S;\n"
#define USE "ld.shared.u32 %r1, [data];"
#define HANDOFF CLEAR PAYLOAD SET("1") SPIN_WHILE("ne", "1") USE
#define RESET "@%t0 st.volatile.shared.u32 [slot], 0;\nbar.sync 0;\n" SET("1") SPIN_WHILE("eq", "0")

static const char *model_of(Arena *arena, const char *body) { return framed_model(arena, "sm_90a", TWO_WARPS, body); }

static void assert_only_polls(Arena *arena, const char *body) {
    const char *model = model_of(arena, body);
    ASSERT_CONTAINS(model, " polls(");
    CU_ASSERT_PTR_NULL(strstr(model, " awaits("));
    assert_outcome(arena, model, "inconclusive");
}

TEST(a_model_of_a_handoff_verifies) {
    const char *model = model_of(arena, HANDOFF);
    ASSERT_CONTAINS(model, " awaits(");
    assert_outcome(arena, model, "verified");
    ASSERT_TEXT(stock_outcome_with(arena, model, "-DFULL"), "verified");
}

TEST(edits_of_a_handoff_get_their_verdicts) {
    const char *model = model_of(arena, HANDOFF);
    assert_outcome(arena, edited(arena, model, "^.* sets\\(.*\n", ""), "deadlock");
    assert_outcome(arena, edited(arena, model, " release\\(", " relaxed("), "shared_race");
    assert_outcome(arena, edited(arena, model, "^( *st\\(data.*\n)(.* sets\\(.*\n)", "\\2\\1"), "shared_race");
}

TEST(a_spin_awaits_only_the_write_after_a_reset) {
    const char *model = model_of(arena, RESET);
    assert_outcome(arena, model, "verified");
    /* The flag's first value could be any. */
    model = edited(arena, model, "^ *bar_sync.*\n(.* sets\\()", "\\1");
    assert_outcome(arena, edited(arena, model, "^ *bar_sync.*\n", ""), "inconclusive");
}

TEST(a_model_of_two_warps_that_take_turns_verifies) {
    const char *body =
        "@%t0 st.shared.v2.u32 [slot], {0, 0}; bar.sync 0; @%t0 bra GO; @!%t32 ret;\n"
        "GO: mov.u32 %r2, %warp; mov.u32 %r4, slot; mad.lo.u32 %r4, %warp, 4, %r4; xor.b32 %r5, %r4, 4;\n"
        "ROUND: add.u32 %r3, %r2, 1; S: ld.acquire.cta.shared.u32 %r0, [%r4];"
        "setp.eq.u32 %p0, %r0, %r2; @%p0 bra MINE; nanosleep.u32 20; bra S;\n"
        "MINE: st.shared.u32 [data], %t;\nst.release.cta.shared.u32 [%r5], %r3;\n"
        "add.u32 %r2, %r2, 2; setp.lt.u32 %p1, %r2, 6; @%p1 bra ROUND;";
    assert_outcome(arena, model_of(arena, body), "verified");
}

#define ADD(amount) "@%t0 red.release.cta.shared.add.u32 [slot], " amount ";\n"

TEST(a_spin_can_await_an_exact_sum) {
    assert_outcome(arena, model_of(arena, CLEAR ADD("1") PAYLOAD ADD("1") SPIN_WHILE("ne", "2") USE), "verified");
}

TEST(a_spin_that_an_earlier_value_ends_does_not_block) {
    assert_only_polls(arena, CLEAR SET("1") PAYLOAD SET("2") SPIN_WHILE("eq", "0") USE);
    assert_only_polls(arena, CLEAR SET("1") PAYLOAD SET("1") SPIN_WHILE("ne", "1") USE);
    assert_only_polls(arena, CLEAR ADD("1") PAYLOAD ADD("1") SPIN_WHILE("eq", "0") USE);
}

TEST(a_value_from_before_the_rejected_one_may_end_a_spin) {
    assert_outcome(arena, model_of(arena, CLEAR SET("1") SET("0") PAYLOAD SET("1") SPIN_WHILE("ne", "1") USE),
                   "inconclusive");
}

TEST(a_spin_that_can_give_up_does_not_block) {
    assert_only_polls(arena, CLEAR PAYLOAD SET("1") "@!%t32 ret; mov.u32 %r2, 0; S: " POLL "add.u32 %r2, %r2, 1;"
                                                    "setp.eq.u32 %p0, %r0, 0; setp.lt.and.u32 %p0, %r2, 3, %p0;"
                                                    "@%p0 bra S;" USE);
}

TEST(a_spin_may_miss_a_value_that_is_overwritten) {
    const char *model = edited(arena, model_of(arena, HANDOFF), "^.* sets\\(.*\n", "\\0\\0");
    assert_outcome(arena, model, "inconclusive");
}

static void assert_hangs_without_the_release(Arena *arena, const char *body) {
    const char *ptx = temp_file("k.ptx", framed_ptx(arena, "sm_90a", TWO_WARPS, "", body));
    const char *skeleton = run_with_flags(arena, "extract", ptx, TWO_WARPS).out;
    ASSERT_CONTAINS(RUN_WARPSPIN("check", temp_file("k.xml", skeleton)).out, "verified: ");
    skeleton = edited(arena, skeleton, "^.*<flag .*order=\"release\".*\n", "");
    ASSERT_CONTAINS(RUN_WARPSPIN("check", temp_file("k.xml", skeleton)).out, "[deadlock]");
}

TEST(a_skeleton_hangs_if_the_awaited_write_is_deleted) {
    assert_hangs_without_the_release(arena, RESET);
    assert_hangs_without_the_release(arena, CLEAR SET("1") SPIN_WHILE("ne", "1"));
}
