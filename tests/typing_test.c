/* The ways in which people type sizes, names and flags. */
#include "base/quantity.h"
#include "tests/framed.h"
#include "tests/sample_protocols.h"
#include <glib.h>

static const char *kernel_with(Arena *arena, const char *module, const char *body) {
    return temp_file("k.ptx", framed_ptx(arena, "sm_80", "", module, body));
}

TEST(quantities_take_the_units_of_their_measure) {
    static const struct {
        const char *text;
        Measure measure;
        int64_t value; /* -1 if it is refused */
    } cases[] = {{"48K", IN_BYTES, 49152}, {"48kib", IN_BYTES, 49152}, {"0x40", IN_BYTES, 64},  {"4G", IN_MIB, 4096},
                 {"64K", IN_KIB, 64},      {"5s", IN_SECONDS, 5},      {"2m", IN_SECONDS, 120}, {"1K", IN_MIB, -1},
                 {"5s", IN_BYTES, -1},     {"4K", IN_ITEMS, -1},       {"K", IN_BYTES, -1},     {"1.5K", IN_BYTES, -1},
                 {"8G", IN_BYTES, -1},     {"", IN_BYTES, -1},         {"-1", IN_BYTES, -1}};
    for (size_t index = 0; index < LENGTH(cases); index++) {
        uint64_t value = 0;
        bool is_taken = parse_quantity(cases[index].text, cases[index].measure, UINT32_MAX, &value);
        ASSERT_NUMBER(is_taken ? (int64_t)value : -1, cases[index].value);
    }
}

TEST(a_launch_is_typed_as_people_write_it) {
    const char *ptx = kernel_with(arena, "", "bar.sync 0;");
    Ran ran = run_with_flags(arena, "check", ptx,
                             "--block 128x2 --grid 0x2 --shared 16K --memory 4G --timeout 60s --arch sm90 --format md");
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "- **launch:** grid 2, block 128,2, 16384 bytes of dynamic shared memory, `sm_90`");
    ASSERT_CONTAINS(run_with_flags(arena, "check", ptx, "--block 32 --arch compute_90").out, "sm_90 with");
    assert_refused(run_with_flags(arena, "check", ptx, "--block 2x2x2x2"), "--block 2x2x2x2");
    assert_refused(run_with_flags(arena, "check", ptx, "--block 32 --timeout 4G"), "--timeout takes");
}

#define RACES_IF(test) test "\n@%p0 st.shared.u32 [data], %t;"

TEST(a_refused_quantity_names_its_units) {
    assert_refused(RUN_WARPSPIN("check", "k.ptx", "--timeout", "500ms"), "not '500ms'; it counts seconds");
    assert_refused(RUN_WARPSPIN("check", "k.ptx", "--memory", "1.5G"), "not '1.5G'; it counts MiB");
}

TEST(a_float_may_have_its_suffix) {
    const char *ptx = kernel_with(arena, "", RACES_IF("setp.eq.u32 %p0, %n, 0x3fc00000;"));
    ASSERT_NUMBER(run_with_flags(arena, "check", ptx, "--block 64 --arg 2+0:f32=1.5f").status, 1);
    ASSERT_NUMBER(run_with_flags(arena, "check", ptx, "--block 64 --arg 2+0:f32=2.5f").status, 0);
}

TEST(an_argument_goes_by_its_name_in_the_source_or_the_ptx) {
    const char *body = RACES_IF("setp.eq.u32 %p0, %n, 7;");
    ASSERT_NUMBER(run_with_flags(arena, "check", kernel_with(arena, "", body), "--block 64 --arg n=7").status, 1);
    const char *source = temp_file("k.cu", "__global__ void kernel(const Pair<int, int> *in, float *__restrict__ out,\n"
                                           "                       int tiles) {\nbody();\n");
    const char *ptx =
        kernel_with(arena, arena_printf(arena, ".file 1 \"%s\"", source), arena_printf(arena, ".loc 1 3 0\n%s", body));
    Ran ran = run_with_flags(arena, "check", ptx, "--block 64 --arg tiles=7");
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_CONTAINS(ran.out, "with --arg tiles=7, by warpspin");
    ASSERT_NUMBER(run_with_flags(arena, "check", ptx, "--block 64 --arg tiles=5..6").status, 0);
    assert_refused(run_with_flags(arena, "check", ptx, "--block 64 --arg tile=7"), "named in, out, tiles");
}

TEST(a_typo_gets_the_nearest_name) {
    assert_refused(RUN_WARPSPIN("chekc"), "did you mean 'check'?");
    assert_refused(RUN_WARPSPIN("check", SSD(fixed), "--blcok=32"), "did you mean '--block'?");
    assert_refused(RUN_WARPSPIN("check", SSD(fixed), "--assume", "duplicate-write"),
                   "did you mean 'duplicate-writes'?");
    CU_ASSERT_PTR_NULL(strstr(RUN_WARPSPIN("frobnicate").err, "did you mean"));
}

TEST(the_empty_kernel_of_cub_is_no_candidate) {
    const char *name = "_ZN3cub6detail11EmptyKernelIvEEvv";
    const char *ptx = kernel_with(arena, arena_printf(arena, ".visible .entry %s() { ret; }", name), "bar.sync 0;");
    ASSERT_CONTAINS(run_with_flags(arena, "check", ptx, "--block 32").out, "verified: kernel:");
    ASSERT_CONTAINS(run_with_flags(arena, "check", ptx, "--block 32 --kernel EmptyKernel").out, "verified: cub::");
}

TEST(a_check_with_a_ready_made_verifier_needs_no_compiler) {
    g_autofree char *spin = g_find_program_in_path("spin");
    REQUIRE(RUN_PROGRAM("ln", "-s", spin, temp_path("spin")).status == 0);
    const char *argv[] = {built_path("warpspin"), "check", SSD(fixed), SSD_LAUNCH, "--no-cache", NULL};
    Ran ran = run_program(argv, (const char *[]){arena_printf(arena, "PATH=%s", temp_folder()), NULL});
    ASSERT_CONTAINS(ran.out, "verified: ssd");
}
