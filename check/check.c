/* The loop over scenarios. It ends when the worklist is empty or a limit is reached, and starts afresh when a
 * counterexample shows that extraction must look closer. */
#include "check/check.h"

#include "check/any_data.h"
#include "check/extraction.h"
#include "check/head_start.h"
#include "check/models.h"
#include "check/passes.h"
#include "check/proof.h"
#include "check/sizes.h"
#include "check/smaller.h"
#include "check/stopwatch.h"
#include "check/worklist.h"
#include "reports/statements.h"
#include "reports/wording.h"
#include "skeleton/warps.h"
#include <assert.h>
#include <glib.h>
#include <string.h>

/* Once an error is found, further scenarios can only add findings, which matters if it may be accepted. */
enum { SCENARIOS_AFTER_ERROR = 24, MOST_OBSTACLES = 12, MOST_EARLY_LINES = 12 };

CheckOptions check_default_options(void) {
    return (CheckOptions){.policies = policies_default(false),
                          .timeout_seconds = 300,
                          .memory_mib = 4096,
                          .max_scenarios = 4000,
                          .jobs = g_get_num_processors(),
                          .shards = 1};
}

const char *search_name(SearchKind search) {
    static const char *const names[] = {[SEARCH_STALL] = "stall", [SEARCH_FULL] = "full", [SEARCH_SWARM] = "swarm"};
    return names[search];
}

void add_obstacle(Check *check, const char *message, Site site) {
    Report *report = check->report;
    /* A line is blamed once. Obstacles with no line are told apart by their messages. */
    VEC_EACH (known, report->obstacles)
        if (is_same_place(&known->site, &site) && (site.ptx_line || strcmp(known->message, message) == 0)) return;
    if (report->obstacles.count < MOST_OBSTACLES)
        VEC_PUSH(check->arena, report->obstacles, (Obstacle){arena_strdup(check->arena, message), site});
}

CheckOptions options_for_trial(const Check *check) {
    CheckOptions options = *check->options;
    options.timeout_seconds = (unsigned)MAX((check->deadline - g_get_monotonic_time()) / G_USEC_PER_SEC, 1);
    options.without |= SHORTCUT_PROOF | SHORTCUT_SMALLER;
    options.all_sizes = false;
    return options;
}

bool may_go_on(const Check *check) {
    return !check->diag->failed && !check->must_restart && !check->is_called_off &&
           g_get_monotonic_time() < check->deadline;
}

/* Returns false if the part must be searched again, since some of its races were ruled out. */
static bool search_part_once(ScenarioCheck *scenario, const Indexes *clusters) {
    const Skeleton *skeleton = scenario->extraction.skeleton;
    size_t aparts = skeleton->apart.count;
    scenario->has_new_aparts = false;
    check_part(scenario, clusters);
    if (!scenario->has_new_aparts) return true;
    if (skeleton->apart.count > aparts || scenario->check->must_restart) return false;
    add_obstacle(scenario->check, "two accesses that cannot collide keep being found in a race", (Site){0});
    return true;
}

/* Returns false if time ran out first. */
static bool search_part(ScenarioCheck *scenario, const Indexes *clusters) {
    scenario->ruled_out = (RuledOut){.arena = arena_new()};
    bool is_done = false;
    while (!is_done && may_go_on(scenario->check)) is_done = search_part_once(scenario, clusters);
    arena_free(scenario->ruled_out.arena);
    return is_done;
}

