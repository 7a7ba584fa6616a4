/* The steps that allocate and free tensor memory. The columns of an SM are a pool: an alloc blocks until enough are
 * free [PTX ISA, Tensor Memory Allocation]. */
#include "analysis/builder.h"

static bool cta_finishes(const Plan *plan, uint32_t cta) {
    VEC_EACH (actor, plan->actors)
        if (plan->ctas.at[actor->cta] == cta && !actor->finishes) return false;
    return true;
}

/* How often a CTA runs this instruction of a pair, with this number of columns. */
static unsigned count_alike(const Plan *plan, uint32_t cta, const Op *like) {
    unsigned count = 0;
    VEC_EACH (actor, plan->actors)
        if (plan->ctas.at[actor->cta] == cta)
            VEC_EACH (op, actor->warp->ops)
                count += op->kind == like->kind && op->flags & IS_PAIR &&
                         (op->kind == OP_RELINQUISH || op->tmem.columns == like->tmem.columns);
    return count;
}

/* The two CTAs wait for each other, at a barrier for each kind of instruction. It orders no memory. */
static void add_pair_barrier(Builder *b, const Op *op, uint32_t peer) {
    Object barrier = {.kind = OBJECT_BARRIER, .cta = MIN(b->cta, peer), .address = CLUSTER_BARRIER + op->kind};
    int32_t object = (int32_t)plan_object(b->plan, barrier);
    add_step(b, op,
             (PlanStep){
                 .kind = DO_BAR_ARRIVE, .object = object, .amount = 2, .scope = SCOPE_CLUSTER, .flags = STEP_BUILT_IN});
    add_step(b, op, (PlanStep){.kind = DO_BAR_WAIT, .object = object, .scope = SCOPE_CLUSTER});
}

/* The peer's rank differs in the last bit, and it must run the same instruction [PTX ISA, CTA Pair; tcgen05.alloc]. */
static void meet_peer(Builder *b, const Op *op) {
    Plan *plan = b->plan;
    uint32_t rank = b->cta % plan->skeleton->cluster_size;
    uint32_t peer = b->cta - rank + (rank ^ 1);
    if (op->kind == OP_TMEM_ALLOC) add_lifetime(b, op, EVENT_PAIRING, peer, UNIT_THREAD);
    unsigned own_count = count_alike(plan, b->cta, op);
    unsigned peer_count = count_alike(plan, peer, op);
    assert(own_count > 0);
    if (own_count > peer_count && cta_finishes(plan, peer))
        add_fault(b, op, KIND_TMEM_PAIR_MISMATCH, ASSUME_NOTHING,
                  "the other CTA of the pair does not match this with the same instruction and count", NULL);
    if (own_count == peer_count && plan->pairs_block) add_pair_barrier(b, op, peer);
}

static int32_t pool_of_columns(Builder *b) {
    Plan *plan = b->plan;
    Object pool = {.kind = OBJECT_COLUMNS, .cta = b->cta, .capacity = TMEM_COLUMNS};
    if (plan->skeleton->ctas_per_sm > 1) {
        pool.cta = plan->ctas.at[0];
        pool.address = plan->skeleton->ctas.at[b->cta].sm;
    }
    return (int32_t)plan_object(plan, pool);
}

/* `index` is that of the allocation which the op names, or NONE. */
static void add_alloc(Builder *b, const Op *op, uint32_t index) {
    add_step(b, op, (PlanStep){.kind = DO_TAKE, .object = pool_of_columns(b), .amount = op->tmem.columns});
    if (op->flags & IS_STUCK || index == NONE) return;
    add_lifetime(b, op, EVENT_ALLOC, index, UNIT_THREAD);
    add_fault_if(b, op, FAULT_IF_LEAKED, index,
                 (Fault){.kind = KIND_TMEM_LEAK, .message = "the CTA exits without freeing this allocation"});
}

static void add_free(Builder *b, const Op *op, uint32_t index) {
    const Allocation *allocation = index == NONE ? NULL : &b->plan->allocations.at[index];
    PlanStep give = {.kind = DO_GIVE, .object = pool_of_columns(b), .bytes = (int32_t)(index + 1)};
    if (allocation && allocation->column == op->address && allocation->count == (uint32_t)op->tmem.columns) {
        add_lifetime(b, op, EVENT_FREE, index, UNIT_THREAD);
        give.amount = op->tmem.columns;
        if (allocation->freed_at == op->time) add_step(b, op, give);
        return;
    }
    if (!b->plan->survey->is_partial)
        add_fault(b, op, KIND_TMEM_UNALLOCATED, ASSUME_NOTHING,
                  "the columns that are freed are not those of an allocation", allocation ? allocation->op : NULL);
    /* That is the fault, so it is no leak as well. */
    if (allocation) add_step(b, op, give);
}

void add_management(Builder *b, const Op *op) {
    if (op->flags & IS_PAIR)
        meet_peer(b, op);
    else if (b->plan->has_pairs)
        add_fault(b, op, KIND_TMEM_PAIR_MISMATCH, ASSUME_NOTHING, "a kernel mixes cta_group::1 and cta_group::2", NULL);
    if (op->kind == OP_RELINQUISH) return add_lifetime(b, op, EVENT_RELINQUISH, NONE, UNIT_THREAD);
    uint32_t index = plan_allocation_at(b->plan, b->cta, op->address, (uint64_t)op->tmem.columns, op->time);
    if (op->kind == OP_TMEM_ALLOC) return add_alloc(b, op, index);
    assert(op->kind == OP_TMEM_FREE);
    add_free(b, op, index);
}
