/* The runtime's calls for whole graphs and their edges. */
#include "capture/preload/graph_calls.h"

#include "capture/preload/session.h"

enum { DEVICE_LAUNCH = 4 }; /* cudaGraphInstantiateFlags */
/* cudaGraphExecUpdateResult */
typedef enum { UPDATED, TOPOLOGY_CHANGED = 2, NODE_TYPE_CHANGED } UpdateResult;

static CudaError valid_if(bool is_valid) { return is_valid ? CUDA_OK : cuda_fail(CUDA_INVALID_VALUE); }

EXPORT CudaError cudaGraphCreate(Graph **graph) {
    *graph = graph_new();
    return CUDA_OK;
}

EXPORT CudaError cudaGraphClone(Graph **clone, const Graph *graph) {
    LOCK_SESSION;
    if (graph) *clone = graph_clone(graph);
    return valid_if(graph);
}

EXPORT CudaError cudaGraphDestroy(Graph *graph) {
    LOCK_SESSION;
    if (graph) graph_free(graph);
    return valid_if(graph);
}
ALIAS(cudaGraphDestroy, cudaGraphExecDestroy);

EXPORT CudaError cudaGraphNodeFindInClone(Node **node, const Node *source, const Graph *clone) {
    LOCK_SESSION;
    *node = clone && source ? graph_find_clone(clone, source) : NULL;
    return valid_if(*node);
}

CudaError add_node(Node **node, Graph *graph, Node *const *earlier, const EdgeData *data, size_t count,
                   const Work *work) {
    if (!graph) return valid_if(false);
    *node = graph_add(graph, work);
    for (size_t i = 0; i < count; i++) {
        if (node_add_edge(*node, earlier[i], edge_kind_of(data ? &data[i] : NULL))) continue;
        node_destroy(*node);
        return valid_if(false);
    }
    return CUDA_OK;
}

EXPORT CudaError cudaGraphDestroyNode(Node *node) {
    LOCK_SESSION;
    if (node) node_destroy(node);
    return valid_if(node);
}

EXPORT CudaError cudaGraphAddDependencies_v2(Graph *graph, Node *const *from, Node *const *to, const EdgeData *data,
                                             size_t count) {
    LOCK_SESSION;
    bool is_valid = graph != NULL;
    for (size_t i = 0; is_valid && i < count; i++)
        is_valid = node_add_edge(to[i], from[i], edge_kind_of(data ? &data[i] : NULL));
    return valid_if(is_valid);
}

EXPORT CudaError cudaGraphRemoveDependencies_v2(Graph *graph, Node *const *from, Node *const *to, const EdgeData *data,
                                                size_t count) {
    (void)data;
    LOCK_SESSION;
    bool is_valid = graph != NULL;
    for (size_t i = 0; is_valid && i < count; i++) is_valid = node_remove_edge(to[i], from[i]);
    return valid_if(is_valid);
}

/* With no array, a query gives the count. With one, it fills as much as there is room for. */
static CudaError list_nodes(const Graph *graph, bool only_roots, Node **nodes, size_t *count) {
    LOCK_SESSION;
    if (!graph) return valid_if(false);
    size_t room = nodes ? *count : SIZE_MAX;
    *count = 0;
    VEC_EACH (node, graph->nodes) {
        if (!*node || (only_roots && (*node)->after.count) || *count == room) continue;
        if (nodes) nodes[*count] = *node;
        ++*count;
    }
    return CUDA_OK;
}

EXPORT CudaError cudaGraphGetNodes(const Graph *graph, Node **nodes, size_t *count) {
    return list_nodes(graph, false, nodes, count);
}

EXPORT CudaError cudaGraphGetRootNodes(const Graph *graph, Node **nodes, size_t *count) {
    return list_nodes(graph, true, nodes, count);
}

/* Each of these may be NULL. */
typedef struct {
    const Node *only_from, *only_to;
    Node **from, **to;
    EdgeData *data;
} EdgeQuery;

static CudaError list_edges(const Graph *graph, EdgeQuery query, size_t *count) {
    LOCK_SESSION;
    if (!graph) return valid_if(false);
    size_t room = query.from || query.to ? *count : SIZE_MAX;
    *count = 0;
    VEC_EACH (to, graph->nodes) {
        if (!*to || (query.only_to && query.only_to != *to)) continue;
        VEC_EACH (edge, (*to)->after) {
            Node *from = graph->nodes.at[edge->from - 1];
            if ((query.only_from && query.only_from != from) || *count == room) continue;
            if (query.from) query.from[*count] = from;
            if (query.to) query.to[*count] = *to;
            if (query.data) query.data[*count] = edge_data_of(edge->kind);
            ++*count;
        }
    }
    return CUDA_OK;
}

EXPORT CudaError cudaGraphGetEdges_v2(const Graph *graph, Node **from, Node **to, EdgeData *data, size_t *count) {
    return list_edges(graph, (EdgeQuery){.from = from, .to = to, .data = data}, count);
}

EXPORT CudaError cudaGraphNodeGetDependencies_v2(const Node *node, Node **earlier, EdgeData *data, size_t *count) {
    return list_edges(node ? node->graph : NULL, (EdgeQuery){.only_to = node, .from = earlier, .data = data}, count);
}

EXPORT CudaError cudaGraphNodeGetDependentNodes_v2(const Node *node, Node **later, EdgeData *data, size_t *count) {
    return list_edges(node ? node->graph : NULL, (EdgeQuery){.only_from = node, .to = later, .data = data}, count);
}

