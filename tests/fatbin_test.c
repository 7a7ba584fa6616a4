/* The fatbins are nvcc 13.0's of one kernel for compute_90a and compute_80, under each --compress-mode. */
#include "capture/preload/fatbin.h"
#include "tests/harness.h"
#include <glib.h>

enum { FIRST_PADDED_SIZE = 24 };

static char *fatbin_bytes(Arena *arena, const char *name) {
    g_autofree char *bytes = NULL;
    size_t size;
    REQUIRE(g_file_get_contents(arena_printf(arena, "tests/data/capture/%s.fatbin", name), &bytes, &size, NULL));
    return arena_copy(arena, bytes, size);
}

static FatbinEntries entries_of(Arena *arena, const char *bytes) {
    return fatbin_units(arena, (uint64_t[]){UINT64_C(0x1466243b1), (uintptr_t)bytes, 0}).at[0];
}

TEST(each_compression_gives_the_same_text) {
    const char *names[] = {[FATBIN_PLAIN] = "plain", [FATBIN_ZSTD] = "zstd", [FATBIN_LZ4] = "lz4"};
    g_autofree char *plain = fatbin_text(entries_of(arena, fatbin_bytes(arena, "plain")).at);
    ASSERT_CONTAINS(plain, ".entry fill(");
    for (size_t index = 0; index < LENGTH(names); index++) {
        FatbinEntries entries = entries_of(arena, fatbin_bytes(arena, names[index]));
        REQUIRE(entries.count == 2);
        ASSERT_NUMBER(entries.at->compression, index);
        CU_ASSERT(entries.at->is_ptx && entries.at->arch == 90 && entries.at->suffix == 'a' &&
                  entries.at[1].arch == 80);
        g_autofree char *text = fatbin_text(entries.at);
        ASSERT_TEXT(text, plain);
    }
}

TEST(a_size_that_is_wrong_or_past_the_limit_gives_no_text) {
    const char *names[] = {"zstd", "lz4"};
    for (size_t index = 0; index < LENGTH(names); index++) {
        FatbinEntry entry = entries_of(arena, fatbin_bytes(arena, names[index])).at[0];
        const size_t sizes[] = {entry.plain_size - 1, entry.plain_size + 1, 1 << 30, SIZE_MAX};
        for (size_t size = 0; size < LENGTH(sizes); size++) {
            entry.plain_size = sizes[size];
            CU_ASSERT_PTR_NULL(fatbin_text(&entry));
        }
    }
}

TEST(an_entry_that_reaches_past_the_end_is_left_out) {
    char *bytes = fatbin_bytes(arena, "plain");
    memset(bytes + FIRST_PADDED_SIZE, 0xff, sizeof(uint64_t));
    ASSERT_NUMBER(entries_of(arena, bytes).count, 0);
}
