/* Protocols in which the leaders of a few warps share one counter, and act on the tickets that it gives them. */
#include "tests/random_draft.h"

enum { ARRIVALS, DEPARTURES, GENERATION };

/* Two or three threads: of as many CTAs, or of one. */
static int shape_rivals(Draft *draft) {
    int rivals = ONE_OF(draft, 2, 3, 3);
    bool share_cta = one_in(draft, 3);
    shape_grid(draft, share_cta ? 1 : rivals, 1, share_cta ? rivals : 1);
    return rivals;
}

static Act counter_act(ActKind kind, int flag, int amount, bool relaxed) {
    return (Act){.kind = kind,
                 .sides = LEADER,
                 .object = flag,
                 .amount = amount,
                 .where = AT_GLOBAL,
                 .scope = WITHIN_GPU,
                 .relaxed = relaxed};
}

static Act tile_act(ActKind kind, int tile) {
    return (Act){.kind = kind, .sides = LEADER, .object = tile, .where = AT_GLOBAL};
}

static Act if_passed(Act act) {
    act.guard = IF_PASSED;
    return act;
}

static Party some_rival(Draft *draft) {
    return one_warp(draft, below(draft, protocol_ctas(&draft->protocol)), below(draft, draft->protocol.warps));
}

/* All meet at a counter once or twice, and the last to leave resets it. */
static void draw_reset(Draft *draft, int rivals) {
    Party all = everyone(draft);
    int rounds = rivals == 2 ? 1 + below(draft, 2) : 1;
    add_act(draft, some_rival(draft), tile_act(ACT_WRITE, 0));
    for (int round = 1; round <= rounds; round++) {
        add_act(draft, all, counter_act(ACT_FLAG_ADD, ARRIVALS, 0, false));
        add_act(draft, all, counter_act(ACT_FLAG_REACH, ARRIVALS, round * rivals, false));
    }
    add_act(draft, all, tile_act(ACT_READ, 0));
    bool counts_apart = one_in(draft, 2);
    int before = counts_apart ? 0 : rounds * rivals;
    add_act(draft, all, counter_act(ACT_FLAG_TICKET, counts_apart ? DEPARTURES : ARRIVALS, before + rivals - 1, false));
    add_act(draft, all, if_passed(counter_act(ACT_FLAG_SET, ARRIVALS, 0, false)));
}

/* The last to arrive lets all go on, once it has reset the counter for any next round. */
static void draw_generations(Draft *draft, int rivals) {
    Party all = everyone(draft);
    add_act(draft, some_rival(draft), tile_act(ACT_WRITE, 0));
    for (int round = 1, rounds = rivals == 2 ? 2 : 1; round <= rounds; round++) {
        add_act(draft, all, counter_act(ACT_FLAG_TICKET, ARRIVALS, rivals - 1, false));
        if (round < rounds) add_act(draft, all, if_passed(counter_act(ACT_FLAG_SET, ARRIVALS, 0, false)));
        add_act(draft, all, if_passed(counter_act(ACT_FLAG_ADD, GENERATION, 0, false)));
        add_act(draft, all, counter_act(ACT_FLAG_REACH, GENERATION, round, false));
    }
    add_act(draft, all, tile_act(ACT_READ, 0));
}

/* Each draws a ticket once or twice, and whoever gets a certain one has a tile to itself. So may some other. */
static void draw_claims(Draft *draft, int rivals) {
    Party all = everyone(draft);
    bool relaxed = !one_in(draft, 4);
    int rounds = rivals == 2 ? 1 + below(draft, 2) : 1;
    draft->protocol.correct_by_construction = false;
    if (one_in(draft, 4)) add_act(draft, some_rival(draft), counter_act(ACT_FLAG_ADD, ARRIVALS, 0, relaxed));
    for (int round = 0; round < rounds; round++) {
        ActKind kind = one_in(draft, 6) ? ACT_FLAG_TEST : ACT_FLAG_TICKET;
        add_act(draft, all, counter_act(kind, ARRIVALS, below(draft, rounds * rivals + 1), relaxed));
        add_act(draft, all, if_passed(tile_act(ACT_WRITE, one_in(draft, 3) ? 0 : round)));
        if (one_in(draft, 4)) ADD(all, ACT_BAR_SYNC, WHOLE_WARP);
    }
    if (one_in(draft, 4)) add_act(draft, some_rival(draft), tile_act(ACT_READ, 0));
}

void draw_counters(Draft *draft) {
    int rivals = shape_rivals(draft);
    (void (*const[])(Draft *, int)){draw_reset, draw_generations, draw_claims, draw_claims}[below(draft, 4)](draft,
                                                                                                             rivals);
}
