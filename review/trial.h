/* Checks a launch with edits, on the skeleton of each of its scenarios. */
#ifndef WARPSPIN_REVIEW_TRIAL_H
#define WARPSPIN_REVIEW_TRIAL_H
#include "base/parallel.h"
#include "check/check.h"
#include "review/edit.h"

typedef struct {
    Diag *diag;
    const CheckOptions *options;
    VEC(const Skeleton *) scenarios;
    const char *gap; /* why they are not the whole kernel, so that no edit can be verified; or NULL */
} Bench;

typedef struct {
    Verdict verdict;
    size_t scenario;  /* the first that is not verified */
    Report report;    /* of that one, or of the last */
    Strings warnings; /* the messages, over all scenarios */
} Trial;

/* False, with diag filled, for bad input. */
bool bench_open(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Bench *bench);
/* The same scenarios, with the task's diag and its share of the jobs. */
Bench bench_for_task(Arena *arena, const Bench *bench, const Task *task);
/* Over all scenarios. */
WarpMap bench_warp_map(Arena *arena, const Bench *bench);
/* With `skips_hangs`, edits that hang even undisturbed are inconclusive and cost no search. So is all after an error
 * in the bench's diag. */
Trial bench_try(Arena *arena, const Bench *bench, Edits edits, unsigned timeout_seconds, bool skips_hangs);
/* The warnings of `trial` that `base` lacks. */
Strings new_warnings(Arena *arena, const Trial *base, const Trial *trial);

#endif
