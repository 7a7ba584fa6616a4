/* A skeleton as a program. Warps that do much the same are a role, and their ops are folded into the statements and
 * loops of the kernel that they ran. What differs between warps or rounds is left to formulas. */
#ifndef WARPSPIN_SKELETON_ROLES_H
#define WARPSPIN_SKELETON_ROLES_H
#include "skeleton/formula.h"
#include "skeleton/skeleton.h"

/* The counters of loops that it is not in are 0. */
typedef struct {
    const Op *op;
    Point at;
} Execution;

typedef struct Statement Statement;
typedef VEC(Statement) Statements;
struct Statement {
    const Formula *guard; /* NULL if it runs whenever control gets here */
    /* One op of one instruction. All its executions agree in site, kind, unit, mode, space, order, scope, flags and
     * kind of fence. They are in order of CTA, warp and time. Empty for a loop. */
    VEC(Execution) executions;
    /* A loop: its counter is variable `counter`, from 0 to rounds - 1. Where its guard holds, it has a round. */
    const Formula *rounds;
    unsigned counter;
    uint32_t site; /* of the instruction, or of the loop's back edge */
    Statements body;
};

typedef struct {
    uint32_t cta; /* a place in the list given to fold_roles */
    uint32_t warp;
} Member;

typedef struct {
    VEC(Member) members; /* in order of CTA and warp */
    Statements body;
} Role;
typedef VEC(Role) RolePrograms;

/* Running each role's body for each of its members gives exactly that warp's ops, in order. Warps with no op have no
 * role. Neighbouring statements whose guards hold at the same points share one `guard` pointer. */
RolePrograms fold_roles(Arena *arena, const Skeleton *skeleton, const Indexes *ctas);

/* The name that the user gave to the warps of this index, or NULL. */
const char *given_role_name(const Skeleton *skeleton, uint32_t warp);

#endif
