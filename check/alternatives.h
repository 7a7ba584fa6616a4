/* Following a schedule that SPIN found to differ from the one that was extracted. */
#ifndef WARPSPIN_CHECK_ALTERNATIVES_H
#define WARPSPIN_CHECK_ALTERNATIVES_H
#include "analysis/coherence.h"
#include "extract/extract.h"
#include "reports/explain/findings.h"

/* The steps that had run, in their old order, and then, `with_own`, the one that could run out of turn. */
Turns schedule_turns(const Scene *scene, bool with_own);
/* Equal for detours that begin with the same steps in the same phases. */
uint64_t detour_hash(const Scene *scene);
/* For a skeleton with no PTX behind it: a copy whose ops keep that order. NULL if their results steered the kernel. */
Skeleton *detour_skeleton(Arena *arena, const Scene *scene);

/* The turns of the reference run up to a flag access, which takes the last with its new age. */
Turns late_turns(Arena *arena, const Plan *plan, const LateAccess *late);

#endif
