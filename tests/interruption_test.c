/* A check that is interrupted, loses its verifier or finds the disk full gives no "verified" and leaves nothing. */
#include "base/child.h"
#include "base/scratch.h"
#include "tests/framed.h"
#include <glib.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define OLD_REPORT "the last report"
/* Correct, and small enough to need no compiler, but with far more interleavings than any search can finish. */
#define ENDLESS                                                                                                        \
    "mov.u32 %r0, 0; LOOP: bar.sync %warp, 32; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 16; @%p0 bra LOOP;"
/* Another version of SPIN, which needs a temporary folder, and starts a process that outlasts it. */
#define LINGERING_SPIN "#!/bin/sh\n[ \"$1\" = -V ] && exit\ntrap '' INT TERM HUP\nsleep 100 &\nwhile :; do :; done\n"

enum { MOST_LOOKS = 6000, LOOK_MICROSECONDS = 10 * 1000, BUSY_TICKS = 5, USER_TIME_FIELD = 12 };

static const char *own_tmpdir(Arena *arena) {
    g_mkdir_with_parents(temp_path("tmp"), 0700);
    return arena_printf(arena, "TMPDIR=%s", temp_path("tmp"));
}

/* Whatever their names, the processes that come from this test's run are those with its TMPDIR. */
static Indexes processes_of_run(Arena *arena) {
    Indexes found = {0};
    const char *mark = own_tmpdir(arena);
    g_autoptr(GDir) all = g_dir_open("/proc", 0, NULL);
    for (const char *name; (name = g_dir_read_name(all));) {
        g_autofree char *path = g_strdup_printf("/proc/%s/environ", name), *settings = NULL;
        size_t size;
        if (g_ascii_isdigit(*name) && g_file_get_contents(path, &settings, &size, NULL) &&
            memmem(settings, size, mark, strlen(mark)))
            VEC_PUSH(arena, found, (uint32_t)strtoul(name, NULL, 10));
    }
    return found;
}

static bool is_busy(Arena *arena, pid_t process) {
    g_autofree char *status = NULL;
    return g_file_get_contents(arena_printf(arena, "/proc/%d/stat", process), &status, NULL, NULL) && *status &&
           strtol(split(arena, strrchr(status, ')'), " ").at[USER_TIME_FIELD], NULL, 10) >= BUSY_TICKS;
}

static bool is_warpspin(Arena *arena, pid_t process) {
    g_autofree char *program = g_file_read_link(arena_printf(arena, "/proc/%d/exe", process), NULL);
    return program && g_str_has_suffix(program, "/warpspin");
}

typedef struct {
    pid_t warpspin, verifier;
} Search;

static void reset_signals(gpointer ignored) {
    for (int number = 1; number <= SIGTERM; number++) signal(number, SIG_DFL);
    if (ignored) signal(GPOINTER_TO_INT(ignored), SIG_IGN);
}

/* Returns once a child of the check is at work. */
static Search start_search(Arena *arena, const char *spin, int ignored_signal) {
    const char *path = g_getenv("PATH");
    if (spin) {
        REQUIRE(chmod(temp_file("bin/spin", spin), 0700) == 0);
        path = arena_printf(arena, "%s:%s", temp_path("bin"), path);
    }
    const char *settings[] = {own_tmpdir(arena), arena_printf(arena, "PATH=%s", path),
                              arena_printf(arena, "XDG_CACHE_HOME=%s", temp_path("cache")), NULL};
    const char *argv[] = {built_path("warpspin"),
                          "check",
                          temp_file("k.ptx", framed_ptx(arena, "sm_90a", "", "", ENDLESS)),
                          "--block=256",
                          "--search=full",
                          "--timeout=60",
                          "-o",
                          temp_file("out/report", OLD_REPORT),
                          NULL};
    Search search = {0};
    REQUIRE(g_spawn_async(NULL, (char **)argv, (char **)settings,
                          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                          reset_signals, GINT_TO_POINTER(ignored_signal), &search.warpspin, NULL));
    for (int look = 0; look < MOST_LOOKS && !search.verifier; look++, g_usleep(LOOK_MICROSECONDS)) {
        Indexes processes = processes_of_run(arena);
        VEC_EACH (process, processes)
            if (!is_warpspin(arena, (pid_t)*process) && is_busy(arena, (pid_t)*process))
                search.verifier = (pid_t)*process;
    }
    REQUIRE(search.verifier);
    return search;
}

