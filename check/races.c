/* SPIN finds two accesses unordered. They race only if some input makes them meet, and their order matters. */
#include "check/part.h"

#include "check/passes.h"
#include "extract/dropped_order.h"
#include "reports/explain/words.h"
#include <assert.h>
#include <glib.h>

enum { MOST_CONFIRMED = 4, MOST_UNDECIDED = 16 };

static bool are_accesses(const Collision *collision) {
    return collision->watched && collision->watched->kind == OP_ACCESS && collision->rival &&
           collision->rival->kind == OP_ACCESS;
}

/* Of a collision with an exit or the like, the one that is an access. */
static const Op *only_access(const Collision *collision) {
    return collision->watched && collision->watched->kind == OP_ACCESS ? collision->watched : collision->rival;
}

static Apart apart_of(const Collision *collision) {
    if (!are_accesses(collision)) return (Apart){.first = only_access(collision)->time};
    return (Apart){.first = collision->watched->time, .second = collision->rival->time};
}

#define KEY_OF_PAIR(apart) KEY((uint64_t)MAX((apart).first, (apart).second) << 32 | MIN((apart).first, (apart).second))

static bool are_apart(const ScenarioCheck *scenario, const Collision *collision) {
    Apart apart = apart_of(collision);
    return map_get(&scenario->ruled_out.pairs, KEY_OF_PAIR(apart));
}

/* The part is searched again, with no conflict between these two. */
static void set_apart(ScenarioCheck *scenario, const Collision *collision) {
    Apart apart = apart_of(collision);
    scenario->has_new_aparts = true;
    if (map_add(scenario->ruled_out.arena, &scenario->ruled_out.pairs, KEY_OF_PAIR(apart)))
        VEC_PUSH(scenario->arena, scenario->extraction.skeleton->apart, apart);
}

/* What a model says of the pair, or what the solver has said of it before; or NULL. */
static const SolvedPair *solved_pair(const Skeleton *skeleton, const Collision *collision) {
    uint32_t watched = collision->watched->time;
    uint32_t rival = collision->rival->time;
    VEC_EACH (pair, skeleton->solved)
        if ((pair->first == watched && pair->second == rival) || (pair->first == rival && pair->second == watched))
            return pair;
    return NULL;
}

/* Only a model has use for these. */
static void note_solved(PartCheck *part, const Collision *collision, bool agree) {
    if (!part->check->models || !part->check->extractor) return;
    Skeleton *skeleton = part->scenario->extraction.skeleton;
    const SolvedPair *known = solved_pair(skeleton, collision);
    if (known)
        skeleton->solved.at[known - skeleton->solved.at].agree |= agree;
    else
        VEC_PUSH(part->scenario->arena, skeleton->solved,
                 (SolvedPair){collision->watched->time, collision->rival->time, agree});
}

/* Asks the solver. Fills `condition` if it is possible, and adds an obstacle if that cannot be decided. */
static Possibility can_collide(PartCheck *part, const Trail *trail, const Collision *collision, Value *condition) {
    Check *check = part->check;
    const Extraction *extraction = &part->scenario->extraction;
    if (!are_accesses(collision)) {
        const Op *access = only_access(collision);
        bool is_in_doubt = check->extractor && access && access->kind == OP_ACCESS && access->flags & IS_UNCERTAIN;
        return is_in_doubt && !extractor_may_happen(check->extractor, extraction, access, condition) ? IMPOSSIBLE
                                                                                                     : POSSIBLE;
    }
    const char *obstacle = "whether two accesses collide depends on data, which only the PTX can tell";
    Possibility answer = UNDECIDED;
    if (check->extractor) {
        if (are_apart(part->scenario, collision)) return IMPOSSIBLE;
        answer = extractor_collide(check->extractor, check->arena, extraction, collision->watched, collision->rival,
                                   has_program_order(trail), condition, &obstacle);
    } else if (solved_pair(extraction->skeleton, collision)) {
        answer = POSSIBLE;
    }
    if (answer == UNDECIDED) add_obstacle(check, obstacle, site_of(extraction->skeleton, collision->rival));
    return answer;
}

