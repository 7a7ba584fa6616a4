/* Which bytes of its parameters a kernel can read. The rest is padding or unused, and often stack garbage. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_READABLE_H
#define WARPSPIN_CAPTURE_PRELOAD_READABLE_H
#include "extract/ptx/module.h"

/* For each byte of the parameter, 0xff if it may be read and 0 if it surely is not. */
const uint8_t *readable_bytes(Arena *arena, const PtxFunction *kernel, const PtxVariable *parameter);

#endif
