#include "capture/preload/graph.h"

#include "capture/preload/conditional.h"
#include <assert.h>

/* cudaGraphKernelNodePort and cudaGraphDependencyType */
enum { PORT_END, PORT_TRIGGER, PORT_START };
enum { TYPE_FULL, TYPE_PROGRAMMATIC };

/* A programmatic edge from the end also leaves it to griddepcontrol.wait to make the kernel's writes visible. */
EdgeKind edge_kind_of(const EdgeData *data) {
    if (!data) return EDGE_FULL;
    if (data->from_port == PORT_START) return data->type == TYPE_PROGRAMMATIC ? EDGE_AT_START : EDGE_STARTED;
    return data->type == TYPE_PROGRAMMATIC || data->from_port == PORT_TRIGGER ? EDGE_PROGRAMMATIC : EDGE_FULL;
}

EdgeData edge_data_of(EdgeKind kind) {
    static const EdgeData data[] = {
        [EDGE_FULL] = {.from_port = PORT_END, .type = TYPE_FULL},
        [EDGE_PROGRAMMATIC] = {.from_port = PORT_TRIGGER, .type = TYPE_PROGRAMMATIC},
        [EDGE_STARTED] = {.from_port = PORT_START, .type = TYPE_FULL},
        [EDGE_AT_START] = {.from_port = PORT_START, .type = TYPE_PROGRAMMATIC},
    };
    return data[kind];
}

static Graph *graph_in(Arena *arena) {
    Graph *graph = NEW(arena, Graph);
    graph->arena = arena;
    return graph;
}

Graph *graph_new(void) { return graph_in(arena_new()); }
void graph_free(Graph *graph) { arena_free(graph->arena); }

static Graph *clone_in(Arena *arena, const Graph *graph) {
    Graph *clone = graph_in(arena);
    clone->body = graph->body;
    clone->is_loop = graph->is_loop;
    VEC_EACH (source, graph->nodes) {
        if (!*source) {
            VEC_PUSH(arena, clone->nodes, NULL);
            continue;
        }
        Node *node = graph_add(clone, &(*source)->work);
        node->source = *source;
        node->is_disabled = (*source)->is_disabled;
        VEC_EACH (edge, (*source)->after) VEC_PUSH(arena, node->after, *edge);
    }
    return clone;
}

Graph *graph_clone(const Graph *graph) { return clone_in(arena_new(), graph); }

static void keep_launch(Arena *arena, KernelCall *launch) {
    LaunchConfig *config = &launch->config;
    if (config->attribute_count)
        config->attributes = arena_copy(arena, config->attributes, config->attribute_count * sizeof(LaunchAttribute));
    const PtxFunction *function = launch->kernel->function;
    size_t count = function ? function->parameters.count : 0;
    void **arguments = NEW_ARRAY(arena, void *, count);
    for (size_t i = 0; i < count; i++)
        arguments[i] = arena_copy(arena, launch->arguments[i], function->parameters.at[i]->size);
    launch->arguments = arguments;
}

void node_set_work(Node *node, const Work *work) {
    node->work = *work;
    if (work->type == NODE_KERNEL) keep_launch(node->graph->arena, &node->work.launch);
    if (work_has_graph(work)) node->work.graph = clone_in(node->graph->arena, work->graph);
}

Node *graph_add(Graph *graph, const Work *work) {
    Node *node = NEW(graph->arena, Node);
    VEC_PUSH(graph->arena, graph->nodes, node);
    *node = (Node){.graph = graph, .number = (uint32_t)graph->nodes.count};
    node_set_work(node, work);
    return node;
}

bool node_add_edge(Node *node, const Node *earlier, EdgeKind kind) {
    if (!node || !earlier || node == earlier || node->graph != earlier->graph) return false;
    if (kind != EDGE_FULL && earlier->work.type != NODE_KERNEL) return false;
    edges_add(node->graph->arena, &node->after, (WorkEdge){earlier->number, kind, CAUSE_GRAPH});
    return true;
}

bool node_remove_edge(Node *node, const Node *earlier) {
    if (!node || !earlier || node->graph != earlier->graph) return false;
    size_t before = node->after.count;
    node->after.count = 0;
    for (size_t i = 0; i < before; i++)
        if (node->after.at[i].from != earlier->number) node->after.at[node->after.count++] = node->after.at[i];
    return node->after.count < before;
}

void node_destroy(Node *node) {
    VEC_EACH (other, node->graph->nodes) node_remove_edge(*other, node);
    node->graph->nodes.at[node->number - 1] = NULL;
}

