/* Reading the verifier's output. The lines are those of SPIN 6.5's pan. */
#include "promela/model.h"
#include "tests/harness.h"

enum { STEPS = 9, PROCESSES = 2 };

#define BANNER "\n(Spin Version 6.5.2 -- 6 December 2019)\n"
#define SUMMARY(errors)                                                                                                \
    "\nFull statespace search for:\n\nState-vector 148 byte, depth reached 41, errors: " #errors "\n"                  \
    "       70 states, stored\n       75 transitions (= stored+matched)\n       25 atomic steps\n"
#define RACE "violation 1 step 7 watch 2 known 0 delayed 2 held -1 at 3 7 flying 1\n"

static Outcome outcome_of(Arena *arena, const char *output) { return read_outcome(arena, output, STEPS, PROCESSES); }

TEST(a_clean_search_is_finished) {
    Outcome outcome = outcome_of(arena, BANNER SUMMARY(0));
    CU_ASSERT_PTR_NULL(outcome.unfinished);
    ASSERT_NUMBER(outcome.counterexamples.count, 0);
    ASSERT_NUMBER(outcome.transitions, 100);
}

TEST(a_counterexample_comes_with_its_schedule) {
    Outcome outcome = outcome_of(arena, RACE "pan:1: assertion violated 0 (at depth 12)\n" BANNER SUMMARY(1));
    CU_ASSERT_PTR_NULL(outcome.unfinished);
    REQUIRE(outcome.counterexamples.count == 1);
    const Counterexample *race = outcome.counterexamples.at;
    CU_ASSERT(race->kind == VIOLATION_RACE && race->step == 7 && race->watched == 2 && !race->still_held);
    CU_ASSERT(race->at.count == 2 && race->at.at[1] == 7 && race->flying.count == 1 && race->flying.at[0] == 1);
}

TEST(no_errors_is_no_proof_when_the_verifier_gave_up) {
    ASSERT_CONTAINS(outcome_of(arena, "pan: out of memory\n" BANNER SUMMARY(0)).unfinished, "out of memory");
    ASSERT_CONTAINS(outcome_of(arena, "pan: reached -DMEMLIM bound\n" BANNER SUMMARY(0)).unfinished, "out of memory");
    ASSERT_CONTAINS(outcome_of(arena, "error: max search depth too small\n" BANNER SUMMARY(0)).unfinished, "deeper");
    ASSERT_CONTAINS(outcome_of(arena, "pan: error, VECTORSZ too small\n" BANNER SUMMARY(0)).unfinished, "larger");
    ASSERT_CONTAINS(outcome_of(arena, "Interrupted\n" BANNER "Warning: Search not completed\n" SUMMARY(0)).unfinished,
                    "did not complete");
}

TEST(a_killed_verifier_keeps_its_counterexamples_and_is_unfinished) {
    ASSERT_CONTAINS(outcome_of(arena, "").unfinished, "without a result");
    Outcome outcome = outcome_of(arena, RACE "Depth= 41 States= 1e+06 Transitions= 2e+06\ntrouble 1 st");
    ASSERT_CONTAINS(outcome.unfinished, "without a result");
    ASSERT_NUMBER(outcome.counterexamples.count, 1);
}

TEST(an_error_that_no_counterexample_explains_is_unfinished) {
    const char *lines[] = {
        "pan:1: assertion violated - invalid array index (at depth 3)\n",
        "violation 99 step 7 watch 2 known 0 delayed 2 held -1 at 3 7 flying\n",
        "violation 1 step 70 watch 2 known 0 delayed 2 held -1 at 3 7 flying\n",
        "violation 1 step 7 watch 2 known 0 delayed 2 held -1 at 3 flying\n",
    };
    for (size_t index = 0; index < LENGTH(lines); index++) {
        Outcome outcome = outcome_of(arena, arena_printf(arena, "%s" BANNER SUMMARY(1), lines[index]));
        ASSERT_CONTAINS(outcome.unfinished, "a fault in warpspin");
        ASSERT_NUMBER(outcome.counterexamples.count, 0);
    }
}
