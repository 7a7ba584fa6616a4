/* The plan of a graph. Its steps are those of any plan, but they stand in the order of their edges, each edge's as they
 * ran, and none has a phase: models/graph.pml works those out on its way. */
#ifndef WARPSPIN_ANALYSIS_GRAPH_PLAN_H
#define WARPSPIN_ANALYSIS_GRAPH_PLAN_H
#include "analysis/plan.h"

/* Like plan_part, it may have too many processes for a model. */
Plan *plan_graph(Arena *arena, const Graph *graph, const Policies *policies);
uint32_t edge_of_step(const Plan *plan, uint32_t step);
/* By node: the first step that a walk from it can take. */
uint32_t *first_steps_ahead(Arena *arena, const Plan *plan);
/* By class: the first of its kin, which are the accesses of the same lanes and unit that have the same rivals. */
uint32_t *kin_of_classes(Arena *arena, const Plan *plan);

#endif
