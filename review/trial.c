/* The kernel is run once for each scenario. Every edit is then made to those skeletons, with no compiler involved. */
#include "review/trial.h"

#include "analysis/edited_run.h"
#include "base/supervisor.h"
#include "check/extraction.h"
#include "check/isolated.h"
#include "check/stopwatch.h"
#include "reports/wording.h"
#include "review/patch.h"
#include "review/workload_bed.h"
#include <assert.h>
#include <glib.h>

enum { MOST_SCENARIOS = 64 };

/* Why the skeleton does not show all that an edited kernel could do, or NULL. */
static const char *gap_in(Arena *arena, const Skeleton *skeleton) {
    EACH_OP (op, cta, skeleton) {
        const Site *site = &skeleton->sites.at[op->site];
        if (op->kind == OP_STOP)
            return arena_printf(arena, "the skeleton ends at %s: %s", site_in_brief(arena, site),
                                skeleton->faults.at[op->fault.index].message);
        if (op->flags & IS_STUCK)
            return arena_printf(arena, "the run hangs at %s, so the code behind that is unknown",
                                site_in_brief(arena, site));
        if (op->kind == OP_PROBE)
            return arena_printf(arena, "the test at %s steers the kernel, and an edit can change its answer",
                                site_in_brief(arena, site));
    }
    return NULL;
}

static const char *gap_in_extraction(Arena *arena, const Extraction *extraction) {
    if (extraction->cut_short) return extraction->cut_short;
    if (extraction->shortfall) return extraction->shortfall;
    return gap_in(arena, extraction->skeleton);
}

static void extract_scenarios(Arena *arena, Testbed *testbed, Extractor *extractor) {
    VEC(Choices) choices = {0};
    VEC_PUSH(arena, choices, (Choices){0});
    size_t most = MIN(testbed->options->max_scenarios, MOST_SCENARIOS);
    for (size_t index = 0; index < choices.count && !testbed->gap; index++) {
        Extraction extraction = {0};
        if (!extractor_run(extractor, arena, testbed->diag, &choices.at[index], &extraction)) return;
        VEC_PUSH(arena, testbed->scenarios, extraction.skeleton);
        VEC_EACH (alternative, extraction.alternatives) VEC_PUSH(arena, choices, *alternative);
        testbed->gap = gap_in_extraction(arena, &extraction);
        if (choices.count > most)
            testbed->gap =
                arena_printf(arena, "data steers the kernel into more than %zu scenarios; pin some of it", most);
    }
}

bool testbed_open(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Testbed *testbed) {
    *testbed = (Testbed){.diag = diag, .options = options};
    if (subject->skeleton) {
        VEC_PUSH(arena, testbed->scenarios, subject->skeleton);
        testbed->gap = gap_in(arena, subject->skeleton);
        return true;
    }
    enter_stage(STAGE_RUN);
    CheckOptions in_time = options_in_time(options);
    Extractor *extractor = open_extractor(arena, diag, subject, options, deadline_of(&in_time));
    if (extractor) extract_scenarios(arena, testbed, extractor);
    extractor_free(extractor);
    return !diag->failed;
}

Testbed testbed_for_task(Arena *arena, const Testbed *testbed, const Task *task) {
    CheckOptions *options = arena_copy(arena, testbed->options, sizeof *options);
    options->jobs = task->jobs;
    Testbed own = *testbed;
    own.diag = task->diag;
    own.options = options;
    return own;
}

/* Scenarios number their sites alike, so their CTAs can be put into one skeleton. */
static const Skeleton *all_scenarios(Arena *arena, const Testbed *testbed) {
    assert(testbed->scenarios.count);
    Skeleton *all = arena_copy(arena, testbed->scenarios.at[0], sizeof *all);
    all->ctas = (__typeof__(all->ctas)){0};
    VEC_EACH (scenario, testbed->scenarios)
        VEC_EACH (cta, (*scenario)->ctas) VEC_PUSH(arena, all->ctas, *cta);
    return all;
}

