/* What ends a check early: bad input gives status 2, and a bound gives status 3 with what was covered. */
#include "skeleton/shortcuts.h"
#include "tests/framed.h"
#include <glib.h>
#include <sys/stat.h>

#define BARRIER_LOOP                                                                                                   \
    "mov.u32 %r0, 0; LOOP: setp.ge.u32 %p0, %r0, %n; @%p0 ret; bar.sync 0; add.u32 %r0, %r0, 1; bra LOOP;"

/* Each warp has a barrier of its own, so that all interleavings are very many. */
#define INDEPENDENT_WARPS                                                                                              \
    "mov.u32 %r0, 0; LOOP: bar.sync %warp, 32; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 8; @%p0 bra LOOP;"

static const char *saved(Arena *arena, const char *body) {
    return temp_file("k.ptx", framed_ptx(arena, "sm_90a", "", "", body));
}

/* No proof is made of a debug build, so its loops are unrolled. */
static const char *saved_for_unrolling(Arena *arena, const char *body) {
    return temp_file("k.ptx", framed_ptx(arena, "sm_90a, debug", "", "", body));
}

static void assert_inconclusive(Ran ran, const char *cause) {
    ASSERT_NUMBER(ran.status, 3);
    ASSERT_CONTAINS(ran.out, cause);
    ASSERT_CONTAINS(ran.out, "inconclusive: kernel: ");
    ASSERT_CONTAINS(ran.out, "  search: ");
}

TEST(truncated_ptx) {
    const char *whole = read_text(saved(arena, "bar.sync 0;"));
    const char *cut = temp_file("cut.ptx", arena_strndup(arena, whole, (size_t)(strstr(whole, "sync 0;") - whole)));
    assert_refused(run_with_flags(arena, "check", cut, "--block 64"), "truncated");
}

TEST(an_unknown_kernel) {
    assert_refused(run_with_flags(arena, "check", saved(arena, ""), "--block 64 --kernel gemm"), "'gemm'");
}

TEST(a_missing_launch_value) {
    const char *path = saved(arena, BARRIER_LOOP);
    assert_refused(run_with_flags(arena, "check", path, "--arg 2=1"), "--block");
    assert_refused(run_with_flags(arena, "check", path, "--block 64"), "add --arg 2=VALUE");
}

/* Checks a correct kernel with these folders as PATH. */
static Ran check_with_path(Arena *arena, const char *folders) {
    return run_program(
        (const char *[]){built_path("warpspin"), "check", saved(arena, "bar.sync 0;"), "--block", "64", NULL},
        (const char *[]){arena_printf(arena, "PATH=%s", folders), NULL});
}

TEST(a_missing_spin) { assert_refused(check_with_path(arena, temp_folder()), "'spin' is not in PATH"); }

TEST(a_spin_that_is_killed_or_does_nothing) {
    const char *scripts[] = {"#!/bin/sh\nkill -KILL $$\n", "#!/bin/sh\n"};
    for (size_t index = 0; index < LENGTH(scripts); index++) {
        REQUIRE(chmod(temp_file("spin", scripts[index]), 0700) == 0);
        assert_inconclusive(check_with_path(arena, arena_printf(arena, "%s:%s", temp_folder(), g_getenv("PATH"))),
                            "SPIN or its verifier failed");
    }
}

TEST(an_unmodelled_instruction_or_modifier) {
    const char *lines[] = {"discard.global.L2 [%out], 128;", "ld.shared.novel.u32 %r0, [data];"};
    for (size_t index = 0; index < LENGTH(lines); index++) {
        const char *path = saved(arena, lines[index]);
        size_t line = split(arena, split(arena, read_text(path), lines[index]).at[0], "\n").count;
        assert_inconclusive(run_with_flags(arena, "check", path, "--block 64"),
                            arena_printf(arena, "k.ptx:%zu: not checked: '%s' is not modelled", line,
                                         split(arena, lines[index], " ").at[0]));
    }
}

TEST(an_unmodelled_result_matters_only_if_it_steers) {
    const char *unused = "mov.u32 %r0, %smid; st.shared.u32 [%own], %r0;";
    ASSERT_NUMBER(run_with_flags(arena, "check", saved(arena, unused), "--block 64").status, 0);
    const char *steers = "mov.u32 %r0, %smid; bar.sync %r0;";
    assert_inconclusive(run_with_flags(arena, "check", saved(arena, steers), "--block 64"), "is not modelled");
}

