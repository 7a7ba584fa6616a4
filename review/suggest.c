/* A best-first search over edits. Proposals for the kernel with the least left to mend go first, and among them those
 * that block least. An edit that leaves no more errors than it met gets proposals of its own. */
#include "review/review.h"

#include "check/isolated.h"
#include "reports/wording.h"
#include "review/propose.h"
#include "review/trial.h"
#include "skeleton/useful_lines.h"
#include <assert.h>
#include <glib.h>

enum { MOST_IDEAS = 3, MOST_FIXES = 3, MOST_ATTEMPTS = 200, ATTEMPTS_AFTER_FIX = 4, MOST_TARGETS = 4 };

typedef struct {
    Proposals ideas;
    size_t damage; /* see damage_of; before the last idea */
    unsigned waits;
    bool is_tried;
    const Trial *trial; /* NULL until it is checked, which may be ahead of its turn */
} Candidate;

typedef struct {
    Arena *arena;
    Testbed testbed;
    int64_t deadline;
    Trial base;
    VEC(Candidate) candidates;
    Map effects, outcomes, fixed; /* what has been queued, expanded and reported */
    const char *first_obstacle;   /* of the first search that was inconclusive */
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
    VEC_EACH (scenario, search->testbed.scenarios) {
        Arena *scratch = arena_new();
        Edited edited = skeleton_edit(scratch, *scenario, edits);
        arena_free(scratch);
        if (!edited.skeleton) return (Edited){0};
        effect.waits = MAX(effect.waits, edited.waits);
        effect.span_loops |= edited.span_loops;
        effect.widen |= edited.widen;
        effect.hash = 31 * effect.hash + edited.hash;
    }
    return effect;
}

static bool has_time(const Search *search) {
    return !search->testbed.diag->failed && g_get_monotonic_time() < search->deadline;
}

static Trial try_in_time(Arena *arena, const Search *search, const Testbed *testbed, Edits edits) {
    int64_t left = (search->deadline - g_get_monotonic_time()) / G_USEC_PER_SEC;
    return testbed_try(arena, testbed, edits, (unsigned)MAX(left, 1), true);
}

static Trial attempt(Search *search, Edits edits) {
    search->advice->tried += edits.count > 0;
    return try_in_time(search->arena, search, &search->testbed, edits);
}

/* What is left to mend. Scenarios that were not reached count most, then errors. */
static size_t damage_of(const Search *search, const Trial *trial) {
    size_t damage = (search->testbed.scenarios.count - trial->scenario) << 16;
    VEC_EACH (finding, trial->report.findings) damage += finding_fails(finding);
    return damage;
}

/* Edits that leave the same errors have achieved the same. */
static bool is_new_outcome(Search *search, const Trial *trial) {
    uint64_t hash = trial->scenario;
    VEC_EACH (finding, trial->report.findings) {
        if (!finding_fails(finding)) continue;
        uint64_t message = g_str_hash(finding->message);
        VEC_EACH (site, finding->sites) hash += message * (uint64_t)site->site.ptx_line * g_str_hash(site->who);
        /* Two lines can race in either order, and each order needs an edit of its own. */
        VEC_EACH (step, finding->schedule)
            hash += step->mark == STEP_FAILS ? (uint64_t)step->site.ptx_line + step->nth : 0;
    }
    return map_add(search->arena, &search->outcomes, KEY(hash));
}

/* Every error must go, so the one with the fewest proposals is taken first. */
static Proposals proposals_for(Search *search, Proposals ideas, const Trial *trial) {
    Arena *scratch = arena_new();
    Edits edits = edits_of(scratch, ideas, NULL);
    const Skeleton *skeleton = skeleton_edit(scratch, search->testbed.scenarios.at[trial->scenario], edits).skeleton;
    assert(skeleton); /* the trial has checked it */
    Proposals fewest = {0};
    VEC_EACH (finding, trial->report.findings) {
        if (!finding_fails(finding)) continue;
        Proposals proposals = propose(search->arena, skeleton, finding, search->testbed.patched != NULL);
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
        if (effect.hash && map_add(arena, &search->effects, KEY(effect.hash)))
            VEC_PUSH(arena, search->candidates, candidate);
    }
}

static bool goes_before(const Candidate *a, const Candidate *b) {
    if (a->damage != b->damage) return a->damage < b->damage;
    if (a->ideas.count != b->ideas.count) return a->ideas.count < b->ideas.count;
    return a->waits < b->waits;
}

/* The best that has not had its turn; with `unchecked`, the best of those that has no trial either. */
static Candidate *next_candidate(const Search *search, bool unchecked) {
    Candidate *best = NULL;
    VEC_EACH (candidate, search->candidates) {
        if (candidate->is_tried || (unchecked && candidate->trial)) continue;
        if (!best || goes_before(candidate, best)) best = candidate;
    }
    return best;
}

typedef struct {
    const Search *search;
    VEC(Candidate *) candidates;
    Trial *trials;
} EditBatch;

