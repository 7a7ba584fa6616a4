/* Changes to a drawn protocol: the slips that programmers make, and steps that depend on unknown input. */
#include "tests/random_draft.h"

#include <assert.h>

static bool overlap(Party a, Party b) { return a.ctas & b.ctas && a.warps & b.warps; }

/* A random one of the bits that are set. */
static unsigned some_bit(Draft *draft, unsigned mask) {
    assert(mask);
    for (int skipped = below(draft, __builtin_popcount(mask)); skipped; skipped--) mask &= mask - 1;
    return mask & -mask;
}

static void guard_by_input(Draft *draft, Act *act) {
    act->guard = ONE_OF(draft, IF_INPUT_SET, IF_INPUT_CLEAR);
    act->input_bit = below(draft, INPUT_BITS);
}

void add_unknown_input(Draft *draft) {
    Protocol *protocol = &draft->protocol;
    for (int left = 2 + below(draft, 3); left; left--) {
        int place = below(draft, protocol->length);
        /* Accesses are few, and the likeliest to depend on data. */
        while (place > 0 && !is_data_act(protocol->acts[place].kind) && !one_in(draft, 8)) place--;
        Act *act = &protocol->acts[place];
        if (act->is_fixed || act->guard != ALWAYS || protocol->length == MOST_ACTS) continue;
        guard_by_input(draft, act);
        if (is_data_act(act->kind) && one_in(draft, 2)) continue;
        Act otherwise = *act;
        otherwise.guard = act->guard == IF_INPUT_SET ? IF_INPUT_CLEAR : IF_INPUT_SET;
        insert_act(draft, place + 1, otherwise);
    }
}

static bool has_ordering(ActKind kind) {
    return kind == ACT_ARRIVE || kind == ACT_ARRIVE_EXPECT || kind == ACT_WAIT || kind == ACT_CLUSTER_ARRIVE ||
           is_flag_act(kind);
}

/* Each of these returns false if the act has no such detail. */

static bool alter_ordering(Draft *draft, Act *act) {
    (void)draft;
    if (act->kind == ACT_FENCE_SC)
        act->kind = ACT_FENCE;
    else if (has_ordering(act->kind) && act->strength != DATA_VOLATILE)
        act->relaxed = !act->relaxed;
    else
        return false;
    return true;
}

static bool narrow_scope(Draft *draft, Act *act) {
    bool has_choice = act->kind != ACT_FENCE_SC && act->kind != ACT_CLUSTER_ARRIVE && act->kind != ACT_CLUSTER_WAIT;
    if (!has_choice || act->strength == DATA_VOLATILE) return false;
    if (act->scope == WITHIN_CTA || protocol_ctas(&draft->protocol) == 1) return false;
    act->scope = below(draft, (int)act->scope);
    return true;
}

static bool alter_object(Draft *draft, Act *act) {
    bool is_tmem_access = act->kind == ACT_MMA || act->kind == ACT_TMEM_LOAD || act->kind == ACT_TMEM_STORE;
    if (is_tmem_access && one_in(draft, 4))
        act->object = ACCUMULATORS;
    else if (is_tmem_access || is_flag_act(act->kind) || act->kind == ACT_ARRIVE || act->kind == ACT_WAIT ||
             act->kind == ACT_COMMIT)
        act->object ^= 1;
    else if (is_data_act(act->kind) || act->kind == ACT_WGMMA)
        act->object = act->where == AT_GLOBAL ? act->object + 1 : (act->object + 1) % TILES;
    else if ((act->kind == ACT_BAR_SYNC || act->kind == ACT_BAR_ARRIVE) && act->amount)
        act->object = 1 + act->object % (NAMED_BARRIERS - 1);
    else
        return false;
    return true;
}

static bool alter_whereabouts(Draft *draft, Act *act) {
    if (act->where == AT_GLOBAL && act->spread.stride && draft->protocol.clusters > 1) {
        act->spread.modulus = 1 + below(draft, draft->protocol.clusters);
        return true;
    }
    bool may_be_remote = is_data_act(act->kind) || act->kind == ACT_ARRIVE;
    if (!may_be_remote || act->where == AT_GLOBAL || draft->protocol.cluster_size == 1) return false;
    act->where = act->where == AT_HOME ? AT_PEER : AT_HOME;
    return true;
}

static bool alter_sides(Draft *draft, Act *act) {
    switch (act->kind) {
    case ACT_ARRIVE:
    case ACT_WAIT:
    case ACT_FENCE:
    case ACT_FENCE_SC:
    case ACT_PROXY_FENCE:
    case ACT_WRITE:
    case ACT_READ:
    case ACT_CP_WAIT: act->sides = 1 + (act->sides + below(draft, 2)) % 3; return true;
    default: return false;
    }
}

