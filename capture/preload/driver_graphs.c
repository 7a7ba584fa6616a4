/* The driver's calls for graphs whose parameters differ from the runtime's. The rest are in driver_twins.ld. */
#include "capture/preload/driver.h"
#include "capture/preload/graph_calls.h"

/* CUDA_KERNEL_NODE_PARAMS. It starts as the runtime's does. */
typedef struct {
    const void *function;
    Dim3 grid, block;
    unsigned shared;
    void **separate, **extra;
    const void *kernel; /* counts if there is no function */
    Context *context;
} KernelNode;

/* CUgraphNodeParams, as far as it differs from the runtime's. */
typedef struct {
    NodeType type;
    int reserved[3];
    union {
        KernelNode kernel;
        struct {
            int flags, reserved;
            Context *context;
            DriverCopy parameters;
        } copy;
    };
} AnyNode;

/* In the runtime's terms. Parameters that are missing leave `extra`, which the runtime then reports. */
static AnyNode runtime_node(Arena *arena, KernelNode node) {
    if (!node.function) node.function = node.kernel;
    const Kernel *kernel = modules_kernel(node.function);
    if (kernel && driver_arguments(arena, kernel, node.separate, node.extra, &node.separate)) node.extra = NULL;
    return (AnyNode){NODE_KERNEL, .kernel = node};
}

static CudaError add_kernel(Node **node, Graph *graph, Node *const *earlier, const EdgeData *data, size_t count,
                            const KernelNode *parameters) {
    LOCK_SESSION;
    AnyNode converted = runtime_node(session()->arena, *parameters);
    return cudaGraphAddNode_v2(node, graph, earlier, data, count, (NodeParameters *)&converted);
}

static CudaError add_copy(Node **node, Graph *graph, Node *const *earlier, const EdgeData *data, size_t count,
                          const DriverCopy *copy) {
    LOCK_SESSION;
    Work work = work_new(NODE_COPY);
    work.copy = driver_copy(copy);
    return work.copy.error ? work.copy.error : add_node(node, graph, earlier, data, count, &work);
}

EXPORT CudaError cuGraphAddKernelNode_v2(Node **node, Graph *graph, Node *const *earlier, size_t count,
                                         const KernelNode *parameters) {
    return add_kernel(node, graph, earlier, NULL, count, parameters);
}

EXPORT CudaError cuGraphAddMemcpyNode(Node **node, Graph *graph, Node *const *earlier, size_t count,
                                      const DriverCopy *copy) {
    return add_copy(node, graph, earlier, NULL, count, copy);
}

EXPORT CudaError cuGraphAddNode_v2(Node **node, Graph *graph, Node *const *earlier, const EdgeData *data, size_t count,
                                   AnyNode *parameters) {
    if (parameters->type == NODE_KERNEL) return add_kernel(node, graph, earlier, data, count, &parameters->kernel);
    if (parameters->type == NODE_COPY) return add_copy(node, graph, earlier, data, count, &parameters->copy.parameters);
    return cudaGraphAddNode_v2(node, graph, earlier, data, count, (NodeParameters *)parameters);
}

EXPORT CudaError cuGraphKernelNodeSetParams_v2(Node *node, const KernelNode *parameters) {
    LOCK_SESSION;
    AnyNode converted = runtime_node(session()->arena, *parameters);
    return cudaGraphNodeSetParams(node, (NodeParameters *)&converted);
}

EXPORT CudaError cuGraphExecKernelNodeSetParams_v2(const Graph *executable, const Node *source,
                                                   const KernelNode *parameters) {
    LOCK_SESSION;
    AnyNode converted = runtime_node(session()->arena, *parameters);
    return cudaGraphExecNodeSetParams(executable, source, (NodeParameters *)&converted);
}

/* The forms of CUDA 12, whose edges have no data. */

EXPORT CudaError cuGraphAddNode(Node **node, Graph *graph, Node *const *earlier, size_t count, AnyNode *parameters) {
    return cuGraphAddNode_v2(node, graph, earlier, NULL, count, parameters);
}

EXPORT CudaError cuGraphAddDependencies(Graph *graph, Node *const *from, Node *const *to, size_t count) {
    return cudaGraphAddDependencies_v2(graph, from, to, NULL, count);
}
