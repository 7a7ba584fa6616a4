/* What a finding says of its cause and its cure. tests/cases/help.txt does the same for whole CUDA kernels. */
#include "reports/help.h"
#include "tests/framed.h"
#include "tests/sample_protocols.h"
#include <glib.h>

#define INIT_FULL(count) "@%t0 mbarrier.init.shared.b64 [full], " #count ";\nbar.sync 0;\n"
#define ARRIVE_FULL "mbarrier.arrive.shared.b64 _, [full];\n"
#define WAIT_FULL(label, parity)                                                                                       \
    label ": mbarrier.try_wait.parity.shared.b64 %ok, [full], " #parity ";\n@!%ok bra " label ";\n"

static const char *report_on(Arena *arena, const char *flags, const char *module, const char *body) {
    const char *ptx = temp_file("k.ptx", framed_ptx(arena, "sm_90a", "", module, body));
    return run_with_flags(arena, "check", ptx, flags).out;
}

TEST(a_hang_names_the_warp_that_returns_and_shows_no_delay) {
    const char *source = temp_file("k.cu", "__global__ void kernel(const int *enabled, int *out, int n) {\n"
                                           "if (!enabled[0]) return;\narrive();\nwait();\n");
    const char *text = report_on(
        arena, "--block 96", arena_printf(arena, ".file 1 \"%s\"", source),
        ".loc 1 1 0\n" INIT_FULL(64) "setp.eq.u32 %p0, %warp, 2; @%p0 bra WAIT;\n@%w1 bra ARRIVE;\n"
                                     ".loc 1 2 0\nld.global.u32 %r0, [%in]; setp.eq.u32 %p1, %r0, 0; @%p1 bra END;\n"
                                     ".loc 1 3 0\nARRIVE: " ARRIVE_FULL
                                     "bra END;\n.loc 1 4 0\n" WAIT_FULL("WAIT", 0) "END:\n");
    CU_ASSERT(g_str_has_prefix(text, arena_printf(arena, "%s:2: error: ", source)));
    ASSERT_CONTAINS(text, "cause: warp 0: returns here without arriving, when enabled[0] is 0");
    ASSERT_CONTAINS(text, "32 of 64 arrivals");
    ASSERT_CONTAINS(text, "help: have every counted warp reach the arrival at k.cu:3");
    CU_ASSERT_PTR_NULL(strstr(text, "delayed"));
    CU_ASSERT_PTR_NULL(strstr(text, "32 times"));
}

TEST(a_hang_blames_a_count_that_is_too_high_and_not_a_warp_of_another_role) {
    const char *text = report_on(arena, "--block 128", "",
                                 INIT_FULL(33) "@%w1 bra WAIT;\n@!%w0 bra END;\n" ARRIVE_FULL
                                               "bra END;\n" WAIT_FULL("WAIT", 0) "END:\n");
    ASSERT_CONTAINS(text, "initializes mbarrier full for 33 arrivals, but only 32 come");
    ASSERT_CONTAINS(text, "help: initialize it for 32");
}

TEST(a_hang_blames_a_round_too_few) {
    const char *text = report_on(arena, "--block 64", "",
                                 INIT_FULL(32) "@%w1 bra ONE;\n" ARRIVE_FULL "bra END;\n" WAIT_FULL("ONE", 0)
                                     WAIT_FULL("TWO", 1) "END:\n");
    ASSERT_CONTAINS(text, "cause: warp 0: arrives on mbarrier full for the last time in phase 0, and then exits");
}

