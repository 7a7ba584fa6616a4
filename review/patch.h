/* Edits that are made to a kernel's PTX. A skeleton holds no values, so only this can verify an edit of a kernel that
 * polls flags, acts on a test or hangs. */
#ifndef WARPSPIN_REVIEW_PATCH_H
#define WARPSPIN_REVIEW_PATCH_H
#include "extract/ptx/module.h"
#include "review/edit.h"

/* A copy of the kernel with the edits, or NULL if one of them has no form in PTX. The skeleton shows where its
 * statements start and end; direct edits need none. An added instruction has the lines of its neighbour. */
const PtxFunction *kernel_patch(Arena *arena, const PtxFunction *kernel, const Skeleton *skeleton, Edits edits);

/* The order that an opcode states. */
Order opcode_order(const char *opcode);
/* The opcode with this order besides its own, and with this scope, such as "sys". NULL if it takes neither. */
const char *opcode_with_order(Arena *arena, const char *opcode, Order order, const char *scope);
/* The plain load for an ld.global.nc, or NULL for any other opcode. */
const char *opcode_uncached(Arena *arena, const char *opcode);

#endif
