/* The stand-in runtime's answers, which tests/data/capture/runtime_calls.c checks from inside. */
#include "tests/framed.h"
#include "tests/launch_bytes.h"

#define CAPTURE() RUN_WARPSPIN("capture", "-o", temp_path("run"), "--", built_path("tests/runtime-calls"))

TEST(the_answers_are_right_and_shape_the_launch) {
    Ran ran = CAPTURE();
    if (ran.status) ASSERT_TEXT(ran.err, "");
    Strings paths;
    Launch launch;
    REQUIRE(launch_list(arena, diag, temp_path("run"), &paths) && launch_read(arena, diag, paths.at[0], &launch));
    ASSERT_TEXT(launch_describe(arena, &launch), "cooperative grid 4, block 64, cluster 2, 16 bytes of dynamic shared "
                                                 "memory, sm_90 with 132 SMs, carve-out 132 KiB");
    REQUIRE(launch.buffers.count == 1);
    ASSERT_NUMBER(value_at(&launch.buffers.at->contents, 0, 4), 0x07070707);
    ASSERT_NUMBER(value_at(&launch.buffers.at->contents, 512, 1), 42);
}
