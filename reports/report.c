/* A verdict is never stored: it follows from the findings and the obstacles. */
#include "reports/report.h"

bool finding_fails(const Finding *finding) { return finding->severity == SEVERITY_ERROR && !finding->accepted; }

/* In any order, as either access of a race may be the one that a search finds first. */
static bool has_lines_of(const Finding *finding, const Finding *other) {
    VEC_EACH (wanted, other->sites) {
        bool is_there = false;
        VEC_EACH (own, finding->sites) is_there |= own->site.ptx_line == wanted->site.ptx_line;
        if (!is_there) return false;
    }
    return true;
}

/* A read that races may come before the write that was meant for it. */
bool report_hides(const Report *report, const Finding *finding) {
    if (finding->kind != KIND_UNINITIALIZED_READ || finding->severity != SEVERITY_WARNING) return false;
    VEC_EACH (other, report->findings)
        if (other->kind == KIND_SHARED_RACE && other->severity == SEVERITY_ERROR) return true;
    return false;
}

bool findings_are_same(const Finding *a, const Finding *b) {
    if (a->kind != b->kind || a->severity != b->severity || !a->sites.count || a->sites.count != b->sites.count)
        return false;
    return has_lines_of(a, b) && has_lines_of(b, a);
}

const Site *finding_site(const Finding *finding) {
    static const Site nowhere = {0};
    if (finding->sites.count) return &finding->sites.at[0].site;
    return finding->waiters.count ? &finding->waiters.at[0].site : &nowhere;
}

const Site *headline_site(const Finding *finding) {
    return finding->causes.count ? &finding->causes.at[0].site : finding_site(finding);
}

Verdict report_verdict(const Report *report) {
    bool has_error = false;
    VEC_EACH (finding, report->findings) {
        if (finding_fails(finding)) return VERDICT_VIOLATION;
        has_error |= finding->severity == SEVERITY_ERROR;
    }
    if (report->obstacles.count) return VERDICT_INCONCLUSIVE;
    return has_error ? VERDICT_ACCEPTED : VERDICT_VERIFIED;
}

Verdict reports_verdict(const Reports *reports) {
    Verdict worst = reports->count ? VERDICT_VERIFIED : VERDICT_INCONCLUSIVE;
    VEC_EACH (report, *reports) {
        Verdict verdict = report_verdict(report);
        if (verdict > worst) worst = verdict;
    }
    return worst;
}

const Report *reports_smallest_failing(const Reports *reports) {
    VEC_EACH (report, *reports)
        if (report->sweep && report_verdict(report) == VERDICT_VIOLATION) return report;
    return NULL;
}

static const struct {
    const char *name;
    Status status;
} verdicts[] = {
    [VERDICT_VERIFIED] = {"verified", STATUS_VERIFIED},
    [VERDICT_ACCEPTED] = {"accepted", STATUS_VERIFIED},
    [VERDICT_INCONCLUSIVE] = {"inconclusive", STATUS_INCONCLUSIVE},
    [VERDICT_VIOLATION] = {"violation", STATUS_VIOLATION},
};

Status verdict_status(Verdict verdict) { return verdicts[verdict].status; }
const char *verdict_name(Verdict verdict) { return verdicts[verdict].name; }
Status report_status(const Report *report) { return verdict_status(report_verdict(report)); }
const char *severity_name(Severity severity) { return severity == SEVERITY_ERROR ? "error" : "warning"; }
