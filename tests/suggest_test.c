#include "review/sinking.h"
#include "tests/framed.h"
#include "tests/sample_protocols.h"
#include <jansson.h>
#include <string.h>

#define COPY "cp.async shape='0' address='0'; cp.async.commit_group"
#define ALLOCATE "tcgen05.alloc column='0' columns='32'"
#define CLUSTER_SYNC "bar.arrive id='16' threads='0'; bar.wait id='16'"

static Ran advise(Arena *arena, const char *ops) { return RUN_WARPSPIN("suggest", protocol_file(arena, "k.xml", ops)); }

static void assert_first_fix(Arena *arena, const char *ops, const char *edits) {
    Ran ran = advise(arena, ops);
    ASSERT_NUMBER(ran.status, 0);
    const char *second = strstr(ran.out, "fix 2");
    ASSERT_CONTAINS(second ? arena_strndup(arena, ran.out, (size_t)(second - ran.out)) : ran.out, edits);
}

static void assert_no_fix(Ran ran, const char *reason) {
    ASSERT_NUMBER(ran.status, 1);
    CU_ASSERT_PTR_NULL(strstr(ran.out, "fix 1"));
    ASSERT_CONTAINS(ran.out, reason);
}

TEST(mends_both_errors_of_the_ssd_example) {
    Ran ran = RUN_WARPSPIN("suggest", SSD(four_frees), SSD_LAUNCH, "--format", "json");
    ASSERT_NUMBER(ran.status, 0);
    json_auto_t *document = json_loads(ran.out, 0, NULL);
    const char *alone = NULL, *giver = NULL, *arrival = NULL, *wait = NULL;
    int waits = 0;
    REQUIRE(json_unpack(document, "{s[{si s[{ss} {ss ss} {ss}!]}]}", "fixes", "waits", &waits, "edits", "what", &alone,
                        "who", &giver, "what", &arrival, "what", &wait) == 0);
    ASSERT_NUMBER(waits, 1);
    ASSERT_TEXT(alone, "leave this to warp 8 alone");
    ASSERT_TEXT(giver, "read_chunks (warps 4-7)");
    ASSERT_CONTAINS(arrival, "add bar.arrive 3, 160");
    ASSERT_TEXT(wait, "add bar.sync 3, 160 before this line");
}

TEST(moves_a_release_before_it_adds_a_wait) {
    assert_first_fix(arena, INIT(32) ";" SYNC ";" ARRIVE ";" STORE "|" SYNC ";" WAIT ";" LOAD,
                     "with 0 new or longer waits in a CTA:\n  warp 0: move this arrival to after PTX 5\n    PTX 4\n");
}

TEST(makes_an_arrival_release) {
    assert_first_fix(arena, INIT(32) ";" SYNC ";" STORE ";" ARRIVE " order='relaxed' |" SYNC ";" WAIT ";" LOAD,
                     "make this .release.cta\n    PTX 5\n");
}

TEST(adds_a_missing_wait) {
    assert_first_fix(arena,
                     INIT(1) ";" SYNC "; tcgen05.mma shape='0' address='0' lanes='0';"
                             "tcgen05.commit address='512' arrivals='1' lanes='0';" WAIT "|" SYNC ";" STORE,
                     "warp 1: add a wait on mbarrier 0x200");
}

TEST(lowers_a_group_depth) {
    assert_first_fix(arena, COPY "; cp.async.wait_group pending='1';" LOAD, "leave 0 groups pending here, not 1");
}

TEST(syncs_the_lanes_of_a_warp) {
    assert_first_fix(arena, STORE "; ld shape='0' address='4'", "add __syncwarp() before this line\n    PTX 2\n");
}

TEST(adds_a_proxy_fence) {
    assert_first_fix(arena,
                     STORE "; bar.warp.sync; cp.async.bulk.source shape='0' address='0' lanes='0';"
                           "cp.async.bulk.commit_group; cp.async.bulk.wait_group pending='0'",
                     "add fence.proxy.async after this line\n    PTX 1\n");
}

TEST(commits_instead_of_arriving) {
    assert_first_fix(arena,
                     INIT(1) ";" SYNC "; tcgen05.mma shape='0' address='0' lanes='0';"
                             "mbarrier.arrive address='512' arrivals='1' lanes='0' |" SYNC ";" WAIT ";" STORE,
                     "replace this arrival with a tcgen05.commit");
}

TEST(keeps_a_cta_alive_for_its_peer) {
    assert_first_fix(arena, CLUSTER_SYNC "#" CLUSTER_SYNC ";" LOAD " cta='0'",
                     "add a cluster sync once, as the last step");
}

TEST(frees_a_leak) { assert_first_fix(arena, ALLOCATE, "free this allocation on every path"); }

TEST(corrects_an_arrival_count) {
    assert_first_fix(arena, INIT(64) ";" SYNC ";" ARRIVE "|" SYNC ";" WAIT, "expect 32 arrivals, not 64");
}

