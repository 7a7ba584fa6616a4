/* suggest on captures: edits of the kernels, and waits of the host. */
#include "tests/written_programs.h"
#include <jansson.h>
#include <string.h>

#define PROGRAM(...) write_program(arena, (const char *const[]){__VA_ARGS__, NULL})
#define SUGGEST(...) RUN_WARPSPIN("suggest", PROGRAM(__VA_ARGS__))

static void assert_fix(Ran ran, const char *edit) {
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, edit);
    ASSERT_CONTAINS(ran.out, "the edited program");
}

TEST(makes_one_stream_wait_for_another) {
    Ran ran = SUGGEST("copy ab", "copy bc");
    assert_fix(ran, "the host: record an event after the kernel copy, and call cudaStreamWaitEvent before");
    ASSERT_CONTAINS(ran.out, "(stream 2 does not wait for stream 1; the earlier work is issued at host.cu:101)");
    ASSERT_CONTAINS(ran.out, "\n    host.cu:102\n");
}

TEST(orders_the_only_launch_after_a_clear) {
    assert_fix(SUGGEST("clear a", "copy ab"), "record an event after a clear");
}

TEST(one_wait_serves_every_round_of_a_loop) {
#define CLEAR(id, stream, after)                                                                                       \
    "<clear id='" id "' on='blocking' stream='" stream "' source='host.cu' line='" stream "'>"                         \
    "<writes address='0x1a000000000' size='256'/>" after "</clear>"
    Ran ran = SUGGEST(CLEAR("1", "7", ""), CLEAR("2", "8", ""), CLEAR("3", "7", "<after item='2' kind='full'/>"),
                      CLEAR("4", "8", "<after item='2' kind='full'/>"), "copy bc");
    assert_fix(ran, "in all 2 places where they follow each other");
    ASSERT_CONTAINS(ran.out, "fix 1, with 1 new or longer wait:");
}

TEST(adds_a_wait_for_each_race) {
    assert_fix(SUGGEST("copy ab", "copy bc", "copy cd"), "fix 1, with 2 new or longer waits:");
}

TEST(waits_for_the_earlier_grid_before_a_read) {
    Ran ran = SUGGEST("early ab", "hasty bc ~1");
    assert_fix(ran, "the kernel hasty: add griddepcontrol.wait before this line");
    CU_ASSERT_PTR_NULL(strstr(ran.out, "the host:"));
}

TEST(moves_a_trigger_behind_its_wait) {
    Ran ran = SUGGEST("early ab", "early cd ~1", "hasty bc ~2");
    assert_fix(ran, "the kernel early: remove this griddepcontrol.launch_dependents");
    ASSERT_CONTAINS(ran.out, "the kernel early: add griddepcontrol.launch_dependents after this line");
}

TEST(makes_a_load_plain_that_may_pass_the_wait) {
    Ran ran = SUGGEST("early ab", "cached bc ~1");
    assert_fix(ran, "make this a plain load");
    CU_ASSERT_PTR_NULL(strstr(ran.out, "add griddepcontrol.wait"));
}

TEST(widens_a_scope_between_devices) {
    assert_fix(SUGGEST("produce Ab", "consume Ab @1"), "the kernel produce: widen the scope of this to .sys");
    assert_fix(SUGGEST("produce_fenced Ab", "consume Ab @1"), "add __threadfence_system() before this line");
}

TEST(mends_an_error_within_one_of_several_launches) {
    Ran ran = SUGGEST("copy cd", "unsynced ab <1");
    assert_fix(ran, "the kernel unsynced, every warp: add __syncthreads()");
}

TEST(mends_one_error_of_a_program_while_another_stays) {
    Ran ran = RUN_WARPSPIN("suggest", PROGRAM("too_late De", "copy ab", "copy bc"), "--format", "json");
    ASSERT_NUMBER(ran.status, 1);
    json_auto_t *document = json_loads(ran.out, 0, NULL);
    json_t *findings = NULL;
    int mends = 0;
    REQUIRE(json_unpack(document, "{s[{si}!] s{so}}", "fixes", "mends", &mends, "check", "findings", &findings) == 0);
    ASSERT_TEXT(json_string_value(json_object_get(json_array_get(findings, (size_t)mends), "kind")), "global_race");
}

TEST(verifies_no_fix_of_a_program_that_cannot_be_checked) {
    Ran ran = SUGGEST("copy ab", "copy bc", "<gap kind='missing-call'>cudaOdd</gap>");
    ASSERT_NUMBER(ran.status, 1);
    CU_ASSERT_PTR_NULL(strstr(ran.out, "fix 1"));
    ASSERT_CONTAINS(ran.out, "one showed no error, but capture lacks cudaOdd");
}

TEST(a_verified_program_needs_nothing) {
    Ran ran = SUGGEST("copy ab", "copy bc <1");
    ASSERT_NUMBER(ran.status, 0);
    ASSERT_CONTAINS(ran.out, "verified: 2 launches");
    CU_ASSERT_PTR_NULL(strstr(ran.out, "fix 1"));
}
