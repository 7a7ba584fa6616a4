#include "skeleton/assumptions.h"

#include <glib.h>

#define AS_ROW(id, name, policy, meaning) [ASSUME_##id] = {name, POLICY_##policy, meaning},
static const AssumptionInfo assumptions[] = {{"", POLICY_REPORT, ""}, ASSUMPTIONS(AS_ROW)};

const AssumptionInfo *assumption_info(Assumption assumption) { return &assumptions[assumption]; }

Assumption assumption_named(const char *name) {
    guint64 number = 0;
    if (name[0] == 'A' && g_ascii_string_to_unsigned(name + 1, 10, 1, ASSUMPTION_END - 1, &number, NULL))
        return (Assumption)number;
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        if (g_str_equal(name, assumptions[assumption].name)) return assumption;
    return ASSUME_NOTHING;
}

/* The ISA allows these or shows them in its own examples, or leaves a choice that cannot be explored. */
static bool survives_strict(Assumption assumption) {
    switch (assumption) {
    case ASSUME_ALIGNED_PER_WARP:
    case ASSUME_ELECT_LOWEST_LANE:
    case ASSUME_FRESH_PARITY:
    case ASSUME_EARLY_BYTES:
    case ASSUME_FLAGS_IN_ONE_ORDER:
    case ASSUME_ASSERTS_HOLD:
    case ASSUME_LOOPS_END:
    case ASSUME_CANCELS_IN_ORDER:
    case ASSUME_HOST_MAP_VISIBLE:
    case ASSUME_TEXTURES_UNWRITTEN:
    case ASSUME_RUNTIME_CALLS_SUCCEED:
    case ASSUME_LAUNCH_RUNS_ALONE: return true;
    default: return false;
    }
}

Policies policies_default(bool strict) {
    Policies policies;
    for (Assumption assumption = 0; assumption < ASSUMPTION_END; assumption++)
        policies.of[assumption] =
            strict && !survives_strict(assumption) ? POLICY_REPORT : assumptions[assumption].policy;
    return policies;
}

Policies policies_merge(const Policies *of_flags, const Policies *of_model) {
    Policies merged = *of_flags;
    for (Assumption assumption = 1; of_model && assumption < ASSUMPTION_END; assumption++)
        if (merged.of[assumption] == assumptions[assumption].policy) merged.of[assumption] = of_model->of[assumption];
    return merged;
}

bool is_lock_step(const Policies *policies, unsigned arch) {
    Policy policy = policies->of[ASSUME_LOCK_STEP_WARPS];
    return policy == POLICY_ASSUME || (policy == POLICY_BY_ARCH && arch < 70);
}