typedef struct {
    Arena *arena;
    Testbed *testbed;
} Collector;

static void forget_scenarios(void *data, G_GNUC_UNUSED Extractor *extractor) {
    ((Collector *)data)->testbed->scenarios.count = 0;
}

static void keep_scenarios(G_GNUC_UNUSED void *data, G_GNUC_UNUSED Extractor *extractor) {}

/* A scenario's skeleton ends with its search. Only what proposals and patches read is kept: ops, sites and names. */
static bool collect_scenario(void *data, G_GNUC_UNUSED Extractor *extractor, const Extraction *extraction) {
    const Collector *collector = data;
    Arena *arena = collector->arena;
    if (collector->testbed->scenarios.count == MOST_SCENARIOS) return true;
    const Skeleton *own = extraction->skeleton;
    const Skeleton *copy = skeleton_edit(arena, own, (Edits){0}).skeleton;
    Skeleton *kept = NEW(arena, Skeleton);
    *kept = (Skeleton){.warps_per_cta = own->warps_per_cta,
                       .cluster_size = own->cluster_size,
                       .roles = own->roles,
                       .ctas = copy->ctas};
    VEC_EACH (site, own->sites) VEC_PUSH(arena, kept->sites, *site);
    VEC_EACH (region, own->regions)
        VEC_PUSH(arena, kept->regions,
                 (Region){arena_strdup(arena, region->name), region->space, region->address, region->size});
    VEC_PUSH(arena, collector->testbed->scenarios, kept);
    return true;
}

bool testbed_open_ptx(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Testbed *testbed,
                      Report *report) {
    *testbed = (Testbed){.diag = diag, .options = options, .patched = subject};
    Collector collector = {arena, testbed};
    Observer observer = {
        .start = forget_scenarios, .see_scenario = collect_scenario, .end = keep_scenarios, .data = &collector};
    Subject observed = *subject;
    if (subject->kernel) observed.observer = &observer;
    CheckOptions in_time = options_in_time(options);
    if (!check_subject(arena, diag, &observed, &in_time, report)) return false;
    if (!testbed->scenarios.count) return true;
    testbed->scenarios.at[0] = all_scenarios(arena, testbed);
    testbed->scenarios.count = 1;
    return true;
}

bool testbed_has_stop(const Testbed *testbed) {
    VEC_EACH (scenario, testbed->scenarios)
        EACH_OP (op, cta, *scenario)
            if (op->kind == OP_STOP) return true;
    return false;
}

WarpMap testbed_warp_map(Arena *arena, const Testbed *testbed) {
    return map_warps(arena, all_scenarios(arena, testbed));
}

static Report try_patch(Arena *arena, const Testbed *testbed, Edits edits, const CheckOptions *options) {
    Subject subject = *testbed->patched;
    subject.kernel = kernel_patch(arena, subject.kernel, testbed->scenarios.at[0], edits);
    Report report = {0};
    if (!subject.kernel)
        VEC_PUSH(arena, report.obstacles, (Obstacle){.message = "it cannot be made in the PTX"});
    else if (!check_subject(arena, testbed->diag, &subject, options, &report))
        VEC_PUSH(arena, report.obstacles, (Obstacle){.message = "the check failed"});
    return report;
}

static bool names_line(const Finding *finding, int ptx_line) {
    VEC_EACH (site, finding->sites)
        if (site->site.ptx_line == ptx_line) return true;
    return false;
}

/* Findings are merged anew after an edit, so one may stay if each of its lines is in some other error of its kind. */
static bool may_stay(const Testbed *testbed, const Finding *finding) {
    bool is_target = finding->kind == testbed->target->kind;
    VEC_EACH (site, finding->sites) {
        bool is_known = false;
        VEC_EACH (other, testbed->known->findings)
            is_known |= other != testbed->target && finding_fails(other) && other->kind == finding->kind &&
                        names_line(other, site->site.ptx_line);
        if (!is_known) return false;
        is_target &= names_line(testbed->target, site->site.ptx_line);
    }
    return finding->sites.count && !is_target;
}