static void check_candidate(const Task *task, void *data) {
    const EditBatch *batch = data;
    Testbed testbed = testbed_for_task(task->arena, &batch->search->testbed, task);
    /* The candidates are of one launch, so they share its memory. */
    CheckOptions options = *testbed.options;
    options.memory_mib = MAX(options.memory_mib / (unsigned)batch->candidates.count, 1);
    testbed.options = &options;
    Edits edits = edits_of(task->arena, batch->candidates.at[task->index]->ideas, NULL);
    batch->trials[task->index] = try_in_time(task->arena, batch->search, &testbed, edits);
}

/* Returns the trial of `first`. Spare jobs check the candidates that are likely to come next. Each still waits for its
 * turn, so the result is the same with any number of jobs. */
static const Trial *check_ahead(Search *search, Candidate *first) {
    unsigned jobs = search->testbed.options->jobs;
    EditBatch batch = {search, .trials = NEW_ARRAY(search->arena, Trial, jobs)};
    for (Candidate *next = first; next && batch.candidates.count < jobs; next = next_candidate(search, true)) {
        next->trial = &batch.trials[batch.candidates.count];
        VEC_PUSH(search->arena, batch.candidates, next);
    }
    parallel_run(search->arena, search->testbed.diag, batch.candidates.count, jobs, check_candidate, &batch);
    return batch.trials;
}

