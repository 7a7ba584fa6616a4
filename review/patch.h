/* Edits that are made to a kernel's PTX. A skeleton holds no values, so only this can verify an edit of a kernel that
 * polls flags, acts on a test or hangs. */
#ifndef WARPSPIN_REVIEW_PATCH_H
#define WARPSPIN_REVIEW_PATCH_H
#include "extract/ptx/module.h"
#include "review/edit.h"

/* A copy of the kernel with the edits, or NULL if one of them has no form in PTX. The skeleton shows where its
 * statements start and end. An added instruction has the lines of its neighbour. */
const PtxFunction *kernel_patch(Arena *arena, const PtxFunction *kernel, const Skeleton *skeleton, Edits edits);

#endif