/* Where lanes have synchronized in groups, only some of those of the two accesses are unordered. */
static Possibility can_lanes_collide(PartCheck *part, const Trail *trail, const Collision *collision,
                                     Value *condition) {
    ScenarioCheck *scenario = part->scenario;
    Check *check = part->check;
    if (!check->extractor || !are_accesses(collision)) return POSSIBLE;
    Apart apart = apart_of(collision);
    apart.first_lanes = traits_of(trail->plan, watched_step(trail))->lanes;
    apart.second_lanes = traits_of(trail->plan, failing_step(trail))->lanes;
    Op watched = *collision->watched;
    Op rival = *collision->rival;
    if (!(watched.lanes & ~apart.first_lanes) && !(rival.lanes & ~apart.second_lanes)) return POSSIBLE;
    watched.lanes &= apart.first_lanes;
    rival.lanes &= apart.second_lanes;
    const char *obstacle;
    Possibility answer = extractor_collide(check->extractor, check->arena, &scenario->extraction, &watched, &rival,
                                           has_program_order(trail), condition, &obstacle);
    if (answer == UNDECIDED) add_obstacle(check, obstacle, site_of(scenario->extraction.skeleton, collision->rival));
    if (answer != IMPOSSIBLE) return answer;
    VEC_PUSH(scenario->arena, scenario->extraction.skeleton->apart, apart);
    scenario->has_new_aparts = true;
    return IMPOSSIBLE;
}

/* Whether the verdict stands, and the solver could take long over each further pair. */
static bool has_confirmed_enough(const Check *check, const Trail *trail) {
    if (trail->plan->survey->lines) return false;
    return check->errors >= MOST_CONFIRMED || (check->has_tried_in_vain && !check->options->exhaustive);
}

/* Narrows uncertain collisions down to one that some input brings about. Returns whether any is left. */
static bool drop_impossible(PartCheck *part, const Trail *trail, Collisions *collisions, Value *condition) {
    Check *check = part->check;
    if (!is_uncertain(collisions->at)) return true;
    part->is_settled = false;
    if (has_confirmed_enough(check, trail)) {
        if (!check->options->exhaustive)
            add_obstacle(check, "more races that depend on data were not looked into", (Site){0});
        return false;
    }
    unsigned undecided = 0;
    VEC_EACH (collision, *collisions) {
        Possibility answer = can_collide(part, trail, collision, condition);
        /* Once one pair is open, so is the verdict, and another search would not change that. */
        if (answer == IMPOSSIBLE && !undecided) set_apart(part->scenario, collision);
        if (answer == POSSIBLE) answer = can_lanes_collide(part, trail, collision, condition);
        if (answer == POSSIBLE) {
            *collisions = (Collisions){collision, 1, 1};
            return true;
        }
        if (answer != UNDECIDED) continue;
        check->has_tried_in_vain = check->errors;
        if (++undecided == MOST_UNDECIDED || has_confirmed_enough(check, trail)) break;
    }
    return false;
}

/* Keeps the collisions that no dropped barrier prevents, and returns whether any is left. */
static bool drop_ordered(PartCheck *part, const Trail *trail, Collisions *collisions) {
    Extractor *extractor = part->check->extractor;
    if (!extractor) return true;
    const Extraction *extraction = &part->scenario->extraction;
    const Warp *watched = trail->plan->actors.at[watched_step(trail)->actor].warp;
    const Warp *rival = trail->plan->actors.at[failing_step(trail)->actor].warp;
    size_t kept = 0;
    VEC_EACH (collision, *collisions) {
        WarpOp first = {watched, collision->watched};
        WarpOp second = {rival, collision->rival};
        if (extractor_dropped_sync_orders(extractor, extraction, first, second)) {
            set_apart(part->scenario, collision);
            part->is_settled = false;
        } else if (extractor_blurs_read(extractor, extraction, first, second)) {
            part->check->must_restart = true;
            return false;
        } else {
            collisions->at[kept++] = *collision;
        }
    }
    collisions->count = kept;
    return kept;
}

static bool is_threads_write(const Op *access) { return access->unit == UNIT_THREAD && access->mode != MODE_READ; }

/* Whether two writes could be harmless in either order. An update is atomic only with respect to writes that are
 * morally strong [PTX ISA, Atomicity]. */
static bool may_agree(const Trail *trail, const Collision *collision) {
    const Plan *plan = trail->plan;
    const Op *watched = collision->watched;
    const Op *rival = collision->rival;
    if (!are_accesses(collision) || !is_threads_write(watched) || !is_threads_write(rival)) return false;
    if (watched->mode != MODE_UPDATE && rival->mode != MODE_UPDATE) return true;
    return are_morally_strong(plan->skeleton, watched->scope, cta_of_actor(plan, watched_step(trail)->actor),
                              rival->scope, cta_of_actor(plan, failing_step(trail)->actor));
}

