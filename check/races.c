/* SPIN finds two accesses unordered. They race only if some input makes them meet, and their order matters. */
#include "check/part.h"

enum { MOST_CONFIRMED = 4 };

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
        Possibility answer =
            !is_data            ? POSSIBLE
            : !check->extractor ? UNDECIDED
            : are_apart(skeleton, collision)
                ? IMPOSSIBLE
                : extractor_collide(check->extractor, check->arena, &round->extraction, collision->watched,
                                    collision->rival, has_program_order(scene), condition, &obstacle);
        if (answer == IMPOSSIBLE) {
            set_apart(round, collision);
            continue;
        }
        if (answer == UNDECIDED) add_obstacle(check, obstacle, site_of(skeleton, collision->rival));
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
                                         cta_of_actor(plan, step_at(scene, scene->counterexample->watched)->actor),
                                         collisions->at->rival->scope,
                                         cta_of_actor(plan, step_at(scene, scene->counterexample->step)->actor));
    if (!are_strong && (collisions->at->watched->mode == MODE_UPDATE || collisions->at->rival->mode == MODE_UPDATE))
        return true;
    size_t kept = 0;
    VEC_EACH (collision, *collisions) {
        check->must_restart |= extractor_compare_values(check->extractor, collision->watched->site);
        check->must_restart |= extractor_compare_values(check->extractor, collision->rival->site);
        if (check->must_restart) continue;
        /* One that disagrees is enough for a finding. */
        if (!kept &&
            extractor_writes_agree(check->extractor, &part->round->extraction, collision->watched, collision->rival))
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
    const Op *op = step_at(scene, scene->counterexample->watched)->op;
    if (!check->extractor || !op || (op->unit != UNIT_TMEM_LOAD && op->unit != UNIT_TMEM_STORE)) return false;
    return check->must_restart |= extractor_heed_guarded_waits(check->extractor);
}

void take_race(Part *part, const Scene *scene) {
    const Plan *plan = scene->plan;
    const Rule *rule = &plan->rules.at[conflict_of(scene)->rule];
    Collisions collisions = {0};
    Value condition = known(1);
    for (const Demand *demand = rule->demands; demand->knowledge; demand++) {
        bool is_error = plan_policy(plan, demand->assumption) == POLICY_REPORT;
        if (scene->counterexample->known & demand->knowledge ||
            is_error != (scene->counterexample->kind == VIOLATION_RACE) || is_assumed(part, plan, demand->assumption))
            continue;
        if (is_error && may_be_waited_for(part, scene)) return;
        if (!collisions.count) {
            collisions = find_collisions(scene, plan->arena);
            if (!confirm(part, scene, &collisions, &condition) ||
                !drop_agreeing_writes(part, scene, demand, &collisions))
                return;
        }
        Draft draft = explain_race(&(Scene){scene->arena, plan, scene->counterexample, true}, demand, &collisions);
        if (would_lead(&part->check->drafts, &draft)) draft = explain_race(scene, demand, &collisions);
        keep_if(part, scene, draft, condition);
        if (is_error) return;
    }
}
