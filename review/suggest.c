/* A best-first search over edits. Proposals for the kernel with the least left to mend go first, and among them those
 * that block least. An edit that leaves no more errors than it met gets proposals of its own. */
#include "review/review.h"

#include "reports/wording.h"
#include "review/propose.h"
#include "review/trial.h"
#include <glib.h>

enum { MOST_IDEAS = 3, MOST_FIXES = 3, MOST_ATTEMPTS = 200, ATTEMPTS_AFTER_FIX = 4 };

typedef struct {
    Proposals ideas;
    size_t damage; /* before the last idea */
    unsigned waits;
    bool is_tried;
    const Trial *trial; /* NULL until it is checked, which may be ahead of its turn */
} Candidate;

typedef struct {
    Arena *arena;
    Bench bench;
    int64_t deadline;
    Trial base;
    VEC(Candidate) candidates;
    Map effects, outcomes, fixed; /* what has been queued, expanded and reported */
    const char *doubt;            /* why the first inconclusive search was so */
    Advice *advice;
} Search;

/* All the ideas' edits but those of `left_out`, which may be NULL. */
static Edits edits_of(Arena *arena, Proposals ideas, const Edits *left_out) {
    Edits edits = {0};
    VEC_EACH (idea, ideas)
        if (idea != left_out)
            VEC_EACH (edit, *idea) VEC_PUSH(arena, edits, *edit);
    return edits;
}

/* Over all scenarios, without a skeleton. Its hash is 0 if the edits cannot be made. */
static Edited effect_of(const Search *search, Edits edits) {
    Edited effect = {0};
    VEC_EACH (scenario, search->bench.scenarios) {
        Arena *scratch = arena_new();
        Edited edited = skeleton_edit(scratch, *scenario, edits);
        arena_free(scratch);
        if (!edited.skeleton) return (Edited){0};
        effect.waits = MAX(effect.waits, edited.waits);
        effect.span_loops |= edited.span_loops, effect.widen |= edited.widen;
        effect.hash = 31 * effect.hash + edited.hash;
    }
    return effect;
}

static bool has_time(const Search *search) {
    return !search->bench.diag->failed && g_get_monotonic_time() < search->deadline;
}

static Trial try_in_time(Arena *arena, const Search *search, const Bench *bench, Edits edits) {
    int64_t left = (search->deadline - g_get_monotonic_time()) / G_USEC_PER_SEC;
    return bench_try(arena, bench, edits, (unsigned)MAX(left, 1), true);
}

static Trial attempt(Search *search, Edits edits) {
    search->advice->tried += edits.count > 0;
    return try_in_time(search->arena, search, &search->bench, edits);
}

/* Scenarios that were not reached count most, then errors. */
static size_t damage_of(const Search *search, const Trial *trial) {
    size_t damage = (search->bench.scenarios.count - trial->scenario) << 16;
    VEC_EACH (finding, trial->report.findings) damage += finding_fails(finding);
    return damage;
}

/* Edits that leave the same errors have achieved the same. */
static bool is_new_outcome(Search *search, const Trial *trial) {
    uint64_t hash = trial->scenario;
    VEC_EACH (finding, trial->report.findings)
        if (finding_fails(finding))
            VEC_EACH (site, finding->sites)
                hash += (uint64_t)g_str_hash(finding->message) * (uint64_t)site->site.ptx_line * g_str_hash(site->who);
    return !(*map_slot(search->arena, &search->outcomes, KEY(hash)))++;
}

/* Every error must go, so the one with the fewest proposals is taken first. */
static Proposals proposals_for(Search *search, Proposals ideas, const Trial *trial) {
    Arena *scratch = arena_new();
    const Skeleton *skeleton =
        skeleton_edit(scratch, search->bench.scenarios.at[trial->scenario], edits_of(scratch, ideas, NULL)).skeleton;
    Proposals fewest = {0};
    VEC_EACH (finding, trial->report.findings) {
        Proposals proposals = finding_fails(finding) ? propose(search->arena, skeleton, finding) : (Proposals){0};
        if (proposals.count && (!fewest.count || proposals.count < fewest.count)) fewest = proposals;
    }
    arena_free(scratch);
    return fewest;
}

