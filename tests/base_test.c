#include "base/embed.h"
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
