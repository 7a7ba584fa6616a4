/* Searches one part of one scenario, and turns each counterexample into a finding, an obstacle or another scenario. */
#include "check/part.h"

#include "check/stopwatch.h"
#include "reports/explain/words.h"
#include "skeleton/inlining.h"
#include <assert.h>

static void note_assumptions(Check *check, uint64_t relied_on) {
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        check->report->relied_on[assumption] |= relied_on >> assumption & 1;
}

Explainer explainer_for(PartCheck *part, const Trail *trail) {
    ScenarioCheck *scenario = part->scenario;
    Check *check = part->check;
    /* Naming reads the whole skeleton, so it waits until there is something to say. */
    if (!scenario->rings) {
        scenario->roles = distinctive_role_names(check->arena, scenario->extraction.skeleton);
        scenario->rings = find_rings(scenario->arena, scenario->extraction.skeleton);
    }
    /* Nothing that an excerpt finds is kept. */
    Arena *arena = trail->plan->options.whole ? trail->plan->arena : check->arena;
    return (Explainer){arena, trail, scenario->roles, scenario->rings, .wrappers = &check->tally.wrappers};
}

static void draw_protocol(PartCheck *part, const Plan *plan) {
    Trail undisturbed = {.plan = plan};
    Explainer explainer = explainer_for(part, &undisturbed);
    explainer.arena = part->check->arena;
    explain_protocol(&explainer, part->check->report);
}

static void handle_deadlock(PartCheck *part, const Trail *trail) {
    /* What the warps wait for may lie in what could not be followed. */
    if (trail->plan->survey->is_partial) return;
    Explainer explainer = explainer_for(part, trail);
    confirm_finding(part, trail, explain_deadlock(&explainer), known(1));
}

static void handle_misuse(PartCheck *part, const Trail *trail) {
    Explainer explainer = explainer_for(part, trail);
    confirm_finding(part, trail, explain_misuse(&explainer), known(1));
}

static void handle_end_of_skeleton(Check *check, const Trail *trail) {
    const Skeleton *skeleton = trail->plan->skeleton;
    const Op *op = failing_step(trail)->op;
    const char *message = "in another order these lanes get past where the skeleton ends";
    if (op->kind == OP_STOP) message = skeleton->faults.at[op->fault.index].message;
    add_obstacle(check, explain_stop(check->arena, trail, message), site_of(skeleton, op));
}

static void handle_incomplete_search(Check *check) {
    const char *message = "racing arrivals or grants give orders that the model cannot follow";
    if (check->options->search == SEARCH_STALL)
        message = "racing arrivals or grants give more orders than one stall covers; try --search full";
    add_obstacle(check, message, (Site){0});
}

static void handle_stale_peek(Check *check, const Trail *trail) {
    const Op *peek = failing_step(trail)->op;
    if (!check->extractor) {
        add_obstacle(check, "this test may see a stale phase, and only the PTX can tell what follows",
                     site_of(trail->plan->skeleton, peek));
        return;
    }
    extractor_take_as_probe(check->extractor, peek->site);
    check->must_restart = true;
}

static void handle_counterexample(PartCheck *part, const Trail *trail) {
    switch (trail->counterexample->kind) {
    case VIOLATION_RACE:
        part->has_races = true;
        handle_race(part, trail);
        break;
    case VIOLATION_EXCUSED_RACE: handle_race(part, trail); break;
    case VIOLATION_DEADLOCK: handle_deadlock(part, trail); break;
    case VIOLATION_UNKNOWN: handle_end_of_skeleton(part->check, trail); break;
    case VIOLATION_INCOMPLETE: handle_incomplete_search(part->check); break;
    case VIOLATION_STALE_PEEK: handle_stale_peek(part->check, trail); break;
    case VIOLATION_OTHER_PHASE:
    case VIOLATION_REORDERING: part->is_settled &= !is_alternative(part, trail); break; /* see queue_alternatives */
    case VIOLATION_EARLY_ARRIVAL:
    case VIOLATION_ARRIVED_THEN_WAITS:
    case VIOLATION_EXCUSED_FAULT:
        if (!take_on_trust(part, trail->plan, excuse_for_misuse(trail))) handle_misuse(part, trail);
        break;
    default:
        /* The init that a stuck step lacks may lie in what could not be followed. */
        if (trail->plan->survey->is_partial && failing_step(trail)->op->flags & IS_STUCK) break;
        handle_misuse(part, trail);
    }
}

