/* A name that the user gives to some warps. It passes from the launch, through the skeleton, to the reports. */
#ifndef WARPSPIN_SKELETON_NAMED_ROLE_H
#define WARPSPIN_SKELETON_NAMED_ROLE_H
#include "base/vec.h"
#include <stdint.h>

typedef struct {
    const char *name;
    uint32_t warps; /* a bit for each index within a CTA */
} NamedRole;
typedef VEC(NamedRole) NamedRoles;

#endif
