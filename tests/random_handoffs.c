/* Protocols with no regular shape: tiles that pass from warp to warp, and jumbles of barrier rounds. */
#include "tests/random_draft.h"

typedef struct {
    int cta, warp;
} User;

/* A tile lies in global memory, or in the shared memory of CTA `home`. */
typedef struct {
    int number, home;
    bool is_global, is_strong, is_used;
    User last_user;
} Tile;

static Party party_of(const Draft *draft, User user) { return one_warp(draft, user.cta, user.warp); }

/* One that is new, or else one whose reuse may or may not be safe. */
static int pick_barrier(Draft *draft, int *used, int count) {
    if (*used < count && (!*used || !one_in(draft, 3))) return (*used)++;
    draft->protocol.correct_by_construction = false;
    return below(draft, *used);
}

static Act flag_act(Draft *draft, ActKind kind, Sides sides, int flag, Distance scope) {
    return (Act){.kind = kind,
                 .sides = sides,
                 .object = flag,
                 .amount = draft->flag_values[flag],
                 .spread = replica_spread(draft, CLUSTER_FLAGS),
                 .scope = scope};
}

static void add_flag_write(Draft *draft, Party party, int flag, Distance scope) {
    draft->flag_values[flag]++;
    add_flag_release(draft, party, flag_act(draft, ONE_OF(draft, ACT_FLAG_ADD, ACT_FLAG_SET), LEADER, flag, scope));
}

static void add_flag_spin(Draft *draft, Party party, int flag, Sides sides, Distance scope) {
    add_flag_acquire(draft, party, flag_act(draft, ONE_OF(draft, ACT_FLAG_REACH, ACT_FLAG_MATCH), sides, flag, scope));
}

static void hand_over_by_flag(Draft *draft, User from, User to) {
    int flag = pick_barrier(draft, &draft->flags_used, CLUSTER_FLAGS);
    Distance scope = one_in(draft, 2) ? WITHIN_GPU : protocol_distance(&draft->protocol, from.cta, to.cta);
    Sides sides = one_in(draft, 3) ? WHOLE_WARP : LEADER;
    ADD(party_of(draft, from), ACT_SYNC_WARP, WHOLE_WARP);
    add_flag_write(draft, party_of(draft, from), flag, scope);
    add_flag_spin(draft, party_of(draft, to), flag, sides, scope);
    if (sides == LEADER) ADD(party_of(draft, to), ACT_SYNC_WARP, WHOLE_WARP);
}

static void hand_over_by_mbarrier(Draft *draft, User from, User to) {
    int mbarrier = pick_barrier(draft, &draft->mbarriers_used, MOST_MBARRIERS);
    Distance scope = protocol_distance(&draft->protocol, from.cta, to.cta);
    if (!draft->expected[mbarrier]) draft->expected[mbarrier] = some_arrivals(draft);
    add_release(draft, party_of(draft, from), mbarrier, draft->expected[mbarrier],
                scope == WITHIN_CTA ? AT_HOME : AT_PEER, scope);
    add_acquire(draft, party_of(draft, to), mbarrier, draft->phases[to.cta][mbarrier]++ & 1, scope);
}

static void hand_over_by_named_barrier(Draft *draft, User from, User to) {
    int id = 1 + pick_barrier(draft, &draft->named_used, NAMED_BARRIERS - 1);
    ADD(party_of(draft, from), one_in(draft, 3) ? ACT_BAR_SYNC : ACT_BAR_ARRIVE, WHOLE_WARP, .object = id, .amount = 2);
    ADD(party_of(draft, to), ACT_BAR_SYNC, WHOLE_WARP, .object = id, .amount = 2);
}

static void hand_over(Draft *draft, User from, User to) {
    Distance distance = protocol_distance(&draft->protocol, from.cta, to.cta);
    Party both = {whole_cta(draft, from.cta).ctas | whole_cta(draft, to.cta).ctas, everyone(draft).warps};
    if (distance == WITHIN_CTA && from.warp == to.warp)
        ADD(party_of(draft, to), ACT_SYNC_WARP, WHOLE_WARP);
    else if (distance == WITHIN_GPU || one_in(draft, 4))
        hand_over_by_flag(draft, from, to);
    else if (one_in(draft, 2))
        hand_over_by_mbarrier(draft, from, to);
    else if (distance == WITHIN_CLUSTER)
        add_cluster_barrier(draft, both);
    else if (one_in(draft, 4))
        ADD(both, ACT_BAR_SYNC, WHOLE_WARP);
    else
        hand_over_by_named_barrier(draft, from, to);
}

/* False if it has drawn no copy. */
static bool use_by_copy(Draft *draft, Tile *tile) {
    User *user = &tile->last_user;
    Party party = party_of(draft, *user);
    int way = below(draft, 8);
    if (way == 0 && draft->mbarriers_used < MOST_MBARRIERS) {
        int mbarrier = draft->mbarriers_used++;
        draft->expected[mbarrier] = draft->phases[user->cta][mbarrier] = 1;
        add_bulk_load(draft, party, tile->number, mbarrier);
        user->warp = below(draft, draft->protocol.warps);
        add_acquire(draft, party_of(draft, *user), mbarrier, 0, WITHIN_CTA);
    } else if (way == 1) {
        add_bulk_store(draft, party, tile->number);
        ADD(party, ACT_SYNC_WARP, WHOLE_WARP);
    } else if (way == 2) {
        ADD(party, ACT_CP_ASYNC, WHOLE_WARP, .object = tile->number);
        ADD(party, ACT_CP_WAIT, WHOLE_WARP);
    } else {
        return false;
    }
    return true;
}