static void check_skeleton(ScenarioCheck *scenario) {
    Check *check = scenario->check;
    const Extraction *extraction = &scenario->extraction;
    Survey *survey = &scenario->survey;
    enter_stage(STAGE_SURVEY);
    coverage_add(check->arena, &check->tally, extraction->skeleton, extraction->looped_barriers,
                 extraction->index_readers, &check->report->coverage);
    *survey = survey_grid(scenario->arena, extraction->skeleton, &check->options->policies);
    survey->merges_counts = check->extractor && !check->models && !(check->without & SHORTCUT_COUNTS);
    if (!check->models && !(check->without & SHORTCUT_SPINS)) survey->rejections = &extraction->rejections;
    if (check->options->without & SHORTCUT_PAIRS) survey_join_parts(scenario->arena, survey);
    if (allows_proofs(check))
        VEC_EACH (bytes, survey->written) intervals_add(check->arena, &check->written, *bytes);
    size_t done = 0;
    while (done < survey->parts.count && search_part(scenario, &survey->parts.at[done])) done++;
    if (done < survey->parts.count && !check->must_restart) {
        const char *message =
            arena_printf(scenario->arena,
                         "time ran out after %zu of the grid's %zu parts; raise --timeout or make the launch smaller",
                         done, survey->parts.count);
        add_obstacle(check, message, (Site){0});
    }
    /* Every warp that stopped has a step that says so, unless another's stop kept it from being reached. */
    if (survey->is_partial && !check->report->obstacles.count)
        add_obstacle(check, "some warp could not be followed to its end", (Site){0});
}

static void note_early_accesses(Check *check, const Extraction *extraction) {
    if (!check->extractor || check->subject->is_order_checked || !extractor_has_grid_control(check->extractor)) return;
    Arena *arena = check->arena;
    EACH_OP (op, cta, extraction->skeleton) {
        if (op->kind != OP_ACCESS || op->space != SPACE_GLOBAL) continue;
        Lanes early = op->lanes & ~map_get(&extraction->dependency.lanes_past_wait, KEY(op->time));
        if (!early || !map_add(arena, &check->early_sites, KEY(op->site))) continue;
        const Site *site = &extraction->skeleton->sites.at[op->site];
        const char *place = site->source ? own_in_brief(arena, site) : site_in_brief(arena, site);
        const char *line = arena_printf(arena, "%s at %s", site->opcode, place);
        if (map_add(arena, &check->early_sites, line, strlen(line))) VEC_PUSH(arena, check->early_lines, line);
    }
}

static void list_early_accesses(Check *check) {
    Strings lines = check->early_lines;
    if (!lines.count) return;
    size_t more = lines.count - MIN(lines.count, MOST_EARLY_LINES);
    lines.count -= more;
    const char *rest = more ? arena_printf(check->arena, " and %zu more", more) : "";
    VEC_PUSH(check->arena, check->report->notes,
             arena_printf(check->arena,
                          "these may come before griddepcontrol.wait, and whether they race with an earlier launch is "
                          "outside the verdict: %s%s",
                          joined(check->arena, lines, ", "), rest));
}

static void check_extraction(ScenarioCheck *scenario) {
    Check *check = scenario->check;
    const Extraction *extraction = &scenario->extraction;
    Report *report = check->report;
    assert(extraction->skeleton);
    note_run_of_pass(check, extraction);
    if (check->must_restart) return;
    report->kernel = extraction->skeleton->kernel;
    report->ptx_path = extraction->skeleton->ptx_path;
    report->launch = extraction->skeleton->launch;
    /* The first scenario has no turns. */
    if (check->extractor && extractor_has_changed_draws(check->extractor) && report->coverage.scenarios) {
        check->must_restart = true;
        return;
    }
    check->has_draws |= extraction_has_draws(extraction);
    report->coverage.scenarios++;
    VEC_EACH (alternative, extraction->alternatives)
        VEC_PUSH(check->arena, check->scenarios, (Scenario){.choices = *alternative});
    if (extraction->strayed)
        add_obstacle(check, "the kernel could not be run in an order that SPIN found possible", (Site){0});
    if (extraction->shortfall) add_obstacle(check, extraction->shortfall, (Site){0});
    if (extraction->skeleton->gap) add_obstacle(check, extraction->skeleton->gap, (Site){0});
    check->is_cut_short |= extraction->cut_short != NULL;
    if (extraction->cut_short && check->models)
        diag_limit(check->diag, extraction->cut_short);
    else if (extraction->cut_short)
        add_obstacle(check, extraction->cut_short, (Site){0});
    if (extraction->cut_short || extraction->is_void) return;
    foresee_proof(check);
    const Observer *observer = check->subject->observer;
    if (observer) check->is_called_off = !observer->see_scenario(observer->data, check->extractor, extraction);
    note_early_accesses(check, extraction);
    find_counters(scenario);
    if (check->extractor && !check->models) {
        extractor_give_tickets_slots(check->extractor, extraction);
        if (!(check->without & SHORTCUT_TILE_SLOTS)) extractor_give_tiles_slots(check->extractor, extraction);
    }
    check_skeleton(scenario);
    queue_other_lasts(scenario);
}

