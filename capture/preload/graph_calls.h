/* The calls for graphs that other files build on. Those with _v2 have their plain names in CUDA 13. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_GRAPH_CALLS_H
#define WARPSPIN_CAPTURE_PRELOAD_GRAPH_CALLS_H
#include "capture/preload/graph.h"

/* cudaGraphNodeParams */
typedef struct NodeParameters NodeParameters;

/* `data` may be NULL, here and below. */
CudaError add_node(Node **node, Graph *graph, Node *const *earlier, const EdgeData *data, size_t count,
                   const Work *work);

CudaError cudaGraphAddNode_v2(Node **node, Graph *graph, Node *const *earlier, const EdgeData *data, size_t count,
                              NodeParameters *parameters);
CudaError cudaGraphNodeSetParams(Node *node, NodeParameters *parameters);
CudaError cudaGraphExecNodeSetParams(const Graph *executable, const Node *source, NodeParameters *parameters);
CudaError cudaGraphAddDependencies_v2(Graph *graph, Node *const *from, Node *const *to, const EdgeData *data,
                                      size_t count);
CudaError cudaGraphRemoveDependencies_v2(Graph *graph, Node *const *from, Node *const *to, const EdgeData *data,
                                         size_t count);
CudaError cudaGraphGetEdges_v2(const Graph *graph, Node **from, Node **to, EdgeData *data, size_t *count);
CudaError cudaGraphNodeGetDependencies_v2(const Node *node, Node **earlier, EdgeData *data, size_t *count);
CudaError cudaGraphNodeGetDependentNodes_v2(const Node *node, Node **later, EdgeData *data, size_t *count);

#endif