/* An excerpt may get past the end of a skeleton or stall in vain, and that says nothing of the whole. */
static bool is_news(const Plan *plan, Violation kind) {
    /* Where a pair blocks there are only fewer schedules, so all that can be new is a hang. */
    if (plan->pairs_block) return kind == VIOLATION_DEADLOCK;
    bool is_partial = plan->options.whole || plan->options.focus;
    return !is_partial || (kind != VIOLATION_UNKNOWN && kind != VIOLATION_INCOMPLETE);
}

/* By counterexample: whether it is an early arrival that only repeats others of its instruction, lanes and mbarrier. A
 * long loop has one in each round. The first and last few meet all the waits that the finding names. */
static const bool *find_repeats(const Plan *plan, const Outcome *outcome) {
    enum { KEPT_AT_EACH_END = 4 };
    size_t count = outcome->counterexamples.count;
    bool *repeats = NEW_ARRAY(plan->arena, bool, count);
    Map seen = {0};
    for (unsigned backwards = 0; backwards < 2; backwards++)
        for (size_t place = 0; place < count; place++) {
            size_t index = backwards ? count - 1 - place : place;
            if (outcome->counterexamples.at[index].kind != VIOLATION_EARLY_ARRIVAL) continue;
            const PlanStep *step = &plan->steps.at[outcome->counterexamples.at[index].step];
            uint32_t *earlier = map_slot(
                plan->arena, &seen, KEY(backwards, step->op->site, step->actor, step->lanes, (uint64_t)step->object));
            repeats[index] = ++*earlier > KEPT_AT_EACH_END && (!backwards || repeats[index]);
        }
    return repeats;
}

static void handle_outcome(PartCheck *part, const Plan *plan, const Outcome *outcome) {
    Check *check = part->check;
    note_assumptions(check, plan->relied_on);
    check->has_blind_tickets |= plan->has_blind_tickets;
    part->is_settled &= !plan->has_rejections;
    if (!check->report->protocol.count) draw_protocol(part, plan);
    if (outcome->unfinished) add_obstacle(check, outcome->unfinished, (Site){0});
    part->unconfirmed = (Obstacle){0};
    const bool *repeats = find_repeats(plan, outcome);
    VEC_EACH (counterexample, outcome->counterexamples)
        if (is_news(plan, counterexample->kind) && !repeats[counterexample - outcome->counterexamples.at])
            handle_counterexample(part, &(Trail){plan, counterexample});
    if (!part->unconfirmed.message) return;
    /* What follows an error is undefined, so the interpreter need not agree on it. */
    const char *message = part->unconfirmed.message;
    if (part->has_errors) message = "there may be another error here, which the others keep from being confirmed";
    add_obstacle(check, message, part->unconfirmed.site);
}

/* Equal models are searched once. NULL if SPIN could not be run. The result lasts until the next search. */
static const Outcome *search(Check *check, const Plan *plan, const Listing *listing) {
    const uint64_t key[] = {listing->hash[0], listing->hash[1], plan->pairs_block};
    uint32_t known = map_get(&check->searched, key, sizeof key);
    if (known) return &check->outcomes.at[known - 1];
    const CheckOptions *given = check->options;
    SearchOptions options = {.kind = plan->pairs_block ? SEARCH_STALL : given->search,
                             .undisturbed_only = plan->pairs_block,
                             .deadline = check->deadline,
                             .memory_mib = given->memory_mib,
                             .jobs = given->jobs - (check->head_start != NULL),
                             .shard = given->shard,
                             .shards = given->shards,
                             .use_cache = given->use_cache};
    Outcome outcome;
    if (!spin_search(check->arena, check->diag, plan, listing, options, &outcome)) return NULL;
    Coverage *coverage = &check->report->coverage;
    coverage->models++;
    coverage->steps += plan->steps.count;
    coverage->transitions += outcome.transitions;
    VEC_PUSH(check->arena, check->outcomes, outcome);
    *map_slot(check->arena, &check->searched, key, sizeof key) = (uint32_t)check->outcomes.count;
    return &VEC_LAST(check->outcomes);
}

