/* Protocols in which all CTAs run the same code on global memory, at addresses that depend on their index. */
#include "tests/random_draft.h"

/* Global tiles that no spread carries from one array into the next. */
enum { ARRAY_TILES = 2 * MOST_CTAS + 2 };

static const Spread for_each_cta = {1, 1, MOST_CTAS};

static Act global_access(ActKind kind, Sides sides, int tile, Spread spread) {
    return (Act){.kind = kind, .sides = sides, .object = tile, .where = AT_GLOBAL, .spread = spread};
}

static Party warp_of_all(Draft *draft) {
    return (Party){everyone(draft).ctas, 1U << below(draft, draft->protocol.warps)};
}

/* Most give each CTA a tile of its own. In the others, some CTAs meet. */
static Spread some_spread(Draft *draft) {
    int ctas = protocol_ctas(&draft->protocol);
    switch (below(draft, 10)) {
    case 0: return (Spread){0};
    case 1: return (Spread){1, 1, ctas - 1 - below(draft, MIN(2, ctas - 1))};
    case 2: return (Spread){1, 2, MOST_CTAS};
    case 3: return (Spread){2, 1, MOST_CTAS};
    default: return for_each_cta;
    }
}

/* No cluster signals another, so any overlap between two is a race unless both read or both add. */
void draw_grid_tiles(Draft *draft) {
    int clusters = ONE_OF(draft, 2, 3, 4, 4, 5, 6), cluster_size = ONE_OF(draft, 1, 1, 2);
    shape_grid(draft, clusters, cluster_size, 1 + below(draft, 2));
    draft->protocol.correct_by_construction = false;
    Spread spreads[2];
    for (int array = 0; array < 2; array++) spreads[array] = some_spread(draft);
    for (int left = 2 + below(draft, 3); left; left--) {
        int array = below(draft, 2), tile = array * ARRAY_TILES;
        if (one_in(draft, 6)) tile += ONE_OF(draft, 1, 1, protocol_ctas(&draft->protocol) - 1);
        Act access =
            one_in(draft, 2) ? some_read(draft, tile) : global_access(ACT_WRITE, WHOLE_WARP, tile, (Spread){0});
        access.where = AT_GLOBAL;
        access.spread = one_in(draft, 6) ? some_spread(draft) : spreads[array];
        Party party = warp_of_all(draft);
        if (one_in(draft, 4)) party.ctas = 1U << below(draft, protocol_ctas(&draft->protocol));
        add_act(draft, party, one_in(draft, 3) ? with_some_strength(draft, access) : access);
        if (left > 1 && cluster_size > 1 && one_in(draft, 2))
            add_cluster_barrier(draft, everyone(draft));
        else if (left > 1)
            ADD(everyone(draft), ACT_BAR_SYNC, WHOLE_WARP);
    }
}

/* Strong accesses to one tile, with little or nothing to order them. */
void draw_strong_data(Draft *draft) {
    int clusters = ONE_OF(draft, 1, 1, 2, 4), cluster_size = ONE_OF(draft, 1, 1, 2);
    shape_grid(draft, clusters, cluster_size, 1 + below(draft, 2));
    draft->protocol.correct_by_construction = false;
    bool is_global = clusters > 1 || one_in(draft, 2);
    /* Most of the accesses are alike, as only those can do without order. */
    Act usual = with_some_strength(draft, global_access(ACT_WRITE, WHOLE_WARP, 0, (Spread){0}));
    if (one_in(draft, 3))
        usual = (Act){.kind = ACT_ATOMIC, .sides = WHOLE_WARP, .strength = DATA_RELAXED, .scope = WITHIN_GPU};
    if (usual.kind == ACT_WRITE) usual.amount = one_in(draft, 2);
    if (!is_global && usual.strength == DATA_PAST_L1) usual.strength = DATA_VOLATILE;
    if (cluster_size > 1) add_cluster_barrier(draft, everyone(draft));
    for (int left = 2 + below(draft, 2); left; left--) {
        int cta = below(draft, protocol_ctas(&draft->protocol));
        Party party = one_warp(draft, cta, below(draft, draft->protocol.warps));
        Act access = usual;
        if (usual.kind == ACT_ATOMIC && one_in(draft, 4)) {
            access.amount = below(draft, ATOMIC_KINDS);
        } else if (one_in(draft, 4)) {
            access = some_read(draft, 0);
            access.strength = usual.strength;
            access.scope = usual.scope;
        } else if (one_in(draft, 4)) {
            access = with_some_strength(draft, (Act){.kind = ACT_WRITE, .sides = WHOLE_WARP});
        }
        access.where = cta ? AT_PEER : AT_HOME;
        if (is_global) access.where = AT_GLOBAL;
        if (is_global && one_in(draft, 3)) party.ctas = everyone(draft).ctas;
        add_act(draft, party, access);
        if (one_in(draft, 4)) ADD(everyone(draft), ACT_BAR_SYNC, WHOLE_WARP);
    }
    if (cluster_size > 1) add_cluster_barrier(draft, everyone(draft));
}

