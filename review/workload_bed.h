/* Edits of a whole program: of its kernels' PTX, and of the order that its host gives them. */
#ifndef WARPSPIN_REVIEW_WORKLOAD_BED_H
#define WARPSPIN_REVIEW_WORKLOAD_BED_H
#include "check/workload/workload.h"
#include "review/trial.h"

/* Checks the agenda as it is, within the time that ends at `deadline`. `reports` gets those of the wanted entries. */
bool testbed_open_workload(Arena *arena, Diag *diag, const Agenda *agenda, int64_t deadline, Testbed *testbed,
                           Reports *reports);
/* All their findings, in their order, and all their obstacles. */
Report reports_as_one(Arena *arena, const Reports *reports);

/* The rest are the parts of trial.h for such a testbed. */
Report workload_try(Arena *arena, const Testbed *testbed, Edits edits, const CheckOptions *options);
Edited workload_effect(const Testbed *testbed, Edits edits);
Proposals workload_proposals(Arena *arena, const Testbed *testbed, Edits edits, const Finding *finding);

#endif