static const Outcome *search_listing(PartCheck *part, const Plan *plan, const Listing *listing) {
    enter_stage(STAGE_SEARCH);
    const Outcome *outcome = search(part->check, plan, listing);
    enter_stage(STAGE_EXPLAIN);
    if (outcome) handle_outcome(part, plan, outcome);
    return outcome;
}

const Outcome *search_plan(PartCheck *part, const Plan *plan) {
    Listing listing = model_listing(plan->arena, plan);
    return search_listing(part, plan, &listing);
}

static void refuse_plan(Check *check, const Plan *plan) {
    const char *advice = check->options->search == SEARCH_STALL ? "" : " or use --search stall";
    const char *message = arena_printf(
        plan->arena,
        "%zu CTAs interact, which takes %zu processes where the search has room for %zu; make the grid smaller%s",
        plan->ctas.count, plan->processes.count, plan->options.most_processes, advice);
    add_obstacle(check, message, (Site){0});
}

/* Returns whether it was searched. */
static bool check_plan(PartCheck *part, const Plan *plan) {
    if (plan->processes.count > plan->options.most_processes) {
        refuse_plan(part->check, plan);
        return false;
    }
    Listing listing = model_listing(plan->arena, plan);
    const Outcome *outcome = search_listing(part, plan, &listing);
    if (!outcome) return false;
    /* The variants of a part have no other schedules than the part itself. */
    bool is_variant = plan->pairs_block || plan->survey->lines;
    if (!is_variant && !part->scenario->has_new_aparts)
        queue_alternatives(part, plan, outcome, listing.hash[0] ^ part->fingerprint);
    return true;
}

/* Returns whether the part was searched in one piece and has CTA pairs. */
static bool plan_and_check(PartCheck *part, const Survey *survey, bool pairs_block) {
    if (!pairs_block && suits_excerpts(part) && check_in_excerpts(part, survey)) return false;
    Arena *arena = arena_new();
    enter_stage(STAGE_PLAN);
    bool only_stalls = part->check->options->search == SEARCH_STALL;
    PlanOptions options = {.most_processes = only_stalls ? MOST_STALLED_PROCESSES : MOST_PROCESSES};
    const Plan *plan = plan_with(arena, survey, part->clusters, pairs_block, options);
    bool has_pairs = check_plan(part, plan) && plan->has_pairs;
    arena_free(arena);
    return has_pairs;
}

/* SPIN tells of each pair of classes once, and one class may hold the accesses of several lines. So a race that is
 * accepted could hide another on the same bytes. */
static void check_line_by_line(PartCheck *part) {
    Survey survey = part->scenario->survey;
    const Skeleton *skeleton = survey.skeleton;
    uint32_t *lines = NEW_ARRAY(part->scenario->arena, uint32_t, skeleton->sites.count);
    for (size_t site = 0; site < skeleton->sites.count; site++)
        lines[site] = (uint32_t)place_hash(&skeleton->sites.at[site]);
    survey.lines = lines;
    plan_and_check(part, &survey, false);
}

void check_part(ScenarioCheck *scenario, const Indexes *clusters) {
    assert(clusters->count);
    Check *check = scenario->check;
    const Survey *survey = &scenario->survey;
    enter_stage(STAGE_SURVEY);
    uint64_t fingerprint = survey_fingerprint(survey, clusters);
    note_assumptions(check, survey->skeleton->relied_on);
    if (map_get(&check->settled, KEY(fingerprint)) && !(check->options->without & SHORTCUT_EQUAL_PARTS)) return;
    PartCheck part = {
        .check = check, .scenario = scenario, .clusters = clusters, .fingerprint = fingerprint, .is_settled = true};
    note_counters(&part);
    /* The first of a pair to allocate or free may or may not wait for the second [PTX ISA, tcgen05.alloc]. */
    bool has_pairs = plan_and_check(&part, survey, false);
    if (has_pairs) plan_and_check(&part, survey, true);
    if (part.has_races && check->options->exhaustive && !scenario->has_new_aparts) check_line_by_line(&part);
    *map_slot(check->arena, &check->settled, KEY(fingerprint)) =
        part.is_settled && !part.counter && !survey->skeleton->apart.count;
}
