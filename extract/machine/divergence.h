/* Which lanes of a warp can be counted on to run together. */
#ifndef WARPSPIN_EXTRACT_MACHINE_DIVERGENCE_H
#define WARPSPIN_EXTRACT_MACHINE_DIVERGENCE_H
#include "extract/machine/machine.h"

/* Whether the lanes of this instruction take it in groups, each at a time of its own. */
bool may_diverge(const Step *step);
/* The first of those groups. */
Lanes first_group(const Step *step, Lanes lanes);
/* Takes each op before it is appended. One that divides a group has the run repeated with finer groups. */
void note_division(const Step *step, const Op *op);
/* The lanes are no longer in a group with any other. */
void split_off(Partition *partition, Lanes lanes, Lanes alive);
/* The step's lanes sleep, spin or wait, while the others may run on. */
void scatter(const Step *step);
/* The step's lanes have waited for each other. */
void rejoin(const Step *step);

#endif
