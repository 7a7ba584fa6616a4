/* Checks a launch with edits, on the skeleton of each of its scenarios. */
#ifndef WARPSPIN_REVIEW_TRIAL_H
#define WARPSPIN_REVIEW_TRIAL_H
#include "base/parallel.h"
#include "check/check.h"
#include "review/edit.h"

typedef struct WorkloadBed WorkloadBed;

/* A launch, or a whole program, that is ready for edits. */
typedef struct {
    Diag *diag;
    const CheckOptions *options;
    VEC(const Skeleton *) scenarios;
    const char *gap;        /* why they are not the whole kernel, so that no edit can be verified; or NULL */
    const Subject *patched; /* if not NULL, edits are made to its PTX, and the one scenario only shows where */
    WorkloadBed *workload;  /* if not NULL, there is no scenario, and only one trial may run at a time */
    /* If not NULL, one error of the report `known`. The others of that report may stay. */
    const Finding *target;
    const Report *known;
} Testbed;

/* The outcome of one set of edits. */
typedef struct {
    Verdict verdict;  /* verified also if only such errors are left as may stay */
    size_t scenario;  /* the first that is not verified */
    Report report;    /* of that one, or of the last */
    Strings warnings; /* the messages, over all scenarios */
} Trial;

/* False, with diag filled, for bad input. */
bool testbed_open(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Testbed *testbed);
/* The same scenarios, with the task's diag and its share of the jobs. */
Testbed testbed_for_task(Arena *arena, const Testbed *testbed, const Task *task);
/* Checks the subject as it is, and makes a testbed that edits its PTX. That has no scenario if none was searched. */
bool testbed_open_ptx(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Testbed *testbed,
                      Report *report);
/* Whether the check that opened a testbed for PTX left some warp before its end. */
bool testbed_has_stop(const Testbed *testbed);
/* Over all scenarios. */
WarpMap testbed_warp_map(Arena *arena, const Testbed *testbed);
/* With `skips_hangs`, edits that hang even undisturbed are inconclusive and cost no search. So is all after an error
 * in the testbed's diag. */
Trial testbed_try(Arena *arena, const Testbed *testbed, Edits edits, unsigned timeout_seconds, bool skips_hangs);
/* For a testbed that edits PTX: the trial of no edit, from the report that it was opened with. */
Trial testbed_unedited(Arena *arena, const Report *report);
/* Over all scenarios, without a skeleton. Its hash is 0 if the edits cannot be made. */
Edited testbed_effect(const Testbed *testbed, Edits edits);
/* The warnings of `trial` that `base` lacks. */
Strings new_warnings(Arena *arena, const Trial *base, const Trial *trial);

#endif
