/* The names of the assumptions, and the policy of one check towards each. */
#ifndef WARPSPIN_SKELETON_ASSUMPTIONS_H
#define WARPSPIN_SKELETON_ASSUMPTIONS_H
#include "models/assumptions.h"
#include <stdbool.h>

typedef unsigned Assumption; /* ASSUME_* */
typedef unsigned Policy;     /* POLICY_* */

typedef struct {
    const char *name;
    Policy policy;
    const char *meaning;
} AssumptionInfo;

/* How one check treats each assumption. ASSUME_NOTHING is always reported. */
typedef struct {
    Policy of[ASSUMPTION_END];
} Policies;

const AssumptionInfo *assumption_info(Assumption assumption);
/* By name or by number ("A17"); ASSUME_NOTHING if there is none. */
Assumption assumption_named(const char *name);
bool is_lock_step(const Policies *policies, unsigned arch);
/* `strict` reports everything that the ISA does not promise. */
Policies policies_default(bool strict);
/* Those of the flags, but where they are the default, those that a model sets. `of_model` may be NULL. */
Policies policies_merge(const Policies *of_flags, const Policies *of_model);

#endif
