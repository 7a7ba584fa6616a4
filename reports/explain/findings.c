/* Findings of one kind that share a site are taken to be one fault, as long as there is room for their sites. The use
 * of an assumption is one finding however often it occurs. */
#include "reports/explain/findings.h"

#include "reports/help.h"
#include "skeleton/inlining.h"
#include <assert.h>
#include <string.h>

/* The index of the site at that place, or the number of sites if there is none. */
static size_t find_site(const Finding *finding, const Site *site) {
    size_t index = 0;
    while (index < finding->sites.count && !is_same_place(&finding->sites.at[index].site, site)) index++;
    return index;
}

static void append_site(Arena *arena, PendingFinding *pending, FindingSite site, Who who) {
    assert(pending->finding.sites.count < MOST_SITES);
    pending->whos[pending->finding.sites.count] = who;
    VEC_PUSH(arena, pending->finding.sites, site);
}

/* A site names one CTA. Returns false, and does nothing, if the place is known for another. */
static bool merge_site(Arena *arena, PendingFinding *pending, FindingSite site, Who who, bool is_from_other_run) {
    size_t index = find_site(&pending->finding, &site.site);
    if (index == pending->finding.sites.count) {
        if (index < MOST_SITES) append_site(arena, pending, site, who);
        return true;
    }
    Who *known = &pending->whos[index];
    if (known->cta != who.cta) return false;
    /* A hang's sites say who did what in the one run that its table shows. */
    if (is_from_other_run && pending->finding.kind == KIND_DEADLOCK) return true;
    known->warps |= who.warps;
    known->lanes = known->lanes && who.lanes ? known->lanes | who.lanes : 0;
    return true;
}

bool add_finding_site(Arena *arena, PendingFinding *pending, FindingSite site, Who who) {
    size_t before = pending->finding.sites.count;
    /* Two CTAs that race at one line are the two sides of the finding. */
    if (!merge_site(arena, pending, site, who, false) && before == 1) append_site(arena, pending, site, who);
    return pending->finding.sites.count > before;
}

static size_t count_new_sites(const Finding *known, const Finding *finding) {
    size_t count = 0;
    VEC_EACH (site, finding->sites) count += find_site(known, &site->site) == known->sites.count;
    return count;
}

static bool is_same_fault(const PendingFinding *known, const PendingFinding *pending) {
    const Finding *old = &known->finding;
    const Finding *new = &pending->finding;
    if (old->kind != new->kind || old->severity != new->severity || old->assumption != new->assumption) return false;
    size_t added = count_new_sites(old, new);
    /* A baseline accepts an error by its sites, so an exhaustive check may drop none. */
    bool needs_every_site = pending->is_late && new->severity == SEVERITY_ERROR;
    if (needs_every_site && added && !known->is_late) return false;
    if (!needs_every_site && new->assumption && strcmp(new->message, old->message) == 0) return true;
    bool shares_no_site = added && added == new->sites.count;
    return !shares_no_site && old->sites.count + added <= MOST_SITES;
}

/* The one to which it adds the fewest sites, or NULL. */
static PendingFinding *find_same_fault(const PendingFindings *known, const PendingFinding *pending) {
    PendingFinding *best = NULL;
    size_t fewest = SIZE_MAX;
    VEC_EACH (other, *known) {
        if (!is_same_fault(other, pending)) continue;
        size_t added = count_new_sites(&other->finding, &pending->finding);
        if (added >= fewest) continue;
        best = other;
        fewest = added;
    }
    return best;
}

static bool may_change(const PendingFinding *pending, const PendingFinding *known) {
    return !pending->is_late || known->is_late;
}

bool would_lead(const PendingFindings *known, const PendingFinding *pending) {
    const PendingFinding *same = find_same_fault(known, pending);
    return !same || (may_change(pending, same) && pending->clarity > same->clarity);
}

void merge_finding(Arena *arena, PendingFindings *known, const PendingFinding *pending) {
    PendingFinding *same = find_same_fault(known, pending);
    if (!same) {
        VEC_PUSH(arena, *known, *pending);
        return;
    }
    if (!may_change(pending, same)) return;
    PendingFinding lesser = *pending;
    if (pending->clarity > same->clarity) {
        lesser = *same;
        *same = *pending;
    }
    for (size_t index = 0; index < lesser.finding.sites.count; index++)
        merge_site(arena, same, lesser.finding.sites.at[index], lesser.whos[index], true);
}

void publish_findings(Arena *arena, const PendingFindings *known, Report *report) {
    for (Severity severity = SEVERITY_ERROR; severity <= SEVERITY_WARNING; severity++)
        VEC_EACH (pending, *known) {
            Finding finding = pending->finding;
            /* Errors come first, so the report has all that could hide a warning. */
            if (finding.severity != severity || report_hides(report, &finding)) continue;
            for (size_t index = 0; index < finding.sites.count; index++)
                finding.sites.at[index].who = who_text(arena, pending->whos[index]);
            finding.help = help_for_input(arena, &finding);
            VEC_PUSH(arena, report->findings, finding);
        }
}
