/* C++ names as people wrote them. A name that is not mangled comes back unchanged. */
#ifndef WARPSPIN_BASE_DEMANGLE_H
#define WARPSPIN_BASE_DEMANGLE_H
#include "base/arena.h"

const char *demangle(Arena *arena, const char *name);
/* Without return type, template arguments and parameters: "cutlass::device_kernel". */
const char *demangle_briefly(Arena *arena, const char *name);

#endif