static void use_tile(Draft *draft, Tile *tile) {
    bool is_at_home = !tile->is_global && tile->home == tile->last_user.cta;
    if (is_at_home && use_by_copy(draft, tile)) return;
    Act access = some_read(draft, tile->number);
    if (!one_in(draft, 3))
        access = (Act){.kind = ACT_WRITE, .sides = one_in(draft, 3) ? LEADER : WHOLE_WARP, .object = tile->number};
    access.where = is_at_home ? AT_HOME : AT_PEER;
    if (tile->is_global) {
        access.where = AT_GLOBAL;
        access.spread = replica_spread(draft, TILES);
    }
    add_act(draft, party_of(draft, tile->last_user), tile->is_strong ? with_some_strength(draft, access) : access);
}

/* Random warps of the first `ctas` CTAs use random tiles, each after a handoff from the tile's last user. */
static void draw_uses(Draft *draft, int ctas, int uses) {
    Tile tiles[2];
    int count = 1 + below(draft, 2);
    for (int number = 0; number < count; number++) {
        tiles[number] = (Tile){.number = number, .home = below(draft, ctas)};
        tiles[number].is_global = ctas > draft->protocol.cluster_size || one_in(draft, 4);
        tiles[number].is_strong = one_in(draft, 3);
    }
    while (uses--) {
        Tile *tile = &tiles[below(draft, count)];
        User user = {.cta = below(draft, ctas)};
        user.warp = below(draft, draft->protocol.warps);
        if (tile->is_used) hand_over(draft, tile->last_user, user);
        tile->is_used = true;
        tile->last_user = user;
        use_tile(draft, tile);
    }
    if (draft->protocol.cluster_size > 1) add_cluster_barrier(draft, everyone(draft));
    insert_prologue(draft);
}

void draw_handoffs(Draft *draft) {
    shape_replicas(draft, 1, ONE_OF(draft, 2, 2, 3, 3, 3, 4));
    draw_uses(draft, 1, 3 + below(draft, 4));
}

void draw_cluster_handoffs(Draft *draft) {
    shape_replicas(draft, 2, 1 + below(draft, 2));
    draw_uses(draft, 2, 3 + below(draft, 3));
}

void draw_grid_handoffs(Draft *draft) {
    int cluster_size = ONE_OF(draft, 1, 1, 2), clusters = cluster_size == 2 ? 2 : 2 + below(draft, 4);
    shape_grid(draft, clusters, cluster_size, ONE_OF(draft, 1, 1, 2));
    draw_uses(draft, protocol_ctas(&draft->protocol), 2 + below(draft, 3));
}

static Party some_warp(Draft *draft) { return one_warp(draft, 0, below(draft, draft->protocol.warps)); }

static void add_named_round(Draft *draft, int first) {
    int warps = draft->protocol.warps, id = 1 + below(draft, 2), second = (first + 1 + below(draft, warps - 1)) % warps;
    ADD(one_warp(draft, 0, first), one_in(draft, 3) ? ACT_BAR_SYNC : ACT_BAR_ARRIVE, WHOLE_WARP, .object = id,
        .amount = 2);
    ADD(one_warp(draft, 0, second), ACT_BAR_SYNC, WHOLE_WARP, .object = id, .amount = 2);
}

static void add_flag_round(Draft *draft, int first) {
    for (int writer = below(draft, 2); writer >= 0; writer--)
        add_flag_write(draft, one_warp(draft, 0, (first + writer) % draft->protocol.warps), 0, WITHIN_GPU);
    Party reader = some_warp(draft);
    add_flag_spin(draft, reader, 0, LEADER, WITHIN_GPU);
    if (one_in(draft, 3)) ADD(reader, ACT_READ, LEADER);
}

static void add_mbarrier_round(Draft *draft, int first, int tile) {
    int mbarrier = below(draft, 2), arrivals = 0;
    if (!draft->expected[mbarrier]) draft->expected[mbarrier] = 1 + below(draft, 2);
    Party party = one_warp(draft, 0, first);
    if (one_in(draft, 5)) {
        ADD(party, ACT_ARRIVE_EXPECT, LEADER, .object = mbarrier, .amount = TILE_BYTES);
        ADD(some_warp(draft), ACT_BULK_LOAD, LEADER, .object = tile, .amount = mbarrier);
        arrivals++;
    }
    for (; arrivals < draft->expected[mbarrier]; arrivals++)
        ADD(arrivals ? some_warp(draft) : party, ACT_ARRIVE, LEADER, .object = mbarrier, .amount = 1);
    for (int waits = 1 + below(draft, 2); waits; waits--)
        ADD(some_warp(draft), ACT_WAIT, LEADER, .object = mbarrier, .amount = draft->phases[0][mbarrier] & 1);
    draft->phases[0][mbarrier]++;
}

/* Rounds in which random warps arrive and wait. One order of them works, and nothing keeps to that order. */
void draw_jumble(Draft *draft) {
    shape_grid(draft, 1, 1, ONE_OF(draft, 2, 2, 3, 3, 3, 4));
    draft->protocol.correct_by_construction = false;
    for (int rounds = 2 + below(draft, 4); rounds; rounds--) {
        int first = below(draft, draft->protocol.warps), way = below(draft, 10);
        if (one_in(draft, 4)) ADD(one_warp(draft, 0, first), one_in(draft, 2) ? ACT_WRITE : ACT_READ, LEADER);
        if (way < 3)
            add_named_round(draft, first);
        else if (way < 5)
            add_flag_round(draft, first);
        else
            add_mbarrier_round(draft, first, rounds % TILES);
    }
    insert_prologue(draft);
}
