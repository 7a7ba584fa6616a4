/* Draws a protocol of one family, under random assumptions, and then damages most of them. */
#include "tests/random_draft.h"

#include <assert.h>
#include <string.h>

#define AS_ROW(id, name, weight) {#name, draw_##name, weight},
static const struct {
    const char *name;
    void (*draw)(Draft *draft);
    int weight;
} families[] = {FAMILIES(AS_ROW)};

const char *family_name(Family family) { return families[family].name; }

static Family some_family(Draft *draft) {
    int total = 0;
    for (Family family = 0; family < FAMILY_COUNT; family++) total += families[family].weight;
    Family family = 0;
    for (int left = below(draft, total); left >= families[family].weight; family++) left -= families[family].weight;
    return family;
}

static void take_out(Protocol *protocol, int place) {
    Act *at = &protocol->acts[place];
    memmove(at, at + 1, (size_t)(--protocol->length - place) * sizeof *at);
}

void protocol_drop(Protocol *protocol, int place) {
    Act dropped = protocol->acts[place];
    take_out(protocol, place);
    if (dropped.kind != ACT_CLUSTER_ARRIVE) return;
    while (place < protocol->length && protocol->acts[place].kind != ACT_CLUSTER_WAIT) place++;
    if (place == protocol->length) return;
    protocol->acts[place].party.ctas &= ~dropped.party.ctas;
    if (!protocol->acts[place].party.ctas) take_out(protocol, place);
}

static bool is_cta_well_formed(const Protocol *protocol, int cta, unsigned input) {
    int inits[MOST_MBARRIERS] = {0}, pair_allocations = 0;
    for (int warp = 0; warp < protocol->warps; warp++) {
        bool has_arrived = false, has_address = false;
        for (const Act *act = protocol->acts; act < protocol->acts + protocol->length; act++) {
            if (!takes_part(act, cta, warp, input)) continue;
            if (act->kind == ACT_INIT && inits[act->object]++) return false;
            if (act->kind > ACT_TMEM_ADDRESS && !has_address) return false;
            if (act->kind == (has_arrived ? ACT_CLUSTER_ARRIVE : ACT_CLUSTER_WAIT)) return false;
            has_arrived ^= act->kind == ACT_CLUSTER_ARRIVE || act->kind == ACT_CLUSTER_WAIT;
            has_address |= act->kind == ACT_TMEM_ADDRESS;
            if (act->where == AT_BOTH) pair_allocations += (act->kind == ACT_TMEM_ALLOC) - (act->kind == ACT_TMEM_FREE);
        }
    }
    return pair_allocations == 0;
}

/* A flag read that steers nothing is data, and which it is would depend on what a compiler can prove. */
static bool is_test_used(const Protocol *protocol, const Act *test) {
    for (const Act *act = test + 1; act < protocol->acts + protocol->length; act++)
        if (act->guard == IF_PASSED) return true;
    return false;
}

bool protocol_is_well_formed(const Protocol *protocol) {
    for (const Act *act = protocol->acts; act < protocol->acts + protocol->length; act++) {
        bool is_test = act->kind == ACT_FLAG_TEST || act->kind == ACT_FLAG_TICKET;
        if (!act->party.ctas || !act->party.warps || (is_test && !is_test_used(protocol, act))) return false;
        if (act->guard == IF_PASSED && act->sides != LEADER) return false;
    }
    for (unsigned input = 0; input < 1U << INPUT_BITS; input++)
        for (int cta = 0; cta < protocol_ctas(protocol); cta++)
            if (!is_cta_well_formed(protocol, cta, input)) return false;
    return protocol->length > 0;
}

Protocol random_protocol(uint32_t seed) {
    Draft draft = {.random = g_rand_new_with_seed(seed)};
    Protocol *protocol = &draft.protocol;
    protocol->family = some_family(&draft);
    protocol->assumed.remote_arrive_scope = !one_in(&draft, 4);
    protocol->assumed.read_then_async_write = one_in(&draft, 2);
    protocol->assumed.warpgroup_completion = !one_in(&draft, 3);
    protocol->assumed.relaxed_flag_acquire = !one_in(&draft, 4);
    protocol->assumed.converged_lanes = true;
    protocol->is_table_driven = one_in(&draft, 3);
    protocol->correct_by_construction = true;
    families[protocol->family].draw(&draft);
    if (one_in(&draft, 6)) add_unknown_input(&draft);
    assert(protocol_is_well_formed(protocol));
    for (int left = ONE_OF(&draft, 0, 0, 0, 0, 1, 1, 1, 1, 1, 2); left; left--) damage(&draft);
    /* Lanes that go apart multiply the interleavings. */
    if (protocol_ctas(protocol) * protocol->warps <= 3 && one_in(&draft, 8)) {
        protocol->assumed.converged_lanes = false;
        protocol->correct_by_construction = false;
    }
    g_rand_free(draft.random);
    return *protocol;
}