TEST(too_many_scenarios) {
    const char *path = saved_for_unrolling(arena, BARRIER_LOOP);
    assert_inconclusive(run_with_flags(arena, "check", path, "--block 64 --arg 2=unknown:0..3 --max-scenarios 3"),
                        "3 scenarios checked and at least 1 not; raise --max-scenarios");
    ASSERT_NUMBER(run_with_flags(arena, "check", path, "--block 64 --arg 2=unknown:0..3 --max-scenarios 4").status, 0);
}

TEST(an_unbounded_trip_count) {
    assert_inconclusive(
        run_with_flags(arena, "check", saved_for_unrolling(arena, BARRIER_LOOP), "--block 64 --arg 2=unknown"),
        "--arg 2+0:u32=VALUE");
}

/* Neither of these can finish, so how fast the machine is does not matter. */
TEST(time_runs_out) {
    const char *counts = "mov.u64 %rd0, 1; LOOP: add.u64 %rd0, %rd0, 1; setp.ne.u64 %p0, %rd0, 0; @%p0 bra LOOP;"
                         "and.b64 %rd0, %rd0, 4; add.u64 %rd0, %rd0, %in; ld.global.u32 %r0, [%rd0];";
    assert_inconclusive(run_with_flags(arena, "check", saved_for_unrolling(arena, counts), "--block 32 --timeout 1"),
                        "--timeout");
    assert_inconclusive(
        run_with_flags(arena, "check", saved(arena, INDEPENDENT_WARPS), "--block 512 --search full --timeout 1"),
        "--timeout");
}

TEST(memory_runs_out) {
    assert_inconclusive(run_with_flags(arena, "check", saved_for_unrolling(arena, BARRIER_LOOP),
                                       "--block 64 --arg 2=2000000000 --memory 64"),
                        "--memory");
    assert_inconclusive(
        run_with_flags(arena, "check", saved(arena, INDEPENDENT_WARPS), "--block 512 --search full --memory 64"),
        "SPIN ran out of memory");
}

TEST(a_skeleton_of_one_scenario_does_not_pass_for_all) {
    Ran extracted = run_with_flags(arena, "extract", saved(arena, BARRIER_LOOP), "--block 64 --arg 2=unknown:0..3");
    ASSERT_NUMBER(extracted.status, 0);
    assert_inconclusive(RUN_WARPSPIN("check", temp_file("k.xml", extracted.out)), "only one of its scenarios");
}

TEST(the_clusters_that_fit_are_searched) {
    const char *race = "mov.u32 %r0, 0; again: bar.sync 0; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 50;"
                       "@%p0 bra again; st.shared.u32 [%own], %t; ld.shared.u32 %r1, [%other];";
    Subject subject = framed_subject(arena, diag, "--block 64 --grid 4000", race);
    CheckOptions options = check_default_options();
    options.memory_mib = 64;
    options.without = SHORTCUT_OUTLINE;
    Report report;
    REQUIRE(check_subject(arena, diag, &subject, &options, &report));
    ASSERT_NUMBER(report_status(&report), STATUS_VIOLATION);
    REQUIRE(report.obstacles.count == 1);
    ASSERT_CONTAINS(report.obstacles.at[0].message, "of 4000 clusters; raise --memory");
}

TEST(extraction_tells_a_limit_from_bad_input) {
    const char *many_barriers = "mov.u32 %r0, 0; again: bar.sync 0; add.u32 %r0, %r0, 1;"
                                "setp.lt.u32 %p0, %r0, 1000000; @%p0 bra again;";
    Subject subject = framed_subject(arena, diag, "--block 64", many_barriers);
    CheckOptions options = check_default_options();
    options.memory_mib = 1;
    CU_ASSERT_PTR_NULL(check_extract(arena, diag, &subject, &options));
    ASSERT_CONTAINS(diag->text, "more operations than fit in memory");
    CU_ASSERT(diag->is_limit);

    Diag bad_input = {0};
    diag_error(&bad_input, NOWHERE, "a file named 'raise --memory' is missing");
    diag_limit(&bad_input, "time ran out");
    CU_ASSERT_FALSE(bad_input.is_limit);
}