/* Data that a flag publishes, at one strength or another. */
static void add_data(Draft *draft, Party party, Act access) {
    add_act(draft, party, one_in(draft, 2) ? with_some_strength(draft, access) : access);
}

static Act gpu_flag(ActKind kind, int flag, int amount, Spread spread) {
    Act act = global_access(kind, LEADER, flag, spread);
    act.amount = amount;
    act.scope = WITHIN_GPU;
    return act;
}

/* The CTA's work, then a barrier, then one thread's write. Either that thread releases, or the workers fence first. */
static void publish(Draft *draft, Party workers, Act flag) {
    Party ctas = {workers.ctas, everyone(draft).warps}, signaller = {workers.ctas, 1};
    flag.relaxed = one_in(draft, 3);
    if (flag.relaxed) ADD(workers, ACT_FENCE_SC, WHOLE_WARP, .scope = WITHIN_GPU);
    ADD(ctas, ACT_BAR_SYNC, WHOLE_WARP);
    (flag.relaxed ? add_act : add_flag_release)(draft, signaller, flag);
}

static void await(Draft *draft, unsigned ctas, Act flag) {
    add_flag_acquire(draft, (Party){ctas, 1}, flag);
    ADD(((Party){ctas, everyone(draft).warps}), ACT_BAR_SYNC, WHOLE_WARP);
}

/* Serial split-K: each CTA waits for the one before, and then updates the same tile. */
static void draw_chain(Draft *draft) {
    Party workers = warp_of_all(draft);
    await(draft, workers.ctas & ~1U, gpu_flag(ONE_OF(draft, ACT_FLAG_REACH, ACT_FLAG_MATCH), 0, 1, for_each_cta));
    add_data(draft, workers, global_access(ACT_READ, WHOLE_WARP, 0, (Spread){0}));
    add_data(draft, workers, global_access(ACT_WRITE, WHOLE_WARP, 0, (Spread){0}));
    publish(draft, workers, gpu_flag(ACT_FLAG_SET, 1, 1, for_each_cta));
}

/* Each CTA writes its tile, all meet at a counter, and each reads its neighbour's. */
static void draw_grid_barrier(Draft *draft) {
    Party writers = warp_of_all(draft), readers = warp_of_all(draft);
    add_data(draft, writers, global_access(ACT_WRITE, WHOLE_WARP, 0, for_each_cta));
    publish(draft, writers, gpu_flag(ACT_FLAG_ADD, 0, 0, (Spread){0}));
    await(draft, readers.ctas,
          gpu_flag(ONE_OF(draft, ACT_FLAG_REACH, ACT_FLAG_MATCH), 0, protocol_ctas(&draft->protocol), (Spread){0}));
    add_data(draft, readers, global_access(ACT_READ, WHOLE_WARP, 1, for_each_cta));
}

