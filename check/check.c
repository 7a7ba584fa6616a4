#include "check/run.h"

#include "reports/statements.h"
#include "reports/wording.h"
#include <glib.h>
#include <string.h>
#include <xxhash.h>

/* Once an error is found, further scenarios can only add findings, which matters if it may be accepted. */
enum { SCENARIOS_AFTER_ERROR = 24, MOST_OBSTACLES = 12, BYTES_PER_OP = 256 };

CheckOptions check_default_options(void) {
    return (CheckOptions){.policies = policies_default(false),
                          .timeout_seconds = 300,
                          .memory_mib = 4096,
                          .max_scenarios = 4000,
                          .jobs = g_get_num_processors(),
                          .shards = 1};
}

const char *search_name(SearchKind search) {
    return (const char *const[]){[SEARCH_STALL] = "stall", [SEARCH_FULL] = "full", [SEARCH_SWARM] = "swarm"}[search];
}

void add_obstacle(Check *check, const char *message, Site site) {
    Report *report = check->report;
    VEC_EACH (known, report->obstacles)
        if (is_same_place(&known->site, &site) && (site.ptx_line || strcmp(known->message, message) == 0)) return;
    if (report->obstacles.count < MOST_OBSTACLES)
        VEC_PUSH(check->arena, report->obstacles, (Obstacle){arena_strdup(check->arena, message), site});
}

static Extractor *open_extractor(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options,
                                 int64_t deadline) {
    ExtractLimits limits = {deadline, ((size_t)options->memory_mib << 20) / BYTES_PER_OP};
    Extractor *extractor = extractor_new(arena, diag, subject->module, subject->kernel, subject->launch, limits);
    if (!extractor) return NULL;
    extractor_take_policies(extractor, &options->policies);
    extractor_do_without(extractor, options->without);
    return extractor;
}

static int64_t deadline_of(const CheckOptions *options) {
    return g_get_monotonic_time() + (int64_t)options->timeout_seconds * G_USEC_PER_SEC;
}

static bool goes_on(Check *check) {
    return !check->diag->failed && !check->must_restart && g_get_monotonic_time() < check->deadline;
}

static void check_skeleton(Round *round) {
    Check *check = round->check;
    const Skeleton *skeleton = round->extraction.skeleton;
    enter_stage(STAGE_SURVEY);
    coverage_add(check->arena, &check->tally, &round->extraction, &check->report->coverage);
    round->survey = survey_grid(round->arena, skeleton, &check->options->policies);
    if (check->options->without & SHORTCUT_PAIRS) survey_join_parts(round->arena, &round->survey);
    size_t done = 0;
    while (done < round->survey.parts.count && goes_on(check)) {
        round->has_new_aparts = false;
        size_t aparts = skeleton->apart.count;
        check_part(round, &round->survey.parts.at[done]);
        bool is_stuck = round->has_new_aparts && skeleton->apart.count == aparts && !check->must_restart;
        if (is_stuck) add_obstacle(check, "two accesses that cannot collide keep being found in a race", (Site){0});
        done += !round->has_new_aparts || is_stuck;
    }
    if (done < round->survey.parts.count && !check->must_restart)
        add_obstacle(
            check,
            arena_printf(round->arena,
                         "time ran out after %zu of the grid's %zu parts; raise --timeout or make the launch smaller",
                         done, round->survey.parts.count),
            (Site){0});
    /* Every warp that stopped has a step that says so, unless another's stop kept it from being reached. */
    if (round->survey.is_partial && !check->report->obstacles.count)
        add_obstacle(check, "some warp could not be followed to its end", (Site){0});
}

static void check_scenario(Check *check, Scenario scenario) {
    Round round = {.check = check, .arena = arena_new()};
    enter_stage(STAGE_RUN);
    if (scenario.skeleton) round.extraction.skeleton = arena_copy(round.arena, scenario.skeleton, sizeof(Skeleton));
    if (scenario.skeleton ||
        extractor_run(check->extractor, round.arena, check->diag, &scenario.choices, &round.extraction)) {
        Report *report = check->report;
        const Skeleton *skeleton = round.extraction.skeleton;
        report->kernel = skeleton->kernel, report->ptx_path = skeleton->ptx_path, report->launch = skeleton->launch;
        report->coverage.scenarios++;
        VEC_EACH (alternative, round.extraction.alternatives)
            VEC_PUSH(check->arena, check->scenarios, (Scenario){.choices = *alternative});
        if (round.extraction.strayed)
            add_obstacle(check, "the kernel could not be run in an order that SPIN found possible", (Site){0});
        if (round.extraction.shortfall) add_obstacle(check, round.extraction.shortfall, (Site){0});
        if (round.extraction.cut_short)
            add_obstacle(check, round.extraction.cut_short, (Site){0});
        else if (!round.extraction.is_void)
            check_skeleton(&round);
    }
    arena_free(round.arena);
}

