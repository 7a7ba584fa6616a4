/* Where only the last ticket of a counter differs from the rest, there is one scenario for each cluster that may draw
 * it. They stand for all orders as long as nothing else in their part depends on the schedule. */
#include "check/part.h"

#include <glib.h>
#include <xxhash.h>

/* With more tickets than this, their orders are too many to try one by one. */
enum { MOST_ORDERED_TICKETS = 6 };

/* Tell these keys from others in Check.queued. */
enum { KEY_OF_COUNTER = 1, KEY_OF_LAST };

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

/* Whether a scenario that held one cluster back has the counters that it was made for, with that cluster last. */
static bool is_as_planned(const ScenarioCheck *scenario) {
    bool is_last = false;
    VEC_EACH (counter, scenario->counters) {
        if (!map_get(&scenario->check->queued, KEY(KEY_OF_COUNTER, identity_of(counter), 0, 0))) return false;
        is_last |= VEC_LAST(counter->clusters) == scenario->choices->scripted.at[0];
    }
    return is_last;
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
    if (!is_decided && part->counter->clusters.count <= MOST_ORDERED_TICKETS) {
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

void queue_other_lasts(PartCheck *part) {
    Check *check = part->check;
    const ScenarioCheck *scenario = part->scenario;
    const TicketCounter *counter = part->counter;
    if (!counter || is_held_back(scenario->choices)) return;
    uint64_t identity = identity_of(counter);
    uint64_t conditions = hash_of_conditions(&scenario->extraction);
    map_add(check->arena, &check->queued, KEY(KEY_OF_COUNTER, identity, 0, 0));
    Choices choices = {0};
    VEC_EACH (condition, scenario->extraction.conditions) VEC_PUSH(check->arena, choices.conditions, *condition);
    VEC_PUSH(check->arena, choices.turns, (Turn){.cta = AFTER_ALL_OTHERS});
    VEC_EACH (cluster, counter->clusters) {
        bool is_new = map_add(check->arena, &check->queued, KEY(KEY_OF_LAST, identity, conditions, *cluster));
        if (!is_new || cluster == &VEC_LAST(counter->clusters)) continue;
        choices.scripted = (Indexes){0};
        VEC_PUSH(check->arena, choices.scripted, *cluster);
        queue_scenario(part, (Scenario){.choices = choices});
    }
}
