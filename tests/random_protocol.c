/* Draws a ring, a chain of handoffs or a jumble of barrier operations, and then damages half of them. */
#include "tests/random_protocol.h"

#include <glib.h>
#include <string.h>

typedef struct {
    Protocol protocol;
    GRand *random;
    int expected[MOST_MBARRIERS], phases[MOST_MBARRIERS]; /* `expected` is 0 while an mbarrier is unused */
    int flag_values[FLAGS];
    int flags_used, named_used, mbarriers_used;
} Draft;

static int below(Draft *draft, int limit) { return g_rand_int_range(draft->random, 0, limit); }
static bool one_in(Draft *draft, int odds) { return below(draft, odds) == 0; }

static void insert(Draft *draft, int warp, int place, Act act) {
    Protocol *protocol = &draft->protocol;
    if (protocol->length[warp] == MOST_ACTS) {
        protocol->correct_by_construction = false;
        return;
    }
    Act *at = &protocol->acts[warp][place];
    memmove(at + 1, at, (size_t)(protocol->length[warp]++ - place) * sizeof *at);
    *at = act;
}

static Act take_out(Draft *draft, int warp, int place) {
    Act *at = &draft->protocol.acts[warp][place], act = *at;
    memmove(at, at + 1, (size_t)(--draft->protocol.length[warp] - place) * sizeof *at);
    return act;
}

static void add(Draft *draft, int warp, ActKind kind, Sides sides, int object, int amount) {
    insert(draft, warp, draft->protocol.length[warp], (Act){kind, sides, object, amount, false});
}

static void add_relaxed(Draft *draft, int warp, ActKind kind, Sides sides, int object, int amount) {
    insert(draft, warp, draft->protocol.length[warp], (Act){kind, sides, object, amount, true});
}

/* Publishes what the whole warp has done, with `arrivals` arrivals: 32, or a few by lane 0. */
static void add_release(Draft *draft, int warp, int mbarrier, int arrivals) {
    Sides sides = arrivals == 32 ? WHOLE_WARP : LEADER;
    int each = sides == LEADER ? arrivals : 1;
    if (sides == LEADER) add(draft, warp, ACT_SYNC_WARP, WHOLE_WARP, 0, 0);
    if (!one_in(draft, 5)) return add(draft, warp, ACT_ARRIVE, sides, mbarrier, each);
    add(draft, warp, ACT_FENCE, sides, 0, 0);
    add_relaxed(draft, warp, ACT_ARRIVE, sides, mbarrier, each);
}

static void add_acquire(Draft *draft, int warp, int mbarrier, int parity) {
    Sides sides = one_in(draft, 4) ? LEADER : WHOLE_WARP;
    if (one_in(draft, 6)) {
        add_relaxed(draft, warp, ACT_WAIT, sides, mbarrier, parity);
        add(draft, warp, ACT_FENCE, sides, 0, 0);
    } else {
        add(draft, warp, ACT_WAIT, sides, mbarrier, parity);
    }
    if (sides == LEADER) add(draft, warp, ACT_SYNC_WARP, WHOLE_WARP, 0, 0);
}

static void add_read(Draft *draft, int warp, int tile) {
    ActKind kind = ACT_READ + below(draft, 3);
    add(draft, warp, kind, kind == ACT_READ_SECOND ? LEADER : WHOLE_WARP, tile, 0);
}

static void add_bulk_load(Draft *draft, int warp, int tile, int mbarrier) {
    int style = below(draft, 4);
    add(draft, warp, ACT_PROXY_FENCE, LEADER, 0, 0);
    if (style) add(draft, warp, style == 1 ? ACT_EXPECT : ACT_ARRIVE_EXPECT, LEADER, mbarrier, TILE_BYTES);
    add(draft, warp, ACT_BULK_LOAD, LEADER, tile, mbarrier);
    if (style == 0) add(draft, warp, ACT_ARRIVE_EXPECT, LEADER, mbarrier, TILE_BYTES);
    if (style == 1) add(draft, warp, ACT_ARRIVE, LEADER, mbarrier, 1);
}

static void add_bulk_store(Draft *draft, int warp, int tile) {
    add(draft, warp, ACT_PROXY_FENCE, LEADER, 0, 0);
    add(draft, warp, ACT_BULK_STORE, LEADER, tile, 0);
    add(draft, warp, ACT_BULK_WAIT, LEADER, 0, 0);
}

static int some_arrivals(Draft *draft) { return (int[]){1, 1, 2, 32, 32}[below(draft, 5)]; }

