/* When a check unrolls loops, and when it proves them. */
#ifndef WARPSPIN_CHECK_SIZES_H
#define WARPSPIN_CHECK_SIZES_H
#include "check/worklist.h"

bool allows_proofs(const Check *check);
/* A value that gives a few rounds, for each size whose range is wider than `narrow`. */
Pins small_sizes(const Check *check, uint64_t narrow);
/* Before the first run. */
void plan_sizes(Check *check);
/* Whether the scenarios at hand are only those of a part of the launch's sizes or rounds. */
bool is_at_small_size(const Check *check);
/* Before and after a run: begins the brisk proof, if one is likely to be tried. */
void foresee_proof(Check *check);
/* After the first scenario. It checks a few more, and then tries a proof if those leave others. */
bool settles_by_proof(Check *check, size_t *done);
/* After the last scenario. True if nothing is left for this run of the worklist to do or to say. */
bool ends_without_proof(Check *check, size_t done);
/* After the check of the launch as given. */
void extend_to_all_sizes(Check *check);

#endif
