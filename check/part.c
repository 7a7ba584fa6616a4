/* Searches one part of one scenario, and turns each trouble into a finding, an obstacle or another scenario. */
#include "check/run.h"

#include <glib.h>
#include <xxhash.h>

enum { MOST_CONFIRMED = 4 };

typedef struct {
    Round *round;
    Check *check;
    const Indexes *clusters;
    bool is_settled;      /* its outcome holds for any part with the same ops */
    bool has_errors, has_races;
    Obstacle unconfirmed; /* a counterexample that did not replay */
} Part;

static void note_assumptions(Check *check, uint64_t relied_on) {
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        check->report->relied_on[assumption] |= relied_on >> assumption & 1;
}

static Candidate *candidate_for(Check *check, const Finding *finding) {
    uint64_t identity = finding->kind;
    VEC_EACH (site, finding->sites) identity += place_hash(&site->site);
    VEC_EACH (candidate, check->candidates)
        if (candidate->identity == identity) return candidate;
    const char *message = arena_printf(
        check->arena,
        "there is a %s here if float arithmetic, an mma or memory that is not followed can give certain values, and no "
        "input was found that does; pin the data to decide",
        kind_name(finding->kind));
    VEC_PUSH(check->arena, check->candidates, (Candidate){identity, known(0), {message, *finding_site(finding)}, false});
    return &VEC_LAST(check->candidates);
}

/* Gives an error its input. One that shows whichever way an arbitrary value goes has a witness once all ways are in. */
static bool find_witness(Part *part, Finding *finding, Value condition) {
    Check *check = part->check;
    const Extraction *extraction = &part->round->extraction;
    Value inputs = extractor_inputs_of(check->extractor, extraction, condition, known(0));
    if (!extractor_needs_witness(check->extractor, inputs))
        return extractor_witness(check->extractor, check->arena, inputs, &finding->inputs);
    Candidate *candidate = candidate_for(check, finding);
    part->is_settled = false;
    if (candidate->is_witnessed) return false;
    candidate->inputs = extractor_inputs_of(check->extractor, extraction, condition, candidate->inputs);
    return candidate->is_witnessed = extractor_witness(check->extractor, check->arena, candidate->inputs, &finding->inputs);
}

/* `condition` is what the inputs must meet besides leading to this scenario. */
static void keep_if(Part *part, const Scene *scene, Draft draft, Value condition) {
    Check *check = part->check;
    bool is_error = draft.finding.severity == SEVERITY_ERROR;
    draft.is_late = check->is_past_errors || scene->plan->survey->lines;
    if (is_error && check->extractor) {
        const char *mismatch = would_lead(&check->drafts, &draft) ? replay(part->round, part->clusters, scene) : NULL;
        if (mismatch) {
            part->unconfirmed = (Obstacle){mismatch, *finding_site(&draft.finding)};
            return;
        }
        if (!find_witness(part, &draft.finding, condition)) return;
    } else if (check->extractor && condition.term) {
        extractor_witness(check->extractor, check->arena,
                          extractor_inputs_of(check->extractor, &part->round->extraction, condition, known(0)),
                          &draft.finding.inputs);
    }
    check->errors += is_error;
    part->has_errors |= is_error;
    add_draft(check->arena, &check->drafts, &draft);
}

static void keep(Part *part, const Scene *scene, Draft draft) { keep_if(part, scene, draft, known(1)); }

/* True if the assumption is taken on trust, so that nothing is to be said beyond listing it. */
static bool is_assumed(Part *part, const Plan *plan, Assumption assumption) {
    Stance stance = plan_stance(plan, assumption);
    if (stance != STANCE_REPORT) part->check->report->relied_on[assumption] = true;
    return stance == STANCE_ASSUME;
}

static bool is_uncertain(const Collision *collision) {
    return (collision->watched && collision->watched->flags & IS_UNCERTAIN) ||
           (collision->rival && collision->rival->flags & IS_UNCERTAIN);
}

