/* The limits hold whatever a stage does. No task that is stopped here could ever finish, so speed does not matter. */
#include "base/child.h"
#include "base/resident.h"
#include "base/scratch.h"
#include "base/supervisor.h"
#include "tests/framed.h"
#include <glib.h>
#include <jansson.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { AMPLE_SECONDS = 600, ROOM_MIB = 100, MOST_HOARDED_MIB = 2000 };
/* Holds one endless line. */
#define HOARDS "ulimit -v 2000000; exec tail /dev/zero"

typedef enum { ANSWERS, HANGS, HOARDS_ITSELF, HAS_HOARDING_CHILD, IS_REFUSED_MEMORY, IS_KILLED, EXITS, FAILS } Conduct;

static const char *behave(const Task *task, void *conducts) {
    worker_enter("testing");
    ChildResult result;
    switch (((const Conduct *)conducts)[task->index]) {
    case ANSWERS: break;
    case HANGS:
        g_mkdir_with_parents(temp_path("scratch"), 0700);
        scratch_adopt(temp_path("scratch"), false);
        for (;;) pause();
    case HOARDS_ITSELF:
        for (int mib = 0; mib < MOST_HOARDED_MIB; mib++) memset(arena_alloc(task->arena, 1 << 20), 1, 1 << 20);
        for (;;) pause();
    case HAS_HOARDING_CHILD:
        child_run(task->arena, task->diag, (Child){.argv = (const char *[]){"sh", "-c", "(" HOARDS "); :", NULL}},
                  &result);
        break;
    case IS_REFUSED_MEMORY: worker_out_of_memory();
    case IS_KILLED: raise(SIGKILL); break;
    case EXITS: _exit(1);
    case FAILS: diag_error(task->diag, NOWHERE, "task %zu is bad", task->index); break;
    }
    return arena_printf(task->arena, "answer %zu", task->index);
}

static const WorkerEnd *supervise(Arena *arena, Diag *diag, unsigned seconds, Conduct *conducts, size_t count) {
    unsigned memory_mib = (unsigned)(resident_bytes(getpid()) >> 20) + ROOM_MIB;
    return supervisor_run(arena, diag, (Batch){count, 2, seconds, memory_mib, behave, .data = conducts});
}

TEST(a_task_that_hangs_is_stopped_and_the_others_are_kept) {
    const WorkerEnd *ends = supervise(arena, diag, 1, (Conduct[]){ANSWERS, HANGS, HANGS, ANSWERS}, 4);
    REQUIRE(ends);
    ASSERT_TEXT(ends[0].result, "answer 0");
    ASSERT_TEXT(ends[1].stopped, "time ran out while testing; raise --timeout from 1 or make the launch smaller");
    CU_ASSERT_PTR_NULL(ends[2].result);
    ASSERT_TEXT(ends[3].result, "answer 3");
    CU_ASSERT_FALSE(g_file_test(temp_path("scratch"), G_FILE_TEST_EXISTS));
}

TEST(memory_counts_in_the_worker_and_in_its_grandchildren) {
    const WorkerEnd *ends = supervise(arena, diag, AMPLE_SECONDS, (Conduct[]){HOARDS_ITSELF, HAS_HOARDING_CHILD}, 2);
    REQUIRE(ends);
    ASSERT_CONTAINS(ends[0].stopped, "memory ran out while testing; raise --memory");
    ASSERT_CONTAINS(ends[1].stopped, "memory ran out while testing; raise --memory");
}

TEST(a_worker_that_dies_has_no_result) {
    const WorkerEnd *ends = supervise(arena, diag, AMPLE_SECONDS, (Conduct[]){IS_REFUSED_MEMORY, IS_KILLED, EXITS}, 3);
    REQUIRE(ends);
    ASSERT_CONTAINS(ends[0].stopped, "the system refused memory while testing");
    ASSERT_CONTAINS(ends[1].stopped, "ended with signal 9 while testing");
    ASSERT_CONTAINS(ends[2].stopped, "ended with status 1 while testing");
}

TEST(the_first_failure_is_the_error) {
    CU_ASSERT_PTR_NULL(supervise(arena, diag, AMPLE_SECONDS, (Conduct[]){ANSWERS, FAILS, FAILS, FAILS}, 4));
    ASSERT_TEXT(diag->text, "warpspin: error: task 1 is bad");
}

