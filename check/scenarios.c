/* The scenarios that a search turns up: steps in another order, and reads of old values. */
#include "check/part.h"

#include <xxhash.h>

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
                     late->is_mixed
                         ? "this may see old values of flags that are written in narrower pieces, which is not followed"
                         : "this may see an old value, and only the PTX can tell what follows",
                     site_of(plan->skeleton, plan->steps.at[late->step].op));
    }
}

void follow_detours(Part *part, const Plan *plan, const Outcome *outcome, uint64_t identity) {
    Check *check = part->check;
    const Values *conditions = &part->round->extraction.conditions;
    uint64_t data = 0;
    VEC_EACH (condition, *conditions) data += XXH3_64bits(&condition->term, sizeof condition->term);
    if ((*map_slot(check->arena, &check->followed, KEY(identity, data, part->clusters->at[0])))++) return;
    Scenario scenario = {0};
    VEC_EACH (condition, *conditions) VEC_PUSH(check->arena, scenario.choices.conditions, *condition);
    VEC_EACH (cluster, *part->clusters) VEC_PUSH(check->arena, scenario.choices.scripted, *cluster);
    follow_late_accesses(part, plan, scenario, data);
    VEC_EACH (counterexample, outcome->counterexamples) {
        Scene scene = {check->arena, plan, counterexample, false};
        if (counterexample->kind != VIOLATION_OTHER_PHASE && counterexample->kind != VIOLATION_REORDERING) continue;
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
                         site_of(plan->skeleton, step_at(&scene, counterexample->step)->op));
    }
}