static bool alter_amount(Draft *draft, Act *act) {
    switch (act->kind) {
    case ACT_WAIT:
    case ACT_BULK_WAIT:
    case ACT_WGMMA_WAIT: act->amount ^= 1; return true;
    case ACT_INIT:
    case ACT_ARRIVE:
    case ACT_FLAG_SET:
    case ACT_FLAG_REACH:
    case ACT_FLAG_MATCH:
    case ACT_FLAG_TEST:
    case ACT_FLAG_TICKET: act->amount += act->amount > 1 && one_in(draft, 2) ? -1 : 1; return true;
    case ACT_ARRIVE_EXPECT:
    case ACT_EXPECT: act->amount = ONE_OF(draft, 0, TILE_BYTES / 2, 2 * TILE_BYTES); return true;
    case ACT_BAR_SYNC:
    case ACT_BAR_ARRIVE:
        if (act->amount) act->amount = 1 + below(draft, draft->protocol.warps);
        return act->amount;
    default: return false;
    }
}

static bool alter_kind(Draft *draft, Act *act) {
    switch (act->kind) {
    case ACT_READ:
    case ACT_READ_FIRST: act->kind = ACT_WRITE; return true;
    case ACT_ATOMIC: act->amount = below(draft, ATOMIC_KINDS); return true;
    case ACT_TMEM_LOAD: act->kind = ACT_TMEM_STORE; return true;
    case ACT_BAR_ARRIVE: act->kind = ACT_BAR_SYNC; return true;
    case ACT_BAR_SYNC:
        if (act->amount) act->kind = ACT_BAR_ARRIVE;
        return act->amount;
    default: return false;
    }
}

/* A warpgroup takes each wgmma act as one. */
static bool alter_warps(Draft *draft, Act *act) {
    if (is_wgmma_act(act->kind) || act->kind == ACT_INIT) return false;
    unsigned warp = some_bit(draft, everyone(draft).warps);
    act->party.warps = one_in(draft, 2) ? warp : act->party.warps ^ warp;
    return true;
}

static bool alter_guard(Draft *draft, Act *act) {
    if (act->guard == ALWAYS)
        guard_by_input(draft, act);
    else
        act->guard = ALWAYS;
    return true;
}

/* Past one or two acts of the same warps, as the others make no difference. */
static void move_act(Draft *draft, int place) {
    Protocol *protocol = &draft->protocol;
    int direction = ONE_OF(draft, -1, 1), passed = 0, distance = 1 + below(draft, 2);
    for (int next = place + direction; next >= 0 && next < protocol->length && passed < distance; next += direction) {
        Act moved = protocol->acts[next - direction];
        passed += overlap(moved.party, protocol->acts[next].party);
        protocol->acts[next - direction] = protocol->acts[next];
        protocol->acts[next] = moved;
    }
}

/* Splits an act in two, and returns the place of the half that one CTA takes. Only that CTA is then damaged. */
static int single_out_cta(Draft *draft, int place) {
    Act *others = &draft->protocol.acts[place], own = *others;
    own.party.ctas = some_bit(draft, own.party.ctas);
    if (own.party.ctas == others->party.ctas) return place;
    others->party.ctas &= ~own.party.ctas;
    insert_act(draft, place + 1, own);
    return place + 1;
}

static bool try_damage(Draft *draft) {
    /* Few acts have an ordering or a scope, so those two are tried more often. */
    static bool (*const alterations[])(Draft *, Act *) = {
        alter_ordering, alter_ordering, narrow_scope,      narrow_scope, narrow_scope,
        alter_object,   alter_sides,    alter_whereabouts, alter_amount, alter_kind};
    Protocol *protocol = &draft->protocol;
    int place = below(draft, protocol->length), way = below(draft, 44);
    /* Damage to an init shows at once and hides the rest, so it is rare. */
    if (protocol->acts[place].is_fixed || (protocol->acts[place].kind == ACT_INIT && !one_in(draft, 5))) return false;
    if (protocol->length < MOST_ACTS && one_in(draft, 2)) place = single_out_cta(draft, place);
    Act *act = &protocol->acts[place];
    if (way < 4)
        protocol_drop(protocol, place);
    else if (way < 7)
        move_act(draft, place);
    else if (way == 7)
        insert_act(draft, place, *act);
    else if (way == 8)
        return alter_warps(draft, act);
    else if (way == 9)
        return alter_guard(draft, act);
    else
        return alterations[below(draft, G_N_ELEMENTS(alterations))](draft, act);
    return true;
}

void damage(Draft *draft) {
    const Protocol intact = draft->protocol;
    while (!try_damage(draft) || !protocol_is_well_formed(&draft->protocol)) draft->protocol = intact;
    draft->protocol.correct_by_construction = false;
}