static void check_scenario(Check *check, Scenario given) {
    assert(given.skeleton || check->extractor);
    ScenarioCheck scenario = {.check = check, .arena = arena_new(), .choices = &given.choices};
    enter_stage(STAGE_RUN);
    /* A copy, since the search adds to its `apart`. */
    if (given.skeleton) scenario.extraction.skeleton = arena_copy(scenario.arena, given.skeleton, sizeof(Skeleton));
    if (given.skeleton ||
        extractor_run(check->extractor, scenario.arena, check->diag, &given.choices, &scenario.extraction))
        check_extraction(&scenario);
    if (check->models) retry_without_draws(check);
    if (check->models && !check->must_restart && !check->diag->failed) collect_models(&scenario);
    arena_free(scenario.arena);
}

size_t check_scenarios(Check *check, size_t done, size_t limit) {
    limit = MIN(limit, check->options->max_scenarios);
    while (done < MIN(check->scenarios.count, limit) && (!done || may_go_on(check))) {
        check_scenario(check, check->scenarios.at[done++]);
        bool is_decided = check->report->obstacles.count || (check->errors && !check->is_past_errors);
        if (is_decided) limit = MIN(limit, done + SCENARIOS_AFTER_ERROR);
    }
    return done;
}

static const char *advice_on_scenarios(const Check *check, size_t done) {
    if (done == check->options->max_scenarios)
        return "raise --max-scenarios, pin unknown data or make the launch smaller";
    if (!may_go_on(check)) return "time ran out; raise --timeout, pin unknown data or make the launch smaller";
    return "they may hold more findings";
}

static void run_worklist(Check *check, const Subject *subject) {
    VEC_PUSH(check->arena, check->scenarios, (Scenario){.skeleton = subject->skeleton});
    if (check->suspect.turns.count) VEC_PUSH(check->arena, check->scenarios, (Scenario){.choices = check->suspect});
    queue_likely_race(check);
    foresee_proof(check);
    size_t done = check_scenarios(check, 0, 1);
    if (settles_by_proof(check, &done)) return;
    if (!is_at_small_size(check)) done = check_scenarios(check, done, SIZE_MAX);
    if (ends_without_proof(check, done)) return;
    VEC_EACH (scenario, check->postponed) VEC_PUSH(check->arena, check->scenarios, *scenario);
    check->postponed.count = 0;
    check->is_past_errors = true;
    if (check->options->exhaustive && check->errors) done = check_scenarios(check, done, SIZE_MAX);
    assert(done <= check->scenarios.count);
    if (done == check->scenarios.count) return;
    const char *message =
        arena_printf(check->arena, "%s checked and at least %zu not; %s", counted(check->arena, done, "scenario"),
                     check->scenarios.count - done, advice_on_scenarios(check, done));
    add_obstacle(check, message, (Site){0});
}

