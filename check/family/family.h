/* A family is a launch with all the grids that its kernels launch in turn. Each grid is checked by itself, with the
 * memory that those before it leave, and then against those that may run at the same time.
 *   broods   what one scenario of a grid launches, and what else it does to global memory
 *   legacy   the memory that passes from grid to grid
 *   merging  the effects of a family, from those of its grids
 *   rivals   races between a child and its parent or its siblings */
#ifndef WARPSPIN_CHECK_FAMILY_FAMILY_H
#define WARPSPIN_CHECK_FAMILY_FAMILY_H
#include "check/workload/effects.h"

/* Whether the subject is one kernel that calls the device runtime. */
bool may_have_family(Arena *arena, const Subject *subject);
/* As check_with_effects. To other work, the whole family is one launch. */
bool check_family(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options,
                  const EffectsRequest *request, Report *report, Effects *effects);

#endif
