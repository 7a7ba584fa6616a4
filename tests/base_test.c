#include "base/demangle.h"
#include "base/embed.h"
#include "base/interval.h"
#include "base/map.h"
#include "base/vec.h"
#include "tests/harness.h"

EMBED(embedded_header, "base/embed.h");

TEST(embedded_file_is_the_file) { ASSERT_TEXT(embedded_header, read_text("base/embed.h")); }

TEST(vector_keeps_its_items_as_it_grows) {
    Indexes squares = {0};
    for (uint32_t n = 0; n < 20000; n++) VEC_PUSH(arena, squares, n * n);
    uint32_t right = 0;
    for (uint32_t n = 0; n < squares.count; n++) right += squares.at[n] == n * n;
    ASSERT_NUMBER(right, 20000);
}

TEST(map_finds_what_was_put_and_nothing_else) {
    Map map = {0};
    ASSERT_NUMBER(map_get(&map, KEY(1)), 0);
    for (uint32_t n = 1; n <= 5000; n++) *map_slot(arena, &map, KEY(n, 7)) = n;
    uint32_t right = 0;
    for (uint32_t n = 1; n <= 5000; n++) right += map_get(&map, KEY(n, 7)) == n && !map_get(&map, KEY(n));
    ASSERT_NUMBER(right, 5000);
}

TEST(diag_keeps_the_first_error) {
    CU_ASSERT_FALSE(diag_error(diag, (Loc){"a.ptx", 3, 9}, "bad %s", "token"));
    diag_error(diag, NOWHERE, "later");
    ASSERT_TEXT(diag->text, "a.ptx:3:9: error: bad token");
}

TEST(harness_reports_status_and_both_streams) {
    const char *script = temp_file("a folder/script", "echo \"$WORD\"; echo err >&2; exit 3");
    Ran ran = run_program((const char *const[]){"sh", script, NULL}, (const char *const[]){"WORD=a=b", NULL});
    REQUIRE(ran.status == 3);
    ASSERT_TEXT(ran.out, "a=b\n");
    ASSERT_TEXT(ran.err, "err\n");
}

TEST(demangling) {
    const char *kernel = "_ZN7cutlass13device_kernelIN4cute1CILi128EEEEEvNT_6ParamsE";
    ASSERT_TEXT(demangle(arena, kernel), "void cutlass::device_kernel<cute::C<128> >(cute::C<128>::Params)");
    ASSERT_TEXT(demangle_briefly(arena, kernel), "cutlass::device_kernel");
    ASSERT_TEXT(demangle_briefly(arena, "_ZN8__main__6matmulB2v1B4cw51Ei"), "__main__::matmul");
    ASSERT_TEXT(demangle_briefly(arena, "_ZN1AIiEclEi"), "A::operator()");
    ASSERT_TEXT(demangle_briefly(arena, "_ZN1AlsIiEEvT_"), "A::operator<<");
    ASSERT_TEXT(demangle_briefly(arena, "_ZN12_GLOBAL__N_11fEi"), "(anonymous namespace)::f");
    ASSERT_TEXT(demangle_briefly(arena, "_ZZ1fiENKUliE_clEi"), "f::{lambda#1}::operator()");
    ASSERT_TEXT(demangle(arena, "i"), "i");
    ASSERT_TEXT(demangle_briefly(arena, "_Z99broken"), "_Z99broken");
}

TEST(names_as_long_as_those_of_cutlass_are_demangled) {
    char *name = arena_alloc(arena, 5000);
    memset(stpcpy(name, "_Z4000"), 'i', 4001);
    ASSERT_TEXT(demangle(arena, name) + 3998, "ii(int)");
}

TEST(a_name_that_expands_exponentially_stays_mangled) {
    /* Each parameter is a pair of the one before it. */
    const char *name = "_Z1f1PIiiE";
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        name = arena_printf(arena, "%sS_IS%c_S%c_E", name, *digit, *digit);
    ASSERT_TEXT(demangle(arena, name), name);
    ASSERT_TEXT(demangle(arena, "_Z1f1PIiiES_IS0_S0_E"), "f(P<int, int>, P<P<int, int>, P<int, int> >)");
}

TEST(intervals_overlap_only_where_they_share_a_point) {
    Interval middle = interval_at(8, 4);
    CU_ASSERT(intervals_overlap(middle, interval_at(11, 4)));
    CU_ASSERT(intervals_overlap(interval_at(0, 64), middle));
    CU_ASSERT(!intervals_overlap(middle, interval_at(12, 4)));
    CU_ASSERT(!intervals_overlap(middle, interval_at(4, 4)));
    CU_ASSERT(!intervals_overlap(middle, interval_at(10, 0)));
    CU_ASSERT(interval_holds(middle, 8));
    CU_ASSERT(!interval_holds(middle, 12));
}
