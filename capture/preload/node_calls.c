/* The runtime's calls that add a node to a graph, change it, or ask about it. */
#include "capture/preload/conditional.h"
#include "capture/preload/copies.h"
#include "capture/preload/graph_calls.h"
#include "capture/preload/session.h"

enum { COPY_BY_ADDRESSES = 4 }; /* cudaMemcpyDefault */

/* cudaKernelNodeParams */
typedef struct {
    const void *function;
    Dim3 grid, block;
    unsigned shared;
    void *const *arguments;
    void *const *extra;
} KernelParameters;

/* cudaMemsetParams */
typedef struct {
    void *to;
    size_t pitch;
    unsigned value, value_size;
    size_t values, height;
} FillParameters;

/* cudaMemAllocNodeParams */
typedef struct {
    int allocation_type, handle_types, location_type, device;
    char rest_of_pool[72];
    const void *access;
    size_t access_count, size;
    void *pointer;
} AllocationParameters;

struct NodeParameters {
    NodeType type;
    int reserved[3];
    union {
        KernelParameters kernel;
        struct {
            int reserved[4];
            Copy3D parameters;
        } copy;
        FillParameters fill;
        HostCall host;
        Graph *graph;
        void *event;
        AllocationParameters allocation;
        void *freed;
        ConditionalParameters conditional;
    };
};

/* Each of these makes the work of a node from the parameters of its calls. */

static CudaError kernel_work(Work *work, const KernelParameters *parameters) {
    Kernel *kernel = modules_kernel(parameters->function);
    if (!kernel) return cuda_fail(CUDA_INVALID_FUNCTION);
    if (parameters->extra) stop_at_missing_call("cudaKernelNodeParams::extra");
    LaunchConfig config = {.grid = parameters->grid, .block = parameters->block, .shared = parameters->shared};
    *work = work_of_launch((KernelCall){kernel, config, parameters->arguments});
    return CUDA_OK;
}

static CudaError copy_work(Work *work, Copy copy) {
    *work = work_new(NODE_COPY);
    work->copy = copy;
    return copy.error ? cuda_fail(copy.error) : CUDA_OK;
}

static CudaError to_symbol_work(Work *work, const void *symbol, const void *from, size_t size, size_t offset) {
    void *to = NULL;
    CudaError error = symbol_bytes(symbol, offset, size, &to);
    return error ? error : copy_work(work, copy_of_bytes(to, from, size));
}

static CudaError from_symbol_work(Work *work, void *to, const void *symbol, size_t size, size_t offset) {
    void *from = NULL;
    CudaError error = symbol_bytes(symbol, offset, size, &from);
    return error ? error : copy_work(work, copy_of_bytes(to, from, size));
}

static CudaError fill_work(Work *work, const FillParameters *fill) {
    if (fill->value_size != 1 && fill->value_size != 2 && fill->value_size != 4) return cuda_fail(CUDA_INVALID_VALUE);
    *work = work_new(NODE_FILL);
    work->fill = (Fill){{fill->to, fill->pitch, 0},
                        fill->values * fill->value_size,
                        fill->height,
                        1,
                        fill->value,
                        fill->value_size,
                        NULL};
    return CUDA_OK;
}

static CudaError host_work(Work *work, const HostCall *call) {
    *work = work_new(NODE_HOST);
    work->host = *call;
    return call->function ? CUDA_OK : cuda_fail(CUDA_INVALID_VALUE);
}

static CudaError child_work(Work *work, Graph *child) {
    *work = work_new(NODE_GRAPH);
    work->graph = child;
    return child ? CUDA_OK : cuda_fail(CUDA_INVALID_VALUE);
}

static CudaError event_work(Work *work, NodeType type, void *event) {
    *work = work_new(type);
    work->event = event_find(event);
    return work->event ? CUDA_OK : cuda_fail(CUDA_INVALID_VALUE);
}

static CudaError allocation_work(Work *work, AllocationParameters *parameters) {
    if (!parameters->size || !device_exists(parameters->device)) return cuda_fail(CUDA_INVALID_VALUE);
    *work = work_new(NODE_ALLOCATE);
    work->allocation = memory_allocate(parameters->size, MEMORY_DEVICE);
    if (!work->allocation) return cuda_fail(CUDA_OUT_OF_MEMORY);
    work->allocation->device = parameters->device;
    work->allocation->is_pooled = true;
    work->allocation->is_of_graph = true;
    parameters->pointer = work->allocation->bytes;
    return CUDA_OK;
}

static CudaError free_work(Work *work, void *pointer) {
    *work = work_new(NODE_FREE);
    work->allocation = memory_to_free(pointer);
    return work->allocation && work->allocation->is_of_graph ? CUDA_OK : cuda_fail(CUDA_INVALID_VALUE);
}

