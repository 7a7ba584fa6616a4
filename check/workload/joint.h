/* One launch whose grid has the CTAs of several, so that the search covers their schedules as it does a single grid's.
 */
#ifndef WARPSPIN_CHECK_WORKLOAD_JOINT_H
#define WARPSPIN_CHECK_WORKLOAD_JOINT_H
#include "check/workload/state.h"

typedef struct {
    const Item *item;
    const Job *job; /* has its launch, with the memory that it finds */
} Member;
typedef VEC(Member) Members;

/* NULL if they can be joined. */
const char *why_not_joinable(const Review *review, const Ordering *ordering, const Members *members);
/* Groups that repeat with the same memory and order share a job. With `kept`, it computes their stores to those bytes.
 */
Job *joint_job(const Review *review, const Ordering *ordering, const Members *members, const Intervals *kept);
/* Adds the member's CTAs and arguments, but not its memory. */
void joint_append(Arena *arena, Launch *joint, LaunchMember member);
/* A joint run leaves out the work between its members, which is sound only if that leaves their protocol alone. */
bool is_disturbed(const Review *review, const Item *member, const Footprint *footprint);

#endif
