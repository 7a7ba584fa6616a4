/* Producer-consumer rings: the pipelines of GEMMs, with each way to fill a stage and each way to drain one. */
#include "tests/random_draft.h"

typedef enum { BY_BULK_LOAD, BY_CP_ASYNC, BY_STORES, FILLINGS } Filling;

/* Stage s is tile s. Its "full" mbarrier is number s, and its "empty" one follows the full ones. */
typedef struct {
    int stages, rounds;
    Filling filling;
    bool waits_when_fresh; /* the producer waits for "empty" in the first lap too */
} Ring;

static int stage_of(const Ring *ring, int round) { return round % ring->stages; }
static int empty_of(const Ring *ring, int round) { return ring->stages + stage_of(ring, round); }
static int parity_of(const Ring *ring, int round) { return round / ring->stages & 1; }
static bool waits_for_empty(const Ring *ring, int round) { return round >= ring->stages || ring->waits_when_fresh; }

static Ring some_ring(Draft *draft, int most_stages, Filling filling) {
    Ring ring = {.stages = 1 + below(draft, most_stages), .filling = filling};
    ring.rounds = ring.stages + 1 + below(draft, most_stages);
    ring.waits_when_fresh = one_in(draft, 2);
    return ring;
}

static void expect_arrivals(Draft *draft, const Ring *ring, int fills, int frees) {
    for (int stage = 0; stage < ring->stages; stage++) {
        draft->expected[stage] = fills;
        draft->expected[empty_of(ring, stage)] = frees;
    }
}

static int fills_of(Draft *draft, Filling filling) {
    if (filling == BY_STORES) return some_arrivals(draft);
    return filling == BY_BULK_LOAD ? 1 : 32;
}

/* One round of a producer whose consumers are in its own CTA. */
static void produce(Draft *draft, const Ring *ring, Party producer, int round, bool feeds_mma) {
    int stage = stage_of(ring, round), empty = empty_of(ring, round), parity = !parity_of(ring, round);
    if (ring->filling == BY_BULK_LOAD) {
        if (waits_for_empty(ring, round)) ADD(producer, ACT_WAIT, LEADER, .object = empty, .amount = parity);
        return add_bulk_load(draft, producer, stage, stage);
    }
    if (waits_for_empty(ring, round)) add_acquire(draft, producer, empty, parity, WITHIN_CTA);
    if (ring->filling == BY_CP_ASYNC) {
        ADD(producer, ACT_CP_ASYNC, WHOLE_WARP, .object = stage);
        ADD(producer, ACT_CP_ARRIVE, WHOLE_WARP, .object = stage);
        return;
    }
    ADD(producer, ACT_WRITE, WHOLE_WARP, .object = stage);
    if (feeds_mma) ADD(producer, ACT_PROXY_FENCE, WHOLE_WARP);
    add_release(draft, producer, stage, draft->expected[stage], AT_HOME, WITHIN_CTA);
}

static void consume(Draft *draft, const Ring *ring, Party consumer, int round, int frees) {
    int stage = stage_of(ring, round);
    add_acquire(draft, consumer, stage, parity_of(ring, round), WITHIN_CTA);
    if (one_in(draft, 6))
        add_bulk_store(draft, consumer, stage);
    else if (!one_in(draft, 5))
        add_act(draft, consumer, some_read(draft, stage));
    if (frees == 32) ADD(consumer, ACT_SYNC_WARP, WHOLE_WARP);
    add_release(draft, consumer, empty_of(ring, round), frees, AT_HOME, WITHIN_CTA);
}

/* One warp fills the stages and the others drain them. An onlooker waits too, but frees nothing. */
void draw_ring(Draft *draft) {
    int warps = ONE_OF(draft, 2, 2, 2, 3, 3, 4);
    shape_replicas(draft, 1, warps);
    Ring ring = some_ring(draft, warps == 4 ? 1 : 2, below(draft, FILLINGS));
    int producer = below(draft, warps), frees = some_arrivals(draft);
    int onlooker = warps > 2 && one_in(draft, 3) ? (producer + 1) % warps : -1;
    if (onlooker >= 0) draft->protocol.correct_by_construction = false;
    expect_arrivals(draft, &ring, fills_of(draft, ring.filling), frees * (warps - 1 - (onlooker >= 0)));
    for (int round = 0; round < ring.rounds; round++) {
        produce(draft, &ring, one_warp(draft, 0, producer), round, false);
        for (int warp = 0; warp < warps; warp++) {
            Party party = one_warp(draft, 0, warp);
            if (warp != producer && warp != onlooker) consume(draft, &ring, party, round, frees);
            if (warp == onlooker && !one_in(draft, 3))
                ADD(party, ACT_WAIT, WHOLE_WARP, .object = stage_of(&ring, round), .amount = parity_of(&ring, round));
        }
    }
    insert_prologue(draft);
}

