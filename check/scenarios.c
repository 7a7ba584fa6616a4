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
    unsigned queued;
} Parent;

/* A schedule of a large part takes much memory, and its run much time. */
enum { MOST_QUEUED_OF_LARGE_PART = 8, MOST_QUEUED_STEPS = 1 << 23 };

/* One more than may be run is enough to say that the bound was hit. */
static bool is_full(Parent *parent) {
    Check *check = parent->part->check;
    const Plan *plan = parent->plan;
    bool is_crowded = plan->processes.count > MOST_PROCESSES;
    size_t most = is_crowded ? MOST_QUEUED_OF_LARGE_PART : 1 + MOST_QUEUED_STEPS / plan->steps.count;
    if (parent->queued++ == most) {
        const char *message =
            is_crowded ? arena_printf(plan->arena,
                                      "%zu CTAs interact, and only a few orders of their steps were searched; make the "
                                      "grid smaller",
                                      plan->ctas.count)
                       : "the steps of one cluster can run in more orders than were searched; make its loops shorter";
        add_obstacle(check, message, (Site){0});
    }
    if (parent->queued > most) return true;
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

static void queue_late_accesses(Parent *parent) {
    Check *check = parent->part->check;
    const Plan *plan = parent->plan;
    LateAccesses accesses = late_accesses(plan->arena, plan, check->options->max_scenarios);
    if (!accesses.count || !may_mix_with_tickets(parent->part)) return;
    parent->part->is_settled = false;
    VEC_EACH (late, accesses) {
        if (!is_new(parent, late->hash)) continue;
        if (is_full(parent)) return;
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

bool is_alternative(const PartCheck *part, const Trail *trail) {
    Violation kind = trail->counterexample->kind;
    if (kind != VIOLATION_OTHER_PHASE && kind != VIOLATION_REORDERING) return false;
    return !is_another_last(part, trail);
}

uint64_t hash_of_conditions(const Extraction *extraction) {
    uint64_t hash = 0;
    VEC_EACH (condition, extraction->conditions) hash += XXH3_64bits(&condition->term, sizeof condition->term);
    return hash;
}

void queue_alternatives(PartCheck *part, const Plan *plan, const Outcome *outcome, uint64_t identity) {
    Check *check = part->check;
    const Values *conditions = &part->scenario->extraction.conditions;
    Parent parent = {.part = part, .plan = plan, .conditions = hash_of_conditions(&part->scenario->extraction)};
    if (!map_add(check->arena, &check->queued, KEY(identity, parent.conditions, part->clusters->at[0]))) return;
    /* Copies, since the new scenarios outlive this one. */
    VEC_EACH (condition, *conditions) VEC_PUSH(check->arena, parent.choices.conditions, *condition);
    VEC_EACH (cluster, *part->clusters) VEC_PUSH(check->arena, parent.choices.scripted, *cluster);
    /* A clock for each set of lanes would not fit in memory. */
    if (!plan->options.focus) queue_late_accesses(&parent);
    VEC_EACH (counterexample, outcome->counterexamples) {
        Trail trail = {plan, counterexample};
        if (!is_alternative(part, &trail)) continue;
        if (!may_mix_with_tickets(part)) return;
        if (!is_new(&parent, alternative_hash(&trail))) continue;
        if (is_full(&parent)) return;
        queue_schedule(&parent, &trail);
    }
}
