#include "tests/random_draft.h"

#include <assert.h>
#include <string.h>

void shape_grid(Draft *draft, int clusters, int cluster_size, int warps) {
    assert(clusters * cluster_size <= MOST_CTAS && cluster_size <= 2 && warps <= MOST_WARPS);
    draft->protocol.clusters = clusters;
    draft->protocol.cluster_size = cluster_size;
    draft->protocol.warps = warps;
}

void shape_replicas(Draft *draft, int cluster_size, int warps) {
    draft->is_replicated = true;
    shape_grid(draft, one_in(draft, 5) ? ONE_OF(draft, 2, 4, 4, 5) : 1, cluster_size, warps);
}

Party everyone(const Draft *draft) {
    return (Party){(1U << protocol_ctas(&draft->protocol)) - 1, (1U << draft->protocol.warps) - 1};
}

Party one_warp(const Draft *draft, int cta, int warp) {
    Party party = {1U << cta, 1U << warp};
    for (int cluster = 1; draft->is_replicated && cluster < draft->protocol.clusters; cluster++)
        party.ctas |= 1U << (cluster * draft->protocol.cluster_size + cta);
    return party;
}

Party whole_cta(const Draft *draft, int cta) { return (Party){one_warp(draft, cta, 0).ctas, everyone(draft).warps}; }

Spread replica_spread(const Draft *draft, int count) {
    return draft->is_replicated ? (Spread){count, draft->protocol.cluster_size, MOST_CTAS} : (Spread){0};
}

void insert_act(Draft *draft, int place, Act act) {
    Protocol *protocol = &draft->protocol;
    if (protocol->length == MOST_ACTS) {
        protocol->correct_by_construction = false;
        return;
    }
    Act *at = &protocol->acts[place];
    memmove(at + 1, at, (size_t)(protocol->length++ - place) * sizeof *at);
    *at = act;
}

void add_act(Draft *draft, Party party, Act act) {
    act.party = party;
    insert_act(draft, draft->protocol.length, act);
}

int some_arrivals(Draft *draft) { return ONE_OF(draft, 1, 1, 2, 32, 32); }

void add_release(Draft *draft, Party party, int mbarrier, int arrivals, Whereabouts where, Distance scope) {
    Sides sides = arrivals == 32 ? WHOLE_WARP : LEADER;
    bool by_fence = one_in(draft, 5);
    if (sides == LEADER) ADD(party, ACT_SYNC_WARP, WHOLE_WARP);
    if (by_fence) ADD(party, ACT_FENCE, sides, .scope = where == AT_PEER ? WITHIN_CLUSTER : scope);
    ADD(party, ACT_ARRIVE, sides, .object = mbarrier, .amount = sides == LEADER ? arrivals : 1, .where = where,
        .scope = scope, .relaxed = by_fence, .peeks = one_in(draft, 8));
}

void add_acquire(Draft *draft, Party party, int mbarrier, int parity, Distance scope) {
    Sides sides = one_in(draft, 4) ? LEADER : WHOLE_WARP;
    bool by_fence = one_in(draft, 6);
    ADD(party, ACT_WAIT, sides, .object = mbarrier, .amount = parity, .scope = scope, .relaxed = by_fence);
    if (by_fence) ADD(party, ACT_FENCE, sides, .scope = draft->protocol.cluster_size > 1 ? WITHIN_CLUSTER : scope);
    if (sides == LEADER) ADD(party, ACT_SYNC_WARP, WHOLE_WARP);
}

static void add_fence(Draft *draft, Party party, Sides sides, Distance scope) {
    ADD(party, scope == WITHIN_GPU && one_in(draft, 3) ? ACT_FENCE_SC : ACT_FENCE, sides, .scope = scope);
}

/* Ordered by its own qualifier, or else relaxed or volatile and in need of a fence. */
static Act with_some_ordering(Draft *draft, Act flag) {
    bool is_atomic = flag.kind == ACT_FLAG_ADD || flag.kind == ACT_FLAG_TICKET;
    flag.where = AT_GLOBAL;
    flag.relaxed = one_in(draft, 3);
    if (flag.relaxed && !is_atomic && flag.scope == WITHIN_GPU && one_in(draft, 2)) flag.strength = DATA_VOLATILE;
    return flag;
}