/* Why a search of the edited skeleton would say nothing of the edited kernel, or NULL. */
static const char *objection_to(const Skeleton *edited, const Policies *policies, bool skips_hangs) {
    switch (try_edited_run(edited, policies, !skips_hangs)) {
    case EDITED_RUN_HANGS: return "it hangs";
    case EDITED_RUN_REORDERS_FLAGS:
        return "it changes the values that flags show, and only the PTX can tell what follows";
    default: return NULL;
    }
}

static Report try_scenario(Arena *arena, const Testbed *testbed, const Skeleton *skeleton, Edits edits,
                           const CheckOptions *options, bool skips_hangs) {
    Arena *scratch = arena_new();
    worker_enter("editing the skeleton");
    Skeleton *edited = skeleton_edit(scratch, skeleton, edits).skeleton;
    const char *obstacle = "it cannot be made in the source";
    VEC_EACH (edit, edits) assert(!edit->needs_ptx);
    if (edited) {
        skeleton_retime(edited);
        Policies policies = policies_merge(&options->policies, edited->policies);
        obstacle = edits.count ? objection_to(edited, &policies, skips_hangs) : NULL;
    }
    Report report = {0};
    if (!obstacle && !check_subject(arena, testbed->diag, &(Subject){.skeleton = edited}, options, &report))
        obstacle = "the check failed";
    if (obstacle) VEC_PUSH(arena, report.obstacles, (Obstacle){.message = obstacle});
    arena_free(scratch);
    return report;
}

static bool lists(Strings texts, const char *text) {
    VEC_EACH (known, texts)
        if (g_str_equal(*known, text)) return true;
    return false;
}

static void judge(Arena *arena, Trial *trial) {
    trial->verdict = report_verdict(&trial->report);
    if (trial->verdict == VERDICT_ACCEPTED) trial->verdict = VERDICT_VERIFIED;
    VEC_EACH (finding, trial->report.findings) {
        if (!finding->assumption || finding->severity != SEVERITY_WARNING) continue;
        if (!lists(trial->warnings, finding->message)) VEC_PUSH(arena, trial->warnings, finding->message);
    }
}

Trial testbed_unedited(Arena *arena, const Report *report) {
    Trial trial = {.report = *report};
    judge(arena, &trial);
    return trial;
}

Trial testbed_try(Arena *arena, const Testbed *testbed, Edits edits, unsigned timeout_seconds, bool skips_hangs) {
    CheckOptions options = *testbed->options;
    /* An error that stays must hide no other. */
    options.exhaustive |= testbed->target != NULL;
    Trial trial = {0};
    size_t checks = testbed->workload ? 1 : testbed->scenarios.count;
    for (; trial.scenario < checks; trial.scenario++) {
        options.timeout_seconds = worker_seconds_left(timeout_seconds);
        if (testbed->workload)
            trial.report = workload_try(arena, testbed, edits, &options);
        else if (testbed->patched)
            trial.report = try_patch(arena, testbed, edits, &options);
        else
            trial.report =
                try_scenario(arena, testbed, testbed->scenarios.at[trial.scenario], edits, &options, skips_hangs);
        VEC_EACH (finding, trial.report.findings) finding->accepted = testbed->target && may_stay(testbed, finding);
        judge(arena, &trial);
        if (trial.verdict != VERDICT_VERIFIED) break;
    }
    return trial;
}

Edited testbed_effect(const Testbed *testbed, Edits edits) {
    if (testbed->workload) return workload_effect(testbed, edits);
    Edited effect = {0};
    VEC_EACH (scenario, testbed->scenarios) {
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

Strings new_warnings(Arena *arena, const Trial *base, const Trial *trial) {
    Strings warnings = {0};
    VEC_EACH (warning, trial->warnings)
        if (!lists(base->warnings, *warning)) VEC_PUSH(arena, warnings, *warning);
    return warnings;
}
