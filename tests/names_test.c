#include "reports/wording.h"
#include "skeleton/role_names.h"
#include "skeleton/useful_lines.h"
#include "skeleton/xml.h"
#include "tests/sample_protocols.h"
#include <string.h>

static const char *launch_with(Arena *arena, const char *roles) {
    return temp_file("launch.xml", arena_printf(arena, "<launch version='1'>\n%s</launch>", roles));
}

TEST(a_report_names_roles_and_mbarriers) {
    Ran ran = RUN_WARPSPIN("check", SSD(early_free), SSD_LAUNCH);
    ASSERT_CONTAINS(ran.out, "read_chunks (warps 4-7): read TMEM columns");
    ASSERT_CONTAINS(ran.out, "multiply_chunks (warp 1 lane 0, tensor core)");
    /* One line sets up the last two rings, and one line of warp 1 waits on both. */
    ASSERT_CONTAINS(ran.out, "waits for phase 0 of ring 2 full[1], iteration 1");
    ASSERT_CONTAINS(ran.out, "arrives on ring 3 empty[0] in phase 0, iteration 0");
    ASSERT_CONTAINS(ran.out, "note: ring 2: 2 stages from shared+10272, set up at ssd.cu:200 > 188");
}

TEST(a_site_stands_at_the_line_that_calls_its_wrappers) {
    Ran ran = RUN_WARPSPIN("check", SSD(early_free), SSD_LAUNCH);
    ASSERT_CONTAINS(ran.out, "\nexamples/ssd/ssd.cu:176: note: read_chunks (warps 4-7): read TMEM");
    ASSERT_CONTAINS(ran.out, "\nexamples/ssd/ssd.cu:221: note: read_chunks (warp 8): frees TMEM");
}

TEST(the_protocol_introduces_a_ring_once) {
    Ran ran = RUN_WARPSPIN("check", SSD(fixed), SSD_LAUNCH, "--format", "json");
    const char *first = strstr(ran.out, "(ring 2: 2 stages from shared+10272");
    REQUIRE(first);
    CU_ASSERT_PTR_NULL(strstr(first + 1, "(ring 2: "));
}

TEST(the_users_roles_override_and_survive_extraction) {
    const char *launch = launch_with(arena, "<role name='a &amp; b' warps='4-6,7'/>");
    const char *expected = "a & b (warps 4-7): read TMEM columns";
    ASSERT_CONTAINS(RUN_WARPSPIN("check", SSD(early_free), SSD_LAUNCH, "--launch", launch).out, expected);
    Ran extracted = RUN_WARPSPIN("extract", SSD(early_free), SSD_LAUNCH, "--launch", launch);
    Ran ran = RUN_WARPSPIN("check", temp_file("skeleton.xml", extracted.out));
    ASSERT_CONTAINS(ran.out, expected);
    ASSERT_CONTAINS(ran.out, "read_chunks (warp 8): frees");
}

TEST(a_lone_role_is_not_named) {
    const char *launch = launch_with(arena, "<role name='all' warps='0-11'/>");
    ASSERT_CONTAINS(RUN_WARPSPIN("check", SSD(early_free), SSD_LAUNCH, "--launch", launch).out, "note: warps 4-7: ");
}

static const Skeleton *early_free_skeleton(Arena *arena, Diag *diag) {
    Ran extracted = RUN_WARPSPIN("extract", SSD(early_free), SSD_LAUNCH);
    const Skeleton *skeleton = skeleton_read(arena, diag, temp_file("skeleton.xml", extracted.out));
    REQUIRE(skeleton);
    return skeleton;
}

TEST(warps_are_named_after_their_functions) {
    RoleNames names = role_names(arena, early_free_skeleton(arena, diag));
    ASSERT_TEXT(names.of[0], "load_chunks");
    ASSERT_TEXT(names.of[1], "multiply_chunks");
    CU_ASSERT_PTR_NULL(names.of[2]);
    ASSERT_TEXT(names.of[11], "read_chunks");
}

static int useful_line_at(const Skeleton *skeleton, const SourceLine **lines, int ptx_line) {
    VEC_EACH (site, skeleton->sites)
        if (site->ptx_line == ptx_line) return lines[site - skeleton->sites.at]->line;
    return 0;
}

TEST(a_useful_line_lies_outside_the_wrappers) {
    const Skeleton *skeleton = early_free_skeleton(arena, diag);
    const SourceLine **lines = useful_lines(arena, skeleton);
    ASSERT_NUMBER(useful_line_at(skeleton, lines, 195), 201); /* in the kernel itself */
    ASSERT_NUMBER(useful_line_at(skeleton, lines, 728), 221); /* one wrapper */
    ASSERT_NUMBER(useful_line_at(skeleton, lines, 743), 168); /* one wrapper, in a role */
    ASSERT_NUMBER(useful_line_at(skeleton, lines, 786), 174); /* two wrappers */
    ASSERT_NUMBER(useful_line_at(skeleton, lines, 803), 176); /* a wrapper of two instructions */
}

TEST(bad_roles_are_refused) {
    static const char *const cases[][2] = {
        {"<role name='a' warps='3-2'/>", "expected numbers and ranges from 0 to 31"},
        {"<role name='a' warps='32'/>", "expected numbers and ranges from 0 to 31"},
        {"<role name='' warps='1'/>", "a role needs a name"},
        {"<role name='a' warps='0-2'/><role name='b' warps='2'/>", "warp 2 already has the role a"},
        {"<role name='a' warps='12'/>", "names warp 12, which a block of 384 threads does not have"},
    };
    for (size_t index = 0; index < LENGTH(cases); index++) {
        Ran ran = RUN_WARPSPIN("check", SSD(fixed), SSD_LAUNCH, "--launch", launch_with(arena, cases[index][0]));
        ASSERT_NUMBER(ran.status, 2);
        ASSERT_CONTAINS(ran.err, cases[index][1]);
    }
}

TEST(verbs_agree_with_their_subjects) {
    ASSERT_TEXT(agreeing(arena, "loader (warp 0 lane 0)", "reads 4 bytes"), "reads 4 bytes");
    ASSERT_TEXT(agreeing(arena, "warp 0 lanes 0-3", "reads 4 bytes"), "read 4 bytes");
    ASSERT_TEXT(agreeing(arena, "loader (warp 0), warp 1", "passes it"), "pass it");
    ASSERT_TEXT(agreeing(arena, "warps 0-1", "ran it"), "ran it");
}