static void finish_report(Check *check, const Subject *subject) {
    Arena *arena = check->arena;
    Report *report = check->report;
    if (subject->is_order_checked) report->relied_on[ASSUME_LAUNCH_RUNS_ALONE] = false;
    list_early_accesses(check);
    if (subject->launch && launch_replicas(subject->launch))
        VEC_PUSH(arena, report->notes,
                 "whether fence.proxy.alias lies between accesses through a multicast address and through a member's "
                 "own is outside the verdict");
    VEC_EACH (error, check->possible_errors)
        if (!error->is_witnessed) add_obstacle(check, error->obstacle.message, error->obstacle.site);
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++) {
        if (!report->relied_on[assumption] || check->options->policies.of[assumption] != POLICY_REPORT) continue;
        const char *name = assumption_info(assumption)->name;
        add_obstacle(check, arena_printf(arena, "the check cannot do without the assumption %s", name), (Site){0});
    }
    if (subject->module && subject->module->is_debug && report->obstacles.count)
        VEC_PUSH(arena, report->notes,
                 "this PTX was built with -G, which hides wait loops and unused results in memory; build it with "
                 "-lineinfo instead");
    publish_findings(arena, &check->findings, report);
    publish_refutations(check);
    coverage_finish(arena, &check->tally, &report->coverage);
    warn_of_small_launch(arena, &check->tally, report);
    find_statements(arena, &check->tally.wrappers, report);
}

static bool run_check(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *given, Report *report,
                      Models *models) {
    CheckOptions merged = *given;
    if (subject->skeleton) merged.policies = policies_merge(&given->policies, subject->skeleton->policies);
    const CheckOptions *options = &merged;
    int64_t deadline = deadline_of(options) - time_for_smaller_launches(subject, options);
    enter_stage(STAGE_DECODE);
    Extractor *extractor = subject->skeleton ? NULL : open_extractor(arena, diag, subject, options, deadline);
    if (diag->failed) return false;
    if (extractor && models) extractor_note_uses(extractor);
    if (extractor && models) extractor_find_awaited_writes(extractor);
    if (extractor) allow_draws(extractor, subject, options, models != NULL);
    Check check = {.arena = arena,
                   .subject = subject,
                   .options = options,
                   .extractor = extractor,
                   .without = options->without,
                   .models = models};
    plan_sizes(&check);
    pin_sizes_of_models(&check);
    allow_any_data(&check);
    Passes passes = {0};
    do {
        *report = (Report){.search = search_name(options->search)};
        check = (Check){.arena = arena,
                        .diag = diag,
                        .subject = subject,
                        .options = options,
                        .deadline = deadline,
                        .extractor = extractor,
                        .without = check.without,
                        .passes = &passes,
                        .suspect = check.suspect,
                        .sizes = check.sizes,
                        .report = report,
                        .models = models};
        if (subject->observer) subject->observer->start(subject->observer->data, extractor);
        begin_pass(&check);
        run_worklist(&check, subject);
        drop_head_start(&check);
        if (passes.steered_ops && holds_for_any_data(&check)) {
            extractor_free(extractor);
            return true;
        }
        end_pass(&check);
        if (!models) retry_without_draws(&check);
    } while (check.must_restart && !diag->failed);
    if (options->all_sizes && !models && !diag->failed) extend_to_all_sizes(&check);
    try_smaller_launches(&check);
    if (subject->observer) subject->observer->end(subject->observer->data, extractor);
    if (extractor) extractor_describe_data(extractor, arena, &report->notes);
    extractor_free(extractor);
    finish_report(&check, subject);
    enter_stage(STAGE_NONE);
    return !diag->failed;
}

bool check_subject(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Report *report) {
    return run_check(arena, diag, subject, options, report, NULL);
}

bool check_models(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Models *models) {
    CheckOptions first_only = *options;
    first_only.search = SEARCH_STALL;
    first_only.max_scenarios = 1;
    first_only.without |= SHORTCUT_SMALLER;
    Report report;
    return run_check(arena, diag, subject, &first_only, &report, models);
}
