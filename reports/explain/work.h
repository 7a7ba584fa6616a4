/* The items of a workload in words, and the wait that two of them lack. */
#ifndef WARPSPIN_REPORTS_EXPLAIN_WORK_H
#define WARPSPIN_REPORTS_EXPLAIN_WORK_H
#include "launch/workload.h"
#include "reports/report.h"

/* "the kernel scale", "cudaMemsetAsync" */
const char *work_name(Arena *arena, const WorkItem *item);
/* Says where the host issued the item: as a site if its line is known, and otherwise in a note. */
void add_host_site(Arena *arena, Finding *finding, const WorkItem *item);
/* Why `later` may start before the end of `earlier`, and what would prevent that. */
const char *missing_wait(Arena *arena, const WorkItem *earlier, const WorkItem *later);
const char *wait_to_add(Arena *arena, const WorkItem *earlier, const WorkItem *later);

#endif
