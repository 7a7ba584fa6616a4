/* A finding names steps. Each becomes a site, and each mbarrier among them gets a note that says which it is. */
#include "reports/explain/parts.h"

#include "analysis/names.h"
#include "reports/explain/mbarriers.h"
#include "reports/explain/words.h"
#include <glib.h>

void blame_step(const Explainer *explainer, const PlanStep *step, const Op *op, PendingFinding *pending) {
    const Plan *plan = explainer->trail->plan;
    FindingSite site = {.site = site_of(plan->skeleton, op), .what = step_words(explainer->arena, plan, step, op)};
    if (add_finding_site(explainer->arena, pending, site, who_takes(plan, explainer->roles, step)))
        introduce_mbarrier(explainer, step, &pending->finding);
}

void introduce_mbarrier(const Explainer *explainer, const PlanStep *step, Finding *finding) {
    const Plan *plan = explainer->trail->plan;
    uint32_t mbarrier = mbarrier_of(plan, step);
    if (mbarrier == NONE || explainer->is_brief) return;
    /* Every CTA has the same layout, so one note serves them all. */
    const char *place = place_name(plan->arena, plan->skeleton, SPACE_SHARED, plan->objects.at[mbarrier].address);
    const char *opening = arena_printf(plan->arena, "mbarrier %s: ", place);
    VEC_EACH (note, finding->notes)
        if (g_str_has_prefix(*note, opening)) return;
    const char *origin = mbarrier_origin(plan->arena, plan, mbarrier);
    if (origin) VEC_PUSH(explainer->arena, finding->notes, arena_printf(explainer->arena, "%s%s", opening, origin));
}

Severity severity_under(const Plan *plan, Assumption assumption) {
    return plan_policy(plan, assumption) == POLICY_REPORT ? SEVERITY_ERROR : SEVERITY_WARNING;
}
