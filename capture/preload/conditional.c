#include "capture/preload/conditional.h"

#include "capture/preload/graph_calls.h"
#include "capture/preload/session.h"
#include <assert.h>

/* cudaGraphConditionalNodeType */
enum { CONDITION_IF, CONDITION_WHILE, CONDITION_SWITCH };
enum { ASSIGNS_DEFAULT = 1 }; /* cudaGraphConditionalHandleFlags */
enum { MOST_ROUNDS = 8 };

/* Reports say "the kernel" before it. */
#define UNKNOWN_WRITER "or copy of a conditional node"

static uint64_t handle_count;

EXPORT CudaError cudaGraphConditionalHandleCreate(uint64_t *handle, const Graph *graph, G_GNUC_UNUSED unsigned value,
                                                  unsigned flags) {
    LOCK_SESSION;
    if (!handle || !graph || flags > ASSIGNS_DEFAULT) return cuda_fail(CUDA_INVALID_VALUE);
    *handle = ++handle_count;
    return CUDA_OK;
}

EXPORT CudaError cuGraphConditionalHandleCreate(uint64_t *handle, const Graph *graph, G_GNUC_UNUSED const void *context,
                                                unsigned value, unsigned flags) {
    return cudaGraphConditionalHandleCreate(handle, graph, value, flags);
}

static bool is_valid(const ConditionalParameters *parameters) {
    if (!parameters->handle || parameters->handle > handle_count || !parameters->body_count) return false;
    switch (parameters->type) {
    case CONDITION_IF: return parameters->body_count <= 2;
    case CONDITION_WHILE: return parameters->body_count == 1;
    default: return parameters->type == CONDITION_SWITCH;
    }
}

CudaError conditional_add(Node **node, Graph *graph, Node *const *earlier, const EdgeData *data, size_t count,
                          ConditionalParameters *parameters) {
    static unsigned body_count;
    if (!is_valid(parameters)) return cuda_fail(CUDA_INVALID_VALUE);
    Work work = work_new(NODE_CONDITIONAL);
    work.graph = &(Graph){.is_loop = parameters->type == CONDITION_WHILE};
    CudaError error = add_node(node, graph, earlier, data, count, &work);
    if (error) return error;
    Graph *choices = (*node)->work.graph;
    parameters->bodies = NEW_ARRAY(graph->arena, Graph *, parameters->body_count);
    work.type = NODE_GRAPH;
    for (unsigned i = 0; i < parameters->body_count; i++) {
        work.graph = &(Graph){.body = ++body_count};
        parameters->bodies[i] = graph_add(choices, &work)->work.graph;
    }
    return CUDA_OK;
}

/* [CUDA Runtime API, cudaConditionalNodeParams] */
static bool may_be_in_body(const Graph *graph) {
    VEC_EACH (node, graph->nodes) {
        if (!*node) continue;
        const Work *work = &(*node)->work;
        bool is_plain = work->type <= NODE_FILL || work->type == NODE_EMPTY;
        if (work_has_graph(work) ? !may_be_in_body(work->graph) : !is_plain) return false;
    }
    return true;
}

/* A launch with no file stands for writes of unknown values. */
static uint32_t forget(GraphRun *run, const Work *work, Allocations written, uint32_t after) {
    if (!written.count) return after;
    WorkItem item = run->place;
    item.kind = WORK_LAUNCH;
    item.kernel = UNKNOWN_WRITER;
    item.site = work->site;
    VEC_EACH (allocation, written) {
        if ((*allocation)->variable && (*allocation)->variable->space == PTX_CONST)
            stop_at_missing_call("a conditional node that writes constant memory");
        VEC_PUSH(run->arena, item.writes,
                 (ByteRange){.address = (uintptr_t)(*allocation)->bytes, .size = (*allocation)->size});
    }
    memory_skip_kernel(&written, UNKNOWN_WRITER);
    return order_add(item, (Edges){&(WorkEdge){after, EDGE_FULL, CAUSE_GRAPH}, 1, 1});
}

/* A loop's first round has the memory that it finds. A round that starts with all its writes forgotten stands for every
 * later one, unless it can reach still more. */
static uint32_t perform_body(GraphRun *run, const Work *work, const Graph *body, uint32_t last) {
    uint64_t start = memory_write_count();
    size_t forgotten = 0;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        last = graph_perform(run, body, (Edges){&(WorkEdge){last, EDGE_FULL, CAUSE_GRAPH}, 1, 1});
        Allocations written = memory_written_since(run->arena, start);
        last = forget(run, work, written, last);
        if (!work->graph->is_loop || written.count == forgotten) return last;
        forgotten = written.count;
    }
    order_stop("at a loop in a graph, whose every round reaches more memory");
}

/* At most one of the bodies runs, so putting them in a row hides no race. */
uint32_t conditional_perform(GraphRun *run, const Work *work, Edges after) {
    uint32_t last = order_add(run->place, after);
    if (!may_be_in_body(work->graph)) {
        session_tell(EVENT_PROBLEM, "a GPU would refuse a host, event or memory node within a conditional node");
        run->error = CUDA_INVALID_VALUE;
        return last;
    }
    unsigned outer = run->place.body;
    VEC_EACH (choice, work->graph->nodes) {
        assert(*choice); /* the program has no handle by which to destroy it */
        run->place.body = (*choice)->work.graph->body;
        last = perform_body(run, work, (*choice)->work.graph, last);
    }
    run->place.body = outer;
    /* An edge from this node must not be taken for one from a kernel. */
    return order_add(run->place, (Edges){&(WorkEdge){last, EDGE_FULL, CAUSE_GRAPH}, 1, 1});
}