static const char *files_in(const char *folder) { return RUN_PROGRAM("ls", "-A", temp_path(folder)).out; }

/* The wait status. */
static int finish(Arena *arena, Search search) {
    int status;
    REQUIRE(waitpid(search.warpspin, &status, 0) == search.warpspin);
    Indexes left = processes_of_run(arena);
    ASSERT_NUMBER(left.count, 0);
    VEC_EACH (process, left) kill((pid_t)*process, SIGKILL);
    ASSERT_TEXT(files_in("tmp"), "");
    ASSERT_TEXT(files_in("out"), "report\n");
    return status;
}

static void assert_dies_of(Arena *arena, Search search, int number) {
    kill(search.warpspin, number);
    int status = finish(arena, search);
    ASSERT_NUMBER(WIFSIGNALED(status) ? WTERMSIG(status) : 0, number);
    ASSERT_TEXT(read_text(temp_path("out/report")), OLD_REPORT);
}

static void assert_inconclusive(Arena *arena, Search search, const char *cause) {
    int status = finish(arena, search);
    ASSERT_NUMBER(WIFEXITED(status) ? WEXITSTATUS(status) : -1, 3);
    ASSERT_CONTAINS(read_text(temp_path("out/report")), cause);
    ASSERT_CONTAINS(read_text(temp_path("out/report")), "inconclusive: kernel");
}

TEST(a_signal_ends_the_search_and_then_the_program) {
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t index = 0; index < LENGTH(signals); index++)
        assert_dies_of(arena, start_search(arena, NULL, 0), signals[index]);
}

TEST(a_signal_removes_grandchildren_and_temporary_files) {
    Search search = start_search(arena, LINGERING_SPIN, 0);
    CU_ASSERT(processes_of_run(arena).count >= 3);
    ASSERT_CONTAINS(files_in("tmp"), "warpspin-");
    assert_dies_of(arena, search, SIGINT);
}

TEST(the_verifier_does_not_outlive_a_killed_program) {
    Search search = start_search(arena, NULL, 0);
    kill(search.warpspin, SIGKILL);
    for (int look = 0; look < MOST_LOOKS && processes_of_run(arena).count; look++) g_usleep(LOOK_MICROSECONDS);
    assert_dies_of(arena, search, SIGKILL);
}

TEST(a_hangup_stays_ignored_under_nohup) {
    Search search = start_search(arena, NULL, SIGHUP);
    kill(search.warpspin, SIGHUP);
    kill(search.verifier, SIGKILL);
    assert_inconclusive(arena, search, "verifier");
}

TEST(a_killed_verifier_is_inconclusive) {
    /* SPIN's verifier answers SIGINT with the summary of a search that found nothing. */
    const int signals[] = {SIGKILL, SIGINT, SIGSEGV};
    for (size_t index = 0; index < LENGTH(signals); index++) {
        Search search = start_search(arena, NULL, 0);
        kill(search.verifier, signals[index]);
        assert_inconclusive(arena, search, "SPIN");
    }
}

TEST(a_killed_child_takes_its_own_children_along) {
    Search search = start_search(arena, LINGERING_SPIN, 0);
    kill(search.verifier, SIGKILL);
    assert_inconclusive(arena, search, "SPIN or its verifier failed");
}

TEST(a_verifier_that_gets_no_more_memory_is_inconclusive) {
    Search search = start_search(arena, NULL, 0);
    CU_ASSERT(prlimit(search.verifier, RLIMIT_AS, &(struct rlimit){0, 0}, NULL) == 0);
    assert_inconclusive(arena, search, "SPIN");
}

/* A program that ignores signals, and has a child that does too. */
#define STUBBORN "trap '' INT TERM; sleep 600 & touch \"$0\"; sleep 600"

/* `folder` is NULL for `check`. Returns once the program runs. */
static Search start_capture(Arena *arena, const char *folder, const char *limit) {
    const char *started = temp_path("started"), *report = temp_file("out/report", OLD_REPORT);
    unlink(started);
    const char *argv[] = {built_path("warpspin"),
                          folder ? "capture" : "check",
                          limit,
                          "-o",
                          folder ? folder : report,
                          "--",
                          "sh",
                          "-c",
                          STUBBORN,
                          started,
                          NULL};
    const char *settings[] = {own_tmpdir(arena), arena_printf(arena, "PATH=%s", g_getenv("PATH")), NULL};
    Search search = {0};
    REQUIRE(g_spawn_async(NULL, (char **)argv, (char **)settings,
                          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, reset_signals, NULL, &search.warpspin,
                          NULL));
    for (int look = 0; look < MOST_LOOKS && access(started, F_OK) != 0; look++) g_usleep(LOOK_MICROSECONDS);
    return search;
}

