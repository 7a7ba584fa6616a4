/* Searches one part of one scenario, and turns each counterexample into a finding, an obstacle or another scenario. */
#include "check/part.h"

#include <glib.h>

static void note_assumptions(Check *check, uint64_t relied_on) {
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        check->report->relied_on[assumption] |= relied_on >> assumption & 1;
}

static void take_counterexample(Part *part, const Scene *scene) {
    Check *check = part->check;
    const Plan *plan = scene->plan;
    /* The counterexamples of a whole run name the end of the steps, and do not look at it. */
    const PlanStep *step = step_at(scene, scene->counterexample->step);
    bool is_partial = plan->survey->is_partial;
    switch (scene->counterexample->kind) {
    case VIOLATION_RACE: part->has_races = true; return take_race(part, scene);
    case VIOLATION_EXCUSED_RACE: return take_race(part, scene);
    case VIOLATION_DEADLOCK: return is_partial ? (void)0 : keep(part, scene, explain_deadlock(scene));
    case VIOLATION_UNKNOWN:
        return add_obstacle(check,
                            step->op->kind == OP_STOP ? plan->skeleton->faults.at[step->op->fault.index].message
                                                      : "in another order these lanes get past where the skeleton ends",
                            site_of(plan->skeleton, step->op));
    case VIOLATION_INCOMPLETE:
        return add_obstacle(check,
                            check->options->search == SEARCH_STALL
                                ? "racing arrivals or grants give more orders than one stall covers; try --search full"
                                : "racing arrivals or grants give orders that the model cannot follow",
                            (Site){0});
    case VIOLATION_STALE_PEEK:
        if (check->extractor)
            extractor_take_as_probe(check->extractor, step->op->site), check->must_restart = true;
        else
            add_obstacle(check, "this test may see a stale phase, and only the PTX can tell what follows",
                         site_of(plan->skeleton, step->op));
        return;
    case VIOLATION_OTHER_PHASE:
    case VIOLATION_REORDERING: part->is_settled = false; return;
    case VIOLATION_EARLY_ARRIVAL:
    case VIOLATION_ARRIVED_THEN_WAITS:
    case VIOLATION_EXCUSED_FAULT:
        if (is_assumed(part, plan, excuse_for_misuse(scene))) return;
        return keep(part, scene, explain_misuse(scene));
    default:
        /* The init may lie in what could not be followed. */
        if (!(is_partial && step->op->flags & IS_STUCK)) keep(part, scene, explain_misuse(scene));
    }
}

static const Outcome *search(Check *check, const Plan *plan, const Listing *listing) {
    const uint64_t key[] = {listing->hash[0], listing->hash[1], plan->pairs_block};
    uint32_t known = map_get(&check->searched, key, sizeof key);
    if (known) return &check->outcomes.at[known - 1];
    const CheckOptions *given = check->options;
    SearchOptions options = {.kind = plan->pairs_block ? SEARCH_STALL : given->search,
                             .reference_only = plan->pairs_block,
                             .deadline = check->deadline,
                             .memory_mib = given->memory_mib,
                             .jobs = given->jobs,
                             .shard = given->shard,
                             .shards = given->shards,
                             .use_cache = given->use_cache};
    Outcome outcome;
    if (!spin_search(check->arena, check->diag, plan, listing, options, &outcome)) return NULL;
    Coverage *coverage = &check->report->coverage;
    coverage->models++, coverage->steps += plan->steps.count, coverage->transitions += outcome.transitions;
    VEC_PUSH(check->arena, check->outcomes, outcome);
    *map_slot(check->arena, &check->searched, key, sizeof key) = (uint32_t)check->outcomes.count;
    return &VEC_LAST(check->outcomes);
}

/* Returns whether the part has CTA pairs. */
static bool check_plan(Part *part, bool pairs_block, uint64_t fingerprint) {
    Check *check = part->check;
    Arena *arena = arena_new();
    enter_stage(STAGE_PLAN);
    const Plan *plan = plan_part(arena, &part->round->survey, part->clusters, pairs_block);
    bool has_pairs = plan->has_pairs;
    if (plan->processes.count > MOST_PROCESSES) {
        add_obstacle(
            check,
            arena_printf(
                arena, "%zu CTAs interact, which takes %zu processes where SPIN has room for %d; make the grid smaller",
                plan->ctas.count, plan->processes.count, MOST_PROCESSES),
            (Site){0});
        arena_free(arena);
        return false;
    }
    Listing listing = model_listing(arena, plan);
    enter_stage(STAGE_SEARCH);
    const Outcome *outcome = search(check, plan, &listing);
    enter_stage(STAGE_EXPLAIN);
    if (outcome) {
        note_assumptions(check, plan->relied_on);
        if (!check->report->protocol.count) tell_protocol(check->arena, plan, check->report);
        if (outcome->unfinished) add_obstacle(check, outcome->unfinished, (Site){0});
        /* Where a pair blocks there are only fewer schedules, so all that can be new is a hang. */
        VEC_EACH (counterexample, outcome->counterexamples)
            if (!pairs_block || counterexample->kind == VIOLATION_DEADLOCK)
                take_counterexample(part, &(Scene){check->arena, plan, counterexample, false});
        /* What follows an error is undefined, so the interpreter need not agree on it. */
        if (part->unconfirmed.message)
            add_obstacle(check,
                         part->has_errors
                             ? "there may be another error here, which the others keep from being confirmed"
                             : part->unconfirmed.message,
                         part->unconfirmed.site);
        part->unconfirmed.message = NULL;
        if (!pairs_block && !plan->survey->lines && !part->round->has_new_aparts)
            follow_detours(part, plan, outcome, listing.hash[0] ^ fingerprint);
    }
    arena_free(arena);
    return has_pairs && outcome;
}

/* SPIN tells of each pair of classes once, and one class may hold the accesses of several lines. So a race that is
 * accepted could hide another on the same bytes. */
static void check_line_by_line(Part *part, uint64_t fingerprint) {
    Round *round = part->round;
    const Skeleton *skeleton = round->survey.skeleton;
    uint32_t *lines = NEW_ARRAY(round->arena, uint32_t, skeleton->sites.count);
    for (size_t site = 0; site < skeleton->sites.count; site++)
        lines[site] = (uint32_t)place_hash(&skeleton->sites.at[site]);
    round->survey.lines = lines;
    check_plan(part, false, fingerprint);
    round->survey.lines = NULL;
}

void check_part(Round *round, const Indexes *clusters) {
    Check *check = round->check;
    enter_stage(STAGE_SURVEY);
    uint64_t fingerprint = survey_fingerprint(&round->survey, clusters);
    note_assumptions(check, round->survey.skeleton->relied_on);
    if (map_get(&check->settled, KEY(fingerprint)) && !(check->options->without & SHORTCUT_EQUAL_PARTS)) return;
    Part part = {round, check, clusters, .is_settled = true};
    if (check_plan(&part, false, fingerprint)) check_plan(&part, true, fingerprint);
    if (part.has_races && check->options->exhaustive && !round->has_new_aparts) check_line_by_line(&part, fingerprint);
    *map_slot(check->arena, &check->settled, KEY(fingerprint)) =
        part.is_settled && !round->survey.skeleton->apart.count;
}
