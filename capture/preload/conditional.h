/* Conditional nodes of graphs. No kernel runs, so capture cannot tell which bodies would, or how often. It performs
 * each, and then forgets all that the body could have written, so that what follows is right either way. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_CONDITIONAL_H
#define WARPSPIN_CAPTURE_PRELOAD_CONDITIONAL_H
#include "capture/preload/graph.h"

/* cudaConditionalNodeParams. The driver's start alike. */
typedef struct {
    uint64_t handle;
    unsigned type, body_count;
    Graph **bodies; /* set when the node is added */
} ConditionalParameters;

CudaError conditional_add(Node **node, Graph *graph, Node *const *earlier, const EdgeData *data, size_t count,
                          ConditionalParameters *parameters);
/* As graph_perform. */
uint32_t conditional_perform(GraphRun *run, const Work *work, Edges after);

#endif
