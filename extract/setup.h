/* Setting up one run. */
#ifndef WARPSPIN_EXTRACT_SETUP_H
#define WARPSPIN_EXTRACT_SETUP_H
#include "extract/machine/machine.h"

/* A machine that is ready for run_grid, and writes its results to `extraction`. */
Machine new_machine(Extractor *extractor, Arena *arena, Diag *diag, const Choices *choices, const Hooks *hooks,
                    Extraction *extraction);
/* What the code that the slice leaves out is taken to do, as in Skeleton.relied_on. */
uint64_t assumptions_of_slice(const Program *program);

#endif
