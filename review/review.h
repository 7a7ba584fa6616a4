/* The three ways to review a launch. Bad input or a missing tool fills diag, and the result is false. */
#ifndef WARPSPIN_REVIEW_REVIEW_H
#define WARPSPIN_REVIEW_REVIEW_H
#include "check/check.h"
#include "reports/review.h"
#include "review/trial.h"

/* `difference` comes with the two reports, and gets the rest. */
void review_diff(Arena *arena, const Subject *old, const Subject *new, const CheckOptions *options,
                 Difference *difference);
/* The timeout is that of the whole search. */
bool review_suggest(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Advice *advice);

typedef struct {
    Mutation mutation; /* with the mutants of the options' shard */
    Bench bench;
    Edits edits; /* of all shards */
} MutationRun;

/* The timeout is that of each mutant. */
bool review_mutate(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, MutationRun *run);
/* What was checked for a mutant in one scenario. */
const Skeleton *mutant_skeleton(Arena *arena, const MutationRun *run, const Mutant *mutant, size_t scenario);

#endif
