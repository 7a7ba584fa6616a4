/* The names of a kernel's parameters. PTX from nvcc has none, so they are read from the kernel's source. */
#ifndef WARPSPIN_CLI_PARAMETERS_H
#define WARPSPIN_CLI_PARAMETERS_H
#include "check/check.h"

/* The flags, with the index in place of each name in an --arg. False, with diag filled, for a name that is not known.
 */
bool resolve_parameter_names(Arena *arena, Diag *diag, const Subject *subject, LaunchFlags flags,
                             LaunchFlags *resolved);
/* Adds the source's name to each input of a finding that lies behind a pointer parameter, and says in its cause
 * for which values that holds. */
void name_inputs(Arena *arena, const Subject *subject, Report *report);

#endif
