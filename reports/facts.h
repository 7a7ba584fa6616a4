/* What a verdict rests on, as the lines that end a report. */
#ifndef WARPSPIN_REPORTS_FACTS_H
#define WARPSPIN_REPORTS_FACTS_H
#include "reports/report.h"

typedef struct {
    const char *label, *text;
} Fact;
typedef VEC(Fact) Facts;

/* What was checked, the coverage and the assumptions relied on. */
Facts report_facts(Arena *arena, const Report *report, bool is_brief);

#endif
