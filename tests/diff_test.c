#include "tests/framed.h"
#include "tests/sample_protocols.h"
#include <jansson.h>

#define HANDOVER(first_warp) INIT(32) ";" SYNC ";" first_warp "|" SYNC ";" WAIT ";" LOAD
#define SAFE HANDOVER(STORE ";" ARRIVE)
#define RACY HANDOVER(ARRIVE ";" STORE)

static Ran compare(Arena *arena, const char *old, const char *new) {
    return RUN_WARPSPIN("diff", protocol_file(arena, "old.xml", old), protocol_file(arena, "new.xml", new));
}

TEST(tells_the_fix_of_the_ssd_example) {
    Ran ran = RUN_WARPSPIN("diff", SSD(four_frees), SSD(fixed), SSD_LAUNCH);
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "violation -> verified: ssd: 0 introduced, 2 fixed, 0 remaining");
    ASSERT_CONTAINS(ran.out, "read_chunks (warps 4-7): now arrive at barrier 1 with 256 threads, reusing the barrier");
    ASSERT_CONTAINS(ran.out, "read_chunks (warps 8-11): now wait at barrier 1 with 256 threads");
    ASSERT_CONTAINS(ran.out, "no longer free 512 TMEM columns, which leaves that to 1 warp instead of 4: warp 8");
}

TEST(json_indexes_the_findings_of_both_checks) {
    Ran ran = RUN_WARPSPIN("diff", SSD(four_frees), SSD(early_free), SSD_LAUNCH, "--format", "json");
    ASSERT_NUMBER(ran.status, 0);
    json_auto_t *document = json_loads(ran.out, 0, NULL);
    json_t *old = NULL;
    const char *verdict = NULL, *change = NULL;
    int fixed = -1, remaining = -1;
    REQUIRE(json_unpack(document, "{ss s[{s[!] s[i!] s[i!] s[{ss}] s{so}}]}", "verdict", &verdict, "launches",
                        "introduced", "fixed", &fixed, "remaining", &remaining, "changes", "change", &change, "old",
                        "findings", &old) == 0);
    ASSERT_TEXT(verdict, "accepted");
    ASSERT_TEXT(change, "removed");
    ASSERT_TEXT(json_string_value(json_object_get(json_array_get(old, (size_t)fixed), "kind")),
                "tmem_multiple_dealloc");
    ASSERT_NUMBER(remaining, 0);
}

TEST(an_introduced_error_fails_and_comes_with_its_schedule) {
    Ran ran = compare(arena, SAFE, RACY);
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_CONTAINS(ran.out, "1 introduced, 0 fixed, 0 remaining");
    ASSERT_CONTAINS(ran.out, "warp 0: gives mbarrier 0x200 32 arrivals at another point, now after PTX 2");
    ASSERT_CONTAINS(ran.out, "schedule:");
    ran = RUN_WARPSPIN("diff", temp_path("old.xml"), temp_path("new.xml"), "--format", "markdown");
    ASSERT_CONTAINS(ran.out, "### introduced\n\n- error: nothing orders");
    ASSERT_CONTAINS(ran.out, "`[shared_race]`");
    ASSERT_CONTAINS(ran.out, "```mermaid");
}

TEST(shifted_lines_change_nothing) {
    Ran ran = compare(arena, RACY, "converge; converge;" RACY);
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "0 introduced, 0 fixed, 1 remaining");
    ASSERT_CONTAINS(ran.out, "no change found");
}

TEST(an_old_race_does_not_excuse_another) {
    Ran ran = compare(arena, STORE "|" LOAD, "8: st shape='0' address='128' | 9: ld shape='0' address='128'");
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_CONTAINS(ran.out, "1 introduced, 1 fixed, 0 remaining");
}

/* Two phases that store and load the same bytes. */
#define FIRST_RACES STORE ";" SYNC ";" STORE ";" SYNC "|" LOAD ";" SYNC ";" SYNC ";" LOAD
#define SECOND_RACES STORE ";" SYNC ";" SYNC ";" STORE "|" SYNC ";" LOAD ";" SYNC ";" LOAD

TEST(a_race_in_another_phase_is_another_race) {
    Ran ran = compare(arena, FIRST_RACES, SECOND_RACES);
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_CONTAINS(ran.out, "1 introduced, 1 fixed, 0 remaining");
}

TEST(equal_line_numbers_alone_pair_nothing) {
    Ran ran = compare(arena, "50:" STORE ";" SYNC ";" STORE "| 60:" LOAD ";" SYNC,
                      STORE ";" SYNC "; 50:" STORE "|" SYNC "; 60:" LOAD);
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_CONTAINS(ran.out, "1 introduced, 1 fixed, 0 remaining");
}

TEST(an_access_to_other_bytes_leaves_a_race_the_same) {
    Ran ran = compare(arena, FIRST_RACES, "st shape='0' address='256';" FIRST_RACES);
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "0 introduced, 0 fixed, 1 remaining");
}

/* A kernel whose source is `text`. Its lines `first` and `first` + 1 race, after the PTX `before`. */
static const char *with_source(Arena *arena, const char *name, const char *text, const char *before, int first) {
    const char *file = arena_printf(arena, ".file 1 \"%s\"", temp_file(arena_printf(arena, "%s.cu", name), text));
    const char *body = arena_printf(arena,
                                    "\n.loc 1 1 0\n%s\n.loc 1 %d 0\nst.shared.u32 [%%own], %%t;"
                                    "\n.loc 1 %d 0\nld.shared.u32 %%r0, [data];",
                                    before, first, first + 1);
    return temp_file(arena_printf(arena, "%s.ptx", name), framed_ptx(arena, "sm_90a", "", file, body));
}

