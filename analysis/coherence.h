/* Weak memory. The search tries every order of the accesses to flags, and in each a read sees the newest write. The PTX
 * memory model allows more: an access may take an earlier place in its flag's coherence order than it has in the run,
 * unless causality forbids it. Each such place is another scenario. */
#ifndef WARPSPIN_ANALYSIS_COHERENCE_H
#define WARPSPIN_ANALYSIS_COHERENCE_H
#include "analysis/plan.h"

/* The undisturbed run up to `step`, which then comes before the last `age` writes of its flag. */
typedef struct {
    uint32_t step, age;
    uint64_t hash; /* equal for equal ones of different scenarios */
    bool is_mixed; /* the access spans several cells, which could each have another age */
} LateAccess;
typedef VEC(LateAccess) LateAccesses;

/* Those that the memory model allows and that no other order of the run would show. At most `most`. */
LateAccesses late_accesses(Arena *arena, const Plan *plan, size_t most);

#endif
