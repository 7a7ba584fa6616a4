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

enum { WORK_PER_SHARE = 250 * 1000 /* steps times agents */, MOST_SHARES = 16 };

typedef struct {
    Arena *arena;
    Diag *diag;
    const Plan *plan;
    const char *model;
    SearchOptions options;
    unsigned share, shares;
    const char *folder;
    int64_t deadline;
    const char *output;
    bool is_large, timed_out, ended_well;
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
                             "-DOPTIMIZED",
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
                               options.reference_only
                                   ? "-DPICKS=false"
                                   : arena_printf(job->arena, "-DPICKS=my_s%%%u==%u", job->shares, job->share),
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

static gpointer run_job(gpointer data) {
    Job *job = data;
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("warpspin-XXXXXX", &error),
                    *path = folder ? g_build_filename(folder, "model.pml", NULL) : NULL;
    job->folder = folder;
    if (!folder || !g_file_set_contents_full(path, job->model, -1, G_FILE_SET_CONTENTS_NONE, 0600, &error))
        diag_error(job->diag, NOWHERE, "cannot write the model: %s", error->message);
    job->ended_well = !job->diag->failed && search(job, job->plan, job->options);
    if (folder) remove_folder(folder);
    return NULL;
}

static void add_outcome(Arena *arena, const Job *job, Outcome *outcome) {
    Outcome own = read_outcome(arena, job->output, job->plan->steps.count, job->plan->agents.count);
    if (job->timed_out)
        own.unfinished = "time ran out during the search; raise --timeout or make the launch smaller";
    else if (!job->ended_well && !strstr(job->output, "State-vector"))
        own.unfinished = arena_printf(arena, "SPIN or its verifier failed: %.*s",
                                      (int)MIN(strcspn(job->output, "\n"), 300), *job->output ? job->output : "killed");
    else if (!job->ended_well && !own.unfinished)
        own.unfinished = "SPIN's verifier did not end normally";
    VEC_EACH (trouble, own.troubles) VEC_PUSH(arena, outcome->troubles, *trouble);
    outcome->transitions += own.transitions;
    if (own.unfinished) outcome->unfinished = own.unfinished;
}

bool spin_search(Arena *arena, Diag *diag, const Plan *plan, const char *model, SearchOptions options,
                 Outcome *outcome) {
    static const char *const tools[] = {"spin", "gcc"};
    for (size_t index = 0; index < LENGTH(tools); index++)
        if (!is_installed(tools[index]))
            return diag_error(diag, NOWHERE,
                              "'%s' is not in PATH; on Debian or Ubuntu, install it with: apt-get install %s",
                              tools[index], tools[index]);
    /* Each pick is searched on its own, so a long search can be shared out. */
    size_t worthwhile =
        options.full || options.reference_only ? 1 : 1 + plan->steps.count * plan->agents.count / WORK_PER_SHARE;
    unsigned shares = (unsigned)MIN(worthwhile, CLAMP(options.jobs, 1, MOST_SHARES));
    options.memory_mib = MAX(options.memory_mib / MAX(shares, 1), 1);
    Job jobs[MOST_SHARES];
    GThread *threads[MOST_SHARES];
    for (unsigned share = 0; share < shares; share++) {
        Arena *own = arena_new();
        jobs[share] = (Job){.arena = own,
                            .diag = NEW(own, Diag),
                            .plan = plan,
                            .model = model,
                            .options = options,
                            .share = share,
                            .shares = shares,
                            .deadline = options.deadline,
                            .output = "",
                            .is_large = strlen(model) > LARGEST_OPTIMIZED_MODEL};
        threads[share] = g_thread_new("search", run_job, &jobs[share]);
    }
    *outcome = (Outcome){0};
    for (unsigned share = 0; share < shares; share++) {
        g_thread_join(threads[share]);
        add_outcome(arena, &jobs[share], outcome);
        if (!diag->failed) *diag = *jobs[share].diag;
        arena_free(jobs[share].arena);
    }
    return !diag->failed;
}
