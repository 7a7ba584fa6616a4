/* Running all the clusters of a launch. */
#ifndef WARPSPIN_EXTRACT_MACHINE_GRID_H
#define WARPSPIN_EXTRACT_MACHINE_GRID_H
#include "extract/machine/machine.h"

void run_grid(Machine *machine);
/* The %ctaid of a cluster's CTA of some rank. */
void cluster_position(const Launch *launch, uint32_t cluster, uint32_t rank, uint32_t ctaid[3]);
/* Gives a CTA that has its arena and its record the warps with which it begins. */
void start_cta(Machine *machine, RunningCta *cta);

#endif