/* One warp fills the stages and the others drain them. An onlooker waits too, but frees nothing. */
static void draw_ring(Draft *draft) {
    enum { BY_BULK_LOAD, BY_CP_ASYNC, BY_STORES, FILLINGS };
    int warps = draft->protocol.warps, producer = below(draft, warps), stages = 1 + below(draft, 2);
    int rounds = stages + 1 + below(draft, 2), filling = below(draft, FILLINGS), frees = some_arrivals(draft);
    int onlooker = warps > 2 && one_in(draft, 3) ? (producer + 1) % warps : -1;
    int fills = filling == BY_BULK_LOAD ? 1 : filling == BY_CP_ASYNC ? 32 : some_arrivals(draft);
    bool touches_data = !one_in(draft, 4), waits_when_fresh = one_in(draft, 2);
    draft->protocol.correct_by_construction = onlooker < 0;
    for (int round = 0; round < rounds; round++) {
        int stage = round % stages, full = stage, empty = stages + stage, parity = round / stages & 1;
        draft->expected[full] = fills;
        draft->expected[empty] = frees * (warps - 1 - (onlooker >= 0));
        if (round >= stages || waits_when_fresh) {
            if (filling == BY_BULK_LOAD)
                add(draft, producer, ACT_WAIT, LEADER, empty, !parity);
            else
                add_acquire(draft, producer, empty, !parity);
        }
        if (filling == BY_BULK_LOAD) {
            add_bulk_load(draft, producer, stage, full);
        } else if (filling == BY_CP_ASYNC) {
            add(draft, producer, ACT_CP_ASYNC, WHOLE_WARP, stage, 0);
            add(draft, producer, ACT_CP_ARRIVE, WHOLE_WARP, full, 0);
        } else {
            if (touches_data) add(draft, producer, ACT_WRITE, WHOLE_WARP, stage, 0);
            add_release(draft, producer, full, fills);
        }
        for (int warp = 0; warp < warps; warp++) {
            if (warp == producer) continue;
            if (warp == onlooker) {
                if (!one_in(draft, 3)) add(draft, warp, ACT_WAIT, WHOLE_WARP, full, parity);
                continue;
            }
            add_acquire(draft, warp, full, parity);
            if (touches_data && one_in(draft, 6))
                add_bulk_store(draft, warp, stage);
            else if (touches_data)
                add_read(draft, warp, stage);
            if (touches_data && frees == 32) add(draft, warp, ACT_SYNC_WARP, WHOLE_WARP, 0, 0);
            add_release(draft, warp, empty, frees);
        }
    }
}

static void add_cta_barrier(Draft *draft) {
    for (int warp = 0; warp < draft->protocol.warps; warp++) add(draft, warp, ACT_BAR_SYNC, WHOLE_WARP, 0, 0);
}

/* One that is new, or else one whose reuse may or may not be safe. */
static int pick_barrier(Draft *draft, int *used, int count) {
    if (*used < count && (!*used || !one_in(draft, 3))) return (*used)++;
    draft->protocol.correct_by_construction = false;
    return below(draft, *used);
}

static void add_flag_write(Draft *draft, int warp, int flag) {
    bool relaxed = one_in(draft, 4);
    if (relaxed) add(draft, warp, ACT_FENCE, LEADER, 0, 0);
    (relaxed ? add_relaxed : add)(draft, warp, ACT_FLAG_ADD + below(draft, 2), LEADER, flag,
                                  ++draft->flag_values[flag]);
}

static void add_flag_spin(Draft *draft, int warp, int flag, Sides sides) {
    bool relaxed = one_in(draft, 4);
    (relaxed ? add_relaxed : add)(draft, warp, ACT_FLAG_REACH + below(draft, 2), sides, flag, draft->flag_values[flag]);
    if (relaxed) add(draft, warp, ACT_FENCE, sides, 0, 0);
}