static bool are_apart(const Skeleton *skeleton, const Collision *collision) {
    VEC_EACH (apart, skeleton->apart)
        if (apart->first == collision->watched->time && apart->second == collision->rival->time) return true;
    return false;
}

/* The part is searched again, with no conflict between these two. */
static void set_apart(Round *round, const Collision *collision) {
    Skeleton *skeleton = round->extraction.skeleton;
    round->has_new_aparts = true;
    if (!are_apart(skeleton, collision))
        VEC_PUSH(round->arena, skeleton->apart, (Apart){collision->watched->time, collision->rival->time});
}

/* Keeps the collisions that some input brings about. If there is none, the part must be searched again without them. */
static bool confirm(Part *part, const Scene *scene, Collisions *collisions, Value *condition) {
    Check *check = part->check;
    Round *round = part->round;
    Skeleton *skeleton = round->extraction.skeleton;
    if (!is_uncertain(collisions->at)) return true;
    part->is_settled = false;
    /* The verdict stands, and the solver could take long over each further pair. */
    if (check->errors >= MOST_CONFIRMED && !round->survey.lines) {
        if (!check->options->exhaustive)
            add_obstacle(check, "more races that depend on data were not looked into", (Site){0});
        return false;
    }
    VEC_EACH (collision, *collisions) {
        const char *obstacle = "whether two accesses collide depends on data, which only the PTX can tell";
        bool is_data = collision->watched && collision->rival && collision->watched->kind == OP_ACCESS &&
                       collision->rival->kind == OP_ACCESS;
        Possibility answer = !is_data            ? POSSIBLE
                             : !check->extractor ? UNDECIDED
                             : are_apart(skeleton, collision)
                                 ? IMPOSSIBLE
                                 : extractor_collide(check->extractor, check->arena, &round->extraction,
                                                     collision->watched, collision->rival, has_program_order(scene), condition, &obstacle);
        if (answer == IMPOSSIBLE) {
            set_apart(round, collision);
            continue;
        }
        if (answer == UNDECIDED)
            add_obstacle(check, obstacle, site_of(skeleton, collision->rival));
        *collisions = (Collisions){collision, 1, 1};
        return answer == POSSIBLE;
    }
    return false;
}

static bool are_writes(const Collision *collision) {
    const Op *a = collision->watched, *b = collision->rival;
    return a && b && a->kind == OP_ACCESS && b->kind == OP_ACCESS && a->unit == UNIT_THREAD && b->unit == UNIT_THREAD &&
           a->mode != MODE_READ && b->mode != MODE_READ;
}

/* Unordered stores of one value are a habit, and atomics that commute are right. */
static void excuse_writes(Part *part, const Scene *scene, const Demand *demand, Collision *collision) {
    set_apart(part->round, collision);
    part->is_settled = false;
    bool are_atomics = collision->watched->mode == MODE_UPDATE && collision->rival->mode == MODE_UPDATE;
    if (are_atomics || is_assumed(part, scene->plan, ASSUME_DUPLICATE_WRITES)) return;
    Demand habit = {demand->knowledge, demand->kind, ASSUME_DUPLICATE_WRITES};
    keep(part, scene, explain_race(scene, &habit, &(Collisions){collision, 1, 1}));
}

/* Stored values are computed only once they are seen to race. Keeps the collisions whose order matters. */
static bool drop_agreeing_writes(Part *part, const Scene *scene, const Demand *demand, Collisions *collisions) {
    Check *check = part->check;
    if (!check->extractor || demand->assumption || !are_writes(collisions->at)) return true;
    const Plan *plan = scene->plan;
    bool are_strong = are_morally_strong(plan->skeleton, collisions->at->watched->scope,
                                         cta_of_actor(plan, step_at(scene, scene->trouble->watched)->actor),
                                         collisions->at->rival->scope,
                                         cta_of_actor(plan, step_at(scene, scene->trouble->step)->actor));
    if (!are_strong && (collisions->at->watched->mode == MODE_UPDATE || collisions->at->rival->mode == MODE_UPDATE))
        return true;
    size_t kept = 0;
    VEC_EACH (collision, *collisions) {
        check->must_restart |= extractor_compare_values(check->extractor, collision->watched->site);
        check->must_restart |= extractor_compare_values(check->extractor, collision->rival->site);
        if (check->must_restart) continue;
        /* One that disagrees is enough for a finding. */
        if (!kept && extractor_writes_agree(check->extractor, &part->round->extraction, collision->watched, collision->rival))
            excuse_writes(part, scene, demand, collision);
        else
            collisions->at[kept++] = *collision;
    }
    collisions->count = check->must_restart ? 0 : kept;
    return collisions->count;
}