EXPORT CudaError cudaGraphInstantiateWithFlags(Graph **executable, const Graph *graph, uint64_t flags) {
    LOCK_SESSION;
    if (flags & DEVICE_LAUNCH) stop_at_missing_call("cudaGraphInstantiateFlagDeviceLaunch");
    if (!graph) return valid_if(false);
    if (graph_has_cycle(graph)) {
        session_tell(EVENT_PROBLEM, "CUDA would refuse to instantiate a graph: it has a cycle");
        return valid_if(false);
    }
    *executable = graph_clone(graph);
    (*executable)->flags = flags;
    return CUDA_OK;
}
ALIAS(cudaGraphInstantiateWithFlags, cudaGraphInstantiate);

/* cudaGraphInstantiateParams */
typedef struct {
    uint64_t flags;
    void *upload_stream;
    Node *bad_node;
    int has_failed;
} Instantiation;

EXPORT CudaError cudaGraphInstantiateWithParams(Graph **executable, const Graph *graph, Instantiation *parameters) {
    CudaError error = cudaGraphInstantiateWithFlags(executable, graph, parameters->flags);
    parameters->bad_node = NULL;
    parameters->has_failed = error != CUDA_OK;
    return error;
}
ALIAS(cudaGraphInstantiateWithParams, cudaGraphInstantiateWithParams_ptsz);

EXPORT CudaError cudaGraphExecGetFlags(const Graph *executable, uint64_t *flags) {
    if (executable) *flags = executable->flags;
    return valid_if(executable);
}

EXPORT CudaError cudaGraphLaunch(Graph *executable, void *stream) {
    LOCK_SESSION;
    if (!executable) return valid_if(false);
    Work work = work_new(NODE_GRAPH);
    work.graph = executable;
    return issue_work(&work, stream, NULL);
}
PER_THREAD(cudaGraphLaunch, (Graph * executable, void *stream), (executable, per_thread(stream)))

/* A graph's nodes in the order of their creation, and the place of each in that order, by its number. */
typedef struct {
    Nodes nodes;
    size_t *places;
} Listing;

static Listing listing_of(Arena *arena, const Graph *graph) {
    Listing listing = {graph_nodes(arena, graph), NEW_ARRAY(arena, size_t, graph->nodes.count + 1)};
    for (size_t i = 0; i < listing.nodes.count; i++) listing.places[listing.nodes.at[i]->number] = i;
    return listing;
}

static UpdateResult compare(Arena *arena, const Graph *executable, const Graph *graph) {
    Listing old = listing_of(arena, executable);
    Listing new = listing_of(arena, graph);
    if (old.nodes.count != new.nodes.count || executable->is_loop != graph->is_loop) return TOPOLOGY_CHANGED;
    for (size_t i = 0; i < old.nodes.count; i++) {
        const Node *one = old.nodes.at[i];
        const Node *other = new.nodes.at[i];
        if (one->work.type != other->work.type) return NODE_TYPE_CHANGED;
        if (one->after.count != other->after.count) return TOPOLOGY_CHANGED;
        for (size_t k = 0; k < one->after.count; k++)
            if (old.places[one->after.at[k].from] != new.places[other->after.at[k].from] ||
                one->after.at[k].kind != other->after.at[k].kind)
                return TOPOLOGY_CHANGED;
        UpdateResult inner = work_has_graph(&one->work) ? compare(arena, one->work.graph, other->work.graph) : UPDATED;
        if (inner != UPDATED) return inner;
    }
    return UPDATED;
}

static void update(Arena *arena, const Graph *executable, const Graph *graph) {
    Nodes old = graph_nodes(arena, executable);
    Nodes new = graph_nodes(arena, graph);
    for (size_t i = 0; i < old.count; i++) {
        if (work_has_graph(&old.at[i]->work))
            update(arena, old.at[i]->work.graph, new.at[i]->work.graph);
        else
            node_set_work(old.at[i], &new.at[i]->work);
    }
}

/* cudaGraphExecUpdateResultInfo */
typedef struct {
    UpdateResult result;
    Node *bad_node, *bad_earlier_node;
} UpdateReport;

EXPORT CudaError cudaGraphExecUpdate(Graph *executable, const Graph *graph, UpdateReport *report) {
    LOCK_SESSION;
    if (!executable || !graph) return valid_if(false);
    Arena *arena = arena_new();
    UpdateResult result = compare(arena, executable, graph);
    if (result == UPDATED) update(arena, executable, graph);
    arena_free(arena);
    if (report) *report = (UpdateReport){.result = result};
    return result == UPDATED ? CUDA_OK : cuda_fail(CUDA_GRAPH_UPDATE_FAILED);
}

EXPORT CudaError cudaGraphDebugDotPrint(const Graph *graph, const char *path) {
    LOCK_SESSION;
    if (!graph || !path) return valid_if(false);
    g_autoptr(GString) text = g_string_new("digraph {\n");
    VEC_EACH (node, graph->nodes) {
        if (!*node) continue;
        g_string_append_printf(text, "  %u\n", (*node)->number);
        VEC_EACH (edge, (*node)->after) g_string_append_printf(text, "  %u -> %u\n", edge->from, (*node)->number);
    }
    g_string_append(text, "}\n");
    return valid_if(g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL));
}

/* A user object is never destroyed, as if a graph still held it. */
EXPORT CudaError cudaUserObjectCreate(void **object, void *data) {
    *object = data ? data : (void *)object;
    return CUDA_OK;
}

EXPORT CudaError cudaUserObjectRetain(const void *object) { return valid_if(object); }
ALIAS(cudaUserObjectRetain, cudaUserObjectRelease);
ALIAS(cudaUserObjectRetain, cudaGraphRetainUserObject);
ALIAS(cudaUserObjectRetain, cudaGraphReleaseUserObject);
