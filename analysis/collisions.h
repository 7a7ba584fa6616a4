/* A race is between two steps, each of which may stand for many accesses. This finds the ones that meet. */
#ifndef WARPSPIN_ANALYSIS_COLLISIONS_H
#define WARPSPIN_ANALYSIS_COLLISIONS_H
#include "analysis/trail.h"

/* An op of the watched step and one of the failing step that touch the same bytes. Either is NULL for a CTA's start
 * or exit. */
typedef struct {
    const Op *watched, *rival;
} Collision;
typedef VEC(Collision) Collisions;

static inline const Traits *traits_of(const Plan *plan, const PlanStep *access) {
    assert(access->kind == DO_ACCESS);
    return &plan->classes.at[access->object].traits;
}

/* What the failing step had to know of the watched one. */
const Rule *broken_rule(const Trail *race);
/* Whether the two accesses would be ordered if one lane made both. */
bool has_program_order(const Trail *race);
/* At least one. */
Collisions find_collisions(Arena *arena, const Trail *race);
/* Whether unknown data decides if or where either access happens. */
bool is_uncertain(const Collision *collision);

#endif
