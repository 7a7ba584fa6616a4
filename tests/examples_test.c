/* The committed examples and their reports. */
#include "tests/framed.h"
#include <glib.h>

#define SSD_FLAGS "--block 384 --arg 2=3"
#define GROUPED_GEMM_FLAGS "--launch examples/grouped_gemm/launch.xml"

static const struct {
    const char *name;
    int status;
} ssd[] = {{"four_frees", 1}, {"early_free", 1}, {"fixed", 0}};

static Ran run_on_ssd(Arena *arena, const char *command, const char *name) {
    return run_with_flags(arena, command, arena_printf(arena, "examples/ssd/%s.ptx", name), SSD_FLAGS);
}

TEST(the_ssd_reports_are_current) {
    for (size_t index = 0; index < LENGTH(ssd); index++) {
        Ran ran = run_on_ssd(arena, "check", ssd[index].name);
        ASSERT_NUMBER(ran.status, ssd[index].status);
        ASSERT_NUMBER(strstr(ran.out, "[tmem_multiple_dealloc]") != NULL, index == 0);
        ASSERT_NUMBER(strstr(ran.out, "[tmem_use_after_dealloc]") != NULL, ssd[index].status);
        ASSERT_GOLDEN(ran.out, arena_printf(arena, "reports/examples/%s.txt", ssd[index].name));
    }
}

TEST(an_ssd_skeleton_gives_the_findings_of_its_ptx) {
    for (size_t index = 0; index < LENGTH(ssd); index++) {
        /* With one CTA, the PTX would also tell that the kernel reads its index. */
        const char *ptx = arena_printf(arena, "examples/ssd/%s.ptx", ssd[index].name);
        const char *skeleton =
            temp_file("skeleton.xml", run_with_flags(arena, "extract", ptx, SSD_FLAGS " --grid 2").out);
        Ran ran = RUN_WARPSPIN("check", skeleton);
        ASSERT_NUMBER(ran.status, ssd[index].status);
        /* A skeleton does not keep the flags that it was made with. */
        ASSERT_TEXT(ran.out, filled(arena, run_with_flags(arena, "check", ptx, SSD_FLAGS " --grid 2").out,
                                    ", with --arg 2=3", ""));
    }
}

TEST(a_map_rewritten_after_a_group_wait_needs_an_assumption) {
    const char *ptx = "examples/grouped_gemm/group_wait.ptx";
    Ran lenient = run_with_flags(arena, "check", ptx, GROUPED_GEMM_FLAGS " --verbose");
    ASSERT_NUMBER(lenient.status, 0);
    CU_ASSERT(g_regex_match_simple("warning: .*\\[tensormap_race\\]", lenient.out, 0, 0));
    ASSERT_CONTAINS(lenient.out, "(A17)");
    ASSERT_CONTAINS(lenient.out, "tensormap.cp_fenceproxy");
    Ran strict = run_with_flags(arena, "check", ptx, GROUPED_GEMM_FLAGS " --strict");
    ASSERT_NUMBER(strict.status, 1);
    CU_ASSERT(g_regex_match_simple("error: .*\\[tensormap_race\\]", strict.out, 0, 0));
}

TEST(draining_or_alternating_maps_needs_none) {
    const char *fixes[] = {"examples/grouped_gemm/drain.ptx", "examples/grouped_gemm/two_maps.ptx"};
    for (size_t index = 0; index < LENGTH(fixes); index++) {
        Ran ran = run_with_flags(arena, "check", fixes[index], GROUPED_GEMM_FLAGS " --no-assume A17");
        ASSERT_NUMBER(ran.status, 0);
        CU_ASSERT_PTR_NULL(strstr(ran.out, "warning"));
    }
}
