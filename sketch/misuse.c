/* What is wrong with a warp's ops in any schedule. Extraction finds these in PTX, but an edit of a model can bring them
 * in afresh. models/misuse.pml has the same rules for stock SPIN. */
#include "sketch/reader.h"

#include "skeleton/warps.h"
#include <glib.h>

enum { FEWEST_COLUMNS = 32, BULK_ALIGNMENT = 16 };

/* What a warp has done so far. */
typedef struct {
    const Reader *reader;
    uint32_t index; /* in its CTA */
    Lanes absent;   /* from an instruction that all live lanes must take */
    bool has_arrived_at_cluster;
    int32_t last_columns;
    int32_t wgmma_groups, wgmma_committed, wgmma_done; /* the first counts a group that is still open */
} History;

static Fault mismatch(const char *message) { return (Fault){KIND_BARRIER_MISMATCH, .message = message}; }

static Fault misuse_of_lanes(History *history, const Warp *warp, const Op *op) {
    bool is_back = op->lanes & history->absent;
    history->absent &= ~op->lanes;
    if (is_back) return mismatch("these lanes have skipped a barrier or a wait that their whole warp must take");
    if (NEEDS_ALL_LANES(op->kind, op->unit) && op->lanes != ALL_LANES)
        return mismatch("all 32 lanes of a warp must run this");
    /* Before sm_70 any lane arrives for its warp [PTX ISA, bar, barrier]. */
    if (NEEDS_LIVE_LANES(op->kind, op->unit) && history->reader->skeleton->arch >= 70)
        history->absent |= warp->lanes & ~op->lanes;
    return (Fault){0};
}

static Fault misuse_of_cluster_barrier(History *history, const Op *op) {
    bool arrives = op->kind == OP_BAR_ARRIVE;
    bool is_out_of_turn = arrives == history->has_arrived_at_cluster;
    history->has_arrived_at_cluster = arrives;
    if (!is_out_of_turn) return (Fault){0};
    return mismatch(arrives ? "the warp arrives at the cluster barrier again without having waited"
                            : "the warp waits at the cluster barrier without having arrived");
}

static Fault misuse_of_columns(History *history, const Op *op) {
    int32_t columns = op->tmem.columns;
    if (columns < FEWEST_COLUMNS || columns & (columns - 1))
        return (Fault){KIND_TMEM_UNALLOCATED, .message = "the columns are not a power of two from 32 to 512"};
    if (op->kind != OP_TMEM_ALLOC) return (Fault){0};
    bool grows = history->last_columns && columns > history->last_columns;
    history->last_columns = columns;
    if (!grows) return (Fault){0};
    return (Fault){KIND_TMEM_UNALLOCATED, .message = "a CTA asks for more columns than it did before"};
}

static Fault misuse_of_bytes(const History *history, const Op *access) {
    Reach reach = history->reader->reaches.at[access->access.shape];
    uint64_t start = access->address + (uint64_t)reach.low;
    uint64_t end = access->address + (uint64_t)reach.high;
    if (access->flags & IS_UNCERTAIN) return (Fault){0};
    if (IS_OWN_QUARTER_UNIT(access->unit) && start % TMEM_LANES / WARP_SIZE != history->index % 4)
        return (Fault){KIND_OUT_OF_BOUNDS, .message = "a warp may touch only its own quarter of tensor memory's lanes"};
    if (IS_BULK_UNIT(access->unit) && access->space == SPACE_SHARED && (start | end) % BULK_ALIGNMENT)
        return (Fault){KIND_OUT_OF_BOUNDS, .message = "a bulk copy's address and size must be multiples of 16"};
    return (Fault){0};
}

static Fault misuse_of_wgmma(History *history, const Op *op) {
    if (op->kind == OP_ACCESS) history->wgmma_groups = history->wgmma_committed + 1;
    if (op->kind == OP_GROUP_COMMIT) history->wgmma_groups = ++history->wgmma_committed;
    if (op->kind == OP_GROUP_WAIT)
        history->wgmma_done = MAX(history->wgmma_done, history->wgmma_committed - op->group.pending);
    if (op->kind != OP_USE || history->wgmma_groups - op->group.pending <= history->wgmma_done) return (Fault){0};
    return (Fault){KIND_REGISTER_RACE,
                   .message = "a register is touched before the wait that covers the wgmma which uses it"};
}

/* It has no message if the op is right. */
static Fault misuse_of(History *history, const Warp *warp, const Op *op) {
    Fault of_lanes = misuse_of_lanes(history, warp, op);
    Fault fault = {0};
    if ((op->kind == OP_BAR_ARRIVE || op->kind == OP_BAR_WAIT) && op->address == CLUSTER_BARRIER)
        fault = misuse_of_cluster_barrier(history, op);
    else if (op->kind == OP_TMEM_ALLOC || op->kind == OP_TMEM_FREE)
        fault = misuse_of_columns(history, op);
    else if (op->unit == UNIT_WGMMA)
        fault = misuse_of_wgmma(history, op);
    else if (op->kind == OP_ACCESS)
        fault = misuse_of_bytes(history, op);
    return of_lanes.message ? of_lanes : fault;
}

void add_misuses(Reader *reader, Warp *warp, uint32_t index) {
    History history = {reader, .index = index};
    Warp old = *warp;
    warp->ops = (__typeof__(warp->ops)){0};
    VEC_EACH (op, old.ops) {
        Fault fault = misuse_of(&history, warp, op);
        if (fault.message)
            VEC_PUSH(reader->arena, warp->ops,
                     (Op){OP_FAULT, .lanes = op->lanes, .site = op->site, .time = op->time - 2,
                          .fault.index = skeleton_fault(reader->arena, reader->skeleton, fault)});
        VEC_PUSH(reader->arena, warp->ops, *op);
    }
}
