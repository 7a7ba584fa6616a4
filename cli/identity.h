/* Digests that tell whether two checks are of the same thing. */
#ifndef WARPSPIN_CLI_IDENTITY_H
#define WARPSPIN_CLI_IDENTITY_H
#include "check/check.h"

/* For each parameter of a kernel, a mask of the bytes that it can read. */
const uint8_t *const *readable_masks(Arena *arena, const PtxFunction *kernel);
/* Equal for completed launches that differ only in their notes, the path of their PTX, and bytes of their parameters
 * that the kernel cannot read. Those are padding, which holds whatever was on the host's stack. */
const char *launch_identity(Arena *arena, const Launch *launch, const uint8_t *const *masks);
const char *skeleton_identity(Arena *arena, const Skeleton *skeleton);
/* NULL, with diag filled, for what cannot be read again, such as a pipe. */
const char *file_identity(Arena *arena, Diag *diag, const char *path);
const char *text_identity(Arena *arena, const char *text);

#endif
