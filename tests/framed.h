/* A few lines of PTX made into a kernel by tests/kernels/frame.ptx, which names the registers that they may use. */
#ifndef WARPSPIN_TESTS_FRAMED_H
#define WARPSPIN_TESTS_FRAMED_H
#include "check/check.h"
#include "tests/harness.h"

Strings split(Arena *arena, const char *text, const char *separator);
/* `text` with `filling` in place of the first `gap`, or at its end if it has none. */
const char *filled(Arena *arena, const char *text, const char *gap, const char *filling);

/* Flags are separated by single spaces, here and below. */
const char *framed_ptx(Arena *arena, const char *target, const char *flags, const char *module, const char *body);
/* The only kernel of the PTX, under launch flags that each take a value. */
Subject ptx_subject(Arena *arena, Diag *diag, const char *flags, const char *ptx);
/* Likewise, framed for sm_100a. */
Subject framed_subject(Arena *arena, Diag *diag, const char *flags, const char *body);
const Skeleton *framed_skeleton(Arena *arena, Diag *diag, const char *flags, const char *body);
/* A bit for each kind of error that a check without these shortcuts finds. It must not be inconclusive. */
uint64_t errors_without(Arena *arena, const Subject *subject, unsigned shortcuts);

Ran run_with_flags(Arena *arena, const char *command, const char *input, const char *flags);
/* Status 2, and one message that gives the cause. */
void assert_refused(Ran ran, const char *cause);

#endif
