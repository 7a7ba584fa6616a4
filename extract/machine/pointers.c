/* Addresses whose object, and not just whose index, depends on unknown data. */
#include "extract/machine/pointers.h"

#include "extract/machine/places.h"
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"

#include <assert.h>

/* The choices of one access that are taken both ways. Any further ones split the scenario. */
enum { MOST_FORKS = 32 };
/* A null pointer, with an index added, counts as an object of its own. No real one has that key. */
#define NULL_REACH LOCAL_WINDOW
#define NULL_OBJECT UINT64_MAX

typedef struct {
    Step *step;
    StateSpace state;
    unsigned lane;
    uint64_t sample; /* of the whole address */
    Arena *arena;
    Map settled; /* from a term to 1 + its index in `results` */
    Values results;
    Value *choice; /* if not NULL, no scenario is split: the first choice is put here, and goes to `side` */
    bool side;
} Settling;

/* Whether a selection's values, with `rest` added, name more than one object. `first` is the one seen so far, or 0. */
static bool names_several(Settling *s, Value value, uint64_t rest, uint64_t *first, Map *seen) {
    const Terms *t = s->step->terms;
    if (value.term && t->all.at[value.term].op == T_ITE) {
        const uint32_t *operands = t->all.at[value.term].operands;
        return !(*map_slot(s->arena, seen, KEY(value.term)))++ &&
               (names_several(s, as_value(t, operands[1]), rest, first, seen) ||
                names_several(s, as_value(t, operands[2]), rest, first, seen));
    }
    Place place;
    uint64_t address = rest + sample(t, value);
    bool is_null = address < NULL_REACH && (s->state == STATE_GENERIC || s->state == STATE_GLOBAL);
    if (!is_null && !find_place(s->step, s->state, address, s->lane, &place)) return false;
    uint64_t object = is_null ? NULL_OBJECT : object_key(&place);
    if (!*first) *first = object;
    return *first != object;
}

static bool side_taken(Settling *s, Value condition) {
    if (!s->choice) return decide(s->step, condition);
    *s->choice = condition;
    return s->side;
}

static Value settle(Settling *s, Value value) {
    if (!value.term || has_ended(s->step) || (s->choice && s->choice->term)) return value;
    uint32_t index = map_get(&s->settled, KEY(value.term));
    if (index && s->results.at) return s->results.at[index - 1];
    Terms *t = s->step->terms;
    Term term = t->all.at[value.term];
    Value result = value;
    Value a = as_value(t, term.operands[0]);
    Value b = as_value(t, term.operands[1]);
    if (term.op == T_ADD || term.op == T_OR) {
        a = settle(s, a);
        result = apply(t, term.op, a, settle(s, b));
    } else if (term.op == T_SUB || (term.op == T_AND && !b.term && b.bits >= low_bits(RANK_SHIFT))) {
        result = apply(t, term.op, settle(s, a), b);
    } else if (term.op == T_ITE && names_several(s, value, s->sample - term.sample, &(uint64_t){0}, &(Map){0})) {
        result = settle(s, side_taken(s, a) ? b : as_value(t, term.operands[2]));
    }
    VEC_PUSH(s->arena, s->results, result);
    *map_slot(s->arena, &s->settled, KEY(value.term)) = (uint32_t)s->results.count;
    return result;
}

Value settle_object(Step *step, StateSpace state, unsigned lane, Value address) {
    Settling settling = {step, state, lane, sample(step->terms, address), .arena = arena_new()};
    address = settle(&settling, address);
    arena_free(settling.arena);
    return address;
}

/* Each lane's first choice of an object. A lane that has none takes the true side. */
typedef struct {
    Value conditions[WARP_SIZE];
    Value addresses[2][WARP_SIZE]; /* by side */
    Lanes choosing;
} Fork;

static void find_fork(Step *step, unsigned index, Fork *fork) {
    Arena *arena = NULL;
    fork->choosing = 0;
    EACH_LANE (lane, step->lanes) {
        Value address = step->addresses ? step->addresses[lane] : address_of(step, index, lane);
        Value *condition = &fork->conditions[lane];
        *condition = known(1);
        fork->addresses[true][lane] = address;
        if (!address.term) continue;
        if (!arena) arena = arena_new();
        Settling start = {step, step->form->spaces[0], lane, sample(step->terms, address), arena, .choice = condition};
        Settling settling = start;
        fork->addresses[false][lane] = settle(&settling, address);
        if (!condition->term) continue;
        fork->choosing |= LANE_BIT(lane);
        *condition = known(1);
        start.side = true;
        fork->addresses[true][lane] = settle(&start, address);
    }
    if (arena) arena_free(arena);
}

