/* A best-first search over edits. Proposals for the kernel with the least left to mend go first, and among them those
 * that the error points at, and then those that block least. An edit that leaves no more errors than it met gets
 * proposals of its own. */
#include "review/review.h"

#include "check/isolated.h"
#include "reports/wording.h"
#include "review/propose.h"
#include "review/trial.h"
#include "review/workload_bed.h"
#include <assert.h>
#include <glib.h>

enum { MOST_IDEAS = 3, MOST_FIXES = 3, MOST_ATTEMPTS = 200, ATTEMPTS_AFTER_FIX = 4, MOST_TARGETS = 4 };
/* An edit that does not help can make a check far slower. So an attempt first gets a few times what the unedited check
 * took, and one that needs more is put back, to get several times as much. */
enum { LEAST_ATTEMPT_SECONDS = 3, ATTEMPT_TIME_FACTOR = 3, RETRY_TIME_FACTOR = 4 };

/* How near an idea lies to its error. */
typedef enum { AT_CAUSE, AT_SITE, ELSEWHERE } Nearness;

typedef struct {
    Proposals ideas;
    size_t damage;     /* see damage_of; before the last idea */
    Nearness nearness; /* of the last idea */
    unsigned waits;
    unsigned seconds; /* that its check may take */
    bool is_tried, was_slow;
    const Trial *trial; /* NULL until it is checked, which may be ahead of its turn */
} Candidate;

