/* Runs the ops as the hardware would if nothing were ever late. It takes the same turns as extraction, so that it
 * mostly finds the order that extraction found:
 *
 *   - the warps run one after the other, each until it blocks, and a signal lands at once;
 *   - when none can move, the next cluster starts;
 *   - lanes run on past the blocked lanes of their warp only when nothing else could help them on. */
#include "skeleton/order.h"

#include "skeleton/mbarrier.h"
#include <assert.h>
#include <glib.h>

enum { BARRIER_IDS = CLUSTER_BARRIER + 1 };

/* A named barrier, or the cluster's. */
typedef struct {
    uint32_t round;
    uint32_t arrivals;
    uint32_t expected; /* in warps; 0 for all that have not exited */
} Barrier;

typedef struct {
    Mbarrier counters;
    bool is_live;
} MbarrierState;

typedef struct {
    Barrier barriers[BARRIER_IDS]; /* the cluster's is in its first CTA */
    uint32_t warps_alive;
    int64_t free_registers;
    bool holds_column[TMEM_COLUMNS];
} CtaState;

typedef struct {
    Warp *warp;
    CtaState *cta;
    size_t next;                  /* the first op that has not run */
    bool *has_run;                /* by op */
    size_t lane_next[WARP_SIZE];  /* no op of the lane before this is left to run */
    uint32_t joined[BARRIER_IDS]; /* 1 + the round of its last arrival */
    bool has_exited;
} WarpState;

typedef struct {
    Arena *arena;
    CtaState *ctas;
    VEC(WarpState) warps;
    Map mbarrier_index; /* from a CTA and an address to 1 + the index in `mbarriers` */
    VEC(MbarrierState) mbarriers;
    bool was_refused; /* by `may_run`, at some time */
} Cluster;

typedef struct {
    Skeleton *skeleton;
    OrderHooks hooks;
    Arena *arena;
    uint32_t clock;
    size_t next_cta;
    VEC(Cluster *) running;
    VEC(Op *) blocked; /* for good */
} Ordering;

/* ---- Named barriers and the cluster barrier [PTX ISA, bar and barrier.cluster] ---- */

static Barrier *barrier_of(Cluster *cluster, const WarpState *warp, uint64_t id) {
    assert(id < BARRIER_IDS);
    return &(id == CLUSTER_BARRIER ? cluster->ctas : warp->cta)->barriers[id];
}

static void complete_if_full(const Ordering *ordering, Cluster *cluster, const WarpState *warp, uint64_t id) {
    Barrier *barrier = barrier_of(cluster, warp, id);
    uint32_t alive = id == CLUSTER_BARRIER ? 0 : warp->cta->warps_alive;
    for (uint32_t rank = 0; id == CLUSTER_BARRIER && rank < ordering->skeleton->cluster_size; rank++)
        alive += cluster->ctas[rank].warps_alive;
    if (barrier->arrivals && barrier->arrivals >= (barrier->expected ? barrier->expected : alive))
        *barrier = (Barrier){.round = barrier->round + 1};
}

static void arrive_at_barrier(const Ordering *ordering, Cluster *cluster, WarpState *warp, const Op *op) {
    Barrier *barrier = barrier_of(cluster, warp, op->address);
    if (!barrier->arrivals) barrier->expected = ((uint32_t)op->bar.threads + WARP_SIZE - 1) / WARP_SIZE;
    barrier->arrivals++;
    warp->joined[op->address] = barrier->round + 1;
    complete_if_full(ordering, cluster, warp, op->address);
}

/* A barrier for all warps no longer counts this one, neither as expected nor as arrived. */
static void exit_warp(const Ordering *ordering, Cluster *cluster, WarpState *warp) {
    warp->has_exited = true;
    warp->cta->warps_alive--;
    for (uint64_t id = 0; id < BARRIER_IDS; id++) {
        Barrier *barrier = barrier_of(cluster, warp, id);
        if (!barrier->expected && warp->joined[id] == barrier->round + 1) barrier->arrivals--;
        complete_if_full(ordering, cluster, warp, id);
    }
}

/* ---- One op ---- */

static MbarrierState *mbarrier_of(Cluster *cluster, const Op *op) {
    uint32_t *slot = map_slot(cluster->arena, &cluster->mbarrier_index, KEY(op->cta, op->address));
    if (!*slot) {
        VEC_PUSH(cluster->arena, cluster->mbarriers, (MbarrierState){0});
        *slot = (uint32_t)cluster->mbarriers.count;
    }
    return &cluster->mbarriers.at[*slot - 1];
}