/* Each CTA writes its tile and counts itself. Whoever then finds that all have done so reads the first tiles. */
static void draw_last_cta(Draft *draft) {
    int ctas = protocol_ctas(&draft->protocol);
    Party writers = warp_of_all(draft), counters = {writers.ctas, 1};
    add_data(draft, writers, global_access(ACT_WRITE, WHOLE_WARP, 0, for_each_cta));
    if (one_in(draft, 2)) {
        Act ticket = gpu_flag(ACT_FLAG_TICKET, 0, ctas - 1, (Spread){0});
        publish(draft, writers, ticket);
        if (draft->protocol.acts[draft->protocol.length - 1].relaxed)
            ADD(counters, ACT_FENCE, LEADER, .scope = WITHIN_GPU);
    } else {
        publish(draft, writers, gpu_flag(ACT_FLAG_ADD, 0, 0, (Spread){0}));
        if (one_in(draft, 2)) counters.ctas = 1U << below(draft, ctas);
        add_flag_acquire(draft, counters, gpu_flag(ACT_FLAG_TEST, 0, ctas, (Spread){0}));
    }
    for (int tile = 0; tile < 2; tile++) {
        Act read = global_access(ONE_OF(draft, ACT_READ, ACT_READ_SECOND), LEADER, tile, (Spread){0});
        read.guard = IF_PASSED;
        add_data(draft, counters, read);
    }
}

static Party leaders(const Draft *draft) { return (Party){everyone(draft).ctas, 1}; }

/* Two rounds of a barrier on one counter. Between them each CTA reads the tile that its neighbour then writes again. */
static void draw_two_rounds(Draft *draft) {
    Party all = leaders(draft);
    for (int round = 1; round <= 2; round++) {
        add_act(draft, all, global_access(round == 1 ? ACT_WRITE : ACT_READ, LEADER, round - 1, for_each_cta));
        add_act(draft, all, gpu_flag(ACT_FLAG_ADD, 0, 0, (Spread){0}));
        ActKind spin = ONE_OF(draft, ACT_FLAG_REACH, ACT_FLAG_REACH, ACT_FLAG_MATCH);
        /* A fast CTA's next addition can take the counter past the value that a slow one waits for. */
        if (round == 1 && spin == ACT_FLAG_MATCH) draft->protocol.correct_by_construction = false;
        add_act(draft, all, gpu_flag(spin, 0, round * protocol_ctas(&draft->protocol), (Spread){0}));
    }
    add_act(draft, all, global_access(ACT_WRITE, LEADER, 0, for_each_cta));
}

/* All count themselves, and one CTA then sets the flag that lets them go on. It is the first, or the last to come. */
static void draw_hub(Draft *draft) {
    int ctas = protocol_ctas(&draft->protocol);
    Party all = leaders(draft), hub = {1, 1};
    Act go = gpu_flag(ACT_FLAG_SET, 1, 1, (Spread){0});
    add_act(draft, all, global_access(ACT_WRITE, LEADER, 0, for_each_cta));
    if (one_in(draft, 2)) {
        add_flag_release(draft, all, gpu_flag(ACT_FLAG_ADD, 0, 0, (Spread){0}));
        add_flag_acquire(draft, hub, gpu_flag(ONE_OF(draft, ACT_FLAG_REACH, ACT_FLAG_MATCH), 0, ctas, (Spread){0}));
    } else {
        add_act(draft, all, gpu_flag(ACT_FLAG_TICKET, 0, ctas - 1, (Spread){0}));
        hub = all;
        go.guard = IF_PASSED;
    }
    add_act(draft, hub, go);
    add_act(draft, all, gpu_flag(ACT_FLAG_MATCH, 1, 1, (Spread){0}));
    add_act(draft, all, global_access(ACT_READ, LEADER, 1, for_each_cta));
}