static void expand(Search *search, Proposals ideas, const Trial *trial) {
    Arena *arena = search->arena;
    if (ideas.count == MOST_IDEAS || !is_new_outcome(search, trial)) return;
    Proposals proposals = proposals_for(search, ideas, trial);
    VEC_EACH (proposal, proposals) {
        if (!has_time(search)) return;
        Candidate candidate = {.damage = damage_of(search, trial)};
        VEC_EACH (idea, ideas) VEC_PUSH(arena, candidate.ideas, *idea);
        VEC_PUSH(arena, candidate.ideas, *proposal);
        Edited effect = effect_of(search, edits_of(arena, candidate.ideas, NULL));
        candidate.waits = effect.waits;
        if (effect.hash && !(*map_slot(arena, &search->effects, KEY(effect.hash)))++)
            VEC_PUSH(arena, search->candidates, candidate);
    }
}

static bool goes_before(const Candidate *a, const Candidate *b) {
    return a->damage != b->damage             ? a->damage < b->damage
           : a->ideas.count != b->ideas.count ? a->ideas.count < b->ideas.count
                                              : a->waits < b->waits;
}

/* The best that has not had its turn; with `unchecked`, the best of those that has no trial either. */
static Candidate *next_candidate(const Search *search, bool unchecked) {
    Candidate *best = NULL;
    VEC_EACH (candidate, search->candidates)
        if (!candidate->is_tried && !(unchecked && candidate->trial) && (!best || goes_before(candidate, best)))
            best = candidate;
    return best;
}

typedef struct {
    const Search *search;
    VEC(Candidate *) candidates;
    Trial *trials;
} Batch;

static void check_candidate(const Task *task, void *data) {
    const Batch *batch = data;
    Bench bench = bench_for_task(task->arena, &batch->search->bench, task);
    /* The candidates are of one launch, so they share its memory. */
    CheckOptions options = *bench.options;
    options.memory_mib = MAX(options.memory_mib / (unsigned)batch->candidates.count, 1);
    bench.options = &options;
    Edits edits = edits_of(task->arena, batch->candidates.at[task->index]->ideas, NULL);
    batch->trials[task->index] = try_in_time(task->arena, batch->search, &bench, edits);
}

/* Returns the trial of `first`. Spare jobs check the candidates that are likely to come next. Each still waits for its
 * turn, so the result is the same with any number of jobs. */
static const Trial *check_ahead(Search *search, Candidate *first) {
    unsigned jobs = search->bench.options->jobs;
    Batch batch = {search, .trials = NEW_ARRAY(search->arena, Trial, jobs)};
    for (Candidate *next = first; next && batch.candidates.count < jobs; next = next_candidate(search, true)) {
        next->trial = &batch.trials[batch.candidates.count];
        VEC_PUSH(search->arena, batch.candidates, next);
    }
    parallel_run(search->arena, search->bench.diag, batch.candidates.count, jobs, check_candidate, &batch);
    return batch.trials;
}

static bool is_better(const Fix *a, const Fix *b) {
    return a->waits != b->waits                     ? a->waits < b->waits
           : a->warnings.count != b->warnings.count ? a->warnings.count < b->warnings.count
                                                    : a->edits.count < b->edits.count;
}

/* Equal for fixes that differ only in how deep within the same statements they are made. */
static uint64_t gist_of(Arena *arena, Edits edits) {
    uint64_t gist = 0;
    VEC_EACH (edit, edits) {
        Chain chain = site_chain(arena, &edit->statement);
        int line = chain.own.count ? chain.own.at[0]->line : edit->statement.ptx_line;
        gist += (uint64_t)g_str_hash(edit->words) * (uint64_t)line + edit->warps;
    }
    return gist;
}

static bool is_reported(Search *search, Edits edits) {
    return map_get(&search->fixed, KEY(gist_of(search->arena, edits)));
}