/* Atomics that commute are right. Unordered stores of one value are right only under an assumption. */
static void excuse_writes(PartCheck *part, const Trail *trail, const Demand *demand, Collision *collision) {
    set_apart(part->scenario, collision);
    note_solved(part, collision, true);
    part->is_settled = false;
    bool are_atomics = collision->watched->mode == MODE_UPDATE && collision->rival->mode == MODE_UPDATE;
    if (are_atomics || take_on_trust(part, trail->plan, ASSUME_DUPLICATE_WRITES)) return;
    Demand excused = *demand;
    excused.assumption = ASSUME_DUPLICATE_WRITES;
    Explainer explainer = explainer_for(part, trail);
    confirm_finding(part, trail, explain_race(&explainer, &excused, &(Collisions){collision, 1, 1}), known(1));
}

/* May ask for a restart, and then the answer is no. */
static bool writes_agree(PartCheck *part, const Collision *collision, bool is_wanted) {
    Check *check = part->check;
    const Extraction *extraction = &part->scenario->extraction;
    if (!check->extractor) {
        const SolvedPair *pair = solved_pair(extraction->skeleton, collision);
        return pair && pair->agree;
    }
    check->must_restart |= extractor_compare_values(check->extractor, collision->watched->site);
    check->must_restart |= extractor_compare_values(check->extractor, collision->rival->site);
    return is_wanted && !check->must_restart &&
           extractor_writes_agree(check->extractor, extraction, collision->watched, collision->rival);
}

/* Stored values are computed only once they are seen to race, which takes a restart. Keeps the collisions whose order
 * matters, and returns whether any is left. */
static bool drop_agreeing_writes(PartCheck *part, const Trail *trail, const Demand *demand, Collisions *collisions) {
    Check *check = part->check;
    if (demand->assumption || !may_agree(trail, collisions->at)) return true;
    if (puts_off_comparison(part, collisions->at)) return false;
    size_t kept = 0;
    VEC_EACH (collision, *collisions) {
        /* One that disagrees is enough for a finding. */
        if (writes_agree(part, collision, !kept))
            excuse_writes(part, trail, demand, collision);
        else
            collisions->at[kept++] = *collision;
    }
    collisions->count = check->must_restart ? 0 : kept;
    return collisions->count;
}

/* The wait that a race lacks may be one that the skeleton leaves out. If so, the check starts again with it. */
static bool restarts_for_wait(Check *check, const Trail *trail) {
    const Op *op = watched_step(trail)->op;
    if (!check->extractor || !op || (op->unit != UNIT_TMEM_LOAD && op->unit != UNIT_TMEM_STORE)) return false;
    check->must_restart |= extractor_heed_guarded_waits(check->extractor);
    return check->must_restart;
}

static void report_race(PartCheck *part, const Trail *trail, const Demand *demand, const Collisions *collisions,
                        Value condition) {
    /* Most findings only add their sites to a known one, and need no schedule. */
    Explainer explainer = explainer_for(part, trail);
    explainer.is_brief = true;
    PendingFinding pending = explain_race(&explainer, demand, collisions);
    explainer.is_brief = false;
    if (!trail->plan->options.whole && would_lead(&part->check->findings, &pending))
        pending = explain_race(&explainer, demand, collisions);
    bool is_confirmed = confirm_finding(part, trail, pending, condition);
    if (is_confirmed && pending.finding.severity == SEVERITY_ERROR) note_race_of_pass(part->check, condition);
    if (is_confirmed && are_accesses(collisions->at) && is_uncertain(collisions->at))
        note_solved(part, collisions->at, false);
}

/* An error is reported for the gravest demand that is not met, and a warning for each one. */
void handle_race(PartCheck *part, const Trail *trail) {
    const Plan *plan = trail->plan;
    bool is_error = trail->counterexample->kind == VIOLATION_RACE;
    Collisions collisions = {0};
    Value condition = known(1);
    for (const Demand *demand = broken_rule(trail)->demands; demand->knowledge; demand++) {
        if (trail->counterexample->known & demand->knowledge) continue;
        if (is_error != (plan_policy(plan, demand->assumption) == POLICY_REPORT)) continue;
        if (take_on_trust(part, plan, demand->assumption)) continue;
        if (is_error && restarts_for_wait(part->check, trail)) return;
        if (!collisions.count) {
            collisions = find_collisions(plan->arena, trail);
            if (!drop_ordered(part, trail, &collisions)) return;
            if (!drop_impossible(part, trail, &collisions, &condition)) return;
            if (!drop_agreeing_writes(part, trail, demand, &collisions)) return;
        }
        report_race(part, trail, demand, &collisions, condition);
        if (is_error) return;
    }
}
