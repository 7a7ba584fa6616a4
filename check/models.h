/* The models that `warpspin model` prints. A search may make extraction look closer, or ask the solver about accesses,
 * so they are those of the first scenario once it has been checked. */
#ifndef WARPSPIN_CHECK_MODELS_H
#define WARPSPIN_CHECK_MODELS_H
#include "check/worklist.h"

/* Replaces the check's models by the distinct ones of this scenario. */
void collect_models(const ScenarioCheck *scenario);
/* Before the first run. The first scenario has the least sizes, at which the loops may not run at all. */
void pin_sizes_of_models(Check *check);

#endif
