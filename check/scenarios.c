/* The scenarios that a search turns up: steps in another order, and reads of old values. Each is queued once. */
#include "check/part.h"

#include "check/alternatives.h"
#include "reports/explain/words.h"
#include <xxhash.h>

/* What the alternatives of one part have in common. */
typedef struct {
    PartCheck *part;
    const Plan *plan;
    Choices choices;     /* all but the turns */
    uint64_t conditions; /* their hash: under other data, the same schedule is another scenario */
} Parent;

/* One more than may be run is enough to say that the bound was hit. */
static bool is_full(const Check *check) {
    return check->scenarios.count + check->postponed.count > check->options->max_scenarios;
}

static bool is_new(const Parent *parent, uint64_t schedule) {
    Check *check = parent->part->check;
    return map_add(check->arena, &check->queued, KEY(schedule, parent->conditions));
}

static void queue(PartCheck *part, Scenario scenario) {
    Check *check = part->check;
    if (part->has_errors && !check->is_past_errors)
        VEC_PUSH(check->arena, check->postponed, scenario);
    else
        VEC_PUSH(check->arena, check->scenarios, scenario);
}

static void queue_turns(const Parent *parent, Turns turns) {
    Scenario scenario = {.choices = parent->choices};
    scenario.choices.turns = turns;
    queue(parent->part, scenario);
}

static void give_up_at(const Parent *parent, uint32_t step, const char *why) {
    const Plan *plan = parent->plan;
    add_obstacle(parent->part->check, why, site_of(plan->skeleton, plan->steps.at[step].op));
}

static void queue_late_accesses(const Parent *parent) {
    Check *check = parent->part->check;
    const Plan *plan = parent->plan;
    LateAccesses accesses = late_accesses(plan->arena, plan, check->options->max_scenarios);
    if (accesses.count) parent->part->is_settled = false;
    VEC_EACH (late, accesses) {
        if (!is_new(parent, late->hash)) continue;
        if (is_full(check)) return;
        if (late->is_mixed)
            give_up_at(parent, late->step,
                       "this may see old values of flags that are written in narrower pieces, which is not followed");
        else if (!check->extractor)
            give_up_at(parent, late->step, "this may see an old value, and only the PTX can tell what follows");
        else
            queue_turns(parent, late_access_turns(check->arena, plan, late));
    }
}

static void queue_schedule(const Parent *parent, const Trail *trail) {
    Check *check = parent->part->check;
    if (check->extractor) {
        queue_turns(parent, alternative_turns(check->arena, trail));
        return;
    }
    const Skeleton *skeleton = alternative_skeleton(check->arena, trail);
    if (skeleton)
        queue(parent->part, (Scenario){.skeleton = skeleton});
    else
        give_up_at(parent, trail->counterexample->step,
                   "this step may run in another order, and only the PTX can tell what follows");
}

void queue_alternatives(PartCheck *part, const Plan *plan, const Outcome *outcome, uint64_t identity) {
    Check *check = part->check;
    const Values *conditions = &part->scenario->extraction.conditions;
    Parent parent = {.part = part, .plan = plan};
    VEC_EACH (condition, *conditions) parent.conditions += XXH3_64bits(&condition->term, sizeof condition->term);
    if (!map_add(check->arena, &check->queued, KEY(identity, parent.conditions, part->clusters->at[0]))) return;
    /* Copies, since the new scenarios outlive this one. */
    VEC_EACH (condition, *conditions) VEC_PUSH(check->arena, parent.choices.conditions, *condition);
    VEC_EACH (cluster, *part->clusters) VEC_PUSH(check->arena, parent.choices.scripted, *cluster);
    queue_late_accesses(&parent);
    VEC_EACH (counterexample, outcome->counterexamples) {
        if (counterexample->kind != VIOLATION_OTHER_PHASE && counterexample->kind != VIOLATION_REORDERING) continue;
        Trail trail = {plan, counterexample};
        if (!is_new(&parent, alternative_hash(&trail))) continue;
        if (is_full(check)) return;
        queue_schedule(&parent, &trail);
    }
}
