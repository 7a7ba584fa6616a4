/* The three ways to review a launch. Each returns false, with diag filled, for bad input or a missing tool. */
#ifndef WARPSPIN_REVIEW_REVIEW_H
#define WARPSPIN_REVIEW_REVIEW_H
#include "check/check.h"
#include "reports/review.h"

bool review_diff(Arena *arena, Diag *diag, const Subject *old, const Subject *new, const CheckOptions *options,
                 Difference *difference);
/* The timeout is that of the whole search. */
bool review_suggest(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Advice *advice);
/* The timeout is that of each mutant. */
bool review_mutate(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Mutation *mutation);

#endif