TEST(blocks_at_a_barrier_that_is_used_twice) {
    assert_first_fix(arena,
                     "bar.arrive id='1' threads='64'; bar.arrive id='1' threads='64'; bar.wait id='1' |"
                     "bar.arrive id='1' threads='64'; bar.wait id='1'; bar.arrive id='1' threads='64'; bar.wait id='1'",
                     "replace this bar.arrive with a bar.sync\n    PTX 1\n");
}

TEST(reuses_an_id_when_none_is_free) {
    const char *all = SYNC;
    for (int id = 1; id < 16; id++)
        all = arena_printf(arena, "%s; 9: bar.arrive id='%d' threads='64'; 9: bar.wait id='%d'", all, id, id);
    assert_first_fix(arena, arena_printf(arena, "%s; 60:" STORE "| %s; 61:" LOAD, all, all), "(a reused id)");
}

TEST(says_when_an_edit_belongs_outside_a_loop) {
    Ran ran = advise(arena, STORE "| 9:" LOAD "; 9:" LOAD);
    ASSERT_CONTAINS(ran.out, "add bar.sync 1, 64 before this line, outside any loop");
}

TEST(claims_nothing_behind_a_hang) {
    assert_no_fix(advise(arena, INIT(64) ";" SYNC ";" ARRIVE "|" SYNC ";" WAIT " flags='stuck'"),
                  "no edit can be verified, because the run hangs at PTX 7");
}

/* A barrier that put the poll first would order everything, and hang. */
TEST(never_puts_a_poll_before_its_flag) {
    assert_no_fix(advise(arena, STORE " time='1'; flag address='256' space='shared' bytes='4' mode='write' lanes='0' |"
                                      "flag address='256' space='shared' bytes='4' flags='spinning' time='9';" LOAD),
                  "nothing was verified");
}

#define FLAG_HANDOVER(fence)                                                                                           \
    "@%c1 bra POLL;\nst.global.u32 [%in], 1;\n" fence "st.volatile.global.u32 [%out], 1;\nbra END;\n"                  \
    "POLL: ld.volatile.global.u32 %r0, [%out];\nsetp.eq.u32 %p0, %r0, 0; @%p0 bra POLL;\n"                             \
    "ld.global.u32 %r1, [%in];\nEND:\n"

static Ran advise_on_ptx(Arena *arena, const char *flags, const char *body) {
    return run_with_flags(arena, "suggest", temp_file("k.ptx", framed_ptx(arena, "sm_90a", "", "", body)), flags);
}

TEST(fences_both_sides_of_a_flag_and_no_more) {
    const char *flags = "--block 1 --grid 2 --cooperative --arg 1=zeros:4";
    Ran ran = advise_on_ptx(arena, flags, FLAG_HANDOVER(""));
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "add __threadfence() before this line\n    PTX 39\n  warp 0: add __threadfence() after "
                             "this line\n    PTX 41\n");
    ran = advise_on_ptx(arena, flags, FLAG_HANDOVER("fence.acq_rel.gpu; "));
    ASSERT_CONTAINS(ran.out, "in a CTA:\n  warp 0: add __threadfence() after this line\n    PTX 41\n\n");
}

/* With this in the kernel, only the PTX can verify an edit. */
#define ACTS_ON_A_TEST                                                                                                 \
    "@%t0 mbarrier.init.shared.b64 [full], 1;\n"                                                                       \
    "@%t0 mbarrier.test_wait.parity.shared.b64 %p0, [full], 0;\n@%p0 st.global.u32 [%out], 1;\n"

TEST(puts_a_barrier_ahead_of_a_branch_that_only_some_warps_take) {
    Ran ran = advise_on_ptx(
        arena, "--block 128",
        "@%w1 st.shared.u32 [%own], %t;\n@!%w0 bra END;\nld.volatile.shared.u32 %r0, [%other];\nEND:\n" ACTS_ON_A_TEST);
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "every warp: add __syncthreads() before the branch that leads to this line");
}

TEST(drains_the_loads_of_a_tensor_map) {
    Ran ran = RUN_WARPSPIN("suggest", "examples/grouped_gemm/group_wait.ptx", "--launch",
                           "examples/grouped_gemm/launch.xml", "--no-assume", "A17");
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "add a wait on the mbarrier of each load that may be in flight");
}

TEST(mends_one_error_while_another_stays) {
    Ran ran = advise_on_ptx(arena, "--block 64",
                            "st.shared.u32 [%own], %t;\nld.volatile.shared.u32 %r0, [%other];\n"
                            "st.global.u32 [%out], %t;\n");
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_CONTAINS(ran.out, "partial fix 1, ");
    ASSERT_CONTAINS(ran.out, "of the same shared memory\" at PTX");
    ASSERT_CONTAINS(ran.out, "add __syncthreads()");
    CU_ASSERT_PTR_NULL(strstr(ran.out, "fix 2"));
}

TEST(a_verified_kernel_needs_nothing) {
    Ran ran = advise(arena, STORE ";" SYNC "|" SYNC ";" LOAD);
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "verified: k: no error\n\nchecked:");
}