static bool is_better(const Fix *a, const Fix *b) {
    if (a->waits != b->waits) return a->waits < b->waits;
    if (a->warnings.count != b->warnings.count) return a->warnings.count < b->warnings.count;
    return a->edits.count < b->edits.count;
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

static void insert_fix(Arena *arena, Advice *advice, Fix fix) {
    VEC_PUSH(arena, advice->fixes, fix);
    Fix *fixes = advice->fixes.at;
    size_t index = advice->fixes.count - 1;
    for (; index && is_better(&fix, &fixes[index - 1]); index--) fixes[index] = fixes[index - 1];
    fixes[index] = fix;
}

static void add_fix(Search *search, Edits edits, const Trial *trial) {
    Arena *arena = search->arena;
    map_add(arena, &search->fixed, KEY(gist_of(arena, edits)));
    WarpMap map = testbed_warp_map(arena, &search->testbed);
    search->advice->scenarios = MAX(search->advice->scenarios, trial->report.coverage.scenarios);
    Wrappers wrappers = {0};
    note_wrappers(arena, &wrappers, map.skeleton);
    Edited effect = effect_of(search, edits);
    Fix fix = {
        .mends = search->testbed.target, .waits = effect.waits, .warnings = new_warnings(arena, &search->base, trial)};
    VEC_EACH (edit, edits) {
        uint32_t bit = LANE_BIT(edit - edits.at);
        const char *words = edit->words;
        if (effect.span_loops & bit && !edit->precedes_test)
            words =
                arena_printf(arena, "%s, outside any loop in which only that line touches memory or barriers", words);
        if (effect.widen & bit && !edit->precedes_test)
            words = arena_printf(arena, "%s, where all lanes run it", words);
        /* What is added stands at its very line. What is changed is found by the call of its wrapper. */
        Site statement = edit->statement;
        if (!edit->op_count) mark_wrappers(arena, &wrappers, &statement);
        VEC_PUSH(arena, fix.edits, (FindingSite){statement, warps_text(arena, &map, edit->warps), words});
    }
    insert_fix(arena, search->advice, fix);
}

/* A later idea may have made an earlier one needless. */
static void add_shortest_fix(Search *search, Proposals ideas, const Trial *trial) {
    for (size_t index = 0; index + 1 < ideas.count && has_time(search); index++) {
        Edits fewer = edits_of(search->arena, ideas, &ideas.at[index]);
        if (is_reported(search, fewer)) return;
        Trial shorter = attempt(search, fewer);
        if (shorter.verdict == VERDICT_VERIFIED) return add_fix(search, fewer, &shorter);
    }
    add_fix(search, edits_of(search->arena, ideas, NULL), trial);
}

/* Returns whether the candidate is a fix. */
static bool try_candidate(Search *search, Candidate *next) {
    next->is_tried = true;
    /* A copy, since expanding it moves the candidates. */
    Candidate candidate = *next;
    if (is_reported(search, edits_of(search->arena, candidate.ideas, NULL))) return false;
    const Trial *trial = candidate.trial ? candidate.trial : check_ahead(search, next);
    if (search->testbed.diag->failed) return false;
    bool was_searched = trial->report.search != NULL;
    search->advice->tried += was_searched || !search->testbed.patched;
    if (trial->verdict == VERDICT_VERIFIED) {
        add_shortest_fix(search, candidate.ideas, trial);
        return true;
    }
    if (trial->verdict == VERDICT_VIOLATION && damage_of(search, trial) <= candidate.damage)
        expand(search, candidate.ideas, trial);
    if (trial->verdict == VERDICT_INCONCLUSIVE && was_searched && !search->first_obstacle)
        search->first_obstacle = trial->report.obstacles.at[0].message;
    return false;
}

static void find_fixes(Search *search) {
    Advice *advice = search->advice;
    /* An edit that changes nothing is no candidate. */
    map_add(search->arena, &search->effects, KEY(effect_of(search, (Edits){0}).hash));
    expand(search, (Proposals){0}, &search->base);
    size_t limit = advice->tried + MOST_ATTEMPTS;
    size_t most_fixes = search->testbed.target ? advice->fixes.count + 1 : MOST_FIXES;
    while (has_time(search) && advice->tried < limit && advice->fixes.count < most_fixes) {
        Candidate *next = next_candidate(search, false);
        if (!next) return;
        if (try_candidate(search, next)) limit = MIN(limit, advice->tried + ATTEMPTS_AFTER_FIX);
    }
}

/* What the searches of one launch share. */
typedef struct {
    Arena *arena;
    const Subject *subject;
    Testbed skeletons, ptx;
    int64_t deadline;
    const char *first_obstacle;
    Advice *advice;
} Advisor;

static bool is_in_time(const Advisor *advisor) {
    return !advisor->skeletons.diag->failed && g_get_monotonic_time() < advisor->deadline;
}

/* Returns whether it has found a fix. */
static bool search_on(Advisor *advisor, Testbed testbed, int64_t deadline) {
    Advice *advice = advisor->advice;
    size_t known = advice->fixes.count;
    Search search = {.arena = advisor->arena, .testbed = testbed, .deadline = deadline, .advice = advice};
    if (!has_time(&search)) return false;
    search.base = attempt(&search, (Edits){0});
    if (search.base.verdict == VERDICT_VIOLATION) find_fixes(&search);
    if (!advisor->first_obstacle) advisor->first_obstacle = search.first_obstacle;
    return advice->fixes.count > known;
}

/* Skeletons take more kinds of edit and are quicker to check, so the PTX comes second. The two share one of
 * `shares` equal parts of the time that is left. */
static bool search_for(Advisor *advisor, const Finding *target, int64_t shares) {
    int64_t now = g_get_monotonic_time();
    int64_t deadline = now + (advisor->deadline - now) / shares;
    Testbed skeletons = advisor->skeletons;
    skeletons.target = target;
    skeletons.known = &advisor->advice->report;
    if (!skeletons.gap &&
        search_on(advisor, skeletons, advisor->ptx.scenarios.count ? now + (deadline - now) / 2 : deadline))
        return true;
    Testbed ptx = advisor->ptx;
    if (!ptx.scenarios.count) return false;
    ptx.target = target;
    ptx.known = skeletons.known;
    return search_on(advisor, ptx, deadline);
}

/* So that the report names every line of the errors that may stay. */
static bool check_past_errors(Advisor *advisor) {
    CheckOptions options = options_in_time(advisor->skeletons.options);
    options.exhaustive = true;
    Report report;
    if (!check_subject(advisor->arena, advisor->skeletons.diag, advisor->subject, &options, &report)) return false;
    if (report_verdict(&report) != VERDICT_VIOLATION) return false;
    advisor->advice->report = report;
    return true;
}

/* They come first among the findings. */
static size_t count_errors(const Report *report) {
    size_t count = 0;
    VEC_EACH (finding, report->findings) count += finding_fails(finding);
    return count;
}

static void search_for_partial_fixes(Advisor *advisor) {
    if (!is_in_time(advisor) || !check_past_errors(advisor)) return;
    const Report *report = &advisor->advice->report;
    size_t targets = MIN(count_errors(report), MOST_TARGETS);
    for (size_t index = 0; index < targets; index++)
        search_for(advisor, &report->findings.at[index], (int64_t)(targets - index));
}

static const char *why_no_fix(const Advisor *advisor) {
    Arena *arena = advisor->arena;
    const char *gap = advisor->skeletons.gap;
    size_t tried = advisor->advice->tried;
    if (advisor->advice->fixes.count) return "nothing that was tried removes all the errors at once";
    if (!is_in_time(advisor)) return "time ran out; raise --timeout or make the launch smaller";
    if (gap && !advisor->subject->kernel) return arena_printf(arena, "no edit can be verified, because %s", gap);
    if (!tried) return "no edit of the synchronization suits these errors";
    const char *why = arena_printf(arena, "nothing was verified in %s", counted(arena, tried, "attempt"));
    return advisor->first_obstacle
               ? arena_printf(arena, "%s; one showed no error, but %s", why, advisor->first_obstacle)
               : why;
}

bool review_suggest(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Advice *advice) {
    *advice = (Advice){0};
    int64_t seconds = worker_seconds_left(options->timeout_seconds);
    Advisor advisor = {arena, subject, .deadline = g_get_monotonic_time() + seconds * G_USEC_PER_SEC, .advice = advice};
    if (!testbed_open_ptx(arena, diag, subject, options, &advisor.ptx, &advice->report)) return false;
    if (report_verdict(&advice->report) != VERDICT_VIOLATION) return true;
    if (!testbed_open(arena, diag, subject, options, &advisor.skeletons)) return false;
    advice->scenarios = advisor.skeletons.scenarios.count;
    bool has_several = count_errors(&advice->report) > 1;
    if (search_for(&advisor, NULL, has_several ? 2 : 1)) return !diag->failed;
    if (has_several) search_for_partial_fixes(&advisor);
    advice->shortfall = why_no_fix(&advisor);
    return !diag->failed;
}
