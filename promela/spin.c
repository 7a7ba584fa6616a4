/* Runs SPIN, a C compiler and the verifier, with no shell, in a folder of their own. */
#include "promela/model.h"

#include <glib.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* tcc compiles in no time, but its verifier is several times slower than gcc's. gcc takes over from a search that
 * has run this long, unless the model is so large that compiling it would take longer still. */
enum { QUICK_MICROSECONDS = 8 * G_USEC_PER_SEC, LARGEST_OPTIMIZED_MODEL = 150 * 1000, FEWEST_UNCHECKED_STEPS = 2000 };

typedef struct {
    Arena *arena;
    Diag *diag;
    const char *folder;
    int64_t deadline;
    const char *output;
    bool is_large, timed_out;
} Job;

static void limit_child(gpointer microseconds) {
    int64_t left = MAX(*(const int64_t *)microseconds, 1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* The timer ends the child; a compiler's own children inherit only the limit. */
    rlim_t seconds = (rlim_t)(left / G_USEC_PER_SEC) + 2;
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds});
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {left / G_USEC_PER_SEC, left % G_USEC_PER_SEC}}, NULL);
}

static bool run(Job *job, int64_t deadline, const char *const *argv) {
    g_autofree char *out = NULL, *err = NULL;
    g_autoptr(GError) error = NULL;
    int status = 0;
    int64_t left = deadline - g_get_monotonic_time();
    if (!g_spawn_sync(job->folder, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, limit_child, &left, &out, &err, &status,
                      &error))
        return diag_error(job->diag, NOWHERE, "cannot run '%s': %s", argv[0], error->message);
    job->output = arena_printf(job->arena, "%s%s", out, err);
    job->timed_out = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static bool is_installed(const char *program) {
    g_autofree char *path = g_find_program_in_path(program);
    return path != NULL;
}

static bool verify(Job *job, const Plan *plan, SearchOptions options, const char *compiler, int64_t deadline) {
    Arena *arena = job->arena;
    const char *compile[] = {compiler,
                             "-w",
                             job->is_large ? "-O0" : "-O1",
                             plan->steps.count < FEWEST_UNCHECKED_STEPS ? "-DBOUNDCHECK" : "-DNOBOUNDCHECK",
                             "-DNOREDUCE",
                             "-DSAFETY",
                             "-DNOFAIR",
                             "-DNOCOMP",
                             "-DPRINTF",
                             arena_printf(arena, "-DMEMLIM=%u", options.memory_mib),

                             "-o",
                             "pan",
                             "pan.c",
                             NULL};
    /* A step takes a few transitions in the reference run, and as many again after a stall. */
    const char *search[] = {"./pan",
                            "-c0",
                            "-E",
                            "-n",
                            options.full ? "-w22" : "-w12",
                            arena_printf(arena, "-m%zu", 12 * plan->steps.count + 10000),
                            NULL};
    return run(job, job->deadline, compile) && run(job, deadline, search);
}

static bool search(Job *job, const Plan *plan, SearchOptions options) {
    const char *translate[] = {"spin",
                               "-DWARNINGS",
                               options.full ? "-DFULL" : "-DSTALL",
                               options.reference_only ? "-DNO_PICKS" : "-DPICKS",
                               "-a",
                               "model.pml",
                               NULL};
    if (!run(job, job->deadline, translate)) return false;
    if (is_installed("tcc")) {
        int64_t deadline =
            job->is_large ? job->deadline : MIN(job->deadline, g_get_monotonic_time() + QUICK_MICROSECONDS);
        if (verify(job, plan, options, "tcc", deadline)) return true;
        if (!job->timed_out || deadline == job->deadline) return false;
    }
    return verify(job, plan, options, "gcc", job->deadline);
}

static void remove_folder(const char *path) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        g_remove(file);
    }
    g_rmdir(path);
}

bool spin_search(Arena *arena, Diag *diag, const Plan *plan, const char *model, SearchOptions options,
                 Outcome *outcome) {
    static const char *const tools[] = {"spin", "gcc"};
    for (size_t index = 0; index < LENGTH(tools); index++)
        if (!is_installed(tools[index]))
            return diag_error(diag, NOWHERE,
                              "'%s' is not in PATH; on Debian or Ubuntu, install it with: apt-get install %s",
                              tools[index], tools[index]);
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("warpspin-XXXXXX", &error),
                    *path = folder ? g_build_filename(folder, "model.pml", NULL) : NULL;
    Job job = {.arena = arena,
               .diag = diag,
               .folder = folder,
               .deadline = options.deadline,
               .output = "",
               .is_large = strlen(model) > LARGEST_OPTIMIZED_MODEL};
    if (!folder || !g_file_set_contents_full(path, model, -1, G_FILE_SET_CONTENTS_NONE, 0600, &error))
        diag_error(diag, NOWHERE, "cannot write the model: %s", error->message);
    bool ended_well = !diag->failed && search(&job, plan, options);
    if (folder) remove_folder(folder);
    *outcome = read_outcome(arena, job.output, plan->steps.count, plan->agents.count);
    if (job.timed_out)
        outcome->unfinished = "time ran out during the search; raise --timeout or make the launch smaller";
    else if (!ended_well && !strstr(job.output, "State-vector"))
        outcome->unfinished =
            arena_printf(arena, "SPIN or its verifier failed: %.*s", (int)MIN(strcspn(job.output, "\n"), 300),
                         *job.output ? job.output : "killed");
    else if (!ended_well && !outcome->unfinished)
        outcome->unfinished = "SPIN's verifier did not end normally";
    return !diag->failed;
}