/* Each value of n has its own race. */
TEST(a_fix_holds_in_every_scenario) {
    const char *ptx = temp_file("k.ptx", ".version 8.0\n.target sm_90\n.address_size 64\n"
                                         ".visible .entry k(.param .u32 n) {\n"
                                         ".reg .pred %p; .reg .b32 %n, %t, %own, %v; .shared .align 4 .b8 words[256];\n"
                                         "ld.param.u32 %n, [n]; mov.u32 %t, %tid.x; mov.u32 %own, words;\n"
                                         "mad.lo.u32 %own, %t, 4, %own; setp.eq.u32 %p, %n, 0; @%p bra OTHER;\n"
                                         "bar.sync 0;\nst.shared.u32 [%own], %t;\nld.volatile.shared.u32 %v, [words];\n"
                                         "ret;\nOTHER:\n"
                                         "bar.sync 0;\nst.shared.u32 [%own], %t;\nld.volatile.shared.u32 %v, [words];\n"
                                         "ret;\n}\n");
    Ran ran = RUN_WARPSPIN("suggest", ptx, "--block", "64", "--arg", "0=unknown", "--format", "json");
    ASSERT_NUMBER(ran.status, 0);
    json_auto_t *document = json_loads(ran.out, 0, NULL);
    int scenarios = 0, first = 0, second = 0;
    REQUIRE(json_unpack(document, "{si s[{s[{si} {si}!]}]}", "scenarios", &scenarios, "fixes", "edits", "ptx_line",
                        &first, "ptx_line", &second) == 0);
    ASSERT_NUMBER(scenarios, 2);
    CU_ASSERT((first < 12) != (second < 12));
}

TEST(puts_a_barrier_outside_the_branches_that_only_some_lanes_take) {
    Ran ran =
        advise_on_ptx(arena, "--block 64",
                      "setp.ne.u32 %p1, %lane, 0; @%p1 bra SKIP;\nst.shared.u32 [%own], %t;\nSKIP:\n"
                      "@%t1 bra END;\n@%p1 bra END;\nld.volatile.shared.u32 %r0, [%other];\nEND:\n" ACTS_ON_A_TEST);
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "add __syncthreads() after the end of the branch that holds this line");
    ASSERT_CONTAINS(ran.out, "add __syncthreads() before the branches that lead to this line, 2 levels out");
}

#define LOCKED(unlock, store)                                                                                          \
    "L: atom.acquire.gpu.global.cas.b32 %r0, [%out], 0, 1;\nsetp.ne.u32 %p0, %r0, 0; @%p0 bra L;\n" unlock "\n" store  \
    "\n"

TEST(moves_the_release_of_a_lock_behind_a_late_store) {
    const char *flags = "--block 1 --grid 2 --cooperative --arg 1=zeros:4";
    Ran ran = advise_on_ptx(arena, flags,
                            LOCKED("atom.release.gpu.global.exch.b32 %r1, [%out], 0;", "st.global.u32 [%in], %cta;"));
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "move this release to after PTX 40\n    PTX 39\n");
}

TEST(an_instruction_sinks_past_no_branch_and_no_use_of_its_registers) {
    static const struct {
        const char *between;
        bool sinks;
    } cases[] = {
        {"add.u32 %r2, %r0, 1;", true}, {"st.shared.u32 [%r0], %t;", true},  {"add.u32 %r2, %r1, 1;", false},
        {"mov.u32 %r0, 1;", false},     {"mov.b64 {%r2, %r0}, %in;", false}, {"setp.eq.u32 %p0, %t, 0;", false},
        {"@%w0 ret;", false},           {"INTO: mov.u32 %r2, 1;", false}};
    for (size_t index = 0; index < LENGTH(cases); index++) {
        const char *between = cases[index].between;
        const char *body = arena_printf(arena, "@%%p0 atom.global.exch.b32 %%r1, [%%out], %%r0;\n%s\nmembar.gl;\n%s",
                                        between, strstr(between, "INTO") ? "@%w0 bra INTO;" : "");
        const PtxFunction *kernel = framed_subject(arena, diag, "--block 1", body).kernel;
        REQUIRE(kernel);
        size_t from = 0;
        while (!strstr(kernel->body.at[from].site.opcode, "atom")) from++;
        ASSERT_NUMBER(can_sink(kernel, from, from + 2), cases[index].sinks);
    }
}

TEST(gives_a_syncwarp_the_mask_of_the_others) {
    Ran ran = advise_on_ptx(arena, "--block 32",
                            "setp.gt.u32 %p0, %t, 15; or.pred %p0, %p0, %t0; @%p0 bra OTHER;\nbar.warp.sync "
                            "0xfffffffe;\nbra END;\nOTHER: bar.warp.sync -1;\nEND:\n"
                            "bar.sync 0;\n");
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "give this __syncwarp() the mask of the whole warp\n    PTX 38\n");
}