/* The wait that a race lacks may be one that the skeleton leaves out. If so, the check starts again with it. */
static bool may_be_waited_for(Part *part, const Scene *scene) {
    Check *check = part->check;
    const Op *op = step_at(scene, scene->trouble->watched)->op;
    if (!check->extractor || !op || (op->unit != UNIT_TMEM_LOAD && op->unit != UNIT_TMEM_STORE)) return false;
    return check->must_restart |= extractor_heed_guarded_waits(check->extractor);
}

static void take_race(Part *part, const Scene *scene) {
    const Plan *plan = scene->plan;
    const Rule *rule = &plan->rules.at[conflict_of(scene)->rule];
    Collisions collisions = {0};
    Value condition = known(1);
    for (const Demand *demand = rule->demands; demand->knowledge; demand++) {
        bool is_error = plan_stance(plan, demand->assumption) == STANCE_REPORT;
        if (scene->trouble->known & demand->knowledge || is_error != (scene->trouble->kind == TROUBLE_RACE) ||
            is_assumed(part, plan, demand->assumption))
            continue;
        if (is_error && may_be_waited_for(part, scene)) return;
        if (!collisions.count) {
            collisions = find_collisions(scene, plan->arena);
            if (!confirm(part, scene, &collisions, &condition) || !drop_agreeing_writes(part, scene, demand, &collisions))
                return;
        }
        Draft draft = explain_race(&(Scene){scene->arena, plan, scene->trouble, true}, demand, &collisions);
        if (would_lead(&part->check->drafts, &draft)) draft = explain_race(scene, demand, &collisions);
        keep_if(part, scene, draft, condition);
        if (is_error) return;
    }
}

static void take_trouble(Part *part, const Scene *scene) {
    Check *check = part->check;
    const Plan *plan = scene->plan;
    /* The troubles of a whole run name the end of the steps, and do not look at it. */
    const PlanStep *step = step_at(scene, scene->trouble->step);
    bool is_partial = plan->survey->is_partial;
    switch (scene->trouble->kind) {
    case TROUBLE_RACE: part->has_races = true; return take_race(part, scene);
    case TROUBLE_HABIT: return take_race(part, scene);
    case TROUBLE_DEADLOCK: return is_partial ? (void)0 : keep(part, scene, explain_deadlock(scene));
    case TROUBLE_UNKNOWN:
        return add_obstacle(check,
                            step->op->kind == OP_STOP ? plan->skeleton->faults.at[step->op->tag].message
                                                      : "in another order these lanes get past where the skeleton ends",
                            site_of(plan->skeleton, step->op));
    case TROUBLE_INCOMPLETE:
        return add_obstacle(check,
                            check->options->search == SEARCH_STALL
                                ? "racing arrivals or grants give more orders than one stall covers; try --search full"
                                : "racing arrivals or grants give orders that the model cannot follow",
                            (Site){0});
    case TROUBLE_STALE_PEEK:
        if (check->extractor)
            extractor_take_as_probe(check->extractor, step->op->site), check->must_restart = true;
        else
            add_obstacle(check, "this test may see a stale phase, and only the PTX can tell what follows",
                         site_of(plan->skeleton, step->op));
        return;
    case TROUBLE_DETOUR:
    case TROUBLE_REORDERING: part->is_settled = false; return;
    case TROUBLE_EARLY_ARRIVAL:
    case TROUBLE_ARRIVED_THEN_WAITS:
    case TROUBLE_EXCUSED_FAULT:
        if (is_assumed(part, plan, excuse_for_misuse(scene))) return;
        return keep(part, scene, explain_misuse(scene));
    default:
        /* The init may lie in what could not be followed. */
        if (!(is_partial && step->op->flags & IS_STUCK)) keep(part, scene, explain_misuse(scene));
    }
}