void add_flag_release(Draft *draft, Party party, Act flag) {
    flag = with_some_ordering(draft, flag);
    if (flag.relaxed) add_fence(draft, party, flag.sides, flag.scope);
    add_act(draft, party, flag);
}

void add_flag_acquire(Draft *draft, Party party, Act flag) {
    flag = with_some_ordering(draft, flag);
    add_act(draft, party, flag);
    if (flag.relaxed) add_fence(draft, party, flag.sides, flag.scope);
}

Act some_read(Draft *draft, int tile) {
    ActKind kind = ONE_OF(draft, ACT_READ, ACT_READ_FIRST, ACT_READ_SECOND);
    return (Act){.kind = kind, .sides = kind == ACT_READ_SECOND ? LEADER : WHOLE_WARP, .object = tile};
}

Act with_some_strength(Draft *draft, Act access) {
    access.strength = ONE_OF(draft, DATA_WEAK, DATA_PAST_L1, DATA_VOLATILE, DATA_VOLATILE, DATA_RELAXED, DATA_RELAXED);
    if (access.strength == DATA_PAST_L1 && access.where != AT_GLOBAL) access.strength = DATA_WEAK;
    if (access.strength != DATA_RELAXED) return access;
    access.scope = ONE_OF(draft, WITHIN_CTA, WITHIN_CLUSTER, WITHIN_GPU, WITHIN_GPU);
    if (access.kind == ACT_WRITE && !one_in(draft, 4)) {
        access.kind = ACT_ATOMIC;
        access.amount = ONE_OF(draft, BY_ADD, BY_ADD, BY_MAX, BY_EXCHANGE);
    }
    return access;
}

/* The bytes are expected before the copy or after it, with the arrival or apart from it. */
void add_bulk_load(Draft *draft, Party party, int tile, int mbarrier) {
    enum { EXPECTED_AFTER, EXPECTED_APART, EXPECTED_BEFORE };
    int style = ONE_OF(draft, EXPECTED_AFTER, EXPECTED_APART, EXPECTED_BEFORE, EXPECTED_BEFORE);
    Act expect = {.kind = style == EXPECTED_APART ? ACT_EXPECT : ACT_ARRIVE_EXPECT,
                  .sides = LEADER,
                  .object = mbarrier,
                  .amount = TILE_BYTES,
                  .relaxed = style == EXPECTED_APART};
    ADD(party, ACT_PROXY_FENCE, LEADER);
    if (style != EXPECTED_AFTER) add_act(draft, party, expect);
    ADD(party, ACT_BULK_LOAD, LEADER, .object = tile, .amount = mbarrier);
    if (style == EXPECTED_AFTER) add_act(draft, party, expect);
    if (style == EXPECTED_APART) ADD(party, ACT_ARRIVE, LEADER, .object = mbarrier, .amount = 1);
}

void add_bulk_store(Draft *draft, Party party, int tile) {
    ADD(party, ACT_PROXY_FENCE, LEADER);
    ADD(party, ACT_BULK_STORE, LEADER, .object = tile);
    ADD(party, ACT_BULK_WAIT, LEADER);
}

void add_cluster_barrier(Draft *draft, Party party) {
    ADD(party, ACT_CLUSTER_ARRIVE, WHOLE_WARP, .scope = WITHIN_CLUSTER);
    ADD(party, ACT_CLUSTER_WAIT, WHOLE_WARP, .scope = WITHIN_CLUSTER);
}

void insert_prologue(Draft *draft) {
    Party all = everyone(draft), initializer = {all.ctas, 1U << below(draft, draft->protocol.warps)};
    Act barrier = {.kind = ACT_BAR_SYNC, .sides = WHOLE_WARP, .party = all};
    if (draft->protocol.cluster_size > 1) {
        barrier.scope = WITHIN_CLUSTER;
        barrier.kind = ACT_CLUSTER_WAIT;
        insert_act(draft, 0, barrier);
        barrier.kind = ACT_CLUSTER_ARRIVE;
    }
    insert_act(draft, 0, barrier);
    for (int mbarrier = 0; mbarrier < MOST_MBARRIERS; mbarrier++) {
        Act init = {.kind = ACT_INIT, .sides = LEADER, .object = mbarrier, .amount = draft->expected[mbarrier]};
        init.party = initializer;
        if (init.amount) insert_act(draft, 0, init);
    }
}