/* CUTLASS leaves remote arrivals and their waits at CTA scope. */
static Distance scope_for_freeing(Draft *draft) {
    return draft->protocol.assumed.remote_arrive_scope && one_in(draft, 2) ? WITHIN_CTA : WITHIN_CLUSTER;
}

/* Rank 0 fills stages in rank 1, with stores or copies, or in both ranks with a multicast. */
void draw_cluster_ring(Draft *draft) {
    Ring ring = some_ring(draft, ONE_OF(draft, 1, 1, 2), ONE_OF(draft, BY_BULK_LOAD, BY_BULK_LOAD, BY_STORES));
    bool copies = ring.filling == BY_BULK_LOAD, multicasts = copies && one_in(draft, 2);
    shape_replicas(draft, 2, multicasts ? 2 : 1);
    Party producer = one_warp(draft, 0, 0), far = one_warp(draft, 1, 0), near = one_warp(draft, 0, 1);
    Distance freeing = scope_for_freeing(draft), filling = copies ? freeing : WITHIN_CLUSTER;
    int fills = fills_of(draft, ring.filling);
    expect_arrivals(draft, &ring, fills, multicasts ? 2 : 1);
    for (int round = 0; round < ring.rounds; round++) {
        int stage = stage_of(&ring, round), empty = empty_of(&ring, round), parity = parity_of(&ring, round);
        if (waits_for_empty(&ring, round)) add_acquire(draft, producer, empty, !parity, freeing);
        if (copies) {
            ADD(producer, ACT_PROXY_FENCE, LEADER);
            ADD(producer, ACT_BULK_LOAD, LEADER, .object = stage, .amount = stage,
                .where = multicasts ? AT_BOTH : AT_PEER);
        } else {
            ADD(producer, ACT_WRITE, WHOLE_WARP, .object = stage, .where = AT_PEER);
            add_release(draft, producer, stage, fills, AT_PEER, filling);
        }
        for (int rank = !multicasts; rank < 2; rank++) {
            Party consumer = rank ? far : near;
            if (copies) ADD(consumer, ACT_ARRIVE_EXPECT, LEADER, .object = stage, .amount = TILE_BYTES);
            add_acquire(draft, consumer, stage, parity, filling);
            add_act(draft, consumer, some_read(draft, stage));
            add_release(draft, consumer, empty, 1, rank ? AT_PEER : AT_HOME, freeing);
        }
    }
    add_cluster_barrier(draft, everyone(draft));
    insert_prologue(draft);
}

/* Each warp of the warpgroup frees the stage, or one does after a barrier, or one does after its own wait alone. */
static void free_after_wgmma(Draft *draft, Party warpgroup, int empty, bool by_each) {
    Party first = one_warp(draft, 0, 0);
    bool needs_barrier = !by_each && (!draft->protocol.assumed.warpgroup_completion || one_in(draft, 2));
    if (needs_barrier) ADD(warpgroup, ACT_BAR_SYNC, WHOLE_WARP, .object = 1, .amount = WARPGROUP);
    ADD(by_each ? warpgroup : first, ACT_ARRIVE, LEADER, .object = empty, .amount = 1);
}

/* Warp 4 feeds the warpgroup, which may keep one wgmma pending while it starts the next. */
void draw_wgmma(Draft *draft) {
    shape_replicas(draft, 1, WARPGROUP + 1);
    Ring ring = some_ring(draft, 2, below(draft, FILLINGS));
    ring.rounds = ring.stages + 1;
    Party warpgroup = {everyone(draft).ctas, (1U << WARPGROUP) - 1};
    bool by_each = one_in(draft, 2);
    int pending = below(draft, ring.stages);
    expect_arrivals(draft, &ring, fills_of(draft, ring.filling), by_each ? WARPGROUP : 1);
    for (int round = 0; round < ring.rounds; round++) {
        int stage = stage_of(&ring, round);
        produce(draft, &ring, one_warp(draft, 0, WARPGROUP), round, true);
        ADD(warpgroup, ACT_WAIT, WHOLE_WARP, .object = stage, .amount = parity_of(&ring, round));
        ADD(warpgroup, ACT_WGMMA, WHOLE_WARP, .object = stage);
        ADD(warpgroup, ACT_WGMMA_WAIT, WHOLE_WARP, .amount = pending);
        if (round >= pending) free_after_wgmma(draft, warpgroup, empty_of(&ring, round - pending), by_each);
    }
    if (pending) ADD(warpgroup, ACT_WGMMA_WAIT, WHOLE_WARP);
    insert_prologue(draft);
}

static void add_allocation(Draft *draft, Whereabouts where) {
    Party all = everyone(draft), allocator = {all.ctas, 1U << below(draft, draft->protocol.warps)};
    ADD(allocator, ACT_TMEM_ALLOC, WHOLE_WARP, .where = where, .is_fixed = true);
    ADD(all, ACT_BAR_SYNC, WHOLE_WARP, .object = ALLOC_BARRIER, .amount = draft->protocol.warps, .is_fixed = true);
    ADD(all, ACT_TMEM_ADDRESS, WHOLE_WARP, .is_fixed = true);
}

