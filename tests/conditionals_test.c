/* The verdicts on the graphs of tests/data/capture/conditionals.c. */
#include "tests/scripted.h"

#define SCRIPTED_PROGRAM "tests/conditionals-program"
#define LEFT_UNKNOWN "or copy of a conditional node"

TEST(each_body_is_checked_with_the_memory_that_it_finds) {
    VERIFIED("decide if step end");
    FAILS("spoil decide if step end", "out_of_bounds");
    FAILS("spoil decide if-else end step end", "out_of_bounds");
    FAILS("spoil if while step end end", "out_of_bounds");
    expect_verdict(arena, SCRIPTED_PROGRAM, "decide if step end", 0, "each body of a conditional node is taken to run");
}

TEST(no_later_work_relies_on_what_a_body_writes) {
    VERIFIED("spoil reset step");
    INCONCLUSIVE("spoil if reset end step", LEFT_UNKNOWN);
    INCONCLUSIVE("spoil if clear end step", LEFT_UNKNOWN);
    INCONCLUSIVE("spoil if-else clear end step end", LEFT_UNKNOWN);
    VERIFIED("if step end clear step");
}

TEST(a_loop_may_run_any_number_of_rounds) {
    INCONCLUSIVE("while step decide end", LEFT_UNKNOWN);
    VERIFIED("while reset step decide end");
}

TEST(a_body_has_the_place_of_its_node_in_the_order) {
    VERIFIED("reset if reset end reset");
    VERIFIED("if-else reset end reset end");
    RACES("if reset end | reset");
    RACES("if reset | reset end");
    INCONCLUSIVE("if reset end | if reset end", "conditional nodes decide whether both run");
}

TEST(a_body_may_not_have_a_host_node) { INCONCLUSIVE("reset if host end", "a GPU would refuse a host"); }