static void add_scenario(Part *part, Scenario scenario) {
    Check *check = part->check;
    if (part->has_errors && !check->is_past_errors)
        VEC_PUSH(check->arena, check->postponed, scenario);
    else
        VEC_PUSH(check->arena, check->scenarios, scenario);
}

static void follow_late_accesses(Part *part, const Plan *plan, Scenario scenario, uint64_t data) {
    Check *check = part->check;
    LateAccesses accesses = late_accesses(plan->arena, plan, check->options->max_scenarios);
    VEC_EACH (late, accesses) {
        part->is_settled = false;
        if ((*map_slot(check->arena, &check->followed, KEY(late->hash, data)))++) continue;
        if (check->scenarios.count + check->postponed.count > check->options->max_scenarios) return;
        if (check->extractor && !late->is_mixed) {
            scenario.choices.turns = late_turns(check->arena, plan, late);
            add_scenario(part, scenario);
            continue;
        }
        add_obstacle(check,
                     late->is_mixed ? "this may see old values of flags that are written in narrower pieces, which is not followed"
                                    : "this may see an old value, and only the PTX can tell what follows",
                     site_of(plan->skeleton, plan->steps.at[late->step].op));
    }
}

static void follow_detours(Part *part, const Plan *plan, const Outcome *outcome, uint64_t identity) {
    Check *check = part->check;
    const Values *conditions = &part->round->extraction.conditions;
    uint64_t data = 0;
    VEC_EACH (condition, *conditions) data += XXH3_64bits(&condition->term, sizeof condition->term);
    if ((*map_slot(check->arena, &check->followed, KEY(identity, data, part->clusters->at[0])))++) return;
    Scenario scenario = {0};
    VEC_EACH (condition, *conditions) VEC_PUSH(check->arena, scenario.choices.conditions, *condition);
    VEC_EACH (cluster, *part->clusters) VEC_PUSH(check->arena, scenario.choices.scripted, *cluster);
    follow_late_accesses(part, plan, scenario, data);
    VEC_EACH (trouble, outcome->troubles) {
        Scene scene = {check->arena, plan, trouble, false};
        if (trouble->kind != TROUBLE_DETOUR && trouble->kind != TROUBLE_REORDERING) continue;
        if ((*map_slot(check->arena, &check->followed, KEY(detour_hash(&scene), data)))++) continue;
        /* One more than may be run is enough to say that the bound was hit. */
        if (check->scenarios.count + check->postponed.count > check->options->max_scenarios) return;
        if (check->extractor)
            scenario.choices.turns = schedule_turns(&scene, true);
        else
            scenario.skeleton = detour_skeleton(check->arena, &scene);
        if (check->extractor || scenario.skeleton)
            add_scenario(part, scenario);
        else
            add_obstacle(check, "this step may run in another order, and only the PTX can tell what follows",
                         site_of(plan->skeleton, step_at(&scene, trouble->step)->op));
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
    if (plan->agents.count > MOST_AGENTS) {
        add_obstacle(
            check,
            arena_printf(
                arena, "%zu CTAs interact, which takes %zu processes where SPIN has room for %d; make the grid smaller",
                plan->ctas.count, plan->agents.count, MOST_AGENTS),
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
        VEC_EACH (trouble, outcome->troubles)
            if (!pairs_block || trouble->kind == TROUBLE_DEADLOCK)
                take_trouble(part, &(Scene){check->arena, plan, trouble, false});
        /* What follows an error is undefined, so the interpreter need not agree on it. */
        if (part->unconfirmed.message)
            add_obstacle(check,
                         part->has_errors ? "there may be another error here, which the others keep from being confirmed"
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