static void add_deallocation(Draft *draft, Whereabouts where) {
    Party all = everyone(draft), freer = {all.ctas, 1U << below(draft, draft->protocol.warps)};
    if (where == AT_BOTH)
        add_cluster_barrier(draft, all);
    else
        ADD(all, ACT_BAR_SYNC, WHOLE_WARP);
    ADD(freer, ACT_TMEM_FREE, WHOLE_WARP, .where = where);
}

/* Reads the accumulator, and now and then stores its next starting value. */
static void add_epilogue(Draft *draft, Party party, int accumulator) {
    ADD(party, ACT_TMEM_LOAD, WHOLE_WARP, .object = accumulator);
    ADD(party, ACT_TMEM_LOAD_WAIT, WHOLE_WARP);
    if (one_in(draft, 2)) return;
    ADD(party, ACT_TMEM_STORE, WHOLE_WARP, .object = accumulator);
    ADD(party, ACT_TMEM_STORE_WAIT, WHOLE_WARP);
}

/* Here the stages are accumulators: one thread fills them with mmas, and the other warps drain them. */
void draw_tcgen05(Draft *draft) {
    int warps = ONE_OF(draft, 2, 2, 3);
    shape_replicas(draft, 1, warps);
    Ring ring = some_ring(draft, 2, BY_STORES);
    ring.rounds = ring.stages + ONE_OF(draft, 0, 1, 1);
    Party issuer = one_warp(draft, 0, below(draft, warps));
    Party epilogue = {issuer.ctas, everyone(draft).warps & ~issuer.warps};
    bool refills_operand = ring.stages == 1 && one_in(draft, 2);
    expect_arrivals(draft, &ring, 1, warps - 1);
    add_allocation(draft, AT_HOME);
    for (int round = 0; round < ring.rounds; round++) {
        int stage = stage_of(&ring, round), empty = empty_of(&ring, round), parity = parity_of(&ring, round);
        if (waits_for_empty(&ring, round)) add_acquire(draft, issuer, empty, !parity, WITHIN_CTA);
        if (refills_operand) {
            ADD(issuer, ACT_WRITE, WHOLE_WARP, .object = 0);
            ADD(issuer, ACT_PROXY_FENCE, WHOLE_WARP);
            ADD(issuer, ACT_SYNC_WARP, WHOLE_WARP);
        }
        for (int mmas = 1 + below(draft, 2); mmas; mmas--) ADD(issuer, ACT_MMA, LEADER, .object = stage, .amount = 0);
        ADD(issuer, ACT_COMMIT, LEADER, .object = stage);
        add_acquire(draft, epilogue, stage, parity, WITHIN_CTA);
        add_epilogue(draft, epilogue, stage);
        ADD(epilogue, ACT_ARRIVE, LEADER, .object = empty, .amount = 1);
    }
    add_deallocation(draft, AT_HOME);
    insert_prologue(draft);
}

/* With cta_group::2, one thread of rank 0 fills the accumulators of both CTAs. */
void draw_tcgen05_pair(Draft *draft) {
    enum { FULL, EMPTY };
    shape_replicas(draft, 2, ONE_OF(draft, 1, 1, 2));
    Party all = everyone(draft), issuer = one_warp(draft, 0, 0);
    int drainer = draft->protocol.warps - 1;
    Party epilogue = {all.ctas, 1U << drainer};
    Distance scope = scope_for_freeing(draft);
    draft->expected[FULL] = 1;
    draft->expected[EMPTY] = 2;
    add_allocation(draft, AT_BOTH);
    if (one_in(draft, 2)) {
        ADD(epilogue, ACT_WRITE, WHOLE_WARP, .object = 0);
        ADD(epilogue, ACT_PROXY_FENCE, WHOLE_WARP);
    }
    add_cluster_barrier(draft, all);
    for (int round = 0, rounds = 1 + below(draft, 2); round < rounds; round++) {
        if (round) add_acquire(draft, issuer, EMPTY, 0, scope);
        ADD(issuer, ACT_MMA, LEADER, .object = 0, .amount = 0, .where = AT_BOTH);
        ADD(issuer, ACT_COMMIT, LEADER, .object = FULL, .where = AT_BOTH);
        add_acquire(draft, epilogue, FULL, round, scope);
        add_epilogue(draft, epilogue, 0);
        for (int rank = 0; round + 1 < rounds && rank < 2; rank++)
            add_release(draft, one_warp(draft, rank, drainer), EMPTY, 1, rank ? AT_PEER : AT_HOME, scope);
    }
    add_deallocation(draft, AT_BOTH);
    insert_prologue(draft);
}
