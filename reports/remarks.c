#include "reports/remarks.h"

#include <glib.h>

void remark_obstacle(Arena *arena, Report *report, const char *message, Site site) {
    if (!report) return;
    VEC_EACH (known, report->obstacles)
        if (g_str_equal(known->message, message)) return;
    VEC_PUSH(arena, report->obstacles, (Obstacle){message, site});
}

void remark_note(Arena *arena, Report *report, const char *note) {
    if (!report) return;
    VEC_EACH (known, report->notes)
        if (g_str_equal(*known, note)) return;
    VEC_PUSH(arena, report->notes, note);
}

bool has_finding_like(const Report *report, const Finding *finding) {
    VEC_EACH (known, report->findings)
        if (findings_are_same(known, finding)) return true;
    return false;
}

static void add_findings(Arena *arena, Report *report, const Report *more) {
    size_t own = report->findings.count;
    VEC_EACH (finding, more->findings) {
        bool is_known = false;
        for (size_t index = 0; index < own; index++)
            is_known |= findings_are_same(&report->findings.at[index], finding);
        if (!is_known) VEC_PUSH(arena, report->findings, *finding);
    }
}

void add_to_report(Arena *arena, Report *report, const Report *more) {
    add_findings(arena, report, more);
    VEC_EACH (obstacle, more->obstacles) remark_obstacle(arena, report, obstacle->message, obstacle->site);
    VEC_EACH (note, more->notes) remark_note(arena, report, *note);
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        report->relied_on[assumption] |= more->relied_on[assumption];
    if (more->caveat) report->caveat = more->caveat;
}