static CudaError any_work(Work *work, NodeParameters *parameters) {
    switch (parameters->type) {
    case NODE_KERNEL: return kernel_work(work, &parameters->kernel);
    case NODE_COPY: return copy_work(work, copy_of_3d(&parameters->copy.parameters));
    case NODE_FILL: return fill_work(work, &parameters->fill);
    case NODE_HOST: return host_work(work, &parameters->host);
    case NODE_GRAPH: return child_work(work, parameters->graph);
    case NODE_EMPTY: *work = work_new(NODE_EMPTY); return CUDA_OK;
    case NODE_WAIT_EVENT:
    case NODE_RECORD_EVENT: return event_work(work, parameters->type, parameters->event);
    case NODE_ALLOCATE: return allocation_work(work, &parameters->allocation);
    case NODE_FREE: return free_work(work, parameters->freed);
    case NODE_CONDITIONAL: return cuda_fail(CUDA_INVALID_VALUE); /* it can be added, but not changed */
    }
    stop_at_missing_call("a semaphore or batch node of a graph");
}

static CudaError check_type(const Node *node, NodeType type) {
    return node && node->work.type == type ? CUDA_OK : cuda_fail(CUDA_INVALID_VALUE);
}

/* A kernel's node keeps its attributes. */
static CudaError change(Node *node, Work work) {
    CudaError error = check_type(node, work.type);
    if (error || !node) return error;
    if (work.type == NODE_KERNEL) {
        work.launch.config.attributes = node->work.launch.config.attributes;
        work.launch.config.attribute_count = node->work.launch.config.attribute_count;
    }
    work.device = node->work.device;
    node_set_work(node, &work);
    return CUDA_OK;
}

static Node *node_of(const Graph *executable, const Node *source) {
    return executable && source ? graph_find_clone(executable, source) : NULL;
}

/* In these, `make` fills in `work` from the parameters, which follow it. */
#define ADDS(name, make, ...)                                                                                          \
    EXPORT CudaError name(Node **node, Graph *graph, Node *const *earlier, size_t count, __VA_ARGS__) {                \
        LOCK_SESSION;                                                                                                  \
        Work work = {0};                                                                                               \
        CudaError error = (make);                                                                                      \
        return error ? error : add_node(node, graph, earlier, NULL, count, &work);                                     \
    }
#define CHANGES(name, name_in_executable, make, ...)                                                                   \
    EXPORT CudaError name(Node *node, __VA_ARGS__) {                                                                   \
        LOCK_SESSION;                                                                                                  \
        Work work = {0};                                                                                               \
        CudaError error = (make);                                                                                      \
        return error ? error : change(node, work);                                                                     \
    }                                                                                                                  \
    EXPORT CudaError name_in_executable(const Graph *executable, const Node *source, __VA_ARGS__) {                    \
        LOCK_SESSION;                                                                                                  \
        Work work = {0};                                                                                               \
        CudaError error = (make);                                                                                      \
        return error ? error : change(node_of(executable, source), work);                                              \
    }
/* cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams and cudaGraphExecKernelNodeSetParams, and their like. */
#define NODE_CALLS(Kind, form, setter, make, ...)                                                                      \
    ADDS(cudaGraphAdd##Kind##Node##form, make, __VA_ARGS__)                                                            \
    CHANGES(cudaGraph##Kind##Node##setter##form, cudaGraphExec##Kind##Node##setter##form, make, __VA_ARGS__)

NODE_CALLS(Kernel, , SetParams, kernel_work(&work, parameters), const KernelParameters *parameters)
NODE_CALLS(Memcpy, , SetParams, copy_work(&work, copy_of_3d(copy)), const Copy3D *copy)
NODE_CALLS(Memcpy, 1D, SetParams, copy_work(&work, copy_of_bytes(to, from, size)), void *to, const void *from,
           size_t size)
NODE_CALLS(Memcpy, ToSymbol, SetParams, to_symbol_work(&work, symbol, from, size, offset), const void *symbol,
           const void *from, size_t size, size_t offset)
NODE_CALLS(Memcpy, FromSymbol, SetParams, from_symbol_work(&work, to, symbol, size, offset), void *to,
           const void *symbol, size_t size, size_t offset)
NODE_CALLS(Memset, , SetParams, fill_work(&work, fill), const FillParameters *fill)
NODE_CALLS(Host, , SetParams, host_work(&work, call), const HostCall *call)
NODE_CALLS(ChildGraph, , SetParams, child_work(&work, child), Graph *child)
NODE_CALLS(EventRecord, , SetEvent, event_work(&work, NODE_RECORD_EVENT, event), void *event)
NODE_CALLS(EventWait, , SetEvent, event_work(&work, NODE_WAIT_EVENT, event), void *event)
ADDS(cudaGraphAddMemAllocNode, allocation_work(&work, parameters), AllocationParameters *parameters)
ADDS(cudaGraphAddMemFreeNode, free_work(&work, pointer), void *pointer)
CHANGES(cudaGraphNodeSetParams, cudaGraphExecNodeSetParams, any_work(&work, parameters), NodeParameters *parameters)

EXPORT CudaError cudaGraphAddNode_v2(Node **node, Graph *graph, Node *const *earlier, const EdgeData *data,
                                     size_t count, NodeParameters *parameters) {
    LOCK_SESSION;
    if (parameters->type == NODE_CONDITIONAL)
        return conditional_add(node, graph, earlier, data, count, &parameters->conditional);
    Work work = {0};
    CudaError error = any_work(&work, parameters);
    return error ? error : add_node(node, graph, earlier, data, count, &work);
}

EXPORT CudaError cudaGraphAddEmptyNode(Node **node, Graph *graph, Node *const *earlier, size_t count) {
    return cudaGraphAddNode_v2(node, graph, earlier, NULL, count, &(NodeParameters){.type = NODE_EMPTY});
}

EXPORT CudaError cudaGraphNodeSetEnabled(const Graph *executable, const Node *source, unsigned is_enabled) {
    LOCK_SESSION;
    Node *node = node_of(executable, source);
    if (node) node->is_disabled = !is_enabled;
    return node ? CUDA_OK : cuda_fail(CUDA_INVALID_VALUE);
}

EXPORT CudaError cudaGraphNodeGetEnabled(const Graph *executable, const Node *source, unsigned *is_enabled) {
    LOCK_SESSION;
    const Node *node = node_of(executable, source);
    if (node) *is_enabled = !node->is_disabled;
    return node ? CUDA_OK : cuda_fail(CUDA_INVALID_VALUE);
}

/* Of two attributes with one id, the later holds. */
EXPORT CudaError cudaGraphKernelNodeSetAttribute(Node *node, int id, const void *value) {
    LOCK_SESSION;
    if (!node || node->work.type != NODE_KERNEL) return cuda_fail(CUDA_INVALID_VALUE);
    LaunchConfig *config = &node->work.launch.config;
    LaunchAttribute *attributes = NEW_ARRAY(node->graph->arena, LaunchAttribute, config->attribute_count + 1);
    for (unsigned i = 0; i < config->attribute_count; i++) attributes[i] = config->attributes[i];
    LaunchAttribute *added = &attributes[config->attribute_count++];
    added->id = id;
    memcpy(added->value, value, sizeof added->value);
    config->attributes = attributes;
    return CUDA_OK;
}

EXPORT CudaError cudaGraphKernelNodeGetAttribute(const Node *node, int id, void *value) {
    LOCK_SESSION;
    if (!node || node->work.type != NODE_KERNEL) return cuda_fail(CUDA_INVALID_VALUE);
    const LaunchConfig *config = &node->work.launch.config;
    LaunchAttribute found = {0};
    for (unsigned i = 0; i < config->attribute_count; i++)
        if (config->attributes[i].id == id) found = config->attributes[i];
    memcpy(value, found.value, sizeof found.value);
    return CUDA_OK;
}

EXPORT CudaError cudaGraphNodeGetType(const Node *node, NodeType *type) {
    if (node) *type = node->work.type;
    return node ? CUDA_OK : cuda_fail(CUDA_INVALID_VALUE);
}

static KernelParameters kernel_parameters(const KernelCall *launch) {
    const LaunchConfig *config = &launch->config;
    return (KernelParameters){launch->kernel->handle,   config->grid,      config->block,
                              (unsigned)config->shared, launch->arguments, NULL};
}

static CopySide side_of(Pitched box, const Copy *copy) {
    size_t pitch = MAX(box.row_pitch, copy->width);
    return (CopySide){.pointer = {box.start, pitch, copy->width, MAX(box.slice_pitch / MAX(pitch, 1), copy->height)}};
}

static Copy3D copy_parameters(const Copy *copy) {
    Size3 size = {copy->width, copy->height, copy->depth};
    return (Copy3D){side_of(copy->from, copy), side_of(copy->to, copy), size, COPY_BY_ADDRESSES};
}

static FillParameters fill_parameters(const Fill *fill) {
    size_t values = fill->width / fill->value_size;
    return (FillParameters){fill->to.start, fill->to.row_pitch, fill->value, fill->value_size, values, fill->height};
}

#define GETS(name, node_type, Type, value)                                                                             \
    EXPORT CudaError name(const Node *node, __typeof__(Type) *result) {                                                \
        LOCK_SESSION;                                                                                                  \
        CudaError error = check_type(node, node_type);                                                                 \
        if (node && !error) *result = (value);                                                                         \
        return error;                                                                                                  \
    }

GETS(cudaGraphKernelNodeGetParams, NODE_KERNEL, KernelParameters, kernel_parameters(&node->work.launch))
GETS(cudaGraphMemcpyNodeGetParams, NODE_COPY, Copy3D, copy_parameters(&node->work.copy))
GETS(cudaGraphMemsetNodeGetParams, NODE_FILL, FillParameters, fill_parameters(&node->work.fill))
GETS(cudaGraphHostNodeGetParams, NODE_HOST, HostCall, node->work.host)
GETS(cudaGraphChildGraphNodeGetGraph, NODE_GRAPH, Graph *, node->work.graph)
GETS(cudaGraphEventRecordNodeGetEvent, NODE_RECORD_EVENT, Event *, node->work.event)
GETS(cudaGraphEventWaitNodeGetEvent, NODE_WAIT_EVENT, Event *, node->work.event)
