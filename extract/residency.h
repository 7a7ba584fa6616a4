/* What a CTA needs of an SM, and how many fit. A count of 0 registers stands for one that is not known. */
#ifndef WARPSPIN_EXTRACT_RESIDENCY_H
#define WARPSPIN_EXTRACT_RESIDENCY_H
#include "extract/machine/machine.h"
#include "launch/occupancy.h"

/* For each thread, as setmaxnreg finds them; 0 if there is no limit. */
unsigned registers_at_launch(const Extractor *extractor);
CtaNeeds needs_of(const Extractor *extractor, unsigned registers);
uint32_t resident_clusters(const Extractor *extractor, unsigned registers);
/* After a run: true if it must be repeated, now that the register count is known. */
bool settle_residency(Machine *machine);

#endif
