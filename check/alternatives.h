/* An alternative schedule is one in which some step runs earlier than it did in the skeleton, and may see something
 * else. Only the kernel can say what follows, so the schedule is turned into the start of another run. */
#ifndef WARPSPIN_CHECK_ALTERNATIVES_H
#define WARPSPIN_CHECK_ALTERNATIVES_H
#include "analysis/coherence.h"
#include "analysis/trail.h"
#include "extract/extract.h"

/* The ops that had run when the assertion failed, in their old order. */
Turns turns_before_failure(Arena *arena, const Trail *trail);
/* The same, and then the failing step, which runs early. */
Turns alternative_turns(Arena *arena, const Trail *trail);
/* Equal for alternative schedules that begin with the same steps in the same phases. */
uint64_t alternative_hash(const Trail *trail);
/* For a skeleton with no PTX behind it: a copy whose ops keep that order. NULL if their results steered the kernel. */
Skeleton *alternative_skeleton(Arena *arena, const Trail *trail);

/* The turns of the undisturbed run up to a flag access, which takes the last with its new age. */
Turns late_access_turns(Arena *arena, const Plan *plan, const LateAccess *late);

#endif