/* Goes on from scenario number `done`, and returns how many have then been checked. */
static size_t check_scenarios(Check *check, size_t done) {
    size_t limit = check->options->max_scenarios;
    while (done < MIN(check->scenarios.count, limit) && (!done || goes_on(check))) {
        check_scenario(check, check->scenarios.at[done++]);
        bool is_decided = check->report->obstacles.count || (check->errors && !check->is_past_errors);
        if (is_decided) limit = MIN(limit, done + SCENARIOS_AFTER_ERROR);
    }
    return done;
}

static const char *advice_on_scenarios(Check *check, size_t done) {
    if (done == check->options->max_scenarios)
        return "raise --max-scenarios, pin unknown data or make the launch smaller";
    if (!goes_on(check)) return "time ran out; raise --timeout, pin unknown data or make the launch smaller";
    return "they may hold more findings";
}

static void check_all_scenarios(Check *check, const Subject *subject) {
    VEC_PUSH(check->arena, check->scenarios, (Scenario){.skeleton = subject->skeleton});
    size_t done = check_scenarios(check, 0);
    VEC_EACH (scenario, check->postponed) VEC_PUSH(check->arena, check->scenarios, *scenario);
    check->is_past_errors = true;
    if (check->options->exhaustive && check->errors) done = check_scenarios(check, done);
    if (done == check->scenarios.count) return;
    add_obstacle(check,
                 arena_printf(check->arena, "%s checked and at least %zu not; %s",
                              counted(check->arena, done, "scenario"), check->scenarios.count - done,
                              advice_on_scenarios(check, done)),
                 (Site){0});
}

bool check_subject(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Report *report) {
    int64_t deadline = deadline_of(options);
    enter_stage(STAGE_DECODE);
    Extractor *extractor = subject->skeleton ? NULL : open_extractor(arena, diag, subject, options, deadline);
    if (diag->failed) return false;
    Check check;
    do {
        *report = (Report){.search = search_name(options->search)};
        check = (Check){.arena = arena,
                        .diag = diag,
                        .options = options,
                        .deadline = deadline,
                        .extractor = extractor,
                        .report = report};
        check_all_scenarios(&check, subject);
    } while (check.must_restart && !diag->failed);
    extractor_free(extractor);
    VEC_EACH (candidate, check.candidates)
        if (!candidate->is_witnessed) add_obstacle(&check, candidate->obstacle.message, candidate->obstacle.site);
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        if (report->relied_on[assumption] && options->policies.of[assumption] == POLICY_REPORT)
            add_obstacle(
                &check,
                arena_printf(arena, "the check cannot do without the assumption %s", assumption_info(assumption)->name),
                (Site){0});
    if (subject->module && subject->module->is_debug && report->obstacles.count)
        VEC_PUSH(arena, report->notes,
                 "this PTX was built with -G, which hides wait loops and unused results in memory; build it with "
                 "-lineinfo instead");
    publish_drafts(arena, &check.drafts, report);
    coverage_finish(arena, &check.tally, report);
    find_statements(arena, report);
    enter_stage(STAGE_NONE);
    return !diag->failed;
}

const Skeleton *check_extract(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options) {
    if (subject->skeleton) return subject->skeleton;
    Extractor *extractor = open_extractor(arena, diag, subject, options, deadline_of(options));
    Extraction extraction = {0};
    if (extractor && extractor_run(extractor, arena, diag, &(Choices){0}, &extraction) && extraction.cut_short)
        diag_limit(diag, extraction.cut_short);
    extractor_free(extractor);
    if (diag->failed) return NULL;
    /* Alone, this skeleton must not pass for the whole kernel. */
    Skeleton *skeleton = extraction.skeleton;
    if (extraction.alternatives.count) {
        Warp *warp = skeleton->ctas.at[0].warps;
        Fault reason = {
            .message =
                "data steers this kernel, and a skeleton holds only one of its scenarios; check the PTX for the rest"};
        VEC_PUSH(arena, warp->ops,
                 (Op){.kind = OP_STOP,
                      .lanes = warp->lanes,
                      .site = (uint32_t)skeleton->sites.count - 1,
                      .time = UINT32_MAX / 2,
                      .fault.index = skeleton_fault(arena, skeleton, reason)});
    }
    return skeleton;
}

bool check_models(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Strings *models) {
    const Skeleton *skeleton = check_extract(arena, diag, subject, options);
    if (!skeleton) return false;
    Survey survey = survey_grid(arena, skeleton, &options->policies);
    Map seen = {0};
    VEC_EACH (part, survey.parts) {
        if ((*map_slot(arena, &seen, KEY(survey_fingerprint(&survey, part))))++) continue;
        const Plan *plan = plan_part(arena, &survey, part, false);
        if (plan->processes.count > MOST_PROCESSES)
            return diag_error(diag, NOWHERE,
                              "%zu CTAs interact, which takes more than SPIN's %d processes; make the grid smaller",
                              plan->ctas.count, MOST_PROCESSES);
        const char *model = model_text(arena, plan);
        if (!(*map_slot(arena, &seen, KEY(XXH3_64bits(model, strlen(model)))))++) VEC_PUSH(arena, *models, model);
    }
    return true;
}
