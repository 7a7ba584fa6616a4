/* The three ways to review a launch. Bad input or a missing tool fills diag, and the result is false. */
#ifndef WARPSPIN_REVIEW_REVIEW_H
#define WARPSPIN_REVIEW_REVIEW_H
#include "base/supervisor.h"
#include "check/workload/workload.h"
#include "reports/review.h"
#include "review/trial.h"

/* In both, `difference` comes with the two reports. The first runs the kernels again, and so is a worker's body. The
 * second adds the rest to `difference`, from however that worker ended. */
const char *review_compare(Arena *arena, const Subject *old, const Subject *new, const CheckOptions *options,
                           const Difference *difference);
void review_diff(Arena *arena, const WorkerEnd *comparison, Difference *difference);

/* The timeout is that of the whole search. */
bool review_suggest(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Advice *advice);
bool review_suggest_for_workload(Arena *arena, Diag *diag, const Agenda *agenda, Advice *advice);

typedef struct {
    Mutation mutation; /* with the mutants of the options' shard */
    Testbed testbed;
    Edits edits; /* of all shards */
} MutationRun;

#define ONLY_VERIFIED_IS_MUTATED "only a verified launch is mutated"

/* The limits hold for the check of the launch, for making its skeletons, and for each mutant. */
bool review_mutate(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, MutationRun *run);
/* What was checked for a mutant in one scenario. */
const Skeleton *mutant_skeleton(Arena *arena, const MutationRun *run, const Mutant *mutant, size_t scenario);

#endif
