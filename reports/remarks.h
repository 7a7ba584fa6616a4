/* Adding to a report that is already made. Nothing is added twice. */
#ifndef WARPSPIN_REPORTS_REMARKS_H
#define WARPSPIN_REPORTS_REMARKS_H
#include "reports/report.h"

/* For these two, `report` may be NULL. */
void remark_obstacle(Arena *arena, Report *report, const char *message, Site site);
void remark_note(Arena *arena, Report *report, const char *note);
bool has_finding_like(const Report *report, const Finding *finding);
/* Adds the findings, obstacles, notes, assumptions and caveat of `more`. */
void add_to_report(Arena *arena, Report *report, const Report *more);

#endif
