/* The effects of a family, from those of its grids. */
#ifndef WARPSPIN_CHECK_FAMILY_MERGING_H
#define WARPSPIN_CHECK_FAMILY_MERGING_H
#include "check/family/broods.h"

/* Adds all but the stores of a child of this brood. */
void effects_add_child(Arena *arena, Effects *effects, const Effects *child, const Brood *brood);
/* Leaves what other work has asked for, and can use. The heap is the family's own. */
void effects_leave_family(Arena *arena, Effects *effects, const EffectsRequest *request);

#endif