TEST(a_hang_blames_bytes_that_are_never_sent) {
    const char *text = report_on(arena, "--block 32", "",
                                 INIT_FULL(1) "@%t0 mbarrier.arrive.expect_tx.shared.b64 _, [full], 272;\n"
                                              "@%t0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                                              "[data], [%in], 256, [full];\n" WAIT_FULL("WAIT", 0));
    ASSERT_CONTAINS(text, "expects 272 bytes on mbarrier full, of which 16 are never sent");
}

TEST(a_hang_names_warps_that_meet_at_different_barriers) {
    const char *text = report_on(arena, "--block 64", "", "@%w0 bar.sync 1, 64;\n@%w1 bar.sync 2, 64;\n");
    ASSERT_CONTAINS(text, "cause: warp 1: waits at barrier 2 instead, and so never arrives at barrier 1");
    ASSERT_CONTAINS(text, "help: have these warps meet at one barrier");
}

TEST(a_hang_names_the_store_that_resets_a_polled_counter) {
    const char *text =
        report_on(arena, "--block 1 --grid 2 --cooperative --arg 1=zeros:4", "",
                  "red.release.gpu.global.add.u32 [%out], 1;\n"
                  "POLL: ld.acquire.gpu.global.u32 %r0, [%out]; setp.lt.u32 %p0, %r0, 2; @%p0 bra POLL;\n"
                  "@%c0 st.relaxed.gpu.global.u32 [%out], 0;\n");
    ASSERT_CONTAINS(text, "cause: CTA 0 warp 0: overwrites flag arg1 before the poll at PTX line");
    ASSERT_CONTAINS(text, "PTX line 39: st.relaxed.gpu");
    text = report_on(arena, "--block 1 --grid 2 --cooperative --arg 1=zeros:4", "",
                     "red.release.gpu.global.add.u32 [%out], 1;\n"
                     "POLL: ld.acquire.gpu.global.u32 %r0, [%out]; setp.lt.u32 %p0, %r0, 2; @%p0 bra POLL;\n"
                     "@%c0 atom.global.exch.b32 %r1, [%out], 0;\n");
    ASSERT_CONTAINS(text, "cause: CTA 0 warp 0: overwrites flag arg1");
}

#define HANDOVER(release, acquire)                                                                                     \
    "@%c1 bra POLL;\nst.global.u32 [%in], 1;\nst." release ".global.u32 [%out], 1;\nbra END;\n"                        \
    "POLL: ld." acquire ".global.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra POLL;\n"                           \
    "ld.global.u32 %r1, [%in];\nEND:\n"
#define TWO_CTAS "--block 1 --grid 2 --cooperative --arg 1=zeros:4"

TEST(a_race_names_the_side_of_a_flag_that_is_relaxed) {
    const char *text = report_on(arena, TWO_CTAS, "", HANDOVER("relaxed.gpu", "acquire.gpu"));
    ASSERT_CONTAINS(text, "cause: CTA 0 warp 0: signals flag arg1, but is relaxed and releases nothing");
    CU_ASSERT_PTR_NULL(strstr(text, "acquires nothing"));
    text = report_on(arena, TWO_CTAS, "", HANDOVER("release.gpu", "relaxed.gpu"));
    ASSERT_CONTAINS(text, "cause: CTA 1 warp 0: waits on flag arg1, but is relaxed and acquires nothing");
    CU_ASSERT_PTR_NULL(strstr(text, "releases nothing"));
}

TEST(a_race_names_a_scope_that_is_too_narrow) {
    const char *text = report_on(arena, TWO_CTAS, "", HANDOVER("release.cta", "acquire.gpu"));
    ASSERT_CONTAINS(text, "signals flag arg1 with a scope that does not reach the other side");
    ASSERT_CONTAINS(text, "help: widen the scope at PTX line");
}

TEST(a_race_names_a_relaxed_barrier) {
    const char *text =
        report_on(arena, "--block 64", "",
                  "@%w0 st.shared.u32 [%own], %t;\nbarrier.cluster.arrive.relaxed;\nbarrier.cluster.wait;\n"
                  "@%w1 ld.shared.u32 %r0, [%other];\n");
    ASSERT_CONTAINS(text, "cause: warp 0: signals the cluster barrier, but is relaxed");
}

TEST(a_race_names_an_arrival_that_comes_too_soon) {
    Ran ran = RUN_WARPSPIN(
        "check", protocol_file(arena, "k.xml", INIT(32) ";" SYNC ";" ARRIVE ";" STORE "|" SYNC ";" WAIT ";" LOAD));
    ASSERT_CONTAINS(ran.out, "k.xml:4: error: ");
    ASSERT_CONTAINS(ran.out, "help: move this arrival after the write at PTX line 5");
}

#define RING_OF_3 ".shared .align 8 .b64 fulls[3];\n.shared .align 8 .b64 empties[3];\n"
/* Warp 0 fills twenty stages and warp 1 takes them. Each side gets its position from the count in %r1, into %r2. */
static const char *report_on_ring(Arena *arena, const char *producer_position, const char *consumer_position) {
    const char *body =
        arena_printf(arena,
                     "mov.u32 %%r8, fulls; mov.u32 %%r9, empties; setp.lt.u32 %%p0, %%t, 3;\n"
                     "mad.lo.u32 %%r4, %%t, 8, %%r8; @%%p0 mbarrier.init.shared.b64 [%%r4], 32;\n"
                     "mad.lo.u32 %%r5, %%t, 8, %%r9; @%%p0 mbarrier.init.shared.b64 [%%r5], 32;\n"
                     "bar.sync 0; mov.u32 %%r1, 0;\n"
                     "LOOP: @%%w0 %s; @%%w1 %s;\n"
                     "rem.u32 %%r3, %%r2, 3; mad.lo.u32 %%r4, %%r3, 8, %%r8; mad.lo.u32 %%r5, %%r3, 8, %%r9;\n"
                     "div.u32 %%r6, %%r2, 3; and.b32 %%r6, %%r6, 1; xor.b32 %%r7, %%r6, 1;\n"
                     " @%%w0 wait [%%r5], %%r7;\n@%%w0 mbarrier.arrive.shared.b64 _, [%%r4];\n"
                     " @%%w1 wait [%%r4], %%r6;\n@%%w1 mbarrier.arrive.shared.b64 _, [%%r5];\n"
                     "add.u32 %%r1, %%r1, 1; setp.lt.u32 %%p1, %%r1, 20; @%%p1 bra LOOP;\n",
                     producer_position, consumer_position);
    return report_on(arena, "--block 64 -v", RING_OF_3, body);
}

TEST(a_hang_names_the_side_whose_counter_wraps_within_the_ring) {
    const char *whole = "mov.u32 %r2, %r1";
    const char *narrow = "and.b32 %r2, %r1, 15";
    ASSERT_CONTAINS(report_on_ring(arena, whole, whole), "verified: ");
    const char *text = report_on_ring(arena, whole, narrow);
    ASSERT_CONTAINS(text, "cause: warp 1: goes from mbarrier fulls[0] to mbarrier fulls[0]");
    ASSERT_CONTAINS(text, "do not reset or truncate them");
    ASSERT_CONTAINS(report_on_ring(arena, narrow, whole),
                    "cause: warp 0: goes from mbarrier empties[0] to mbarrier empties[0]");
}

TEST(a_hang_names_a_first_wait_for_an_empty_stage_that_nobody_has_freed) {
    const char *text = report_on(arena, "--block 64", ".shared .align 8 .b64 freed;",
                                 "@%t0 mbarrier.init.shared.b64 [freed], 32;\n" INIT_FULL(
                                     1) " @%t0 wait [freed], 0;\n@%t0 " ARRIVE_FULL
                                        " @%w1 wait [full], 0;\n@%w1 mbarrier.arrive.shared.b64 _, [freed];\n");
    ASSERT_CONTAINS(text, "cause: warp 0: waits on mbarrier freed, on which no warp arrives");
    ASSERT_CONTAINS(text, "if this is the first wait for an empty stage");
}

#define COPY(offset)                                                                                                   \
    "@%t0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [data+" #offset "], [%in], 128, [full];\n"
#define EXPECT_128 "@%t0 mbarrier.arrive.expect_tx.shared.b64 _, [full], 128;\n"

TEST(a_reader_that_starts_with_parity_1_is_the_cause) {
    const char *text = report_on(arena, "--block 64", "",
                                 INIT_FULL(32) " @%w0 wait [full], 1;\n@%w0 ld.shared.u32 %r0, [%other];\n"
                                               "@%w1 st.shared.u32 [%own], %t;\n@%w1 " ARRIVE_FULL);
    ASSERT_CONTAINS(text, "[deadlock]\n  cause: warp 0: first waits on mbarrier full for parity 1");
    text = report_on(arena, "--block 64", "",
                     INIT_FULL(1) EXPECT_128 COPY(0) " @%t0 wait [full], 0;\n @%w1 wait [full], 1;\n"
                                                     "@%w1 ld.shared.u32 %r0, [%other];\n");
    ASSERT_CONTAINS(text, "shared memory\n  cause: warp 1: first waits on mbarrier full for parity 1");
}

TEST(a_count_that_is_too_low_is_the_cause_of_an_overrun_and_no_delay_is_shown) {
    const char *text =
        report_on(arena, "--block 96", "",
                  INIT_FULL(1) "setp.lt.u32 %p0, %warp, 2;\n@%p0 " ARRIVE_FULL " @!%p0 wait [full], 0;\n");
    ASSERT_CONTAINS(text, "cause: warp 0: initializes mbarrier full for 1 arrival, but 64 come at once");
    ASSERT_CONTAINS(text, "help: initialize it for 64");
    CU_ASSERT_PTR_NULL(strstr(text, "delayed"));
    text = report_on(arena, "--block 64", "",
                     INIT_FULL(32) "@%w0 " ARRIVE_FULL "@%w0 " ARRIVE_FULL " @%w1 wait [full], 0;\n");
    ASSERT_CONTAINS(text, "help: have the producer wait");
    CU_ASSERT_PTR_NULL(strstr(text, "at once"));
}

TEST(a_race_blames_bytes_that_are_not_expected) {
    const char *text =
        report_on(arena, "--block 64", "",
                  INIT_FULL(1) EXPECT_128 COPY(0) COPY(128) " wait [full], 0;\nld.shared.u32 %r0, [%own];\n");
    ASSERT_CONTAINS(text, "cause: warp 0: expects 128 bytes on mbarrier full in all, but 256 are sent");
    CU_ASSERT_PTR_NULL(strstr(text, "move this arrival"));
}

#define EXCHANGE(between) "st.shared.u32 [%own], %t;\n" between "ld.shared.u32 %r0, [%other];\n"

TEST(a_named_barrier_with_a_wrong_count_is_the_cause) {
    ASSERT_CONTAINS(report_on(arena, "--block 64", "", EXCHANGE("bar.sync 1, 128;\n")),
                    "counts 128 threads at barrier 1, but only 64 come");
    ASSERT_CONTAINS(report_on(arena, "--block 64", "", EXCHANGE("bar.sync 1, 32;\n")),
                    "counts 32 threads at barrier 1, but 64 come here");
}

TEST(a_race_names_a_warp_that_arrives_and_does_not_wait) {
    const char *text = report_on(arena, "--block 64", "", EXCHANGE("@%w0 bar.arrive 1, 64;\n@%w1 bar.sync 1, 64;\n"));
    ASSERT_CONTAINS(text, "cause: warp 0: arrives at barrier 1, but does not wait there");
}

TEST(a_race_names_a_thread_that_signals_for_others_too_soon) {
    const char *text = report_on(arena, "--block 64", "",
                                 INIT_FULL(1) "@%w0 st.shared.u32 [%own], %t;\n@%t0 " ARRIVE_FULL
                                              " @%w1 wait [full], 0;\n@%w1 ld.shared.u32 %r0, [%other];\n");
    ASSERT_CONTAINS(text, "in its other lanes");
    ASSERT_CONTAINS(text, "help: put a __syncwarp()");
    text = report_on(
        arena, "--block 96", "",
        INIT_FULL(1) "setp.lt.u32 %p0, %warp, 2;\n@%p0 st.shared.u32 [%own], %t;\nbar.warp.sync -1;\n@%t0 " ARRIVE_FULL
                     " @!%p0 wait [full], 0;\n@!%p0 ld.shared.u32 %r0, [data+128];\n");
    ASSERT_CONTAINS(text, "help: put a barrier of the warps that make the access before this signal");
}

#define SMALL_COPY "cp.async.ca.shared.global [%own], [%in], 4;\n"

TEST(a_race_names_a_barrier_before_the_wait_and_a_copy_in_no_group) {
    const char *text = report_on(arena, "--block 32", "",
                                 SMALL_COPY "cp.async.commit_group;\nbar.sync 0;\ncp.async.wait_group 0;\n"
                                            "ld.shared.u32 %r0, [data];\n");
    ASSERT_CONTAINS(text, "help: put a barrier after the cp.async.wait_group");
    text = report_on(arena, "--block 32", "", SMALL_COPY "cp.async.wait_group 0;\nld.shared.u32 %r0, [%own];\n");
    ASSERT_CONTAINS(text, "waits only for committed groups");
}

TEST(a_cta_that_exits_before_its_own_copy_needs_no_cluster_barrier) {
    ASSERT_CONTAINS(report_on(arena, "--block 32", "", INIT_FULL(1) EXPECT_128 COPY(0)),
                    "help: wait for mbarrier full, which tells of the end of the write");
    ASSERT_CONTAINS(report_on(arena, "--block 32", "", SMALL_COPY),
                    "to a group, and wait for it with cp.async.wait_group");
}

TEST(a_line_that_races_with_itself_is_to_be_split_or_made_atomic) {
    const char *text = report_on(arena, "--block 64", ".file 1 \"k.cu\"",
                                 ".loc 1 1 0\nst.shared.u32 [%own], %t;\nbar.sync 0;\n"
                                 ".loc 1 2 0\nld.shared.u32 %r0, [%other];\nst.shared.u32 [%own], %r0;\n");
    ASSERT_CONTAINS(text, "help: split this line, and put a barrier");
}

TEST(a_trap_after_a_failed_test_names_its_cure) {
    const char *text = report_on(
        arena, "--block 32 -v", "",
        INIT_FULL(1) EXPECT_128 COPY(0) "mbarrier.test_wait.parity.shared.b64 %ok, [full], 0;\n@!%ok trap;\n");
    ASSERT_CONTAINS(text, "wait in a loop until the test passes");
    text = report_on(arena, "--block 32 -v", "", "trap;\n");
    ASSERT_CONTAINS(text, "fails an assert under this launch\n");
}

TEST(help_names_tiles_that_come_in_falling_order) {
    Finding finding = {.kind = KIND_OUT_OF_BOUNDS};
    VEC_PUSH(arena, finding.inputs, "try_cancel number 2 of CTA 0 wins cluster 10");
    VEC_PUSH(arena, finding.inputs, "try_cancel number 1 of CTA 0 wins cluster 9");
    VEC_PUSH(arena, finding.inputs, "try_cancel number 3 of CTA 1 wins cluster 4");
    CU_ASSERT_PTR_NULL(help_for_input(arena, &finding));
    VEC_PUSH(arena, finding.inputs, "try_cancel number 3 of CTA 0 wins cluster 5");
    ASSERT_CONTAINS(help_for_input(arena, &finding), "carry no cursor over from the last; otherwise bound");
}

TEST(the_tensor_map_warning_shows_its_wait_and_a_cure) {
    Ran ran =
        RUN_WARPSPIN("check", "examples/grouped_gemm/group_wait.ptx", "--launch", "examples/grouped_gemm/launch.xml");
    ASSERT_CONTAINS(ran.out, "a tensor map changes after a wait that does not cover the loads");
    ASSERT_CONTAINS(ran.out, "cause: load_groups (warp 0): waits for bulk groups");
    ASSERT_CONTAINS(ran.out, "help: wait for ring 1 full[");
    CU_ASSERT_PTR_NULL(strstr(ran.out, "only if"));
}

TEST(every_kind_and_assumption_is_explained) {
    for (FindingKind kind = 0; kind < KIND_COUNT; kind++) {
        ASSERT_CONTAINS(kind_manual(arena, kind), kind_summary(kind));
        CU_ASSERT(strlen(kind_remedy(kind)) > 0);
    }
    /* One that can give a warning or an error by default needs a cure. */
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        if (assumption_info(assumption)->policy != POLICY_ASSUME) CU_ASSERT_PTR_NOT_NULL(assumption_remedy(assumption));
    ASSERT_CONTAINS(RUN_WARPSPIN("explain", "deadlock").out, "Some warps wait for ever");
    ASSERT_CONTAINS(RUN_WARPSPIN("explain", "A17").out, "To do without it, wait for the loads' mbarriers");
    assert_refused(RUN_WARPSPIN("explain", "dedlock"), "did you mean 'deadlock'?");
}

TEST(a_line_has_run_if_any_copy_of_it_has) {
    const char *text = report_on(
        arena, "--block 32 --arg 2=0",
        ".file 1 \"k.cu\"\n.file 2 \"/x/include/cutlass/arch/barrier.h\"\n.section .debug_str {\n$f:\n.b8 102, 0\n}",
        "setp.ne.u32 %p0, %n, 0;\n.loc 1 5 0\n.loc 2 7 0, function_name $f, inlined_at 1 5 0\nbar.sync 0;\n"
        "@!%p0 bra END;\n.loc 2 9 0, function_name $f, inlined_at 1 5 0\nbar.sync 0;\n.loc 1 6 0\nbar.sync 1;\nEND:\n");
    ASSERT_CONTAINS(text, "never ran: bar.sync at k.cu:6");
    CU_ASSERT_PTR_NULL(strstr(text, "k.cu:5"));
}