static void hand_over(Draft *draft, int from, int to) {
    int way = below(draft, 11);
    if (from == to) {
        add(draft, to, ACT_SYNC_WARP, WHOLE_WARP, 0, 0);
    } else if (way == 0) {
        add_cta_barrier(draft);
    } else if (way < 4) {
        int id = 1 + pick_barrier(draft, &draft->named_used, NAMED_BARRIERS - 1);
        add(draft, from, way == 1 ? ACT_BAR_SYNC : ACT_BAR_ARRIVE, WHOLE_WARP, id, 2);
        add(draft, to, ACT_BAR_SYNC, WHOLE_WARP, id, 2);
    } else if (way < 7) {
        int flag = pick_barrier(draft, &draft->flags_used, FLAGS);
        add(draft, from, ACT_SYNC_WARP, WHOLE_WARP, 0, 0);
        add_flag_write(draft, from, flag);
        add_flag_spin(draft, to, flag, way == 4 ? WHOLE_WARP : LEADER);
        if (way != 4) add(draft, to, ACT_SYNC_WARP, WHOLE_WARP, 0, 0);
    } else {
        int mbarrier = pick_barrier(draft, &draft->mbarriers_used, MOST_MBARRIERS);
        if (!draft->expected[mbarrier]) draft->expected[mbarrier] = some_arrivals(draft);
        add_release(draft, from, mbarrier, draft->expected[mbarrier]);
        add_acquire(draft, to, mbarrier, draft->phases[mbarrier]++ & 1);
    }
}

/* Random warps use random tiles, each after a handoff from the tile's last user. */
static void draw_handoffs(Draft *draft) {
    int last_user[TILES] = {-1, -1, -1}, tiles = 1 + below(draft, 2);
    draft->protocol.correct_by_construction = true;
    for (int uses = 3 + below(draft, 4); uses; uses--) {
        int warp = below(draft, draft->protocol.warps), tile = below(draft, tiles), use = below(draft, 8);
        if (last_user[tile] >= 0) hand_over(draft, last_user[tile], warp);
        last_user[tile] = warp;
        if (use == 0 && draft->mbarriers_used < MOST_MBARRIERS) {
            int mbarrier = draft->mbarriers_used++;
            draft->expected[mbarrier] = draft->phases[mbarrier] = 1;
            add_bulk_load(draft, warp, tile, mbarrier);
            add_acquire(draft, last_user[tile] = below(draft, draft->protocol.warps), mbarrier, 0);
        } else if (use == 1) {
            add_bulk_store(draft, warp, tile);
            add(draft, warp, ACT_SYNC_WARP, WHOLE_WARP, 0, 0);
        } else if (use == 2) {
            add(draft, warp, ACT_CP_ASYNC, WHOLE_WARP, tile, 0);
            add(draft, warp, ACT_CP_WAIT, WHOLE_WARP, 0, 0);
        } else if (use < 6) {
            add(draft, warp, ACT_WRITE, one_in(draft, 3) ? LEADER : WHOLE_WARP, tile, 0);
        } else {
            add_read(draft, warp, tile);
        }
    }
}

/* Rounds in which random warps arrive and wait. One order of them works, and nothing keeps to that order. */
static void draw_jumble(Draft *draft) {
    int warps = draft->protocol.warps;
    for (int rounds = 2 + below(draft, 4); rounds; rounds--) {
        int mbarrier = below(draft, 2), first = below(draft, warps), way = below(draft, 10);
        if (!draft->expected[mbarrier]) draft->expected[mbarrier] = 1 + below(draft, 2);
        if (one_in(draft, 4)) add(draft, first, one_in(draft, 2) ? ACT_WRITE : ACT_READ, LEADER, 0, 0);
        if (way < 3) {
            add(draft, first, way ? ACT_BAR_ARRIVE : ACT_BAR_SYNC, WHOLE_WARP, 1 + mbarrier, 2);
            add(draft, (first + 1 + below(draft, warps - 1)) % warps, ACT_BAR_SYNC, WHOLE_WARP, 1 + mbarrier, 2);
            continue;
        }
        if (way >= 8) {
            for (int writers = 1 + below(draft, 2); writers; writers--)
                add_flag_write(draft, (first + writers - 1) % warps, 0);
            add_flag_spin(draft, first = below(draft, warps), 0, LEADER);
            if (one_in(draft, 3)) add(draft, first, ACT_READ, LEADER, 0, 0);
            continue;
        }
        if (way == 3) {
            add(draft, first, ACT_ARRIVE_EXPECT, LEADER, mbarrier, TILE_BYTES);
            add(draft, below(draft, warps), ACT_BULK_LOAD, LEADER, rounds % TILES, mbarrier);
        }
        for (int arrival = way == 3; arrival < draft->expected[mbarrier]; arrival++)
            add(draft, (first + arrival * below(draft, warps)) % warps, ACT_ARRIVE, LEADER, mbarrier, 1);
        for (int waits = 1 + below(draft, 2); waits; waits--)
            add(draft, below(draft, warps), ACT_WAIT, LEADER, mbarrier, draft->phases[mbarrier] & 1);
        draft->phases[mbarrier]++;
    }
}