static bool *columns_of(const WarpState *warp, const Op *op) {
    assert(op->tmem.columns >= 0 && op->address + (uint64_t)op->tmem.columns <= TMEM_COLUMNS);
    return &warp->cta->holds_column[op->address];
}

static bool can_run(Cluster *cluster, const WarpState *warp, const Op *op) {
    switch (op->kind) {
    case OP_BAR_WAIT: return barrier_of(cluster, warp, op->address)->round >= MAX(warp->joined[op->address], 1);
    case OP_WAIT: {
        const MbarrierState *barrier = mbarrier_of(cluster, op);
        return barrier->is_live && mbarrier_passes(&barrier->counters, op->wait.parity);
    }
    case OP_ARRIVE:
    case OP_SIGNAL:
    case OP_PROBE:
    case OP_PEEK:
    case OP_INVAL: return mbarrier_of(cluster, op)->is_live;
    case OP_TMEM_ALLOC: return !(op->flags & IS_STUCK) && !memchr(columns_of(warp, op), true, (size_t)op->tmem.columns);
    case OP_REGISTERS: return op->registers.taken <= warp->cta->free_registers;
    case OP_FLAG: return !(op->flags & IS_STUCK);
    default: return true;
    }
}

static void give_time(Ordering *ordering, Op *op) {
    op->time = ++ordering->clock;
    if (op->kind == OP_SIGNAL) op->arrival.landed = ++ordering->clock;
}

static void take_effect(const Ordering *ordering, Cluster *cluster, WarpState *warp, const Op *op) {
    switch (op->kind) {
    case OP_BAR_ARRIVE: arrive_at_barrier(ordering, cluster, warp, op); break;
    case OP_INIT: *mbarrier_of(cluster, op) = (MbarrierState){mbarrier_new(op->init.arrivals), true}; break;
    case OP_INVAL: mbarrier_of(cluster, op)->is_live = false; break;
    case OP_ARRIVE:
    case OP_SIGNAL: mbarrier_arrive_with(&mbarrier_of(cluster, op)->counters, op); break;
    case OP_TMEM_ALLOC:
    case OP_TMEM_FREE: memset(columns_of(warp, op), op->kind == OP_TMEM_ALLOC, (size_t)op->tmem.columns); break;
    case OP_REGISTERS: warp->cta->free_registers -= op->registers.taken; break;
    default: break;
    }
}

static bool try_op(Ordering *ordering, Cluster *cluster, WarpState *warp, size_t index) {
    Op *op = &warp->warp->ops.at[index];
    if (!can_run(cluster, warp, op)) return false;
    const OrderHooks *hooks = &ordering->hooks;
    if (hooks->may_run && !hooks->may_run(hooks->data, op)) {
        cluster->was_refused = true;
        return false;
    }
    give_time(ordering, op);
    take_effect(ordering, cluster, warp, op);
    warp->has_run[index] = true;
    while (warp->next < warp->warp->ops.count && warp->has_run[warp->next]) warp->next++;
    if (hooks->did_run) hooks->did_run(hooks->data, op);
    return true;
}

/* ---- One warp's turn. Each kind returns whether the warp moved. ---- */

typedef bool Turn(Ordering *ordering, Cluster *cluster, WarpState *warp);

static bool run_in_order(Ordering *ordering, Cluster *cluster, WarpState *warp) {
    size_t count = warp->warp->ops.count;
    size_t first = warp->next;
    while (warp->next < count && try_op(ordering, cluster, warp, warp->next)) continue;
    /* What a warp does after a stop is not known, so the others must go on waiting for it. */
    bool has_stopped = count && VEC_LAST(warp->warp->ops).kind == OP_STOP;
    if (warp->next < count || has_stopped) return warp->next != first;
    exit_warp(ordering, cluster, warp);
    return true;
}

static size_t next_op_of_lane(WarpState *warp, unsigned lane) {
    size_t *next = &warp->lane_next[lane];
    const Op *ops = warp->warp->ops.at;
    *next = MAX(*next, warp->next);
    while (*next < warp->warp->ops.count && (warp->has_run[*next] || !(ops[*next].lanes & LANE_BIT(lane)))) ++*next;
    return *next;
}

/* The first op from this index on that is next for all its lanes, or the count. */
static size_t next_ready_op(WarpState *warp, size_t from) {
    size_t best = warp->warp->ops.count;
    Lanes lanes_at[WARP_SIZE] = {0}; /* by the first lane of an op: the lanes for which it is next */
    EACH_LANE (lane, warp->warp->lanes) {
        size_t index = next_op_of_lane(warp, lane);
        if (index < from || index >= best) continue;
        Lanes lanes = warp->warp->ops.at[index].lanes;
        unsigned leader = (unsigned)__builtin_ctz(lanes);
        if (warp->lane_next[leader] == index) lanes_at[leader] |= LANE_BIT(lane);
        if (lanes_at[leader] == lanes) best = index;
    }
    return best;
}

