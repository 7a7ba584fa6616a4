/* Nodes from which the same steps follow are one node to the search. Steps name no parity, so those of a ring's odd and
 * even laps are. The walks of the smaller graph take the same sequences of steps as those of the larger. */
#ifndef WARPSPIN_ANALYSIS_GRAPH_MERGE_H
#define WARPSPIN_ANALYSIS_GRAPH_MERGE_H
#include "analysis/plan.h"

/* A plan of a graph that shares all but its steps and edges with the given one. */
const Plan *merge_equal_nodes(const Plan *plan);

#endif
