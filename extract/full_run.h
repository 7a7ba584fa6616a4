/* The run that writes a skeleton. */
#ifndef WARPSPIN_EXTRACT_FULL_RUN_H
#define WARPSPIN_EXTRACT_FULL_RUN_H
#include "extract/machine/hooks.h"

extern const Hooks full_run_hooks;

void note_lanes_apart(const Step *step, const Op *op);

#endif
