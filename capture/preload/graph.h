/* Graphs of work. An executable graph is a clone, so later changes to its source leave it alone. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_GRAPH_H
#define WARPSPIN_CAPTURE_PRELOAD_GRAPH_H
#include "capture/preload/work.h"

typedef struct Node {
    Graph *graph;
    uint32_t number; /* from 1, in the order of creation */
    Work work;
    Edges after;               /* from the numbers of nodes */
    const struct Node *source; /* the node that it is a clone of, or NULL; only for comparing */
    bool is_disabled;
} Node;
typedef VEC(Node *) Nodes;

struct Graph {
    Arena *arena;
    Nodes nodes;          /* node N is at N - 1; NULL once it is destroyed */
    uint32_t last_launch; /* of an executable graph: the item that ended it */
    uint64_t flags;       /* likewise: those of its instantiation */
    unsigned body;        /* of a conditional node's body: a number of its own */
    bool is_loop;         /* of the graph that holds such bodies */
};

/* cudaGraphEdgeData */
typedef struct {
    uint8_t from_port, to_port, type, reserved[5];
} EdgeData;

/* `data` may be NULL. */
EdgeKind edge_kind_of(const EdgeData *data);
EdgeData edge_data_of(EdgeKind kind);

Graph *graph_new(void);
void graph_free(Graph *graph);
Graph *graph_clone(const Graph *graph);

Node *graph_add(Graph *graph, const Work *work);
/* Copies all that the work points at in the program's memory. */
void node_set_work(Node *node, const Work *work);
/* False if they are of different graphs, or the edge needs a kernel where there is none. */
bool node_add_edge(Node *node, const Node *earlier, EdgeKind kind);
bool node_remove_edge(Node *node, const Node *earlier);
void node_destroy(Node *node);

/* Those that are not destroyed, in the order of their creation. */
Nodes graph_nodes(Arena *arena, const Graph *graph);
/* The clone of a node, also inside a child graph; or NULL. */
Node *graph_find_clone(const Graph *graph, const Node *source);
bool graph_has_cycle(const Graph *graph);

/* One launch of a graph. */
typedef struct {
    Arena *arena;
    WorkItem place;
    CudaError error; /* of the first node that failed */
} GraphRun;

/* Both perform the nodes between two joins, and give the second. */
uint32_t graph_perform(GraphRun *run, const Graph *graph, Edges after);
CudaError graph_launch(Graph *graph, WorkItem place, Edges after, uint32_t *item);

#endif
