#include "analysis/graph_plan.h"

#include <assert.h>
#include <glib.h>

typedef struct {
    const PlanStep *step;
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
static Placed place_built_in(const Plan *plan, PlanStep *step, uint32_t number) {
    const Actor *actor = &plan->actors.at[step->actor];
    bool starts = step->kind == DO_ACCESS ? plan->classes.at[step->object].traits.event == EVENT_START
                                          : plan->objects.at[step->object].kind == OBJECT_START;
    bool is_lifetime = actor->index == CTA_LIFETIME;
    bool completes = step->kind == DO_BAR_ARRIVE && (starts || actor->index + 1 == plan->skeleton->warps_per_cta);
    step->marks = MARK_BUILT_IN | (completes ? MARK_COMPLETES : 0);
    uint64_t comes_second = starts != is_lifetime;
    return (Placed){step, starts ? 0 : (uint32_t)plan->graph->edges.count - 1, comes_second << 32 | number};
}

static Placed place_step(const Plan *plan, PlanStep *step, uint32_t time, uint32_t number) {
    const OpNote *note = &plan->graph->notes.at[step->op->time];
    if (step->kind >= DO_INIT) step->marks = (note->completes ? MARK_COMPLETES : 0) | (note->passes ? MARK_PASSES : 0);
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
                     step->op ? place_step(plan, step, time, number) : place_built_in(plan, step, number));
        }
    }
    VEC_SORT(all, by_place);
    plan->steps = (PlanSteps){NEW_ARRAY(plan->arena, PlanStep, all.count), .capacity = all.count};
    for (uint32_t index = 0; index < plan->graph->edges.count; index++) {
        const GraphEdge *edge = &plan->graph->edges.at[index];
        uint32_t first = (uint32_t)plan->steps.count;
        while (plan->steps.count < all.count && all.at[plan->steps.count].edge == index)
            VEC_PUSH(plan->arena, plan->steps, *all.at[plan->steps.count].step);
        VEC_PUSH(plan->arena, plan->edges, (PlanEdge){edge->from, edge->to, first, (uint32_t)plan->steps.count});
    }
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
    while (plan->edges.at[edge].end_step <= step) edge++;
    return edge;
}

uint32_t *first_steps_ahead(Arena *arena, const Plan *plan) {
    uint32_t nodes = VEC_LAST(plan->edges).to + 1;
    uint32_t *first = NEW_ARRAY(arena, uint32_t, nodes);
    for (uint32_t node = 0; node < nodes; node++) first[node] = (uint32_t)plan->steps.count;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t index = plan->edges.count; index--;) {
            const PlanEdge *edge = &plan->edges.at[index];
            uint32_t reached = MIN(edge->first_step, first[edge->to]);
            has_changed |= reached < first[edge->from];
            first[edge->from] = MIN(first[edge->from], reached);
        }
    }
    return first;
}

/* All that decides what becomes of a watch of the class. Returns false if it may matter which access is watched: a read
 * may be used after a later one, a copy's signal vouches for no other, and a rival may know that only the earlier has
 * happened. */
static bool add_fate(Arena *arena, const Plan *plan, const Class *class, Indexes *key) {
    const Traits *traits = &class->traits;
    const uint32_t own[] = {traits->actor, traits->lanes, traits->flags, traits->event,
                            traits->unit,  traits->space, class->place};
    for (size_t index = 0; index < LENGTH(own); index++) VEC_PUSH(arena, *key, own[index]);
    for (uint32_t index = class->first_conflict; index < class->conflicts_end; index++) {
        const Conflict *conflict = &plan->conflicts.at[index];
        for (const Demand *demand = plan->rules.at[conflict->rule].demands; demand->knowledge; demand++)
            if (demand->knowledge & ONLY_IF_HAPPENED) return false;
        VEC_PUSH(arena, *key, conflict->later);
        VEC_PUSH(arena, *key, conflict->rule << 2 | conflict->same_lane << 1 | conflict->within);
    }
    return !traits->is_pending && traits->unit != UNIT_COPY && traits->unit != UNIT_ST_ASYNC;
}

uint32_t *kin_of_classes(Arena *arena, const Plan *plan) {
    uint32_t *kin = NEW_ARRAY(arena, uint32_t, plan->classes.count);
    Map firsts = {0};
    Indexes key = {0};
    for (uint32_t index = 0; index < plan->classes.count; index++) {
        key.count = 0;
        kin[index] = index;
        if (!add_fate(arena, plan, &plan->classes.at[index], &key)) continue;
        uint32_t *first = map_slot(arena, &firsts, key.at, key.count * sizeof *key.at);
        if (!*first) *first = index + 1;
        kin[index] = *first - 1;
    }
    return kin;
}