static void keep_fix(Search *search, Edits edits, const Trial *trial) {
    Arena *arena = search->arena;
    *map_slot(arena, &search->fixed, KEY(gist_of(arena, edits))) = 1;
    WarpMap roles = bench_warp_map(arena, &search->bench);
    Edited effect = effect_of(search, edits);
    Fix fix = {.waits = effect.waits, .warnings = new_warnings(arena, &search->base, trial)};
    VEC_EACH (edit, edits) {
        uint32_t bit = LANE_BIT(edit - edits.at);
        const char *words = arena_printf(
            arena, "%s%s%s", edit->words,
            effect.span_loops & bit ? ", outside any loop in which only that line touches memory or barriers" : "",
            effect.widen & bit ? ", where all lanes run it" : "");
        VEC_PUSH(arena, fix.edits, (FindingSite){edit->statement, warps_text(arena, &roles, edit->warps), words});
    }
    Advice *advice = search->advice;
    VEC_PUSH(arena, advice->fixes, fix);
    for (Fix *at = &VEC_LAST(advice->fixes); at > advice->fixes.at && is_better(&fix, at - 1); at--)
        at[0] = at[-1], at[-1] = fix;
}

/* A later idea may have made an earlier one needless. */
static void keep_shortest(Search *search, Proposals ideas, const Trial *trial) {
    for (size_t index = 0; index + 1 < ideas.count && has_time(search); index++) {
        Edits fewer = edits_of(search->arena, ideas, &ideas.at[index]);
        if (is_reported(search, fewer)) return;
        Trial shorter = attempt(search, fewer);
        if (shorter.verdict == VERDICT_VERIFIED) return keep_fix(search, fewer, &shorter);
    }
    keep_fix(search, edits_of(search->arena, ideas, NULL), trial);
}

static const char *find_fixes(Search *search) {
    Advice *advice = search->advice;
    *map_slot(search->arena, &search->effects, KEY(effect_of(search, (Edits){0}).hash)) = 1;
    expand(search, (Proposals){0}, &search->base);
    size_t limit = MOST_ATTEMPTS;
    for (Candidate *next; has_time(search) && advice->tried < limit && advice->fixes.count < MOST_FIXES &&
                          (next = next_candidate(search, false));) {
        next->is_tried = true;
        Candidate candidate = *next;
        Edits edits = edits_of(search->arena, candidate.ideas, NULL);
        if (is_reported(search, edits)) continue;
        Trial trial = *(next->trial ? next->trial : check_ahead(search, next));
        if (search->bench.diag->failed) break;
        advice->tried++;
        if (trial.verdict == VERDICT_VERIFIED) {
            keep_shortest(search, candidate.ideas, &trial);
            limit = MIN(limit, advice->tried + ATTEMPTS_AFTER_FIX);
        } else if (trial.verdict == VERDICT_VIOLATION && damage_of(search, &trial) <= candidate.damage) {
            expand(search, candidate.ideas, &trial);
        } else if (trial.verdict == VERDICT_INCONCLUSIVE && trial.report.search && !search->doubt) {
            search->doubt = trial.report.obstacles.at[0].message;
        }
    }
    if (advice->fixes.count) return NULL;
    if (!has_time(search)) return "time ran out; raise --timeout or make the launch smaller";
    if (!advice->tried) return "no edit of the synchronization suits these errors";
    return arena_printf(search->arena, "nothing was verified in %s%s%s",
                        counted(search->arena, advice->tried, "attempt"),
                        search->doubt ? "; one showed no error, but " : "", search->doubt ? search->doubt : "");
}

bool review_suggest(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Advice *advice) {
    *advice = (Advice){0};
    int64_t seconds = worker_seconds_left(options->timeout_seconds);
    Search search = {.arena = arena, .deadline = g_get_monotonic_time() + seconds * G_USEC_PER_SEC, .advice = advice};
    if (!bench_open(arena, diag, subject, options, &search.bench)) return false;
    advice->scenarios = search.bench.scenarios.count;
    if (!search.bench.gap) search.base = attempt(&search, (Edits){0});
    CheckOptions in_time = options_in_time(options);
    if (search.base.verdict == VERDICT_VIOLATION) {
        advice->report = search.base.report;
        advice->shortfall = find_fixes(&search);
    } else if (search.base.verdict == VERDICT_INCONCLUSIVE && !has_time(&search)) {
        advice->report = search.base.report;
    } else if (!diag->failed && check_subject(arena, diag, subject, &in_time, &advice->report) &&
               report_verdict(&advice->report) == VERDICT_VIOLATION) {
        advice->shortfall = arena_printf(
            arena, "no edit can be verified, because %s",
            search.bench.gap ? search.bench.gap : "only the PTX shows these errors, and edits are made to skeletons");
    }
    return !diag->failed;
}