typedef struct {
    Arena *arena;
    Testbed testbed;
    int64_t deadline;
    unsigned attempt_seconds; /* for the first try of a candidate */
    Trial base;
    VEC(Candidate) candidates;
    Map effects, outcomes, fixed; /* what has been queued, expanded and reported */
    bool has_fix;
    const char *first_obstacle; /* of the first search that was inconclusive */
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

static bool edits_ptx(const Testbed *testbed) { return testbed->patched || testbed->workload; }

static bool has_time(const Search *search) {
    return !search->testbed.diag->failed && g_get_monotonic_time() < search->deadline;
}

static Trial try_in_time(Arena *arena, const Search *search, const Testbed *testbed, Edits edits, unsigned seconds) {
    int64_t left = MIN((search->deadline - g_get_monotonic_time()) / G_USEC_PER_SEC, seconds);
    return testbed_try(arena, testbed, edits, (unsigned)MAX(left, 1), true);
}

static Trial attempt(Search *search, Edits edits) {
    search->advice->tried += edits.count > 0;
    return try_in_time(search->arena, search, &search->testbed, edits, UINT_MAX);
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
static Proposals proposals_for(Search *search, Proposals ideas, const Trial *trial, const Finding **error) {
    Arena *scratch = arena_new();
    Edits edits = edits_of(scratch, ideas, NULL);
    const Testbed *testbed = &search->testbed;
    const Skeleton *skeleton =
        testbed->workload ? NULL : skeleton_edit(scratch, testbed->scenarios.at[trial->scenario], edits).skeleton;
    assert(skeleton || testbed->workload); /* the trial has checked it */
    Proposals fewest = {0};
    VEC_EACH (finding, trial->report.findings) {
        if (!finding_fails(finding) || finding_is_repeated(&trial->report, finding)) continue;
        Proposals proposals = skeleton ? propose(search->arena, skeleton, finding, testbed->patched != NULL)
                                       : workload_proposals(search->arena, testbed, edits, finding);
        if (!proposals.count || (fewest.count && proposals.count >= fewest.count)) continue;
        fewest = proposals;
        *error = finding;
    }
    arena_free(scratch);
    return fewest;
}

static Nearness nearness_of(const Search *search, const Finding *error, Edits idea, bool is_for_few_lanes) {
    Nearness nearness = ELSEWHERE;
    VEC_EACH (edit, idea) {
        if (edit->is_direct) return AT_CAUSE;
        /* In the PTX it stays in the branch, where the other lanes never come. */
        if (is_for_few_lanes && !edit->tests && edits_ptx(&search->testbed)) return ELSEWHERE;
        VEC_EACH (cause, error->causes)
            if (statement_holds(&edit->statement, &cause->site)) nearness = AT_CAUSE;
        VEC_EACH (site, error->sites)
            if (statement_holds(&edit->statement, &site->site)) nearness = MIN(nearness, AT_SITE);
    }
    /* A skeleton is so quick to check that the fix which blocks least is worth more attempts. */
    return edits_ptx(&search->testbed) ? nearness : MIN(nearness, AT_SITE);
}

static void expand(Search *search, Proposals ideas, const Trial *trial) {
    Arena *arena = search->arena;
    if (ideas.count == MOST_IDEAS || !is_new_outcome(search, trial)) return;
    const Finding *error = NULL;
    Proposals proposals = proposals_for(search, ideas, trial, &error);
    VEC_EACH (proposal, proposals) {
        if (!has_time(search)) return;
        Candidate candidate = {.damage = damage_of(search, trial), .seconds = search->attempt_seconds};
        VEC_EACH (idea, ideas) VEC_PUSH(arena, candidate.ideas, *idea);
        VEC_PUSH(arena, candidate.ideas, *proposal);
        Edits edits = edits_of(arena, candidate.ideas, NULL);
        if (edits.count > MOST_EDITS) continue;
        Edited effect = testbed_effect(&search->testbed, edits);
        candidate.nearness = nearness_of(search, error, *proposal, effect.widen >> (edits.count - proposal->count));
        candidate.waits = effect.waits;
        if (effect.hash && map_add(arena, &search->effects, KEY(effect.hash)))
            VEC_PUSH(arena, search->candidates, candidate);
    }
}

static bool goes_before(const Candidate *a, const Candidate *b) {
    if (a->damage != b->damage) return a->damage < b->damage;
    if (a->ideas.count != b->ideas.count) return a->ideas.count < b->ideas.count;
    if (a->seconds != b->seconds) return a->seconds < b->seconds;
    if (a->nearness != b->nearness) return a->nearness < b->nearness;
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

static Trial check_candidate(Arena *arena, const Search *search, const Testbed *testbed, Candidate *candidate) {
    int64_t start = g_get_monotonic_time();
    Trial trial = try_in_time(arena, search, testbed, edits_of(arena, candidate->ideas, NULL), candidate->seconds);
    /* A run starts no more clusters once it has used a good half of its time. */
    candidate->was_slow = g_get_monotonic_time() - start > (int64_t)candidate->seconds * G_USEC_PER_SEC / 2;
    return trial;
}

static void check_in_batch(const Task *task, void *data) {
    const EditBatch *batch = data;
    Testbed testbed = testbed_for_task(task->arena, &batch->search->testbed, task);
    /* The candidates are of one launch, so they share its memory. */
    CheckOptions options = *testbed.options;
    options.memory_mib = MAX(options.memory_mib / (unsigned)batch->candidates.count, 1);
    testbed.options = &options;
    batch->trials[task->index] =
        check_candidate(task->arena, batch->search, &testbed, batch->candidates.at[task->index]);
}

/* Returns the trial of `first`. Spare jobs check the candidates that are likely to come next. Each still waits for its
 * turn, so the result is the same with any number of jobs. */
static const Trial *check_ahead(Search *search, Candidate *first) {
    unsigned jobs = search->testbed.workload ? 1 : search->testbed.options->jobs;
    EditBatch batch = {search, .trials = NEW_ARRAY(search->arena, Trial, jobs)};
    for (Candidate *next = first; next && batch.candidates.count < jobs; next = next_candidate(search, true)) {
        next->trial = &batch.trials[batch.candidates.count];
        VEC_PUSH(search->arena, batch.candidates, next);
    }
    /* A workload's check starts processes, which it cannot do beside threads. */
    if (search->testbed.workload)
        batch.trials[0] = check_candidate(search->arena, search, &search->testbed, first);
    else
        parallel_run(search->arena, search->testbed.diag, batch.candidates.count, jobs, check_in_batch, &batch);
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
        gist += (uint64_t)g_str_hash(edit->words) * (uint64_t)(line + 1) + edit->warps;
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
    search->advice->scenarios = MAX(search->advice->scenarios, trial->report.coverage.scenarios);
    if (!search->testbed.workload) {
        WarpMap map = testbed_warp_map(arena, &search->testbed);
        Wrappers wrappers = {0};
        note_wrappers(arena, &wrappers, map.skeleton);
        VEC_EACH (edit, edits) edit_describe(arena, &map, &wrappers, edit);
    }
    Edited effect = testbed_effect(&search->testbed, edits);
    Fix fix = {
        .mends = search->testbed.target, .waits = effect.waits, .warnings = new_warnings(arena, &search->base, trial)};
    VEC_EACH (edit, edits) {
        uint32_t bit = LANE_BIT(edit - edits.at);
        const char *words = edit->words;
        if (effect.span_loops & bit && !edit->tests)
            words =
                arena_printf(arena, "%s, outside any loop in which only that line touches memory or barriers", words);
        if (effect.widen & bit && !edit->tests) words = arena_printf(arena, "%s, where all lanes run it", words);
        VEC_PUSH(arena, fix.edits, (FindingSite){edit->shown, edit->who, words});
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
    search->advice->tried += was_searched || !edits_ptx(&search->testbed);
    if (trial->verdict == VERDICT_VERIFIED) {
        add_shortest_fix(search, candidate.ideas, trial);
        return true;
    }
    if (trial->verdict == VERDICT_INCONCLUSIVE && next->was_slow && !search->has_fix) {
        next->seconds = (unsigned)MIN((uint64_t)next->seconds * RETRY_TIME_FACTOR, UINT_MAX);
        next->is_tried = false;
        next->trial = NULL;
        return false;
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
    map_add(search->arena, &search->effects, KEY(testbed_effect(&search->testbed, (Edits){0}).hash));
    expand(search, (Proposals){0}, &search->base);
    size_t limit = advice->tried + MOST_ATTEMPTS;
    size_t most_fixes = search->testbed.target ? advice->fixes.count + 1 : MOST_FIXES;
    while (has_time(search) && advice->tried < limit && advice->fixes.count < most_fixes) {
        Candidate *next = next_candidate(search, false);
        if (!next) return;
        if (!try_candidate(search, next) || search->has_fix) continue;
        search->has_fix = true;
        limit = MIN(limit, advice->tried + ATTEMPTS_AFTER_FIX);
        search->deadline =
            MIN(search->deadline, g_get_monotonic_time() + (int64_t)search->attempt_seconds * G_USEC_PER_SEC);
    }
}

/* What the searches of one launch or workload share. */
typedef struct {
    Arena *arena;
    Diag *diag;
    const CheckOptions *options;
    const Subject *subject; /* NULL for a workload, which has only the second testbed */
    const Agenda *agenda;
    Testbed skeletons, ptx; /* the first is opened when it is needed */
    int64_t start, deadline;
    unsigned attempt_seconds;
    const char *first_obstacle;
    Advice *advice;
} Advisor;

static bool is_in_time(const Advisor *advisor) {
    return !advisor->diag->failed && g_get_monotonic_time() < advisor->deadline;
}

/* Returns whether it has found a fix. */
static bool search_on(Advisor *advisor, Testbed testbed, int64_t deadline) {
    Advice *advice = advisor->advice;
    size_t known = advice->fixes.count;
    Search search = {.arena = advisor->arena,
                     .testbed = testbed,
                     .deadline = deadline,
                     .attempt_seconds = advisor->attempt_seconds,
                     .advice = advice};
    if (!has_time(&search)) return false;
    search.base = edits_ptx(&testbed) && !testbed.target ? testbed_unedited(search.arena, testbed.known)
                                                         : attempt(&search, (Edits){0});
    if (search.base.verdict == VERDICT_VIOLATION) find_fixes(&search);
    if (!advisor->first_obstacle) advisor->first_obstacle = search.first_obstacle;
    return advice->fixes.count > known;
}

static bool search_on_ptx(Advisor *advisor, const Finding *target, int64_t deadline) {
    Testbed ptx = advisor->ptx;
    ptx.target = target;
    ptx.known = &advisor->advice->report;
    return (ptx.scenarios.count || ptx.workload) && search_on(advisor, ptx, deadline);
}

static bool search_on_skeletons(Advisor *advisor, const Finding *target, int64_t deadline) {
    int64_t seconds = (deadline - g_get_monotonic_time()) / G_USEC_PER_SEC;
    if (!advisor->subject || !is_in_time(advisor)) return false;
    if (!advisor->skeletons.options) {
        CheckOptions options = *advisor->options;
        options.timeout_seconds = (unsigned)MAX(seconds, 1);
        testbed_open(advisor->arena, advisor->diag, advisor->subject, &options, &advisor->skeletons);
        advisor->skeletons.options = advisor->options;
        advisor->advice->scenarios = advisor->skeletons.scenarios.count;
    }
    Testbed skeletons = advisor->skeletons;
    skeletons.target = target;
    skeletons.known = &advisor->advice->report;
    return !skeletons.gap && search_on(advisor, skeletons, deadline);
}

/* Skeletons take more kinds of edit and are quicker to check, so the PTX comes second. The two share one of
 * `shares` equal parts of the time that is left. */
static bool search_for(Advisor *advisor, const Finding *target, int64_t shares) {
    int64_t now = g_get_monotonic_time();
    int64_t deadline = now + (advisor->deadline - now) / shares;
    /* A check stops warps at a racy read that steers them. A skeleton must follow those, which can take for ever. */
    if (testbed_has_stop(&advisor->ptx))
        return search_on_ptx(advisor, target, deadline) || search_on_skeletons(advisor, target, deadline);
    return search_on_skeletons(advisor, target, advisor->ptx.scenarios.count ? now + (deadline - now) / 2 : deadline) ||
           search_on_ptx(advisor, target, deadline);
}

/* So that the report names every line of the errors that may stay. */
static bool check_past_errors(Advisor *advisor) {
    Arena *arena = advisor->arena;
    CheckOptions options = options_in_time(advisor->options);
    options.exhaustive = true;
    Reports launches = {0};
    Report report;
    if (advisor->agenda) {
        Agenda agenda = *advisor->agenda;
        agenda.options = &options;
        if (!testbed_open_workload(arena, advisor->diag, &agenda, advisor->deadline, &(Testbed){0}, &launches))
            return false;
        report = reports_as_one(arena, &launches);
    } else if (!check_subject(arena, advisor->diag, advisor->subject, &options, &report)) {
        return false;
    }
    if (report_verdict(&report) != VERDICT_VIOLATION) return false;
    advisor->advice->report = report;
    advisor->advice->launches = launches;
    return true;
}

typedef VEC(const Finding *) Errors;

static Errors distinct_errors(Arena *arena, const Report *report) {
    Errors errors = {0};
    VEC_EACH (finding, report->findings)
        if (finding_fails(finding) && !finding_is_repeated(report, finding)) VEC_PUSH(arena, errors, finding);
    return errors;
}

static void search_for_partial_fixes(Advisor *advisor) {
    if (!is_in_time(advisor) || !check_past_errors(advisor)) return;
    Errors errors = distinct_errors(advisor->arena, &advisor->advice->report);
    size_t targets = MIN(errors.count, MOST_TARGETS);
    for (size_t index = 0; index < targets; index++) search_for(advisor, errors.at[index], (int64_t)(targets - index));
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

static Advisor advisor_of(Arena *arena, Diag *diag, const CheckOptions *options, Advice *advice) {
    *advice = (Advice){0};
    int64_t seconds = worker_seconds_left(options->timeout_seconds);
    int64_t now = g_get_monotonic_time();
    return (Advisor){arena, diag, options, .start = now, .deadline = now + seconds * G_USEC_PER_SEC, .advice = advice};
}

/* For when the unedited check has just ended. */
static bool advise_on_errors(Advisor *advisor) {
    int64_t seconds = ATTEMPT_TIME_FACTOR * (g_get_monotonic_time() - advisor->start) / G_USEC_PER_SEC;
    advisor->attempt_seconds = (unsigned)MAX(seconds, LEAST_ATTEMPT_SECONDS);
    bool has_several = distinct_errors(advisor->arena, &advisor->advice->report).count > 1;
    if (search_for(advisor, NULL, has_several ? 2 : 1)) return !advisor->diag->failed;
    if (has_several) search_for_partial_fixes(advisor);
    advisor->advice->shortfall = why_no_fix(advisor);
    return !advisor->diag->failed;
}

bool review_suggest(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Advice *advice) {
    Advisor advisor = advisor_of(arena, diag, options, advice);
    advisor.subject = subject;
    if (!testbed_open_ptx(arena, diag, subject, options, &advisor.ptx, &advice->report)) return false;
    if (report_verdict(&advice->report) != VERDICT_VIOLATION) return true;
    return advise_on_errors(&advisor);
}

bool review_suggest_for_workload(Arena *arena, Diag *diag, const Agenda *agenda, Advice *advice) {
    Advisor advisor = advisor_of(arena, diag, agenda->options, advice);
    advisor.agenda = agenda;
    if (!testbed_open_workload(arena, diag, agenda, advisor.deadline, &advisor.ptx, &advice->launches)) return false;
    advice->report = reports_as_one(arena, &advice->launches);
    return report_verdict(&advice->report) != VERDICT_VIOLATION || advise_on_errors(&advisor);
}
