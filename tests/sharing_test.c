/* The verdicts on what tests/data/capture/sharing.c does with memory and events that two processes have. */
#include "tests/scripted.h"

#define SCRIPTED_PROGRAM "tests/sharing-program"
#define VERIFIED_WITH(script, words) expect_verdict(arena, SCRIPTED_PROGRAM, script, 0, words)

TEST(a_launch_on_shared_memory_is_taken_to_run_alone) {
    VERIFIED_WITH("malloc export child open fill sync close", "launch-runs-alone");
    VERIFIED_WITH("malloc export fill fill", "launch-runs-alone");
    VERIFIED_WITH("malloc fill export", "arg0 is shared with another process");
    VERIFIED_WITH("export-pooled child import-pooled fill", "arg0 is shared with another process");
    VERIFIED_WITH("create export-physical child import-physical map fill", "arg0 is shared with another process");
    VERIFIED_WITH("malloc export zeros fill-private", "copies or clears is shared with another process");
    Ran ran = RUN_WARPSPIN("check", "--no-cache", "--no-assume", "launch-runs-alone", "--",
                           built_path(SCRIPTED_PROGRAM), "malloc export fill");
    ASSERT_NUMBER(ran.status, 3);
}

TEST(imported_memory_has_the_size_that_its_exporter_gave_it) {
    FAILS("malloc export child open overrun", "out_of_bounds");
    FAILS("malloc export child open-by-driver overrun", "out_of_bounds");
    FAILS("export-pooled child import-pooled overrun", "out_of_bounds");
    FAILS("create export-physical child import-physical map overrun-granule", "out_of_bounds");
    INCONCLUSIVE("create export-physical child import-physical map-high fill", "mapped with gaps");
}

TEST(what_the_host_wrote_to_shared_memory_is_not_known) {
    VERIFIED("malloc zeros trust");
    INCONCLUSIVE("malloc zeros export trust", "of another process");
    INCONCLUSIVE("malloc export upload trust", "of another process");
    INCONCLUSIVE("malloc export child open zeros trust", "of another process");
    INCONCLUSIVE("export-pooled zeros trust", "of another process");
    INCONCLUSIVE("create map zeros export-physical trust", "of another process");
    INCONCLUSIVE("create export-physical map zeros trust", "of another process");
    INCONCLUSIVE("malloc export zeros copy-out trust-copy", "of another process");
    INCONCLUSIVE("malloc export zeros copy-out-by-host trust-copy", "another process");
}

TEST(what_an_earlier_kernel_wrote_to_shared_memory_is_not_known) {
    VERIFIED("malloc fill trust");
    INCONCLUSIVE("malloc fill export trust", "of another process");
    INCONCLUSIVE("malloc export child open fill trust", "of another process");
    INCONCLUSIVE("malloc export fill copy-out trust-copy", "of another process");
}

TEST(a_spin_on_shared_memory_is_inconclusive) {
    VERIFIED("malloc ones spin");
    INCONCLUSIVE("malloc ones export spin", "another process");
    INCONCLUSIVE("malloc zeros spin export", "another process");
    INCONCLUSIVE("malloc export child open spin", "another process");
    INCONCLUSIVE("malloc export child open fill spin", "another process");
    INCONCLUSIVE("malloc export set_and_spin", "another process");
}

TEST(a_shared_event_orders_only_by_the_waiters_own_record) {
    RACES("malloc export export-event child open open-event fill:a wait:b fill:b");
    VERIFIED("malloc export export-event child open open-event fill:a record:a wait:b fill:b");
    INCONCLUSIVE("malloc export export-event record:a child open open-event fill:a record:a wait:b fill:b",
                 "which record is the last");
    VERIFIED("malloc export export-event record:a child open open-event fill:a record:a wait:a fill:a");
    RACES("malloc export export-event record:a child open open-event fill:a record:a wait:a fill:b");
    VERIFIED("malloc export-event fill:a record:a wait:b fill:b child open-event wait:a");
    INCONCLUSIVE("malloc export-event fill:a record:a wait:b fill:b child open-event record:a",
                 "which record is the last");
}

TEST(imported_memory_lasts_until_its_last_close) {
    VERIFIED("malloc export open-in-vain child open open close fill sync close");
    FAILS("malloc export child open close fill", "out_of_bounds");
    RACES("malloc export child open fill:a close");
}

TEST(a_second_address_for_the_same_memory_stops_the_program) {
    INCONCLUSIVE("export-pooled fill import-pooled", "memory that the process has");
    INCONCLUSIVE("create map export-physical fill import-physical map", "mapped already");
}
