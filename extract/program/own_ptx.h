/* Functions that warpspin writes in PTX itself, and adds to a kernel. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_OWN_PTX_H
#define WARPSPIN_EXTRACT_PROGRAM_OWN_PTX_H
#include "extract/ptx/module.h"

/* `signature` is what follows .func. */
const PtxFunction *function_from_text(Arena *arena, const char *signature, const char *body);

#endif
