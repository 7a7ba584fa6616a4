/* What the name of a function or a kernel is as a value. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_HANDLES_H
#define WARPSPIN_EXTRACT_PROGRAM_HANDLES_H
#include "base/interval.h"
#include "extract/ptx/module.h"
#include <string.h>
#include <xxhash.h>

/* No memory lies here. */
#define FUNCTION_HANDLES interval_at(UINT64_C(1) << 38, UINT64_C(1) << 32)

/* It follows from the name, so that one module's handle is not taken for another function in the next. */
static inline uint64_t function_handle(const PtxFunction *function) {
    return FUNCTION_HANDLES.start + XXH32(function->name, strlen(function->name), 0);
}

#endif
