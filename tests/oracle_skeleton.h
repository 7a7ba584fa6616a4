/* A second opinion on a real kernel's skeleton: vector clocks over some schedules. It shares no code with the search.
 */
#ifndef WARPSPIN_TESTS_ORACLE_SKELETON_H
#define WARPSPIN_TESTS_ORACLE_SKELETON_H
#include "skeleton/skeleton.h"

/* The first flaw that it meets, or NULL. Each cluster is taken alone, and flags are beyond it. */
const char *oracle_judge_skeleton(const Skeleton *skeleton, unsigned schedules);

#endif
