#include "tests/sample_protocols.h"
#include <jansson.h>

/* One line for each mutant: "LINE what: outcome". */
static const char *outcomes(Arena *arena, const char *ops) {
    Ran ran = RUN_WARPSPIN("mutate", protocol_file(arena, "k.xml", ops), "--format", "json");
    ASSERT_NUMBER(ran.status, 0);
    json_auto_t *document = json_loads(ran.out, 0, NULL);
    json_t *mutants = json_object_get(document, "mutants");
    const char *text = "", *what = NULL, *outcome = NULL;
    int line = 0;
    for (size_t i = 0; i < json_array_size(mutants); i++) {
        REQUIRE(json_unpack(json_array_get(mutants, i), "{si ss ss}", "ptx_line", &line, "what", &what, "outcome",
                            &outcome) == 0);
        text = arena_printf(arena, "%s%d %s: %s\n", text, line, what, outcome);
    }
    return text;
}

#define BAR_SYNC(line) #line ": bar.arrive id='1' threads='64';" #line ": bar.wait id='1'"

TEST(catches_what_is_needed_and_shows_what_is_not) {
    ASSERT_TEXT(outcomes(arena, INIT(32) ";" BAR_SYNC(20) ";" STORE "; 30: fence order='acq_rel' scope='cta';" ARRIVE
                                                          "|" BAR_SYNC(21) ";" WAIT ";" LOAD),
                "1 expect one arrival less: caught\n"
                "1 expect one more arrival: caught\n"
                "20 expect one more warp at this barrier: caught\n"
                "20 drop this barrier instruction: caught\n"
                "20 arrive at this barrier without waiting: caught\n"
                "30 drop this fence: survived\n"
                "6 drop this arrival: caught\n"
                "21 expect one more warp at this barrier: caught\n"
                "21 drop this barrier instruction: caught\n"
                "21 arrive at this barrier without waiting: caught\n"
                "9 wait for the other parity: caught\n"
                "9 drop this wait: caught\n");
}

TEST(shows_which_sync_could_be_an_arrive) {
    const char *text = outcomes(arena, STORE ";" BAR_SYNC(20) "|" BAR_SYNC(21) ";" LOAD);
    ASSERT_CONTAINS(text, "20 arrive at this barrier without waiting: survived");
    ASSERT_CONTAINS(text, "21 arrive at this barrier without waiting: caught");
}

TEST(alters_groups) {
    ASSERT_TEXT(
        outcomes(arena, "cp.async shape='0' address='0'; cp.async.commit_group; cp.async.wait_group pending='0';" LOAD),
        "2 drop this group commit: caught\n"
        "3 leave one more group pending: caught\n"
        "3 drop this group wait: caught\n");
}

TEST(counts_the_outcomes_in_text) {
    Ran ran = RUN_WARPSPIN("mutate", protocol_file(arena, "k.xml", STORE "; bar.warp.sync; ld shape='0' address='4'"));
    ASSERT_CONTAINS(ran.out, "caught:\n  warp 0: drop this warp sync [shared_race]\n    PTX 2\n");
    ASSERT_CONTAINS(ran.out, "1 mutant:\n  1 caught, 0 warned, 0 survived, 0 inconclusive\n");
}

TEST(mutates_only_a_verified_launch) {
    Ran ran = RUN_WARPSPIN("mutate", protocol_file(arena, "k.xml", STORE "|" LOAD));
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_CONTAINS(ran.out, "only a verified launch is mutated");
}

TEST(says_what_each_survivor_means_and_keeps_its_skeleton) {
    const char *input = protocol_file(
        arena, "k.xml", STORE "; 30: fence order='acq_rel' scope='cta';" BAR_SYNC(20) "|" BAR_SYNC(21) ";" LOAD);
    Ran ran = RUN_WARPSPIN("mutate", input, "--keep", temp_path("kept"));
    ASSERT_CONTAINS(ran.out, "redundant in this launch:\n  warp 0: drop this fence\n");
    ASSERT_CONTAINS(ran.out, "could be an arrive in this launch:\n  warp 0: arrive at this barrier without waiting\n");
    ASSERT_TEXT(RUN_PROGRAM("ls", temp_path("kept")).out, "mutant-1.xml\nmutant-4.xml\n");
    const char *fenceless = temp_path("kept/mutant-1.xml"), *arriving = temp_path("kept/mutant-4.xml");
    ASSERT_CONTAINS(ran.out, arriving);
    CU_ASSERT_PTR_NULL(strstr(read_text(fenceless), "<fence"));
    ASSERT_CONTAINS(read_text(arriving), "<fence");
    ASSERT_NUMBER(RUN_WARPSPIN("check", arriving).status, 0);
}