static void run_fork(Step *step, unsigned index, Handler *handler, const Fork *fork, unsigned *forks);

/* An access that no input makes does no harm, unless it is to another CTA, which would have to be alive. */
static bool may_take_side(Step *step, Value condition) {
    if (step->machine->skeleton->cluster_size > 1) return is_possible(step, condition);
    return !solver_refutes_cheaply(step->machine->extractor->solver, condition);
}

static void run_side(Step *step, unsigned index, Handler *handler, const Fork *fork, bool side, unsigned *forks) {
    Terms *t = step->terms;
    RunningWarp *warp = step->warp;
    Step own = *step;
    own.addresses = fork->addresses[side];
    own.lanes = side ? step->lanes : fork->choosing;
    Value outer[WARP_SIZE];
    Value anywhere = known(0);
    EACH_LANE (lane, own.lanes) {
        outer[lane] = lane_value(&warp->guard, lane);
        Value condition = side ? fork->conditions[lane] : negation(t, fork->conditions[lane]);
        Value guard = apply(t, T_AND, outer[lane], condition);
        set_register(warp, &warp->guard, LANE_BIT(lane), guard);
        anywhere = apply(t, T_OR, anywhere, guard);
    }
    if (!has_ended(step) && may_take_side(&own, anywhere)) {
        Fork next;
        find_fork(&own, index, &next);
        if (next.choosing && ++*forks < MOST_FORKS)
            run_fork(&own, index, handler, &next, forks);
        else
            handler(&own);
    }
    EACH_LANE (lane, own.lanes) set_register(warp, &warp->guard, LANE_BIT(lane), outer[lane]);
    assert(!own.blocked);
}

/* Exchanges the instruction's results with those in `kept`, which has a row of lanes for each. */
static void swap_results(const Step *step, Value *kept) {
    VEC_EACH (def, step->insn->defs) {
        Register *reg = &step->warp->registers[*def];
        EACH_LANE (lane, step->lanes) {
            Value own = lane_value(reg, lane);
            set_register(step->warp, reg, LANE_BIT(lane), kept[lane]);
            kept[lane] = own;
        }
        kept += WARP_SIZE;
    }
}

static void run_fork(Step *step, unsigned index, Handler *handler, const Fork *fork, unsigned *forks) {
    EACH_LANE (lane, fork->choosing)
        if (!is_usable(step, fork->conditions[lane], "an address")) return;
    const Indexes *defs = &step->insn->defs;
    Register *registers = step->warp->registers;
    Arena *arena = arena_new();
    Value *kept = NEW_ARRAY(arena, Value, (defs->count + 1) * WARP_SIZE);
    /* A result may be an operand too, so the second side must not see those of the first. */
    for (size_t def = 0; def < defs->count; def++)
        EACH_LANE (lane, step->lanes) kept[def * WARP_SIZE + lane] = lane_value(&registers[defs->at[def]], lane);
    run_side(step, index, handler, fork, false, forks);
    swap_results(step, kept);
    run_side(step, index, handler, fork, true, forks);
    for (size_t def = 0; def < defs->count; def++) {
        Register *reg = &registers[defs->at[def]];
        EACH_LANE (lane, fork->choosing)
            set_register(
                step->warp, reg, LANE_BIT(lane),
                choose(step->terms, fork->conditions[lane], lane_value(reg, lane), kept[def * WARP_SIZE + lane]));
    }
    settle_results(step);
    arena_free(arena);
}

static bool lanes_choose_apart(const Fork *fork) {
    EACH_LANE (lane, fork->choosing)
        if (!same_value(fork->conditions[lane], fork->conditions[first_lane(fork->choosing)])) return true;
    return false;
}

bool run_for_each_object(Step *step, unsigned index, Handler *handler) {
    RunningWarp *warp = step->warp;
    const Hooks *hooks = step->machine->hooks;
    const Arg *base = item(step->insn, index, 0);
    if (base->kind != ARG_REGISTER || !warp->registers[base->reg].spread || !warp->registers[base->reg].unknown)
        return false;
    if (step->addresses || step->insn->must_split || step->insn->replica || hooks->give_up || hooks->decide)
        return false;
    Fork fork;
    find_fork(step, index, &fork);
    if (!lanes_choose_apart(&fork)) return false;
    uint32_t outer_pc = warp->guard_pc;
    if (outer_pc == NO_PC) warp->guard_pc = step->pc;
    run_fork(step, index, handler, &fork, &(unsigned){0});
    warp->guard_pc = outer_pc;
    return true;
}
