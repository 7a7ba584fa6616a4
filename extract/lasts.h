/* What each cluster of a counter does with the last ticket, and what with another, from just two runs. */
#ifndef WARPSPIN_EXTRACT_LASTS_H
#define WARPSPIN_EXTRACT_LASTS_H
#include "extract/tickets.h"

/* A skeleton of twice the grid: each cluster as it runs with another ticket, and then each as it runs with the last.
 * It is no run of the kernel. NULL if data steers the kernel. */
Skeleton *extract_both_ways(Extractor *extractor, Arena *arena, const TicketCounters *counters);
/* Whether what the instruction at a site gives can reach an address, a barrier or a branch that matters. */
bool extractor_needs_result(const Extractor *extractor, uint32_t site);

#endif
