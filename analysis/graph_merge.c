/* The nodes start in one block, which is split until the edges of a block's nodes have the same labels and lead to the
 * same blocks. That is a bisimulation. */
#include "analysis/graph_merge.h"

#include <assert.h>
#include <glib.h>

typedef struct {
    const Plan *plan;
    Arena *arena;
    uint32_t nodes;
    uint32_t *first_edge; /* by node, and one more */
    uint32_t *label;      /* by edge: equal for equal steps */
    uint32_t *block;      /* by node, from 1 */
} Merger;

typedef VEC(uint64_t) Key;

static uint32_t number_of(Arena *arena, Map *numbers, const Key *key) {
    uint32_t *number = map_slot(arena, numbers, key->at, key->count * sizeof *key->at);
    if (!*number) *number = (uint32_t)numbers->count;
    return *number;
}

static bool is_point_of_use(const PlanStep *step) { return step->kind == DO_FINISH && step->variant == UNIT_THREAD; }

static bool awaits_use(const PlanStep *step) {
    return step->kind == DO_ACCESS && step->phase && step->phase != NEVER_USED;
}

/* A warp's points of use are numbered through all the edges, but compared only with its reads on the same edge. */
static uint32_t label_of(Merger *m, Map *labels, const PlanEdge *edge, Key *key) {
    int32_t first_use[MOST_PROCESSES] = {0};
    key->count = 0;
    VEC_PUSH(m->arena, *key, edge->end_step - edge->first_step > 0);
    for (uint32_t index = edge->first_step; index < edge->end_step; index++) {
        PlanStep step = m->plan->steps.at[index];
        assert(step.actor < MOST_PROCESSES);
        if (awaits_use(&step) && !first_use[step.actor]) first_use[step.actor] = step.phase;
        if (is_point_of_use(&step) && !first_use[step.actor]) continue;
        if (awaits_use(&step) || is_point_of_use(&step))
            step.phase = 2 * (step.phase - first_use[step.actor]) + 1; /* never 0, as that is a read with no use */
#define ADD_FIELD(field) VEC_PUSH(m->arena, *key, (uint64_t)step.field);
        STEP_FIELDS(ADD_FIELD)
        ADD_FIELD(actor)
        ADD_FIELD(marks)
    }
    return number_of(m->arena, labels, key);
}

static uint64_t move_of(const Merger *m, uint32_t edge) {
    return (uint64_t)m->label[edge] << 32 | m->block[m->plan->edges.at[edge].to];
}

static int by_value(const void *a, const void *b) { return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b); }

/* Returns the number of blocks. */
static size_t split_blocks(Merger *m) {
    Arena *arena = arena_new();
    Map blocks = {0};
    Key key = {0};
    uint32_t *next = NEW_ARRAY(arena, uint32_t, m->nodes);
    for (uint32_t node = 0; node < m->nodes; node++) {
        key.count = 0;
        for (uint32_t edge = m->first_edge[node]; edge < m->first_edge[node + 1]; edge++)
            VEC_PUSH(arena, key, move_of(m, edge));
        VEC_SORT(key, by_value);
        size_t kept = 0;
        VEC_EACH (move, key)
            if (!kept || *move != key.at[kept - 1]) key.at[kept++] = *move;
        key.count = kept;
        VEC_PUSH(arena, key, m->block[node]);
        next[node] = number_of(arena, &blocks, &key);
    }
    memcpy(m->block, next, m->nodes * sizeof *next);
    arena_free(arena);
    return blocks.count;
}

/* The last node of a block stands for it, so that edges still go back only within loops, or hardly. */
static void keep_last_nodes(const Merger *m, size_t blocks, Plan *merged) {
    const Plan *plan = m->plan;
    uint32_t *last = NEW_ARRAY(m->arena, uint32_t, blocks + 1);
    uint32_t *number = NEW_ARRAY(m->arena, uint32_t, blocks + 1);
    for (uint32_t node = 0; node < m->nodes; node++) last[m->block[node]] = node;
    assert(last[m->block[0]] == 0);
    for (uint32_t node = 0, count = 0; node < m->nodes; node++)
        if (last[m->block[node]] == node) number[m->block[node]] = count++;
    Map moves = {0};
    for (uint32_t index = 0; index < plan->edges.count; index++) {
        const PlanEdge *edge = &plan->edges.at[index];
        uint32_t from = m->block[edge->from];
        if (last[from] != edge->from || !map_add(m->arena, &moves, KEY(from, move_of(m, index)))) continue;
        uint32_t first = (uint32_t)merged->steps.count;
        for (uint32_t step = edge->first_step; step < edge->end_step; step++)
            VEC_PUSH(plan->arena, merged->steps, plan->steps.at[step]);
        VEC_PUSH(plan->arena, merged->edges,
                 (PlanEdge){number[from], number[m->block[edge->to]], first, (uint32_t)merged->steps.count});
    }
}

const Plan *merge_equal_nodes(const Plan *plan) {
    Merger m = {plan, arena_new(), .nodes = plan->graph->nodes};
    m.first_edge = NEW_ARRAY(m.arena, uint32_t, m.nodes + 1);
    m.label = NEW_ARRAY(m.arena, uint32_t, plan->edges.count);
    m.block = NEW_ARRAY(m.arena, uint32_t, m.nodes);
    Map labels = {0};
    Key key = {0};
    for (uint32_t index = 0; index < plan->edges.count; index++) {
        m.label[index] = label_of(&m, &labels, &plan->edges.at[index], &key);
        m.first_edge[plan->edges.at[index].from + 1] = index + 1;
    }
    m.first_edge[m.nodes] = (uint32_t)plan->edges.count;
    size_t blocks = 0;
    for (size_t more; (more = split_blocks(&m)) > blocks;) blocks = more;

    Plan *merged = arena_copy(plan->arena, plan, sizeof *plan);
    merged->steps = (PlanSteps){0};
    merged->edges = (PlanEdges){0};
    merged->processes = (__typeof__(merged->processes)){0};
    keep_last_nodes(&m, blocks, merged);
    VEC_PUSH(plan->arena, merged->processes, (Process){.end = (uint32_t)merged->steps.count});
    arena_free(m.arena);
    return merged;
}
