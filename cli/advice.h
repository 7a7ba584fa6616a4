/* Adds to an error about a launch what a person needs to mend it. */
#ifndef WARPSPIN_CLI_ADVICE_H
#define WARPSPIN_CLI_ADVICE_H
#include "check/check.h"

/* An error in PTX that was not kept moves to its source line, and one that asks for a flag lists the kernel's
 * parameters. It does nothing without an error or without a kernel. Returns whether there is no error. */
bool advise(Arena *arena, Diag *diag, const Subject *subject);

#endif
