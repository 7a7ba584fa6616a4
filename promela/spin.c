/* The search of one model: shared out between verifiers, or taken from the cache. */
#include "base/parallel.h"
#include "base/supervisor.h"
#include "promela/cache.h"
#include "promela/verifier.h"

#include <assert.h>
#include <glib.h>

enum { STEPS_PER_JOB = 1500, MOST_JOBS = 64, FEWEST_CACHED_STEPS = 100 };

/* A swarm gives each model this part of the time that is left, as others may follow. */
enum { SWARM_TIME_DIVISOR = 2 };

#define SPIN_FAILED "SPIN or its verifier failed"
enum { LONGEST_QUOTE = 300 };

typedef struct {
    SearchJob search;
    VEC(Result) results;
} Job;

static bool finds_an_error(Arena *arena, const Plan *plan, const Result *result) {
    Outcome outcome = read_outcome(arena, result->output, plan->steps.count, plan->processes.count);
    VEC_EACH (counterexample, outcome.counterexamples)
        if (counterexample->kind <= VIOLATION_FAULT) return true;
    return false;
}

/* A member of a swarm first tries its share of the single stalls, and then interleavings in an order of its own. */
static void run_job(const Task *task, void *jobs) {
    Job *job = (Job *)jobs + task->index;
    Result result = run_verifier(task->arena, task->diag, &job->search);
    VEC_PUSH(task->arena, job->results, result);
    if (job->search.seed && result.ended_well && !finds_an_error(task->arena, job->search.plan, &result)) {
        job->search.full = true;
        VEC_PUSH(task->arena, job->results, run_verifier(task->arena, task->diag, &job->search));
    }
}

/* Why the search is unfinished if the verifier's process ended badly. `stated` is the reason in its output, or NULL. */
static const char *reason_of_failure(Arena *arena, const char *output, const char *stated) {
    if (strstr(output, "State-vector") || strstr(output, "memory"))
        return stated ? stated : "SPIN's verifier did not end normally";
    int first_line = (int)MIN(strcspn(output, "\n"), LONGEST_QUOTE);
    return arena_printf(arena, SPIN_FAILED ": %.*s", first_line, output);
}

static void add_result(Arena *arena, const Plan *plan, const Result *result, Outcome *outcome) {
    Outcome own = read_outcome(arena, result->output, plan->steps.count, plan->processes.count);
    if (result->timed_out)
        own.unfinished = "time ran out during the search; raise --timeout or make the launch smaller";
    else if (!result->ended_well)
        own.unfinished = reason_of_failure(arena, result->output, own.unfinished);
    VEC_EACH (counterexample, own.counterexamples) VEC_PUSH(arena, outcome->counterexamples, *counterexample);
    outcome->transitions += own.transitions;
    if (own.unfinished) outcome->unfinished = own.unfinished;
}

static unsigned job_count(const Plan *plan, const SearchOptions *options) {
    unsigned allowed = CLAMP(options->jobs, 1, MOST_JOBS);
    if (options->kind == SEARCH_SWARM) return allowed;
    if (options->kind == SEARCH_FULL || options->undisturbed_only || plan->options.focus) return 1;
    return (unsigned)MIN(1 + plan->steps.count / STEPS_PER_JOB, allowed);
}

static SearchJob search_job(const Plan *plan, const Listing *listing, const SearchOptions *options, unsigned job,
                            unsigned jobs) {
    assert(job < jobs);
    SearchJob search = {.plan = plan,
                        .listing = listing,
                        .full = options->kind == SEARCH_FULL,
                        .way = options->undisturbed_only ? -1 : (int)job,
                        .ways = (int)jobs,
                        .memory_mib = worker_memory_left(options->memory_mib / jobs),
                        .deadline = options->deadline};
    if (options->kind != SEARCH_SWARM) return search;
    /* Shards may run with different numbers of jobs, and still take different segments and seeds. */
    search.way = (int)(job * options->shards + options->shard);
    search.ways = (int)(jobs * options->shards);
    search.seed = (unsigned)search.way + 1;
    int64_t now = g_get_monotonic_time();
    search.deadline = now + (options->deadline - now) / SWARM_TIME_DIVISOR;
    return search;
}

/* Returns what the verifiers printed, for the cache. */
static Strings run_jobs(Arena *arena, Diag *diag, const Plan *plan, const Listing *listing,
                        const SearchOptions *options, Outcome *outcome) {
    unsigned count = job_count(plan, options);
    Arena *scratch = arena_new();
    Job *jobs = NEW_ARRAY(scratch, Job, count);
    for (unsigned index = 0; index < count; index++)
        jobs[index].search = search_job(plan, listing, options, index, count);
    parallel_run(scratch, diag, count, count, run_job, jobs);
    Strings outputs = {0};
    for (const Job *job = jobs; job < jobs + count; job++) {
        VEC_EACH (result, job->results) {
            add_result(arena, plan, result, outcome);
            VEC_PUSH(plan->arena, outputs, arena_strdup(plan->arena, result->output));
        }
    }
    arena_free(scratch);
    return outputs;
}

bool spin_search(Arena *arena, Diag *diag, const Plan *plan, const Listing *listing, SearchOptions options,
                 Outcome *outcome) {
    if (!verifier_tools_exist(diag)) return false;
    *outcome = (Outcome){0};
    bool is_cached = options.use_cache && options.kind != SEARCH_SWARM &&
                     (options.kind == SEARCH_FULL || plan->steps.count >= FEWEST_CACHED_STEPS);
    Strings outputs = is_cached ? cache_find(plan->arena, listing, &options) : (Strings){0};
    VEC_EACH (output, outputs) add_result(arena, plan, &(Result){.output = *output, .ended_well = true}, outcome);
    if (outputs.count) return true;
    outputs = run_jobs(arena, diag, plan, listing, &options, outcome);
    if (is_cached && !diag->failed && !outcome->unfinished) cache_store(listing, &options, outputs);
    bool has_failed = outcome->unfinished && g_str_has_prefix(outcome->unfinished, SPIN_FAILED);
    if (options.kind == SEARCH_SWARM && !has_failed)
        outcome->unfinished = "a swarm search can find a bug but cannot rule one out; verify with --search stall";
    return !diag->failed;
}
