/* The steps that allocate and free tensor memory. */
#include "analysis/builder.h"

static bool cta_finishes(const Plan *plan, uint32_t cta) {
    VEC_EACH (actor, plan->actors)
        if (plan->ctas.at[actor->cta] == cta && !actor->finishes) return false;
    return true;
}

static unsigned count_alike(const Plan *plan, uint32_t cta, const Op *like) {
    unsigned count = 0;
    VEC_EACH (actor, plan->actors)
        if (plan->ctas.at[actor->cta] == cta)
            VEC_EACH (op, actor->warp->ops)
                count += op->kind == like->kind && op->flags & IS_PAIR &&
                         (op->kind == OP_RELINQUISH || op->tmem.columns == like->tmem.columns);
    return count;
}

static void meet_peer(Builder *b, const Op *op) {
    Plan *plan = b->plan;
    if (!(op->flags & IS_PAIR)) {
        if (plan->has_pairs)
            add_fault(b, op, KIND_TMEM_PAIR_MISMATCH, ASSUME_NOTHING, "a kernel mixes cta_group::1 and cta_group::2",
                      NULL);
        return;
    }
    uint32_t first = b->cta - b->cta % plan->skeleton->cluster_size, peer = first + ((b->cta - first) ^ 1);
    if (op->kind == OP_TMEM_ALLOC) add_lifetime(b, op, EVENT_PAIRING, peer, UNIT_THREAD);
    if (count_alike(plan, b->cta, op) > count_alike(plan, peer, op)) {
        if (cta_finishes(plan, peer))
            add_fault(b, op, KIND_TMEM_PAIR_MISMATCH, ASSUME_NOTHING,
                      "the other CTA of the pair does not match this with the same instruction and count", NULL);
    } else if (plan->pairs_block && count_alike(plan, b->cta, op) == count_alike(plan, peer, op)) {
        uint32_t barrier = plan_object(
            plan, (Object){.kind = OBJECT_BARRIER, .cta = MIN(b->cta, peer), .address = CLUSTER_BARRIER + op->kind});
        add_step(b, op,
                 (PlanStep){.kind = DO_BAR_ARRIVE,
                            .object = (int32_t)barrier,
                            .amount = 2,
                            .scope = SCOPE_CLUSTER,
                            .flags = STEP_BUILT_IN});
        add_step(b, op, (PlanStep){.kind = DO_BAR_WAIT, .object = (int32_t)barrier, .scope = SCOPE_CLUSTER});
    }
}

void add_management(Builder *b, const Op *op) {
    Plan *plan = b->plan;
    meet_peer(b, op);
    if (op->kind == OP_RELINQUISH) return add_lifetime(b, op, EVENT_RELINQUISH, NONE, UNIT_THREAD);
    bool shares_sm = plan->skeleton->ctas_per_sm > 1;
    int32_t pool = (int32_t)plan_object(plan, (Object){.kind = OBJECT_COLUMNS,
                                                       .cta = shares_sm ? plan->ctas.at[0] : b->cta,
                                                       .address = shares_sm ? plan->skeleton->ctas.at[b->cta].sm : 0,
                                                       .capacity = TMEM_COLUMNS});
    uint32_t index = plan_allocation_at(plan, b->cta, op->address, (uint64_t)op->tmem.columns, op->time);
    const Allocation *allocation = index == NONE ? NULL : &plan->allocations.at[index];
    if (op->kind == OP_TMEM_ALLOC) {
        add_step(b, op, (PlanStep){.kind = DO_TAKE, .object = pool, .amount = op->tmem.columns});
        if (op->flags & IS_STUCK || !allocation) return;
        add_lifetime(b, op, EVENT_ALLOC, index, UNIT_THREAD);
        add_fault_if(b, op, FAULT_IF_LEAKED, index,
                     (Fault){.kind = KIND_TMEM_LEAK, .message = "the CTA exits without freeing this allocation"});
    } else if (!allocation || allocation->column != op->address || allocation->count != (uint32_t)op->tmem.columns) {
        if (!plan->survey->is_partial)
            add_fault(b, op, KIND_TMEM_UNALLOCATED, ASSUME_NOTHING,
                      "the columns that are freed are not those of an allocation", allocation ? allocation->op : NULL);
        /* That is the fault, so it is no leak as well. */
        if (allocation) add_step(b, op, (PlanStep){.kind = DO_GIVE, .object = pool, .bytes = (int32_t)index + 1});
    } else {
        add_lifetime(b, op, EVENT_FREE, index, UNIT_THREAD);
        if (allocation->freed_at == op->time)
            add_step(
                b, op,
                (PlanStep){.kind = DO_GIVE, .object = pool, .amount = op->tmem.columns, .bytes = (int32_t)index + 1});
    }
}
