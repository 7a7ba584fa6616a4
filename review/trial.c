#include "review/trial.h"

#include "analysis/plan.h"
#include "base/supervisor.h"
#include "check/stopwatch.h"
#include "extract/extract.h"
#include "reports/wording.h"
#include <glib.h>

enum { MOST_SCENARIOS = 64, BYTES_PER_OP = 256 };

static const char *gap_in(Arena *arena, const Skeleton *skeleton) {
    EACH_WARP (cta, warp, skeleton)
        VEC_EACH (op, warp->ops) {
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

static void extract_scenarios(Arena *arena, Bench *bench, Extractor *extractor) {
    VEC(Choices) choices = {0};
    VEC_PUSH(arena, choices, (Choices){0});
    size_t most = MIN(bench->options->max_scenarios, MOST_SCENARIOS);
    for (size_t index = 0; index < choices.count && !bench->gap; index++) {
        Extraction extraction = {0};
        if (!extractor_run(extractor, arena, bench->diag, &choices.at[index], &extraction)) return;
        VEC_PUSH(arena, bench->scenarios, extraction.skeleton);
        VEC_EACH (alternative, extraction.alternatives) VEC_PUSH(arena, choices, *alternative);
        bench->gap = extraction.cut_short ?: extraction.shortfall ?: gap_in(arena, extraction.skeleton);
        if (choices.count > most)
            bench->gap =
                arena_printf(arena, "data steers the kernel into more than %zu scenarios; pin some of it", most);
    }
}

bool bench_open(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Bench *bench) {
    *bench = (Bench){.diag = diag, .options = options};
    if (subject->skeleton) {
        VEC_PUSH(arena, bench->scenarios, subject->skeleton);
        bench->gap = gap_in(arena, subject->skeleton);
        return true;
    }
    enter_stage(STAGE_RUN);
    ExtractLimits limits = {g_get_monotonic_time() +
                                (int64_t)worker_seconds_left(options->timeout_seconds) * G_USEC_PER_SEC,
                            ((size_t)options->memory_mib << 20) / BYTES_PER_OP};
    Extractor *extractor = extractor_new(arena, diag, subject->module, subject->kernel, subject->launch, limits);
    if (extractor) extractor_take_policies(extractor, &options->policies);
    if (extractor) extract_scenarios(arena, bench, extractor);
    extractor_free(extractor);
    return !diag->failed;
}

Bench bench_for_task(Arena *arena, const Bench *bench, const Task *task) {
    CheckOptions *options = arena_copy(arena, bench->options, sizeof *options);
    options->jobs = task->jobs;
    Bench own = *bench;
    own.diag = task->diag, own.options = options;
    return own;
}

WarpMap bench_warp_map(Arena *arena, const Bench *bench) {
    Skeleton *all = arena_copy(arena, bench->scenarios.at[0], sizeof *all);
    all->ctas = (__typeof__(all->ctas)){0};
    VEC_EACH (scenario, bench->scenarios)
        VEC_EACH (cta, (*scenario)->ctas) VEC_PUSH(arena, all->ctas, *cta);
    return map_warps(arena, all);
}

static int by_op_time(const void *a, const void *b) {
    return COMPARE(((const PlanStep *)a)->op->time, ((const PlanStep *)b)->op->time);
}

/* A skeleton holds no values: a poll is known to end only behind the writes that it followed in the run. */
static bool flags_keep_order(const Plan *plan) {
    PlanSteps flags = {0};
    VEC_EACH (step, plan->steps)
        if (step->kind == DO_FLAG && step->time) VEC_PUSH(plan->arena, flags, *step);
    VEC_SORT(flags, by_op_time);
    int32_t *turns = NEW_ARRAY(plan->arena, int32_t, plan->objects.count);
    VEC_EACH (step, flags) {
        if (step->phase < turns[step->object]) return false;
        turns[step->object] = step->phase;
    }
    return true;
}

static bool hangs(const Plan *plan) {
    VEC_EACH (step, plan->steps)
        if (!step->time) return true;
    return false;
}

/* Why a search of the edited skeleton would say nothing of the edited kernel, or NULL. */
static const char *objection(Arena *arena, const Bench *bench, const Skeleton *skeleton, bool skips_hangs) {
    Survey survey = survey_grid(arena, skeleton, &bench->options->policies);
    Map seen = {0};
    VEC_EACH (part, survey.parts) {
        if ((*map_slot(arena, &seen, KEY(survey_fingerprint(&survey, part))))++) continue;
        const Plan *plan = plan_part(arena, &survey, part, false);
        if (plan->processes.count > MOST_PROCESSES) continue;
        if (skips_hangs && hangs(plan)) return "it hangs";
        if (!flags_keep_order(plan))
            return "it changes the values that flags show, and only the PTX can tell what follows";
    }
    return NULL;
}

static Report try_scenario(Arena *arena, const Bench *bench, const Skeleton *skeleton, Edits edits,
                           const CheckOptions *options, bool skips_hangs) {
    Arena *scratch = arena_new();
    worker_enter("editing the skeleton");
    Skeleton *edited = skeleton_edit(scratch, skeleton, edits).skeleton;
    if (edited) skeleton_retime(edited);
    const char *obstacle = !edited       ? "it cannot be made in the source"
                           : edits.count ? objection(scratch, bench, edited, skips_hangs)
                                         : NULL;
    Report report = {0};
    if (!obstacle && !check_subject(arena, bench->diag, &(Subject){.skeleton = edited}, options, &report))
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

Trial bench_try(Arena *arena, const Bench *bench, Edits edits, unsigned timeout_seconds, bool skips_hangs) {
    CheckOptions options = *bench->options;
    Trial trial = {0};
    for (; trial.scenario < bench->scenarios.count; trial.scenario++) {
        options.timeout_seconds = worker_seconds_left(timeout_seconds);
        trial.report = try_scenario(arena, bench, bench->scenarios.at[trial.scenario], edits, &options, skips_hangs);
        trial.verdict = report_verdict(&trial.report);
        VEC_EACH (finding, trial.report.findings)
            if (finding->assumption && finding->severity == SEVERITY_WARNING &&
                !lists(trial.warnings, finding->message))
                VEC_PUSH(arena, trial.warnings, finding->message);
        if (trial.verdict != VERDICT_VERIFIED) break;
    }
    return trial;
}

Strings new_warnings(Arena *arena, const Trial *base, const Trial *trial) {
    Strings warnings = {0};
    VEC_EACH (warning, trial->warnings)
        if (!lists(base->warnings, *warning)) VEC_PUSH(arena, warnings, *warning);
    return warnings;
}
