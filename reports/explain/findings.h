/* One fault shows in many counterexamples, warps and scenarios. Their findings are merged into one. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_FINDINGS_H
#define WARPSPIN_REPORTS_EXPLAIN_FINDINGS_H
#include "reports/explain/who.h"
#include "reports/report.h"

enum { MOST_SITES = 12 };

/* A finding that may yet be merged with others. Its sites get their `who` only when it is published. */
typedef struct {
    Finding finding;
    Who whos[MOST_SITES]; /* by site */
    int clarity;          /* of its schedule; the clearest of those merged is kept */
    bool is_late;         /* only an exhaustive check finds it, so it must not change a finding that any check has */
} PendingFinding;
typedef VEC(PendingFinding) PendingFindings;

/* Returns whether the site is new. If it is not, it gains the warps and lanes of `who`. */
bool add_finding_site(Arena *arena, PendingFinding *pending, FindingSite site, Who who);

/* Whether its schedule would be the one that the report shows. */
bool would_lead(const PendingFindings *known, const PendingFinding *pending);
void merge_finding(Arena *arena, PendingFindings *known, const PendingFinding *pending);
/* Appends them to the report's findings, errors first. */
void publish_findings(Arena *arena, const PendingFindings *known, Report *report);

#endif
