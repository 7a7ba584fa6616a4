/* The rules for two accesses are in models/rules.inc, which the library reads too. This gives them their inputs. */
#include "analysis/plan.h"

#include "models/rules.h"
#include <assert.h>
#include <glib.h>

bool uses_async_proxy(Unit unit) { return USES_ASYNC_PROXY(unit); }

/* The narrowest scope that holds a thread of each CTA. */
static Scope distance_between(const Skeleton *skeleton, uint32_t first_cta, uint32_t second_cta) {
    if (first_cta == second_cta) return SCOPE_CTA;
    return first_cta / skeleton->cluster_size == second_cta / skeleton->cluster_size ? SCOPE_CLUSTER : SCOPE_GPU;
}

bool are_morally_strong(const Skeleton *skeleton, Scope first, uint32_t first_cta, Scope second, uint32_t second_cta) {
    return MIN(first, second) >= distance_between(skeleton, first_cta, second_cta);
}

bool may_go_unordered(Intent first, Intent second) { return MAY_GO_UNORDERED(first, second); }

static void add_demand(Rule *rule, unsigned knowledge, FindingKind kind, Assumption assumption) {
    Demand *next = rule->demands;
    while (next->knowledge) next++;
    assert(next + 1 < rule->demands + LENGTH(rule->demands));
    *next = (Demand){(uint16_t)knowledge, (uint8_t)kind, (uint8_t)assumption};
}

#define demand(condition, knowledge, kind, assumption)                                                                 \
    if (condition) add_demand(&rule, knowledge, kind, assumption)
#define EITHER(condition, if_so, if_not) ((condition) ? (if_so) : (if_not))

Rule rule_between(const Plan *plan, const Traits *first, const Traits *second, bool lanes_differ) {
    const Traits earlier = *first;
    const Traits later = *second;
    uint32_t earlier_cta = cta_of_actor(plan, earlier.actor);
    Scope distance = distance_between(plan->skeleton, earlier_cta, cta_of_actor(plan, later.actor));
    bool is_remote = earlier.space == SPACE_SHARED && earlier.subject != earlier_cta + 1;
    bool in_lock_step = plan->in_lock_step;
    bool has_clusters = plan->skeleton->cluster_size > 1;
    Rule rule = {0};
#include "models/rules.inc"
    return rule;
}
