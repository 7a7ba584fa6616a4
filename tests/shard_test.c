/* --jobs, --shard and merge: however the work is divided, the report is that of one job. */
#include "base/parallel.h"
#include "reports/json_read.h"
#include "tests/framed.h"
#include "tests/sample_protocols.h"
#include "tests/sample_reports.h"
#include <glib.h>

#define PTX "tests/data/cli/mirror.ptx"
#define MIRROR "--kernel mirr --block 64 --jobs 1 "

static const char *shard_of(Arena *arena, const char *command, const char *input, const char *flags,
                            const char *share) {
    const char *path =
        temp_path(arena_printf(arena, "%c-%u.json", *share, g_str_hash(flags) + g_str_hash(input) + share[2]));
    Ran ran = run_with_flags(arena, command, input, arena_printf(arena, "%s --shard %s -o %s", flags, share, path));
    CU_ASSERT(ran.status == 1 || ran.status == 3);
    return path;
}

static void assert_same(Ran ran, Ran expected) {
    ASSERT_TEXT(ran.out, expected.out);
    ASSERT_NUMBER(ran.status, expected.status);
}

static void note_task(const Task *task, void *jobs) {
    ((unsigned *)jobs)[task->index] = task->jobs;
    if (task->index >= 5) diag_error(task->diag, NOWHERE, "task %zu", task->index);
}

TEST(tasks_share_the_jobs_and_fail_as_a_loop_would) {
    unsigned jobs[100] = {0};
    CU_ASSERT(parallel_run(arena, diag, 3, 6, note_task, jobs));
    CU_ASSERT(jobs[0] == 2 && jobs[1] == 2 && jobs[2] == 2 && jobs[3] == 0);
    CU_ASSERT_FALSE(parallel_run(arena, diag, LENGTH(jobs), 4, note_task, jobs));
    ASSERT_TEXT(diag->text, "warpspin: error: task 5");
    CU_ASSERT(jobs[4] == 1 && jobs[LENGTH(jobs) - 1] == 0);
}

TEST(merged_shards_and_many_jobs_give_the_report_of_one) {
    const char *flags = MIRROR "--arg 0=0..4";
    const char *first = shard_of(arena, "check", PTX, flags, "1/3"),
               *second = shard_of(arena, "check", PTX, flags, "2/3"),
               *third = shard_of(arena, "check", PTX, flags, "3/3");
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        Ran whole =
            run_with_flags(arena, "check", PTX, arena_printf(arena, "%s --format %s", flags, format_name(format)));
        ASSERT_NUMBER(whole.status, 1);
        assert_same(RUN_WARPSPIN("merge", third, first, second, "--format", format_name(format)), whole);
    }
    assert_same(run_with_flags(arena, "check", PTX, MIRROR "--arg 0=0..4 --jobs 4 --no-cache"),
                RUN_WARPSPIN("merge", first, second, third));
    const char *baseline = temp_path("accepted.json");
    ASSERT_NUMBER(RUN_WARPSPIN("merge", first, second, third, "--write-baseline", baseline).status, 1);
    ASSERT_NUMBER(RUN_WARPSPIN("merge", first, second, third, "--baseline", baseline).status, 0);
    assert_refused(RUN_WARPSPIN("merge", first, second, third, "-o", first), "not overwritten");
}

TEST(every_part_of_a_report_is_read_back) {
    Reports reports = *REPORTS_OF(sample_verified(arena), sample_violation(arena), sample_inconclusive(arena)), read;
    json_auto_t *document = json_loads(reports_render(arena, &reports, FORMAT_JSON, false), 0, NULL);
    REQUIRE(reports_from_json(arena, diag, "a.json", document, &read));
    for (Format format = 0; format < FORMAT_COUNT; format++)
        ASSERT_TEXT(reports_render(arena, &read, format, false), reports_render(arena, &reports, format, false));
}