void draw_grid_flags(Draft *draft) {
    static void (*const ways[])(Draft *) = {draw_chain,    draw_grid_barrier, draw_last_cta,
                                            draw_last_cta, draw_two_rounds,   draw_hub};
    int way = below(draft, G_N_ELEMENTS(ways)), ctas = way == 0 ? 2 + below(draft, 4) : ONE_OF(draft, 2, 3, 3, 4);
    bool is_long = ways[way] == draw_two_rounds || ways[way] == draw_hub;
    if (is_long) ctas = MIN(ctas, 3);
    /* The oracle has room for no more. */
    bool has_one_warp = way && ctas > (is_long ? 2 : 3);
    int cluster_size = ctas % 2 == 0 && one_in(draft, 4) ? 2 : 1;
    shape_grid(draft, ctas / cluster_size, cluster_size, has_one_warp ? 1 : 1 + below(draft, 2));
    ways[way](draft);
}

static Party one_leader(Draft *draft) { return one_warp(draft, below(draft, protocol_ctas(&draft->protocol)), 0); }

static void add_relaxed(Draft *draft, Party party, Act flag) {
    flag.relaxed = true;
    add_act(draft, party, flag);
}

/* Each CTA publishes two statuses, and between them waits for one of its neighbour's. No status orders any data. */
void draw_look_back(Draft *draft) {
    shape_grid(draft, ONE_OF(draft, 3, 4, 4, 4), 1, 1);
    draft->protocol.correct_by_construction = false;
    Party all = leaders(draft), waiters = {all.ctas & ~1U, 1};
    Act wait = gpu_flag(one_in(draft, 4) ? ACT_FLAG_MATCH : ACT_FLAG_REACH, 0, 1 + below(draft, 2), for_each_cta);
    if (one_in(draft, 6)) {
        wait.object = 2;
        waiters.ctas = all.ctas >> 1;
    }
    add_data(draft, all, global_access(ACT_WRITE, LEADER, 1, for_each_cta));
    add_relaxed(draft, all, gpu_flag(ACT_FLAG_SET, 1, 1, for_each_cta));
    add_relaxed(draft, waiters, wait);
    add_relaxed(draft, all, gpu_flag(ACT_FLAG_SET, 1, 2, for_each_cta));
    /* Some CTA spoils its own status or a neighbour's. */
    if (one_in(draft, 3))
        add_relaxed(draft, one_leader(draft),
                    gpu_flag(ONE_OF(draft, ACT_FLAG_SET, ACT_FLAG_SET, ACT_FLAG_ADD), below(draft, 3), below(draft, 3),
                             for_each_cta));
    add_data(draft, one_leader(draft), global_access(ACT_READ, LEADER, !one_in(draft, 4), for_each_cta));
}

/* Enough CTAs draw a ticket for some not to be tried as the last. One of them may differ, as the last or before. */
void draw_lasts(Draft *draft) {
    int ctas = ONE_OF(draft, 4, 5, 5);
    shape_grid(draft, ctas, 1, 1);
    draft->protocol.correct_by_construction = false;
    Party all = leaders(draft), odd = one_leader(draft), rest = {all.ctas & ~odd.ctas, 1};
    Act ticket = gpu_flag(ACT_FLAG_TICKET, 0, ctas - 1, (Spread){0});
    add_act(draft, one_in(draft, 2) ? all : one_leader(draft), global_access(ACT_WRITE, LEADER, 0, for_each_cta));
    add_act(draft, rest, ticket);
    (one_in(draft, 3) ? add_relaxed : add_act)(draft, odd, ticket);
    Act finish = global_access(ONE_OF(draft, ACT_READ, ACT_WRITE), LEADER, below(draft, 3), some_spread(draft));
    finish.guard = IF_PASSED;
    add_act(draft, all, finish);
    finish.object = below(draft, 3);
    if (one_in(draft, 3)) add_act(draft, one_leader(draft), finish);
    if (one_in(draft, 2))
        add_act(draft, one_leader(draft),
                global_access(ONE_OF(draft, ACT_READ, ACT_WRITE), LEADER, below(draft, ctas + 2), (Spread){0}));
}
