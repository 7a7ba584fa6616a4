#include "analysis/graph_plan.h"

#include <assert.h>
#include <glib.h>

typedef struct {
    PlanStep step;
    uint32_t edge;
    uint64_t rank; /* within the edge */
} Placed;

static int by_place(const void *first, const void *second) {
    const Placed *a = first;
    const Placed *b = second;
    return a->edge != b->edge ? COMPARE(a->edge, b->edge) : COMPARE(a->rank, b->rank);
}

/* Pools, pairs and the faults of a whole run depend only on a walk's history, and are checked on Graph.walks. */
static bool is_searched(const PlanStep *step) {
    if (step->kind == DO_FAULT) {
        OpKind kind = step->op->kind;
        return step->variant == FAULT_ALWAYS && (kind == OP_FAULT || kind == OP_ACCESS || kind == OP_BAR_ARRIVE);
    }
    bool meets_peer = step->kind >= DO_BAR_ARRIVE && step->op && step->op->flags & IS_PAIR;
    return step->kind != DO_TAKE && step->kind != DO_GIVE && !meets_peer;
}

/* What a CTA does as a whole lies on the first and the last edge: the start before its warps, and the exit after. */
static Placed place_built_in(const Plan *plan, PlanStep step, uint32_t number) {
    const Actor *actor = &plan->actors.at[step.actor];
    bool starts = step.kind == DO_ACCESS ? plan->classes.at[step.object].traits.event == EVENT_START
                                         : plan->objects.at[step.object].kind == OBJECT_START;
    bool is_lifetime = actor->index == CTA_LIFETIME;
    bool completes = step.kind == DO_BAR_ARRIVE && (starts || actor->index + 1 == plan->skeleton->warps_per_cta);
    step.marks = MARK_BUILT_IN | (completes ? MARK_COMPLETES : 0);
    uint64_t comes_second = starts != is_lifetime;
    return (Placed){step, starts ? 0 : (uint32_t)plan->graph->edges.count - 1, comes_second << 32 | number};
}

static Placed place_step(const Plan *plan, PlanStep step, uint32_t time, uint32_t number) {
    const OpNote *note = &plan->graph->notes.at[step.op->time];
    if (step.kind >= DO_INIT) step.marks = (note->completes ? MARK_COMPLETES : 0) | (note->passes ? MARK_PASSES : 0);
    return (Placed){step, graph_edge_at(plan->graph, time), (uint64_t)time << 32 | number};
}

static void order_steps(Plan *plan) {
    VEC(Placed) all = {0};
    VEC_EACH (actor, plan->actors) {
        uint32_t time = 0;
        VEC_EACH (step, actor->steps) {
            if (!is_searched(step)) continue;
            time = MAX(time, step->op ? step->op->time : 0);
            uint32_t number = (uint32_t)all.count;
            VEC_PUSH(plan->arena, all,
                     step->op ? place_step(plan, *step, time, number) : place_built_in(plan, *step, number));
        }
    }
    VEC_SORT(all, by_place);
    VEC_EACH (placed, all) {
        while (plan->first_steps.count <= placed->edge)
            VEC_PUSH(plan->arena, plan->first_steps, (uint32_t)plan->steps.count);
        VEC_PUSH(plan->arena, plan->steps, placed->step);
    }
    while (plan->first_steps.count <= plan->graph->edges.count)
        VEC_PUSH(plan->arena, plan->first_steps, (uint32_t)plan->steps.count);
    VEC_PUSH(plan->arena, plan->processes, (Process){.end = (uint32_t)plan->steps.count});
}

Plan *plan_graph(Arena *arena, const Graph *graph, const Policies *policies) {
    Survey *survey = NEW(arena, Survey);
    *survey = (Survey){.skeleton = graph->skeleton, .policies = policies};
    Plan *plan =
        plan_actors(arena, survey, &(Indexes){(uint32_t[]){0}, 1, 1}, (PlanOptions){.most_processes = MOST_PROCESSES});
    plan->graph = graph;
    if (plan->processes.count > MOST_PROCESSES) return plan;
    plan_allocations(plan);
    plan_steps(plan);
    plan_cta_lifetimes(plan);
    /* Any step may come round again. */
    VEC_EACH (class, plan->classes) class->uses += class->traits.event == EVENT_DATA;
    plan_conflicts(plan);
    order_steps(plan);
    return plan;
}

uint32_t edge_of_step(const Plan *plan, uint32_t step) {
    assert(step < plan->steps.count);
    uint32_t edge = 0;
    while (plan->first_steps.at[edge + 1] <= step) edge++;
    return edge;
}