/* It goes only as far as an op that may free the blocked lanes. */
static bool run_past_blocked_lanes(Ordering *ordering, Cluster *cluster, WarpState *warp) {
    bool has_moved = false;
    for (size_t index = warp->next; (index = next_ready_op(warp, index)) < warp->warp->ops.count; index++) {
        if (!try_op(ordering, cluster, warp, index)) continue;
        has_moved = true;
        if (op_is_scheduled(&warp->warp->ops.at[index])) break;
    }
    return has_moved;
}

/* ---- The grid ---- */

static bool has_ops(const Skeleton *skeleton, const Cta *ctas) {
    for (const Cta *cta = ctas; cta < ctas + skeleton->cluster_size; cta++)
        for (uint32_t index = 0; index < skeleton->warps_per_cta; index++)
            if (cta->warps[index].ops.count) return true;
    return false;
}

static bool start_cluster(Ordering *ordering) {
    const Skeleton *skeleton = ordering->skeleton;
    while (ordering->next_cta < skeleton->ctas.count && !has_ops(skeleton, &skeleton->ctas.at[ordering->next_cta]))
        ordering->next_cta += skeleton->cluster_size;
    if (ordering->next_cta == skeleton->ctas.count) return false;
    Arena *arena = arena_new();
    Cluster *cluster = NEW(arena, Cluster);
    cluster->arena = arena;
    cluster->ctas = NEW_ARRAY(arena, CtaState, skeleton->cluster_size);
    for (CtaState *cta = cluster->ctas; cta < cluster->ctas + skeleton->cluster_size; cta++) {
        Warp *warps = skeleton->ctas.at[ordering->next_cta++].warps;
        cta->warps_alive = skeleton->warps_per_cta;
        for (Warp *warp = warps; warp < warps + skeleton->warps_per_cta; warp++)
            VEC_PUSH(arena, cluster->warps, (WarpState){warp, cta, .has_run = NEW_ARRAY(arena, bool, warp->ops.count)});
    }
    VEC_PUSH(ordering->arena, ordering->running, cluster);
    return true;
}

static bool give_turns(Ordering *ordering, Cluster *cluster, Turn *turn) {
    bool has_moved = false;
    VEC_EACH (warp, cluster->warps)
        if (!warp->has_exited) has_moved |= turn(ordering, cluster, warp);
    return has_moved;
}

static bool give_all_turns(Ordering *ordering, Turn *turn) {
    bool has_moved = false;
    VEC_EACH (cluster, ordering->running) has_moved |= give_turns(ordering, *cluster, turn);
    return has_moved;
}

static bool has_exited(const Cluster *cluster) {
    VEC_EACH (warp, cluster->warps)
        if (!warp->has_exited) return false;
    return true;
}

static void retire(Ordering *ordering, Cluster *cluster) {
    VEC_EACH (warp, cluster->warps)
        for (size_t index = warp->next; index < warp->warp->ops.count; index++)
            if (!warp->has_run[index]) VEC_PUSH(ordering->arena, ordering->blocked, &warp->warp->ops.at[index]);
    arena_free(cluster->arena);
}

/* Clusters meet only through the hooks. One that they have never held up can therefore run to its end alone. */
static void retire_lone_clusters(Ordering *ordering) {
    size_t kept = 0;
    VEC_EACH (entry, ordering->running) {
        Cluster *cluster = *entry;
        while (!cluster->was_refused && give_turns(ordering, cluster, run_past_blocked_lanes))
            while (give_turns(ordering, cluster, run_in_order)) continue;
        if (cluster->was_refused && !has_exited(cluster))
            ordering->running.at[kept++] = cluster;
        else
            retire(ordering, cluster);
    }
    ordering->running.count = kept;
}

void skeleton_order(Skeleton *skeleton, OrderHooks hooks) {
    assert(skeleton->ctas.count % skeleton->cluster_size == 0);
    Ordering ordering = {skeleton, hooks, .arena = arena_new()};
    do {
        while (give_all_turns(&ordering, run_in_order)) continue;
        retire_lone_clusters(&ordering);
    } while (start_cluster(&ordering) || give_all_turns(&ordering, run_past_blocked_lanes));
    VEC_EACH (cluster, ordering.running) retire(&ordering, *cluster);
    VEC_EACH (op, ordering.blocked) give_time(&ordering, *op);
    arena_free(ordering.arena);
}
