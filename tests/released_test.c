/* Files that earlier releases wrote. They are never regenerated. */
#include "tests/harness.h"

#define FIRST "tests/data/released/6337dc6/"

TEST(a_capture_opens) {
    ASSERT_NUMBER(RUN_WARPSPIN("check", FIRST "capture").status, 0);
    ASSERT_NUMBER(RUN_WARPSPIN("check", FIRST "capture/launch-1.xml").status, 0);
}

TEST(a_skeleton_keeps_its_error) { ASSERT_NUMBER(RUN_WARPSPIN("check", FIRST "skeleton.xml").status, 1); }

TEST(a_baseline_accepts_what_it_lists) {
    const char *kernel = FIRST "ring.ptx", *baseline = FIRST "baseline.json";
    ASSERT_NUMBER(RUN_WARPSPIN("check", kernel, "--arg", "2=8").status, 1);
    ASSERT_NUMBER(RUN_WARPSPIN("check", kernel, "--arg", "2=8", "--baseline", baseline).status, 0);
}

TEST(shards_merge) { ASSERT_NUMBER(RUN_WARPSPIN("merge", FIRST "shard-1.json", FIRST "shard-2.json").status, 1); }

TEST(a_sketch_keeps_its_verdicts) {
    const char *sketch = FIRST "tma_ring.pml";
    ASSERT_NUMBER(RUN_WARPSPIN("check", sketch).status, 0);
    ASSERT_NUMBER(RUN_WARPSPIN("check", sketch, "--define", "BUG=EARLY_RELEASE").status, 1);
}
