/* From the nodes of a closed exploration to a graph. Those that can be reached are numbered so that an edge goes back
 * only within a loop. Node 0 comes before them, and the last two after them. */
#include "extract/proof/prover.h"
#include "extract/setup.h"

typedef struct {
    Proof *proof;
    Arena *arena;
    uint32_t *visit, *lowest; /* by node, as in Tarjan's search for strongly connected parts */
    uint32_t *part;           /* 0 until the node's part is complete; later parts have lower numbers */
    Indexes stack, finished;
    uint32_t visits, parts;
    uint32_t *number; /* in the graph */
} Assembly;

static void visit_node(Assembly *a, uint32_t node) {
    a->visit[node] = a->lowest[node] = ++a->visits;
    VEC_PUSH(a->arena, a->stack, node);
    VEC_EACH (edge, a->proof->nodes.at[node]->edges) {
        if (edge->to == NO_NODE) continue;
        if (!a->visit[edge->to]) visit_node(a, edge->to);
        if (!a->part[edge->to]) a->lowest[node] = MIN(a->lowest[node], a->lowest[edge->to]);
    }
    if (a->lowest[node] != a->visit[node]) return;
    a->parts++;
    while (!a->part[node]) {
        uint32_t member = a->stack.at[--a->stack.count];
        a->part[member] = a->parts;
        VEC_PUSH(a->arena, a->finished, member);
    }
}

static void add_op(Proof *proof, const EdgeOp *given, uint32_t start) {
    Op op = given->op;
    op.time += start;
    if (op.kind == OP_SIGNAL) op.arrival.landed += start;
    bool is_load = op.kind == OP_ACCESS && op.unit == UNIT_THREAD && op.mode == MODE_READ;
    if (is_load && map_get(&proof->carried_sites, KEY(op.site))) op.access.unused_for = UNUSED_FOR_EVER;
    Warp *warp = is_stand_in(&op) ? &proof->graph->stand_ins[given->actor] : warp_of(proof, given->actor)->record;
    VEC_PUSH(proof->round, warp->ops, op);
}

static void add_edge(Proof *proof, const Edge *edge, uint32_t from, uint32_t to) {
    Graph *graph = proof->graph;
    uint32_t first_time = (uint32_t)graph->notes.count;
    VEC_EACH (op, edge->ops) add_op(proof, op, first_time - 1);
    VEC_EACH (note, edge->notes) VEC_PUSH(proof->round, graph->notes, *note);
    VEC_PUSH(proof->round, graph->edges, (GraphEdge){from, to, first_time, (uint32_t)graph->notes.count});
    VEC_PUSH(proof->round, proof->edges, edge);
}

/* A breadth-first search, so each walk is the shortest with its history. */
static void find_walks(Proof *proof, Arena *arena) {
    Graph *graph = proof->graph;
    uint32_t exit = graph->nodes - 2;
    uint32_t *first_edge = NEW_ARRAY(arena, uint32_t, graph->nodes);
    uint32_t *reached_by = NEW_ARRAY(arena, uint32_t, graph->nodes);
    for (size_t index = graph->edges.count; index--;) first_edge[graph->edges.at[index].from] = (uint32_t)index;
    Indexes queue = {0};
    Map histories = {0};
    VEC_PUSH(arena, queue, 1);
    for (size_t next = 0; next < queue.count; next++)
        for (uint32_t index = first_edge[queue.at[next]]; graph->edges.at[index].from == queue.at[next]; index++) {
            uint32_t to = graph->edges.at[index].to;
            const History *history = proof->edges.at[index]->history;
            if (to != exit && !reached_by[to]) {
                reached_by[to] = index;
                VEC_PUSH(arena, queue, to);
            }
            if (to != exit || !map_add(arena, &histories, KEY(history ? history->hash : 0))) continue;
            Indexes back = {0};
            for (uint32_t step = index; step; step = reached_by[graph->edges.at[step].from])
                VEC_PUSH(arena, back, step);
            Indexes walk = {0};
            while (back.count) VEC_PUSH(proof->round, walk, back.at[--back.count]);
            VEC_PUSH(proof->round, graph->walks, walk);
        }
}

/* That a loop ends is assumed only where it can. */
static void check_exits(Assembly *a) {
    bool *is_left = NEW_ARRAY(a->arena, bool, a->parts + 1);
    VEC_EACH (node, a->finished)
        VEC_EACH (edge, a->proof->nodes.at[*node]->edges)
            is_left[a->part[*node]] |= edge->to == NO_NODE || a->part[edge->to] != a->part[*node];
    VEC_EACH (node, a->finished)
        if (!is_left[a->part[*node]])
            return add_doubt(a->proof, a->proof->nodes.at[*node]->grant.pc, NULL, "this loop may never end");
}

void assemble_graph(Proof *proof) {
    static const Edge empty;
    Assembly a = {proof, .arena = arena_new()};
    uint32_t **columns[] = {&a.visit, &a.lowest, &a.part, &a.number};
    for (size_t index = 0; index < LENGTH(columns); index++)
        *columns[index] = NEW_ARRAY(a.arena, uint32_t, proof->nodes.count);
    visit_node(&a, 0);
    check_exits(&a);
    uint32_t count = (uint32_t)a.finished.count;
    for (uint32_t place = 0; place < count; place++) a.number[a.finished.at[place]] = count - place;

    Graph *graph = proof->graph = NEW(proof->round, Graph);
    *graph = (Graph){proof->machine.skeleton, .nodes = count + 3,
                     .stand_ins = NEW_ARRAY(proof->round, Warp, actor_count(proof))};
    for (uint32_t actor = 0; actor < actor_count(proof); actor++) warp_of(proof, actor)->record->ops.count = 0;
    VEC_PUSH(proof->round, graph->notes, (OpNote){0});
    add_edge(proof, &empty, 0, 1);
    for (uint32_t place = count; place--;) {
        uint32_t node = a.finished.at[place];
        VEC_EACH (edge, proof->nodes.at[node]->edges)
            add_edge(proof, edge, a.number[node], edge->to == NO_NODE ? count + 1 : a.number[edge->to]);
    }
    add_edge(proof, &empty, count + 1, count + 2);
    if (!proof->doubts.count) find_walks(proof, a.arena);
    graph->skeleton->relied_on |= assumptions_of_slice(proof->machine.program) | UINT64_C(1) << ASSUME_LOOPS_END;
    arena_free(a.arena);
}
