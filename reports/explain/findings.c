#include "reports/explain/findings.h"

#include "reports/explain/mbarriers.h"
#include <string.h>

bool has_landed(const Scene *scene, const PlanStep *step) {
    VEC_EACH (flying, scene->counterexample->flying)
        if (step_at(scene, *flying) == step) return false;
    return has_run(scene, step);
}

static FindingSite *site_at(const Draft *draft, const Site *site) {
    VEC_EACH (own, draft->finding.sites)
        if (is_same_place(&own->site, site)) return own;
    return NULL;
}

static void merge_site(Arena *arena, Draft *draft, FindingSite site, Who who, bool tells_ctas_apart) {
    Finding *finding = &draft->finding;
    const FindingSite *own = site_at(draft, &site.site);
    Who *known = own ? &draft->whos[own - finding->sites.at] : NULL;
    if (known && known->cta == who.cta) {
        known->warps |= who.warps;
        known->lanes = known->lanes && who.lanes ? known->lanes | who.lanes : 0;
    } else if (finding->sites.count < (!known ? MOST_SITES : tells_ctas_apart ? 2 : 0)) {
        draft->whos[finding->sites.count] = who;
        VEC_PUSH(arena, finding->sites, site);
    }
}

void introduce_mbarrier(const Scene *scene, const PlanStep *step, Finding *finding) {
    const Plan *plan = scene->plan;
    uint32_t mbarrier = mbarrier_of(plan, step);
    if (mbarrier == NONE || scene->is_brief) return;
    /* Every CTA has the same layout, so one note serves them all. */
    const char *opening = arena_printf(
        plan->arena,
        "mbarrier %s: ", place_name(plan->arena, plan->skeleton, SPACE_SHARED, plan->objects.at[mbarrier].address));
    VEC_EACH (note, finding->notes)
        if (strncmp(*note, opening, strlen(opening)) == 0) return;
    const char *origin = mbarrier_origin(plan->arena, plan, mbarrier);
    if (origin) VEC_PUSH(scene->arena, finding->notes, arena_printf(scene->arena, "%s%s", opening, origin));
}

void add_site(const Scene *scene, Draft *draft, const PlanStep *step, const Op *op) {
    FindingSite site = {site_of(scene->plan->skeleton, op), NULL, step_words(scene->arena, scene->plan, step, op)};
    size_t count = draft->finding.sites.count;
    merge_site(scene->arena, draft, site, who_takes(scene->arena, scene->plan, step), true);
    if (draft->finding.sites.count > count) introduce_mbarrier(scene, step, &draft->finding);
}

static size_t new_sites(const Draft *known, const Draft *draft) {
    size_t count = 0;
    VEC_EACH (site, draft->finding.sites) count += !site_at(known, &site->site);
    return count;
}

/* Findings of one kind that share a site are taken to be one fault, as long as there is room for their sites.
 * A habit is one finding however often it occurs. */
static Draft *same_fault(const Drafts *drafts, const Draft *draft) {
    const Finding *finding = &draft->finding;
    Draft *best = NULL;
    VEC_EACH (known, *drafts) {
        size_t added = new_sites(known, draft);
        if (known->finding.kind != finding->kind || known->finding.severity != finding->severity ||
            known->finding.assumption != finding->assumption)
            continue;
        bool needs_every_site = draft->is_late && finding->severity == SEVERITY_ERROR;
        if (needs_every_site && added && !known->is_late) continue;
        bool is_one_habit =
            !needs_every_site && finding->assumption && strcmp(finding->message, known->finding.message) == 0;
        if (!is_one_habit &&
            ((added && added == finding->sites.count) || known->finding.sites.count + added > MOST_SITES))
            continue;
        if (!best || added < new_sites(best, draft)) best = known;
    }
    return best;
}

bool would_lead(const Drafts *drafts, const Draft *draft) {
    const Draft *known = same_fault(drafts, draft);
    return !known || (draft->clarity > known->clarity && draft->is_late <= known->is_late);
}

void add_draft(Arena *arena, Drafts *drafts, const Draft *draft) {
    Draft *best = same_fault(drafts, draft);
    if (!best) {
        VEC_PUSH(arena, *drafts, *draft);
        return;
    }
    if (draft->is_late && !best->is_late) return;
    Draft other = *draft;
    if (draft->clarity > best->clarity) other = *best, *best = *draft;
    for (size_t index = 0; index < other.finding.sites.count; index++)
        merge_site(arena, best, other.finding.sites.at[index], other.whos[index], false);
}

/* A read that races may come before the write that was meant for it. */
static bool follows_from_race(const Drafts *drafts, const Draft *draft) {
    VEC_EACH (other, *drafts)
        if (other->finding.kind == KIND_SHARED_RACE && other->finding.severity == SEVERITY_ERROR)
            return draft->finding.kind == KIND_UNINITIALIZED_READ && draft->finding.severity == SEVERITY_WARNING;
    return false;
}

void publish_drafts(Arena *arena, const Drafts *drafts, Report *report) {
    for (Severity severity = SEVERITY_ERROR; severity <= SEVERITY_WARNING; severity++)
        VEC_EACH (draft, *drafts) {
            if (draft->finding.severity != severity || follows_from_race(drafts, draft)) continue;
            VEC_EACH (site, draft->finding.sites)
                site->who = who_text(arena, draft->whos[site - draft->finding.sites.at]);
            VEC_PUSH(arena, report->findings, draft->finding);
        }
}
