/* The steps that read and write flags. A flag is a word of memory whose value steers some warp; a step on it passes on
 * what its lanes know [PTX ISA, Release and Acquire Patterns]. */
#include "analysis/builder.h"

/* The grid's barrier is a barrier here. As a flag it would have a scenario for each order of arrivals, and all of them
 * alike. */
static void add_grid_barrier(Builder *b, const Op *op) {
    Plan *plan = b->plan;
    bool arrives = op->mode != MODE_READ;
    size_t ctas = plan->options.whole ? plan->ctas.count : plan->skeleton->ctas.count;
    uint32_t barrier =
        plan_object(plan, (Object){.kind = OBJECT_BARRIER, .cta = plan->ctas.at[0], .address = GRID_BARRIER});
    add_step(b, op,
             (PlanStep){.kind = arrives ? DO_BAR_ARRIVE : DO_BAR_WAIT,
                        .object = (int32_t)barrier,
                        .order = arrives ? ORDER_RELEASE : ORDER_ACQUIRE,
                        .scope = SCOPE_CLUSTER,
                        .amount = arrives ? (int32_t)ctas : 0});
}

static void add_flag_cell(Builder *b, const Op *op, uint64_t address) {
    const Skeleton *skeleton = b->plan->skeleton;
    uint32_t writer = map_get(&b->plan->flag_uses.writers, KEY(op->space, op->cta, address));
    /* What nobody writes tells nothing, unless a spin on it never ends. */
    if (!writer && !(op->flags & IS_STUCK) && !op->flag.awaited) return;
    b->plan->relied_on |= UINT64_C(1) << ASSUME_FLAGS_IN_ONE_ORDER;
    bool waits = op->flags & IS_SPINNING && op->mode == MODE_READ;
    bool is_written_elsewhere = writer && writer - 1 != b->cta / skeleton->cluster_size;
    if (waits && is_written_elsewhere && !skeleton->cooperative)
        add_fault(b, op, KIND_DEADLOCK, ASSUME_CTA_LAUNCH_ORDER,
                  arena_printf(b->plan->arena,
                               "a CTA waits for another without a cooperative launch, which ends only if CTAs start in "
                               "index order with room for %u at once",
                               skeleton->resident_clusters * skeleton->cluster_size),
                  NULL);
    uint32_t flag = plan_object(b->plan, (Object){.kind = OBJECT_FLAG,
                                                  .space = op->space,
                                                  .cta = op->space == SPACE_GLOBAL ? b->plan->ctas.at[0] : op->cta,
                                                  .address = address});
    PlanStep step = {.kind = DO_FLAG, .object = (int32_t)flag, .order = op->order, .scope = op->scope};
    if (op->mode == MODE_READ || (op->mode == MODE_UPDATE && !(op->flags & IS_COMMUTING))) step.flags |= STEP_READS;
    if (op->mode != MODE_READ) step.flags |= STEP_WRITES;
    if (op->flags & IS_STUCK) step.flags |= STEP_STUCK;
    /* Until the undisturbed run has numbered the writes, `amount` is how many it awaits. They are its first byte's. */
    if (waits && address == op->address && !b->plan->options.whole) step.amount = op->flag.awaited;
    add_step(b, op, step);
}

/* Accesses of different widths cut a flag into cells, each of which is an object with a history of its own. */
void add_flag(Builder *b, const Op *op) {
    assert(op->kind == OP_FLAG);
    if (op->flags & IS_GRID_BARRIER) return add_grid_barrier(b, op);
    for (uint64_t address = op->address; address < op->address + (uint64_t)op->flag.bytes; address++)
        if (map_get(&b->plan->flag_uses.edges, KEY(op->space, op->cta, address))) add_flag_cell(b, op, address);
}

bool spans_cells(const Plan *plan, const PlanStep *step) {
    bool has_next = step + 1 < plan->steps.at + plan->steps.count && step[1].kind == DO_FLAG && step[1].op == step->op;
    return has_next || plan->objects.at[step->object].address != step->op->address;
}

void note_flag(Plan *plan, const Actor *actor, const Op *op) {
    uint64_t end = op->address + (uint64_t)op->flag.bytes;
    *map_slot(plan->arena, &plan->flag_uses.sites, KEY(op->site)) = 1;
    *map_slot(plan->arena, &plan->flag_uses.edges, KEY(op->space, op->cta, op->address)) = 1;
    *map_slot(plan->arena, &plan->flag_uses.edges, KEY(op->space, op->cta, end)) = 1;
    if (op->mode == MODE_READ) return;
    uint32_t cluster = plan->ctas.at[actor->cta] / plan->skeleton->cluster_size;
    for (uint64_t address = op->address; address < end; address++)
        *map_slot(plan->arena, &plan->flag_uses.writers, KEY(op->space, op->cta, address)) = cluster + 1;
}
