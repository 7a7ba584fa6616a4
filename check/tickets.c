/* Where only the last ticket of a counter differs from the rest, there is one scenario for each cluster that may draw
 * it. They stand for all orders as long as nothing else in their part depends on the schedule. */
#include "check/part.h"

#include <glib.h>
#include <xxhash.h>

/* With more tickets than this, their orders are too many to try one by one. */
enum { MOST_ORDERED_TICKETS = 6 };

/* Tell these keys from others in Check.queued. */
enum { KEY_OF_COUNTER = 1, KEY_OF_LASTS };

static bool is_held_back(const Choices *choices) {
    return choices->turns.count && choices->turns.at->cta == AFTER_ALL_OTHERS;
}

/* Equal for one counter with the same clusters, in any order. */
static uint64_t identity_of(const TicketCounter *counter) {
    uint64_t identity = counter->address;
    VEC_EACH (cluster, counter->clusters) identity += XXH3_64bits(cluster, sizeof *cluster);
    return identity;
}

static void abandon_shortcut(Check *check) {
    check->without |= SHORTCUT_TICKETS;
    check->must_restart = true;
}

/* Whether a scenario that held clusters back has the counters that it was made for, with those clusters last. */
static bool is_as_planned(const ScenarioCheck *scenario) {
    const Indexes *held = &scenario->choices->scripted;
    size_t lasts = 0;
    VEC_EACH (counter, scenario->counters) {
        if (!map_get(&scenario->check->queued, KEY(KEY_OF_COUNTER, identity_of(counter), 0, 0))) return false;
        VEC_EACH (cluster, *held) lasts += *cluster == VEC_LAST(counter->clusters);
    }
    return lasts == held->count;
}

void find_counters(ScenarioCheck *scenario) {
    Check *check = scenario->check;
    if (!check->extractor || check->models || check->without & SHORTCUT_TICKETS) return;
    scenario->counters =
        merge_ticket_orders(check->extractor, scenario->arena, scenario->choices, &scenario->extraction);
    if (!is_held_back(scenario->choices) || is_as_planned(scenario)) return;
    if (check->errors || g_get_monotonic_time() >= check->deadline)
        add_obstacle(check, "not every order of the tickets was searched", (Site){0});
    else
        abandon_shortcut(check);
}

void note_counters(PartCheck *part) {
    VEC_EACH (counter, part->scenario->counters)
        VEC_EACH (cluster, *part->clusters) {
            if (*cluster != counter->clusters.at[0]) continue;
            part->counter = counter;
            part->counter_count++;
        }
}

bool is_another_last(const PartCheck *part, const Trail *trail) {
    if (trail->counterexample->kind != VIOLATION_REORDERING || part->counter_count != 1) return false;
    return failing_step(trail)->op->time == part->counter->last_time;
}

bool may_mix_with_tickets(PartCheck *part) {
    Check *check = part->check;
    if (!part->counter) return true;
    bool is_decided = check->errors && !check->options->exhaustive;
    /* Late tickets that are alike still share a phase without the shortcut. */
    if (!is_decided && (part->counter->is_late || part->counter->clusters.count <= MOST_ORDERED_TICKETS)) {
        abandon_shortcut(check);
        return false;
    }
    if (!is_decided)
        add_obstacle(check,
                     "besides who draws the last ticket, more depends on the schedule, and not every combination was "
                     "searched; make the grid smaller",
                     (Site){0});
    return true;
}

static void queue_lasts(Check *check, Choices choices, Indexes lasts) {
    Scenario scenario = {.choices = choices};
    scenario.choices.scripted = lasts;
    if (check->errors && !check->is_past_errors)
        VEC_PUSH(check->arena, check->postponed, scenario);
    else
        VEC_PUSH(check->arena, check->scenarios, scenario);
}

static void queue_each_last(Check *check, Choices choices, const TicketCounter *counter) {
    choices.holds_tickets = counter->is_late;
    for (const uint32_t *cluster = counter->clusters.at; cluster < &VEC_LAST(counter->clusters); cluster++) {
        Indexes last = {0};
        VEC_PUSH(check->arena, last, *cluster);
        queue_lasts(check, choices, last);
    }
}

static bool may_choose_lasts(const ScenarioCheck *scenario) {
    const Check *check = scenario->check;
    VEC_EACH (counter, scenario->counters)
        if (counter->is_late) return false;
    bool is_decided = check->errors && !check->options->exhaustive;
    bool is_only_scenario = check->scenarios.count == 1 && !check->postponed.count;
    return is_only_scenario && !is_decided && may_go_on(check) && !(check->without & SHORTCUT_LASTS);
}

void queue_other_lasts(ScenarioCheck *scenario) {
    Check *check = scenario->check;
    const Extraction *extraction = &scenario->extraction;
    if (!scenario->counters.count || is_held_back(scenario->choices) || check->must_restart) return;
    /* Copies, since the new scenarios outlive this one. */
    Choices choices = {0};
    VEC_EACH (condition, extraction->conditions) VEC_PUSH(check->arena, choices.conditions, *condition);
    VEC_PUSH(check->arena, choices.turns, (Turn){.cta = AFTER_ALL_OTHERS});
    Rounds rounds = may_choose_lasts(scenario) ? choose_lasts(scenario) : (Rounds){0};
    VEC_EACH (lasts, rounds) queue_lasts(check, choices, *lasts);
    uint64_t conditions = hash_of_conditions(extraction);
    VEC_EACH (counter, scenario->counters) {
        uint64_t identity = identity_of(counter);
        map_add(check->arena, &check->queued, KEY(KEY_OF_COUNTER, identity, 0, 0));
        if (map_add(check->arena, &check->queued, KEY(KEY_OF_LASTS, identity, conditions, 0)) && !rounds.count)
            queue_each_last(check, choices, counter);
    }
}