Nodes graph_nodes(Arena *arena, const Graph *graph) {
    Nodes nodes = {0};
    VEC_EACH (node, graph->nodes)
        if (*node) VEC_PUSH(arena, nodes, *node);
    return nodes;
}

Node *graph_find_clone(const Graph *graph, const Node *source) {
    VEC_EACH (node, graph->nodes) {
        if (!*node) continue;
        if ((*node)->source == source) return *node;
        Node *inner = work_has_graph(&(*node)->work) ? graph_find_clone((*node)->work.graph, source) : NULL;
        if (inner) return inner;
    }
    return NULL;
}

/* Each node after those that it depends on. Nodes on a cycle, and after one, are left out. */
static Nodes in_order(Arena *arena, const Graph *graph) {
    Nodes sorted = {0};
    Nodes *dependents = NEW_ARRAY(arena, Nodes, graph->nodes.count + 1);
    size_t *waiting = NEW_ARRAY(arena, size_t, graph->nodes.count + 1);
    VEC_EACH (node, graph->nodes) {
        if (!*node) continue;
        waiting[(*node)->number] = (*node)->after.count;
        VEC_EACH (edge, (*node)->after) VEC_PUSH(arena, dependents[edge->from], *node);
        if (!(*node)->after.count) VEC_PUSH(arena, sorted, *node);
    }
    for (size_t i = 0; i < sorted.count; i++) {
        Nodes next = dependents[sorted.at[i]->number];
        VEC_EACH (node, next)
            if (--waiting[(*node)->number] == 0) VEC_PUSH(arena, sorted, *node);
    }
    return sorted;
}

bool graph_has_cycle(const Graph *graph) {
    Arena *arena = arena_new();
    Nodes nodes = graph_nodes(arena, graph);
    bool has_cycle = in_order(arena, graph).count < nodes.count;
    VEC_EACH (node, nodes) has_cycle |= work_has_graph(&(*node)->work) && graph_has_cycle((*node)->work.graph);
    arena_free(arena);
    return has_cycle;
}

/* A node that is disabled, or that fails, is an empty one. */
static uint32_t run_node(GraphRun *run, const Node *node, Edges after) {
    if (node->work.type == NODE_GRAPH) return graph_perform(run, node->work.graph, after);
    if (node->work.type == NODE_CONDITIONAL) return conditional_perform(run, &node->work, after);
    uint32_t item = 0;
    CudaError error = node->is_disabled ? CUDA_OK : work_perform(&node->work, run->place, after, &item);
    if (!run->error) run->error = error;
    return item ? item : order_add(run->place, after);
}

uint32_t graph_perform(GraphRun *run, const Graph *graph, Edges after) {
    Arena *arena = run->arena;
    uint32_t start = order_add(run->place, after);
    uint32_t *items = NEW_ARRAY(arena, uint32_t, graph->nodes.count + 1);
    bool *is_awaited = NEW_ARRAY(arena, bool, graph->nodes.count + 1);
    Nodes nodes = in_order(arena, graph);
    VEC_EACH (node, nodes) {
        Edges edges = {0};
        VEC_EACH (edge, (*node)->after) {
            assert(items[edge->from]);
            EdgeKind kind = order_is_launch(items[edge->from]) ? edge->kind : EDGE_FULL;
            VEC_PUSH(arena, edges, (WorkEdge){items[edge->from], kind, CAUSE_GRAPH});
            is_awaited[edge->from] |= kind == EDGE_FULL;
        }
        if (!edges.count) VEC_PUSH(arena, edges, (WorkEdge){start, EDGE_FULL, CAUSE_GRAPH});
        items[(*node)->number] = run_node(run, *node, edges);
    }
    Edges last = {0};
    VEC_EACH (node, nodes)
        if (!is_awaited[(*node)->number])
            VEC_PUSH(arena, last, (WorkEdge){items[(*node)->number], EDGE_FULL, CAUSE_GRAPH});
    return last.count ? order_add(run->place, last) : start;
}

/* Each launch also follows the one before, in whichever stream [CUDA Runtime API, cudaGraphLaunch]. */
CudaError graph_launch(Graph *graph, WorkItem place, Edges after, uint32_t *item) {
    static unsigned launches;
    assert(place.kind == WORK_JOIN);
    place.graph = ++launches;
    GraphRun run = {arena_new(), place, CUDA_OK};
    Edges edges = {0};
    VEC_EACH (edge, after) VEC_PUSH(run.arena, edges, *edge);
    edges_add(run.arena, &edges, (WorkEdge){graph->last_launch, EDGE_FULL, CAUSE_GRAPH});
    *item = graph->last_launch = graph_perform(&run, graph, edges);
    arena_free(run.arena);
    return run.error;
}