TEST(the_source_tells_which_of_two_like_lines_is_the_old_one) {
    const char *old = with_source(arena, "old", "store\nload\n", "", 1);
    const char *phase = "st.shared.u32 [%own], %t; bar.sync 0;";
    const char *behind = with_source(arena, "behind", "clear\nstore\nload\n", phase, 2);
    const char *other = with_source(arena, "other", "store\nstore more\nload\n", phase, 2);
    ASSERT_CONTAINS(RUN_WARPSPIN("diff", old, behind, "--block", "64").out, "0 introduced, 0 fixed, 1 remaining");
    ASSERT_CONTAINS(RUN_WARPSPIN("diff", old, other, "--block", "64").out, "1 introduced, 1 fixed, 0 remaining");
}

TEST(of_two_like_barriers_only_the_added_one_is_named) {
    const char *kept = "\n.loc 1 %d 0\n@%%t32 st.shared.u32 [data], %%t;\n.loc 1 %d 0\nbar.sync 0;\n"
                       ".loc 1 %d 0\nld.shared.u32 %%r0, [data];";
    const char *paths[2];
    for (int added = 0; added < 2; added++) {
        const char *source =
            temp_file(added ? "new.cu" : "old.cu", added ? "sync\nstore\nsync\nload\n" : "store\nsync\nload\n");
        const char *body = arena_printf(arena, kept, added + 1, added + 2, added + 3);
        body = arena_printf(arena, "%s%s", added ? ".loc 1 1 0\nbar.sync 0;" : "", body);
        paths[added] = temp_file(added ? "new.ptx" : "old.ptx",
                                 framed_ptx(arena, "sm_90a", "", arena_printf(arena, ".file 1 \"%s\"", source), body));
    }
    ASSERT_CONTAINS(RUN_WARPSPIN("diff", paths[0], paths[1], "--block", "64").out,
                    "protocol:\n  every warp: now waits at barrier 0 with all threads\n    new.cu:1 | sync\n\n");
}

TEST(a_hang_is_reported_and_not_the_lines_behind_it) {
    Ran ran = compare(arena, INIT(32) ";" SYNC ";" ARRIVE "|" SYNC ";" WAIT "; bar.warp.sync; cp.async.commit_group",
                      INIT(32) ";" SYNC "|" SYNC ";" WAIT " flags='stuck'");
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_CONTAINS(ran.out, "introduced:\n  error: warp 1 can wait for ever");
    ASSERT_CONTAINS(ran.out, "protocol:\n  warp 0: no longer gives mbarrier 0x200 32 arrivals\n    PTX 4\n\n");
    ASSERT_CONTAINS(ran.out, "not compared: 2 lines behind the point at which a run hangs");
}

TEST(an_incomplete_check_fixes_nothing) {
    Ran ran = compare(arena, STORE "|" LOAD, STORE "| bar.warp.sync flags='stuck'");
    ASSERT_NUMBER(ran.status, 3);
    ASSERT_CONTAINS(ran.out, "0 fixed, 1 unconfirmed");
    ASSERT_CONTAINS(ran.out, "the new protocol is that of one run");
}

TEST(a_warning_that_a_new_race_hides_is_not_fixed) {
    const char *frame =
        "ld.shared.u32 %%r0, [data+512]; st.shared.u32 [%%own], %%r0;\n%s ld.shared.u32 %%r1, [%%other];\n";
    const char *old =
        temp_file("old.ptx", framed_ptx(arena, "sm_90a", "", "", arena_printf(arena, frame, "bar.sync 0;")));
    const char *new = temp_file("new.ptx", framed_ptx(arena, "sm_90a", "", "", arena_printf(arena, frame, "")));
    Ran ran = RUN_WARPSPIN("diff", old, new, "--block", "64");
    ASSERT_CONTAINS(ran.out, "1 introduced, 0 fixed, 1 unconfirmed");
    ASSERT_CONTAINS(ran.out, "[uninitialized_read]");
}

TEST(tells_changed_counts_and_parities) {
    Ran ran = compare(arena, INIT(32) ";" ARRIVE ";" WAIT,
                      INIT(64) "; 2:" ARRIVE "; 2:" ARRIVE "; mbarrier.wait address='512' parity='1'");
    ASSERT_CONTAINS(ran.out, "now initializes mbarrier 0x200 for 64 arrivals; was: initializes mbarrier 0x200 for 32");
    ASSERT_CONTAINS(ran.out, "32 arrivals 2 times instead of 1");
    ASSERT_CONTAINS(ran.out, "with the parities 1 instead of 0");
}

TEST(refuses_bad_usage) {
    const char *path = protocol_file(arena, "k.xml", SAFE);
    const struct {
        Ran ran;
        const char *cause;
    } refusals[] = {
        {RUN_WARPSPIN("diff", path), "needs two inputs"},
        {RUN_WARPSPIN("diff", path, path, path), "needs two inputs"},
        {RUN_WARPSPIN("diff", "missing.ptx", path), "missing.ptx: error: cannot read"},
        {RUN_WARPSPIN("diff", path, path, "--format", "html"), "diff does not write 'html'"},
        {RUN_WARPSPIN("diff", path, path, "--baseline", "b.json"), "unknown option '--baseline'"},
        {RUN_WARPSPIN("diff", path, SSD(fixed), "-o", path), "is not overwritten"},
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        ASSERT_NUMBER(refusals[i].ran.status, 2);
        ASSERT_CONTAINS(refusals[i].ran.err, refusals[i].cause);
    }
    ASSERT_CONTAINS(RUN_WARPSPIN("help", "diff").out, "usage: warpspin diff OLD");
}
