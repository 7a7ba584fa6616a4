/* What to change, where a finding knows no better than its kind or its assumption. */
#ifndef WARPSPIN_REPORTS_HELP_H
#define WARPSPIN_REPORTS_HELP_H
#include "reports/report.h"

/* Each of these is an order, without a full stop. */
const char *finding_help(const Finding *finding);
const char *kind_remedy(FindingKind kind);
/* NULL if no change to a kernel does without it. */
const char *assumption_remedy(Assumption assumption);
/* The finding's own help, with what its input shows; NULL if it has neither. */
const char *help_for_input(Arena *arena, const Finding *finding);

/* What the code does that only the assumption makes right. */
const char *assumption_hazard(Arena *arena, Assumption assumption);
/* The kind's section of docs/findings.md, as Markdown without links. */
const char *kind_manual(Arena *arena, FindingKind kind);

#endif
