/* The verdicts on what tests/data/capture/textures.c does with arrays, textures and surfaces. */
#include "tests/scripted.h"

#define SCRIPTED_PROGRAM "tests/textures-program"

TEST(the_calls_answer_as_the_runtime_does) {
    Ran ran = RUN_WARPSPIN("capture", "-o", temp_path("run"), built_path(SCRIPTED_PROGRAM), "ask of-array fetch");
    ASSERT_TEXT(read_text(temp_path("run/program.log")), "");
    ASSERT_NUMBER(ran.status, 0);
}

TEST(a_fetch_reads_the_memory_behind_its_texture) {
    VERIFIED("of-array upload:a fetch:a");
    RACES("of-array upload:b fetch:a");
    RACES("of-array fetch:a upload:b");
    VERIFIED("of-array download:b fetch:a");
    VERIFIED("of-array upload:b skip_fetch:a");
    VERIFIED("of-linear upload:b fetch:a");
    RACES("of-linear clear:b fetch:a");
    RACES("of-linear-by-driver clear:b fetch:a");
    VERIFIED("of-linear-by-driver clear:a fetch:a");
}

TEST(a_write_to_part_of_a_texture_may_miss_the_texels_that_are_read) {
    INCONCLUSIVE("of-array upload-row-1:b fetch:a", "which texels a fetch reads is not followed");
    INCONCLUSIVE("of-left-half clear:b fetch:a", "which texels");
    VERIFIED("of-left-half clear-right-half:b fetch:a");
    INCONCLUSIVE("of-too-much fetch:a", "larger than the memory behind it");
}

TEST(a_launch_may_not_write_what_it_fetches) {
    INCONCLUSIVE("of-linear fetch-in-place", "writes memory that it also reads through a texture");
    VERIFIED("of-linear fetch-into-row-1");
    INCONCLUSIVE("of-array onto-array fetch_and_paint", "writes memory that it also reads");
    INCONCLUSIVE("of-mipmapped onto-level-0 fetch_and_paint", "writes memory that it also reads");
    VERIFIED("of-level-1 onto-level-0 fetch_and_paint");
}

TEST(a_surface_store_writes_its_own_elements_of_the_array) {
    RACES("onto-array paint:a download:b");
    VERIFIED("onto-array paint:a download:a");
    VERIFIED("onto-array paint:a upload-row-1:b");
    RACES("onto-array paint:a paint:b");
    INCONCLUSIVE("of-array onto-array paint:a fetch:b", "which texels");
    VERIFIED("of-array onto-array paint:a fetch:a paint:a");
}

TEST(griddepcontrol_wait_is_not_known_to_hold_back_a_fetch) {
    INCONCLUSIVE("of-array onto-array paint:a fetch_after_wait:a", "which texels");
    VERIFIED("of-linear onto-array paint:a fetch_after_wait:a");
}

TEST(a_handle_that_a_kernel_stored_is_followed) {
    RACES("of-array save_handle:a upload:b fetch_by_saved:a");
    VERIFIED("of-array save_handle:a upload:a fetch_by_saved:a");
}

TEST(memory_must_outlast_the_fetches_from_it) {
    VERIFIED("of-array fetch:a free-array");
    FAILS("of-array free-array fetch:a", "reads a texture whose memory was freed");
    FAILS("of-linear free-linear fetch:a", "reads a texture whose memory was freed");
    VERIFIED("of-linear free-linear skip_fetch:a");
    FAILS("of-linear free-async:a fetch:a", "has released");
    RACES("of-linear fetch:a free-async:b");
    FAILS("onto-array free-array paint:a", "out_of_bounds");
    INCONCLUSIVE("of-linear free-array upload-in-vain fetch:a", "a CUDA array is used after it was freed");
}

TEST(an_object_must_outlast_its_users) {
    VERIFIED("of-array fetch:a sync destroy");
    RACES("of-array fetch:a destroy");
    FAILS("of-array destroy fetch:a", "object that was destroyed");
    VERIFIED("of-array destroy skip_fetch:a");
    FAILS("onto-array destroy-surface paint:a", "out_of_bounds");
}
