/* Calls that have one name and other parameters in CUDA 12 and 13: version 13 put edge data among them. So the
 * parameters from there on are taken as plain words. */
#include "capture/preload/graph_calls.h"
#include "capture/preload/static_runtime.h"
#include "capture/preload/stream_capture.h"

static size_t as_number(const void *word) { return (uintptr_t)word; }

EXPORT CudaError cudaGraphAddNode(Node **node, Graph *graph, Node *const *earlier, void *a, void *b, void *c) {
    if (runtime_is_cuda_12()) return cudaGraphAddNode_v2(node, graph, earlier, NULL, as_number(a), b);
    return cudaGraphAddNode_v2(node, graph, earlier, a, as_number(b), c);
}

EXPORT CudaError cudaGraphAddDependencies(Graph *graph, Node *const *from, Node *const *to, void *a, void *b) {
    if (runtime_is_cuda_12()) return cudaGraphAddDependencies_v2(graph, from, to, NULL, as_number(a));
    return cudaGraphAddDependencies_v2(graph, from, to, a, as_number(b));
}

EXPORT CudaError cudaGraphRemoveDependencies(Graph *graph, Node *const *from, Node *const *to, void *a, void *b) {
    return cudaGraphRemoveDependencies_v2(graph, from, to, NULL, as_number(runtime_is_cuda_12() ? a : b));
}

EXPORT CudaError cudaGraphGetEdges(const Graph *graph, Node **from, Node **to, void *a, void *b) {
    if (runtime_is_cuda_12()) return cudaGraphGetEdges_v2(graph, from, to, NULL, a);
    return cudaGraphGetEdges_v2(graph, from, to, a, b);
}

EXPORT CudaError cudaGraphNodeGetDependencies(const Node *node, Node **earlier, void *a, void *b) {
    if (runtime_is_cuda_12()) return cudaGraphNodeGetDependencies_v2(node, earlier, NULL, a);
    return cudaGraphNodeGetDependencies_v2(node, earlier, a, b);
}

EXPORT CudaError cudaGraphNodeGetDependentNodes(const Node *node, Node **later, void *a, void *b) {
    if (runtime_is_cuda_12()) return cudaGraphNodeGetDependentNodes_v2(node, later, NULL, a);
    return cudaGraphNodeGetDependentNodes_v2(node, later, a, b);
}

EXPORT CudaError cudaStreamUpdateCaptureDependencies(void *stream, Node *const *nodes, void *a, void *b, void *c) {
    if (runtime_is_cuda_12())
        return cudaStreamUpdateCaptureDependencies_v2(stream, nodes, NULL, as_number(a), (unsigned)as_number(b));
    return cudaStreamUpdateCaptureDependencies_v2(stream, nodes, a, as_number(b), (unsigned)as_number(c));
}
PER_THREAD(cudaStreamUpdateCaptureDependencies, (void *stream, Node *const *nodes, void *a, void *b, void *c),
           (per_thread(stream), nodes, a, b, c))

/* CUDA 12's headers give the plain name this meaning, and CUDA 13's that of _v3. */
EXPORT CudaError cudaStreamGetCaptureInfo_v2(void *stream, int *status, uint64_t *id, Graph **graph,
                                             Node *const **nodes, size_t *count) {
    return cudaStreamGetCaptureInfo_v3(stream, status, id, graph, nodes, NULL, count);
}
PER_THREAD(cudaStreamGetCaptureInfo_v2,
           (void *stream, int *status, uint64_t *id, Graph **graph, Node *const **nodes, size_t *count),
           (per_thread(stream), status, id, graph, nodes, count))

EXPORT CudaError cudaStreamGetCaptureInfo(void *stream, int *status, uint64_t *id, Graph **graph, Node *const **nodes,
                                          const EdgeData **data, size_t *count) {
    return cudaStreamGetCaptureInfo_v3(stream, status, id, graph, nodes, data, count);
}
PER_THREAD(cudaStreamGetCaptureInfo,
           (void *stream, int *status, uint64_t *id, Graph **graph, Node *const **nodes, const EdgeData **data,
            size_t *count),
           (per_thread(stream), status, id, graph, nodes, data, count))
