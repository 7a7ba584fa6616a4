/* The masks stay exact until one of them is the mask of a collective, which would split the scenario. */
#include "extract/machine/peers.h"

#include "extract/machine/alu.h"
#include "extract/machine/draw_facts.h"
#include "extract/machine/draws.h"
#include "extract/machine/registers.h"

static bool never_holds(const Step *step, Value condition) {
    return draws_rule_out(step->machine->extractor, step->machine->extraction->draws, condition);
}

static bool are_drawn(const Step *step, const Peers *peers) {
    const Insn *match = &step->machine->program->insns.at[peers->pc];
    return match->draws_peers && !match->keeps_exact_order;
}

void forget_peers(const Step *step) {
    if (step->warp->peers) *step->warp->peers = (Peers){0};
}

void note_peers(Step *step, Lanes lanes, const Value *keys, Value *masks) {
    const Machine *machine = step->machine;
    RunningWarp *warp = step->warp;
    if (!machine->extractor->draws.is_on || machine->hooks->give_up || step->joined) return;
    if (!warp->peers) warp->peers = NEW(warp->cta->arena, Peers);
    Peers *peers = warp->peers;
    peers->pc = step->pc;
    peers->lanes |= lanes;
    EACH_LANE (lane, lanes) {
        if (masks[lane].term && are_drawn(step, peers))
            masks[lane] = apply_to(step->terms, T_OR, draw_in_place_of(step, lane, masks[lane]), LANE_BIT(lane));
        peers->keys[lane] = keys[lane];
        peers->guards[lane] = lane_value(&warp->guard, lane);
        peers->masks[lane] = masks[lane];
    }
}

bool has_peers_for_mask(Step *step, unsigned index) {
    const Peers *peers = step->warp->peers;
    if (!peers || peers->lanes != step->lanes || step->warp->apart) return false;
    Insn *match = &step->machine->program->insns.at[peers->pc];
    if (match->keeps_exact_order) return false;
    bool is_unknown = false;
    EACH_LANE (lane, step->lanes) {
        Value mask = truncated(step->terms, read_operand(step, index, lane), WARP_SIZE);
        if (!same_value(mask, peers->masks[lane])) return false;
        if (!same_value(lane_value(&step->warp->guard, lane), peers->guards[lane])) return false;
        is_unknown |= mask.term != 0;
    }
    if (!is_unknown) return false;
    if (!match->draws_peers) {
        match->draws_peers = true;
        step->machine->extractor->draws.has_changed = true;
        restart_run(step->machine);
    }
    return true;
}

static Value names_lane(Terms *t, Value mask, Value lane) { return truncated(t, apply(t, T_LSHR, mask, lane), 1); }

/* For a lane that is in the mask. */
static Value is_leader(Terms *t, Leader leader, Value mask, Value lane) {
    Value others = apply(t, T_XOR, mask, apply(t, T_SHL, known(1), lane));
    Value below = apply_to(t, T_SUB, apply(t, T_SHL, known(1), lane), 1);
    Value beyond = leader == LEADER_LOWEST ? apply(t, T_AND, mask, below) : apply(t, T_LSHR, others, lane);
    return apply_to(t, T_EQ, beyond, 0);
}

bool are_sources_peers(const Step *step, const Value *sources) {
    Terms *t = step->terms;
    const Peers *peers = step->warp->peers;
    EACH_LANE (lane, peers->lanes)
        if (!never_holds(step, negation(t, names_lane(t, peers->masks[lane], sources[lane])))) return false;
    return true;
}

bool hands_round_tickets(const Step *step, const Value *sources, const Value *holds_ticket) {
    Terms *t = step->terms;
    const Peers *peers = step->warp->peers;
    if (!peers->leader) return false;
    EACH_LANE (lane, peers->lanes) {
        if (!never_holds(step, apply(t, T_AND, peers->leads[lane], negation(t, holds_ticket[lane])))) return false;
        if (!never_holds(step, negation(t, is_leader(t, peers->leader, peers->masks[lane], sources[lane]))))
            return false;
    }
    return true;
}

typedef struct {
    uint32_t key;
    Value stand_in;
} KeyReplacement;

static bool replace_key(void *context, uint32_t term, Value *result) {
    const KeyReplacement *replacement = context;
    *result = replacement->stand_in;
    return term == replacement->key;
}

/* Whether all the addresses are one function of the lanes' keys. */
static bool follow_from_keys(Terms *t, const Peers *peers, const Spread *spread) {
    Value common = known(0);
    bool follow = true;
    EACH_LANE (lane, peers->lanes) {
        KeyReplacement replacement = {peers->keys[lane].term, term_leaf(t, T_OPAQUE, PEER_KEY, sizeof(uint64_t), 0)};
        Rewriting rewriting = {.terms = t, .arena = arena_new(), .replace = replace_key, .context = &replacement};
        Value function = rewritten(&rewriting, lane_address(spread, lane));
        arena_free(rewriting.arena);
        if (lane == first_lane(peers->lanes)) common = function;
        follow &= same_value(function, common);
    }
    return follow;
}

static bool is_run_by(const Step *step, const Peers *peers, Leader leader) {
    Terms *t = step->terms;
    EACH_LANE (lane, peers->lanes) {
        Value leads = apply(t, T_AND, peers->guards[lane], is_leader(t, leader, peers->masks[lane], known(lane)));
        if (!never_holds(step, apply(t, T_XOR, leads, lane_value(&step->warp->guard, lane)))) return false;
    }
    return true;
}

bool adds_for_peers(const Step *step, const Spread *spread, Lanes lanes) {
    Terms *t = step->terms;
    Peers *peers = step->warp->peers;
    if (!peers || peers->lanes != lanes || !are_drawn(step, peers) || !has(step->form, W_add)) return false;
    EACH_LANE (lane, lanes) {
        Value amount = truncated(t, read_operand(step, step->form->has_result + 1, lane), step->form->types[0].bits);
        if (!same_value(amount, count_ones(t, peers->masks[lane], WARP_SIZE))) return false;
    }
    if (!follow_from_keys(t, peers, spread)) return false;
    for (Leader leader = LEADER_LOWEST; leader <= LEADER_HIGHEST; leader++) {
        if (!is_run_by(step, peers, leader)) continue;
        peers->leader = leader;
        EACH_LANE (lane, lanes) peers->leads[lane] = lane_value(&step->warp->guard, lane);
        return true;
    }
    return false;
}

Value rank_among_peers(Terms *terms, const Peers *peers, unsigned lane) {
    return count_ones(terms, apply_to(terms, T_AND, peers->masks[lane], low_bits(lane)), WARP_SIZE);
}
