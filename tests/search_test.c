/* The ways to search one model: ready-made or from its text, shared out, as a swarm, or from the cache. */
#include "tests/framed.h"
#include "tests/random_protocol.h"
#include <glib.h>
#include <glob.h>
#include <sys/stat.h>

#define SSD_FLAGS "--block", "384", "--arg", "2=3"

static const char *without_counts(Arena *arena, const char *report) {
    g_autoptr(GRegex) counts = g_regex_new("\\d+ transitions", 0, 0, NULL);
    g_autofree char *rest = g_regex_replace_literal(counts, report, -1, 0, "", 0, NULL);
    return arena_strdup(arena, rest);
}

/* A PATH whose spin claims another version, and so gets every model as text. It logs each translation. */
static const char *with_another_spin(Arena *arena) {
    g_autofree char *spin = g_find_program_in_path("spin");
    const char *script =
        arena_printf(arena, "#!/bin/sh\n[ \"$1\" = -V ] && exec echo other\necho >>'%s'\nexec '%s' \"$@\"\n",
                     temp_path("log"), spin);
    REQUIRE(chmod(temp_file("bin/spin", script), 0700) == 0);
    return arena_printf(arena, "PATH=%s:%s", temp_path("bin"), g_getenv("PATH"));
}

static void assert_same_from_text(Arena *arena, const char *const *argv) {
    const char *setting = with_another_spin(arena);
    temp_file("log", "");
    Ran ready = run_program(argv, NULL), translated = run_program(argv, (const char *[]){setting, NULL});
    ASSERT_CONTAINS(read_text(temp_path("log")), "\n");
    ASSERT_NUMBER(translated.status, ready.status);
    ASSERT_TEXT(without_counts(arena, translated.out), without_counts(arena, ready.out));
}
#define ASSERT_SAME_FROM_TEXT(...)                                                                                     \
    assert_same_from_text(arena, (const char *[]){built_path("warpspin"), "check", "--no-cache", __VA_ARGS__, NULL})

TEST(a_listing_and_its_text_give_one_report) {
    ASSERT_SAME_FROM_TEXT("examples/ssd/four_frees.ptx", SSD_FLAGS);
    ASSERT_SAME_FROM_TEXT("examples/grouped_gemm/group_wait.ptx", "--launch", "examples/grouped_gemm/launch.xml");
    for (unsigned seed = 1; seed <= 8; seed++) {
        Protocol protocol = random_protocol(seed);
        g_autofree char *ptx = protocol_ptx(&protocol);
        ASSERT_SAME_FROM_TEXT(temp_file(arena_printf(arena, "%u.ptx", seed), ptx), "--block",
                              arena_printf(arena, "%d", WARP_SIZE * protocol.warps), "--arg", "2=zeros:8");
    }
}

/* Only round %n lacks the barrier between its write and its read. */
#define LATE_RACE                                                                                                      \
    "mov.u32 %r0, 0; LOOP: @%w0 st.shared.u32 [%own], %t; setp.ne.u32 %p1, %r0, %n; @%p1 bar.sync 0;"                  \
    "@%w1 ld.shared.u32 %r1, [%other]; bar.sync 0; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 600; @%p0 bra LOOP;"

static const char *late_race(Arena *arena) {
    return temp_file("k.ptx", framed_ptx(arena, "sm_90a", "", "", LATE_RACE));
}

TEST(jobs_leave_no_segment_out) {
    Ran ran = run_with_flags(arena, "check", late_race(arena), "--block 64 --arg 2=590..599 --jobs 30 --format junit");
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_NUMBER(split(arena, ran.out, "<failure").count - 1, 10);
    ASSERT_NUMBER(run_with_flags(arena, "check", late_race(arena), "--block 64 --arg 2=600 --jobs 3").status, 0);
}

TEST(a_swarm_finds_bugs_and_never_verifies) {
    ASSERT_CONTAINS(
        RUN_WARPSPIN("check", "examples/ssd/early_free.ptx", SSD_FLAGS, "--search", "swarm", "--jobs", "1").out,
        "[tmem_use_after_dealloc]");
    const char *safe = temp_file(
        "safe.ptx", framed_ptx(arena, "sm_90a", "", "",
                               "@%w0 st.shared.u32 [%own], %t; bar.sync 0; @%w1 ld.shared.u32 %r1, [%other];"));
    Ran ran = run_with_flags(arena, "check", safe, "--block 64 --search swarm --jobs 2 --memory 256");
    ASSERT_NUMBER(ran.status, 3);
    ASSERT_CONTAINS(ran.out, "a swarm search can find a bug but cannot rule one out");
}

static Ran check_cached(Arena *arena, const char *path, const char *spin_setting) {
    const char *cache = arena_printf(arena, "XDG_CACHE_HOME=%s", temp_path("cache"));
    return run_program(
        (const char *[]){built_path("warpspin"), "check", path, "--block", "64", "--arg", "2=7", "--jobs", "1", NULL},
        (const char *[]){cache, spin_setting, NULL});
}

TEST(the_cache_outlasts_a_change_of_arithmetic_but_not_damage) {
    const char *path = late_race(arena), *spin = with_another_spin(arena), *log = temp_file("log", "");
    Ran first = check_cached(arena, path, NULL);
    ASSERT_NUMBER(first.status, 1);
    const char *changed =
        temp_file("changed.ptx", framed_ptx(arena, "sm_90a", "", "", "mul.f32 %f0, %f1, %f2;\n" LATE_RACE));
    ASSERT_NUMBER(check_cached(arena, changed, spin).status, 1);
    ASSERT_TEXT(read_text(log), "");

    glob_t entries = {0};
    glob(temp_path("cache/warpspin/searches/*"), 0, NULL, &entries);
    size_t count = entries.gl_pathc;
    const char *entry = count ? arena_strdup(arena, entries.gl_pathv[0]) : "";
    globfree(&entries);
    REQUIRE(count == 1);
    const char *head = split(arena, read_text(entry), "violation").at[0];
    REQUIRE(g_file_set_contents(entry, arena_printf(arena, "%sState-vector 1 byte, depth reached 1, errors: 0\n", head),
                                -1, NULL));
    ASSERT_TEXT(check_cached(arena, path, NULL).out, first.out);
}
