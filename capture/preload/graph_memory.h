/* How much memory the graphs of each device hold. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_GRAPH_MEMORY_H
#define WARPSPIN_CAPTURE_PRELOAD_GRAPH_MEMORY_H
#include "capture/preload/memory.h"

/* For each start and end of a graph's allocation. */
void graph_memory_note(const Allocation *allocation, bool is_allocated);

#endif