static void add_prologue(Draft *draft) {
    int initializer = below(draft, draft->protocol.warps);
    for (int warp = 0; warp < draft->protocol.warps; warp++)
        insert(draft, warp, 0, (Act){.kind = ACT_BAR_SYNC, .sides = WHOLE_WARP});
    for (int mbarrier = 0; mbarrier < MOST_MBARRIERS; mbarrier++)
        if (draft->expected[mbarrier])
            insert(draft, initializer, 0, (Act){ACT_INIT, LEADER, mbarrier, draft->expected[mbarrier], false});
}

/* False if the step has no such detail. */
static bool alter(Draft *draft, Act *act) {
    int detail = below(draft, 4);
    bool is_handshake = act->kind == ACT_ARRIVE || act->kind == ACT_WAIT;
    bool uses_flag = act->kind >= ACT_FLAG_ADD;
    if (detail == 0 && (is_handshake || uses_flag || act->kind == ACT_ARRIVE_EXPECT)) {
        act->relaxed = !act->relaxed;
    } else if (detail == 1 && (is_handshake || uses_flag)) {
        act->object ^= 1;
    } else if (detail == 2 && (is_handshake || act->kind == ACT_FENCE || act->kind == ACT_PROXY_FENCE ||
                               act->kind == ACT_WRITE || act->kind == ACT_READ || act->kind == ACT_CP_WAIT)) {
        act->sides = 1 + (act->sides + below(draft, 2)) % 3;
    } else if (act->kind == ACT_WAIT || act->kind == ACT_BULK_WAIT) {
        act->amount ^= 1;
    } else if (act->kind == ACT_INIT || act->kind == ACT_ARRIVE || act->kind > ACT_FLAG_ADD) {
        act->amount += act->amount > 1 && one_in(draft, 2) ? -1 : 1;
    } else if (act->kind == ACT_ARRIVE_EXPECT || act->kind == ACT_EXPECT) {
        act->amount = (int[]){0, TILE_BYTES / 2, 2 * TILE_BYTES}[below(draft, 3)];
    } else if ((act->kind == ACT_BAR_SYNC || act->kind == ACT_BAR_ARRIVE) && act->amount) {
        if (detail == 0) act->amount = 1 + below(draft, draft->protocol.warps);
        if (detail == 1) act->object = 1 + act->object % (NAMED_BARRIERS - 1);
        if (detail >= 2) act->kind = act->kind == ACT_BAR_SYNC ? ACT_BAR_ARRIVE : ACT_BAR_SYNC;
    } else if (act->kind <= ACT_READ_FIRST) {
        act->kind = ACT_WRITE;
    } else {
        return false;
    }
    return true;
}

static bool mutate(Draft *draft) {
    Protocol *protocol = &draft->protocol;
    int warp = below(draft, protocol->warps), length = protocol->length[warp], way = below(draft, 10);
    int place = length ? below(draft, length) : 0;
    Act *act = &protocol->acts[warp][place];
    /* Damage to the prologue shows at once and hides the rest, so it is rare. */
    bool in_prologue = act->kind == ACT_INIT || (act->kind == ACT_BAR_SYNC && !act->amount);
    if (!length || (in_prologue && !one_in(draft, 5))) return false;
    if (way < 4) return alter(draft, act);
    if (way == 4 && act->kind == ACT_INIT) return false;
    Act moved = way == 4 ? *act : take_out(draft, warp, place);
    if (way == 5) warp = below(draft, protocol->warps);
    place += below(draft, 5) - 2;
    if (way < 8) insert(draft, warp, CLAMP(place, 0, protocol->length[warp]), moved);
    return true;
}

Protocol random_protocol(uint32_t seed) {
    Draft draft = {.random = g_rand_new_with_seed(seed)};
    draft.protocol.warps = (int[]){2, 2, 3, 3, 3, 4}[below(&draft, 6)];
    draft.protocol.reads_need_proxy_fence = one_in(&draft, 2);
    draft.protocol.is_table_driven = one_in(&draft, 2);
    int style = below(&draft, 8);
    (style < 3 ? draw_ring : style < 6 ? draw_handoffs : draw_jumble)(&draft);
    add_prologue(&draft);
    for (int left = (int[]){0, 0, 0, 0, 0, 1, 1, 1, 1, 2}[below(&draft, 10)]; left; left -= mutate(&draft))
        draft.protocol.correct_by_construction = false;
    g_rand_free(draft.random);
    return draft.protocol;
}