TEST(only_the_whole_is_verified) {
    const char *flags = MIRROR "--arg 0=1";
    Ran shard = run_with_flags(arena, "check", PTX, MIRROR "--arg 0=1..2 --shard 1/2");
    ASSERT_NUMBER(shard.status, 3);
    ASSERT_CONTAINS(shard.out, "\n  \"verdict\": \"inconclusive\"");
    ASSERT_CONTAINS(shard.err, "shard 1 of 2");
    /* The second has nothing to do, and is needed all the same. */
    const char *first = shard_of(arena, "check", PTX, flags, "1/2"),
               *idle = shard_of(arena, "check", PTX, flags, "2/2");
    ASSERT_NUMBER(RUN_WARPSPIN("merge", first, idle).status, 0);
    assert_refused(RUN_WARPSPIN("merge", first), "1 of 2 shards is missing: 2");
    assert_refused(run_with_flags(arena, "check", PTX, MIRROR "--shard 1/2 --format junit"), "only json");
    assert_refused(run_with_flags(arena, "check", PTX, MIRROR "--shard 1/2 --baseline b.json"), "no baseline");
    assert_refused(run_with_flags(arena, "check", PTX, MIRROR "--shard 0/2"), "I from 1 to N");
    assert_refused(run_with_flags(arena, "check", PTX, MIRROR "--shard 3/2"), "I from 1 to N");
}

TEST(merge_refuses_what_is_not_one_run) {
    const char *flags = MIRROR "--arg 0=1..2", *edited = temp_file("k.ptx", filled(arena, read_text(PTX), "63", "31"));
    const char *first = shard_of(arena, "check", PTX, flags, "1/2"),
               *second = shard_of(arena, "check", PTX, flags, "2/2");
    assert_refused(RUN_WARPSPIN("merge", first, second, first), "shard 1 is given twice");
    const struct {
        const char *input, *flags, *share, *field;
    } others[] = {{edited, flags, "2/2", "\"input\""},
                  {PTX, MIRROR "--arg 0=0..1", "2/2", "\"input\""},
                  {PTX, MIRROR "--arg 0=1..2 --strict", "2/2", "\"assumptions\""},
                  {PTX, MIRROR "--arg 0=1..2 --timeout 9", "2/2", "\"timeout\""},
                  {PTX, flags, "2/3", "\"shards\""}};
    for (size_t i = 0; i < LENGTH(others); i++)
        assert_refused(
            RUN_WARPSPIN("merge", first, shard_of(arena, "check", others[i].input, others[i].flags, others[i].share)),
            others[i].field);
    const char *const damages[][3] = {
        {"\"shard\":", "\"other\":", "not the report of a shard"},
        {"\"shard\": {\n    \"version\": 1", "\"shard\": {\"version\": 2", "only up to version 1"},
        {"\"index\": 2", "\"index\": 3", "damaged"},
        {"\"findings\":", "\"findings\": [], \"lost\":", "\"verdict\" is missing or wrong"},
        {"\"shared_race\"", "7", "\"kind\" is missing or wrong"},
        {"\"launches\"", "", "not the report of a shard"}};
    for (size_t i = 0; i < LENGTH(damages); i++) {
        const char *damaged = temp_file("damaged.json", filled(arena, read_text(second), damages[i][0], damages[i][1]));
        assert_refused(RUN_WARPSPIN("merge", first, damaged), damages[i][2]);
    }
}

TEST(each_shard_of_a_swarm_takes_every_launch) {
    const char *flags = MIRROR "--arg 0=1..2 --search swarm";
    const char *first = shard_of(arena, "check", PTX, flags, "1/2"),
               *second = shard_of(arena, "check", PTX, flags, "2/2");
    ASSERT_CONTAINS(read_text(first), "--arg 0=2");
    Ran ran = RUN_WARPSPIN("merge", first, second);
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_CONTAINS(ran.out, "--arg 0=2: 1 error");
    ASSERT_CONTAINS(ran.out, "2 launches: 1 with a violation");
}

TEST(mutants_are_dealt_out_too) {
    const char *input =
        protocol_file(arena, "k.xml", STORE "; fence order='acq_rel' scope='cta';" SYNC "|" SYNC ";" LOAD);
    const char *first = shard_of(arena, "mutate", input, "--jobs 1", "1/2"),
               *second = shard_of(arena, "mutate", input, "--jobs 3", "2/2");
    for (Format format = 0; format <= FORMAT_MARKDOWN; format++)
        assert_same(RUN_WARPSPIN("merge", second, first, "--format", format_name(format)),
                    RUN_WARPSPIN("mutate", input, "--jobs", "1", "--format", format_name(format)));
    assert_refused(RUN_WARPSPIN("merge", first, second, "--format", "html"), "mutate does not write 'html'");
}

TEST(suggest_finds_the_same_with_any_jobs) {
    const char *input = protocol_file(arena, "k.xml", STORE "|" LOAD);
    Ran alone = RUN_WARPSPIN("suggest", input, "--jobs", "1");
    ASSERT_CONTAINS(alone.out, "fix 1");
    assert_same(RUN_WARPSPIN("suggest", input, "--jobs", "3", "--no-cache"), alone);
}
