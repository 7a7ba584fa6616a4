/* One piece of work for a device, whether it goes into a stream or becomes a node of a graph. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_WORK_H
#define WARPSPIN_CAPTURE_PRELOAD_WORK_H
#include "capture/preload/issue.h"
#include "capture/preload/streams.h"

typedef struct Graph Graph;

/* Numbered as cudaGraphNodeType. */
typedef enum {
    NODE_KERNEL,
    NODE_COPY,
    NODE_FILL,
    NODE_HOST,
    NODE_GRAPH,
    NODE_EMPTY,
    NODE_WAIT_EVENT,
    NODE_RECORD_EVENT,
    NODE_ALLOCATE = 10,
    NODE_FREE,
    NODE_CONDITIONAL = 13,
} NodeType;

typedef struct {
    Kernel *kernel;
    LaunchConfig config;
    void *const *arguments;
} KernelCall;

typedef struct {
    void (*function)(void *);
    void *data;
} HostCall;

typedef struct {
    NodeType type;
    int device;
    HostSite site;
    union {
        KernelCall launch;
        Copy copy;
        Fill fill;
        HostCall host;
        Graph *graph; /* that of a conditional node has a child graph for each body */
        Event *event;
        Allocation *allocation;
    };
} Work;

static inline bool work_has_graph(const Work *work) {
    return work->type == NODE_GRAPH || work->type == NODE_CONDITIONAL;
}

/* For the call that is running, on the current device. */
Work work_new(NodeType type);
Work work_of_launch(KernelCall launch);

/* Does to memory what the work does, and adds its item, which has the stream and the graph of `place`. On an error no
 * item is added. Graphs are left to graph.h. */
CudaError work_perform(const Work *work, WorkItem place, Edges after, uint32_t *item);

/* Puts the work into a stream or, if that is being captured, into its graph. `item` may be NULL; it is 0 for a node. */
CudaError issue_work(const Work *work, void *handle, uint32_t *item);

#endif