/* Runs warpspin with a script in place of a tool. */
static Ran with_tool(Arena *arena, const char *tool, const char *script, const char *arguments) {
    REQUIRE(chmod(temp_file(arena_printf(arena, "bin/%s", tool), arena_printf(arena, "#!/bin/sh\n%s\n", script)),
                  0700) == 0);
    g_mkdir_with_parents(temp_path("tmp"), 0700);
    Strings argv = split(arena, arena_printf(arena, "warpspin %s", arguments), " ");
    argv.at[0] = built_path("warpspin");
    VEC_PUSH(arena, argv, NULL);
    Ran ran =
        run_program(argv.at, (const char *[]){arena_printf(arena, "PATH=%s:%s", temp_path("bin"), g_getenv("PATH")),
                                              arena_printf(arena, "TMPDIR=%s", temp_path("tmp")), NULL});
    ASSERT_TEXT(RUN_PROGRAM("ls", "-A", temp_path("tmp")).out, "");
    return ran;
}

TEST(every_command_stops_nvcc) {
    const char *source = temp_file("k.cu", "");
    const char *commands[] = {"check", arena_printf(arena, "diff %s", source), "suggest", "mutate", "extract", "model"};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        Ran ran = with_tool(arena, "nvcc", HOARDS, arena_printf(arena, "%s %s --memory 300", commands[i], source));
        ASSERT_NUMBER(ran.status, 3);
        bool writes_a_report = i < 4;
        ASSERT_CONTAINS(writes_a_report ? ran.out : ran.err,
                        "memory ran out while nvcc compiled the source; raise --memory from 300");
    }
}

TEST(a_stopped_run_has_the_format_that_was_asked_for_and_keeps_the_baseline) {
    const char *baseline = temp_file("baseline.json", "as it was");
    Ran ran = with_tool(arena, "nvcc", "trap '' TERM; sleep 600 & sleep 600",
                        arena_printf(arena, "check %s --timeout 1 --format json -o %s --write-baseline %s",
                                     temp_file("k.cu", ""), temp_path("report"), baseline));
    ASSERT_NUMBER(ran.status, 3);
    json_auto_t *document = json_load_file(temp_path("report"), 0, NULL);
    const char *verdict = NULL, *message = NULL;
    json_unpack(document, "{ss s[{s[{ss}]}]}", "verdict", &verdict, "launches", "obstacles", "message", &message);
    ASSERT_TEXT(verdict, "inconclusive");
    ASSERT_CONTAINS(message, "time ran out while nvcc compiled the source; raise --timeout");
    ASSERT_TEXT(read_text(baseline), "as it was");
}

TEST(an_input_that_never_ends_is_given_up) {
    REQUIRE(mkfifo(temp_path("k.ptx"), 0600) == 0);
    Ran ran = RUN_WARPSPIN("check", temp_path("k.ptx"), "--timeout", "1");
    ASSERT_NUMBER(ran.status, 3);
    ASSERT_CONTAINS(ran.out, "time ran out while reading the input");
}

/* Only a launch that waits for another CTA needs the count of registers. */
TEST(a_launch_that_is_stopped_loses_no_other) {
    const char *body = "setp.ne.u32 %p0, %n, 1; @%p0 ret; red.release.gpu.global.add.u32 [%out], 1;"
                       "SPIN: ld.acquire.gpu.global.u32 %r0, [%out]; setp.lt.u32 %p0, %r0, 512; @%p0 bra SPIN;";
    const char *ptx = temp_file("k.ptx", framed_ptx(arena, "sm_100a", "", "", body));
    Ran ran = with_tool(
        arena, "ptxas", HOARDS,
        arena_printf(arena, "check %s --block 256 --grid 2 --sms 1 --arg 1=zeros:4 --arg 2=0..2 --memory 500", ptx));
    ASSERT_NUMBER(ran.status, 3);
    ASSERT_CONTAINS(ran.out, "memory ran out while ptxas counted the registers");
    ASSERT_CONTAINS(ran.out, "inconclusive: kernel with --arg 2=1");
    ASSERT_CONTAINS(ran.out, "2 verified");
}

TEST(a_limit_is_no_fault_of_the_input_to_extract_or_model) {
    const char *body = "mov.u32 %r0, 0; LOOP: bar.sync 0; add.u32 %r0, %r0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra LOOP;";
    const char *ptx = temp_file("k.ptx", framed_ptx(arena, "sm_90a", "", "", body));
    const char *commands[] = {"extract", "model"};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        Ran ran = run_with_flags(arena, commands[i], ptx, "--block 64 --memory 64");
        ASSERT_NUMBER(ran.status, 3);
        ASSERT_CONTAINS(ran.err, "raise --memory");
        ASSERT_TEXT(ran.out, "");
    }
}
