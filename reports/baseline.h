/* Baselines: findings that a project has accepted, named so that recompiling and shifted lines do not change them. */
#ifndef WARPSPIN_REPORTS_BASELINE_H
#define WARPSPIN_REPORTS_BASELINE_H
#include "base/diag.h"
#include "reports/report.h"
#include "reports/sources.h"

/* A zeroed one accepts nothing. */
typedef struct {
    Map keys;
    Map unfenced_reads; /* from a version 1 file: the kernel and each site of its read-then-async-write findings */
} Baseline;

bool baseline_read(Arena *arena, Diag *diag, const char *path, Baseline *baseline);
/* Marks the findings that it lists as accepted. */
void baseline_apply(const Baseline *baseline, Reports *reports);
/* A baseline that lists every finding of the reports. */
const char *baseline_text(Arena *arena, const Reports *reports);

/* Equal for two findings if a baseline takes them for the same one. */
const char *finding_fingerprint(Sources *sources, const Report *report, const Finding *finding);

#endif