TEST(a_signal_leaves_neither_a_captured_program_nor_its_folder) {
    assert_dies_of(arena, start_capture(arena, temp_path("out/run"), "--capture-timeout=600"), SIGTERM);
    assert_dies_of(arena, start_capture(arena, temp_path("out/run"), "--capture-timeout=600"), SIGINT);
    assert_dies_of(arena, start_capture(arena, NULL, "--capture-timeout=600"), SIGTERM);
}

TEST(the_time_of_a_captured_program_ends_its_children_too) {
    int status = finish(arena, start_capture(arena, temp_path("out/run"), "--capture-timeout=2"));
    ASSERT_NUMBER(WIFEXITED(status) ? WEXITSTATUS(status) : -1, 2);
}

TEST(a_signal_while_a_report_is_written_keeps_the_old_one) {
    const char *report = temp_file("out/report", OLD_REPORT);
    pid_t writer = fork();
    if (!writer) {
        char *draft = arena_printf(arena, "%s.XXXXXX", report);
        if (write(scratch_draft(draft, 0600), "verif", strlen("verif")) > 0) raise(SIGTERM);
        _exit(scratch_keep(draft, report));
    }
    int status = finish(arena, (Search){.warpspin = writer});
    ASSERT_NUMBER(WIFSIGNALED(status) ? WTERMSIG(status) : 0, SIGTERM);
    ASSERT_TEXT(read_text(report), OLD_REPORT);
}

/* `script` runs its arguments, which check a correct kernel. */
static Ran check_in_shell(Arena *arena, const char *script) {
    const char *ptx = temp_file("k.ptx", framed_ptx(arena, "sm_90a", "", "", "bar.sync 0;"));
    return run_program(
        (const char *[]){"sh", "-c", script, "sh", built_path("warpspin"), "check", ptx, "--block=64", NULL},
        (const char *[]){own_tmpdir(arena), arena_printf(arena, "REPORT=%s", temp_path("out/report")), NULL});
}

TEST(a_full_disk_is_an_error) {
    assert_refused(check_in_shell(arena, "exec \"$@\" >/dev/full"), "No space left");
    assert_refused(check_in_shell(arena, "exec \"$@\" -o /dev/full"), "No space left");
    const char *report = temp_file("out/report", OLD_REPORT);
    assert_refused(check_in_shell(arena, FILES_UP_TO(8) "exec \"$@\" --format html -o \"$REPORT\""), "cannot write");
    ASSERT_TEXT(read_text(report), OLD_REPORT);
    ASSERT_TEXT(files_in("out"), "report\n");
    ASSERT_TEXT(files_in("tmp"), "");
}

TEST(a_missing_temporary_folder_is_an_error) {
    assert_refused(run_program((const char *[]){built_path("warpspin"), "check", "models/examples/tma_ring.pml", NULL},
                               (const char *[]){arena_printf(arena, "TMPDIR=%s", temp_path("absent")), NULL}),
                   "cannot make a temporary folder in");
}

static ChildResult run_script(Arena *arena, Diag *diag, const char *script, int64_t deadline) {
    ChildResult result;
    REQUIRE(child_run(arena, diag, (Child){(const char *[]){"sh", "-c", script, NULL}, .deadline = deadline}, &result));
    return result;
}

TEST(a_child_tells_how_it_ended) {
    ChildResult result = run_script(arena, diag, "seq 100000; cat; echo no >&2; exit 4", 0);
    CU_ASSERT(g_str_has_suffix(result.out, "\n99999\n100000\n") && !result.succeeded);
    ASSERT_TEXT(result.err, "no\n");
    ASSERT_NUMBER(result.status, 4);
    ASSERT_NUMBER(run_script(arena, diag, "kill -TERM $$", 0).signal, SIGTERM);
    result = run_script(arena, diag, "exec sleep 100 >&- 2>&-", g_get_monotonic_time() + LOOK_MICROSECONDS);
    CU_ASSERT(result.timed_out && !result.succeeded);
    CU_ASSERT_FALSE(child_run(arena, diag, (Child){.argv = (const char *[]){temp_path("absent"), NULL}}, &result));
    ASSERT_CONTAINS(diag->text, "cannot run '");
}
