/* A drawing atomic is data, like one whose result is unused: its kind commute, and all else must be ordered with it.
 * Its result is an unknown that takes in what any order could give, and it acquires nothing. */
#include "extract/machine/draws.h"

#include "extract/machine/dispensers.h"
#include "extract/machine/draw_facts.h"
#include "extract/machine/memory.h"
#include "extract/machine/peers.h"
#include "extract/machine/registers.h"
#include "extract/machine/statuses.h"
#include "extract/program/purpose.h"
#include "extract/program/stretch.h"
#include "extract/program/uses.h"
#include "skeleton/warps.h"

#include <assert.h>

static bool is_word(const Form *form) {
    Type type = form->types[0];
    return type.class <= TYPE_SIGNED && (type.bits == 32 || type.bits == 64);
}

static bool counts(const Form *form) { return has(form, W_add) || has(form, W_inc); }
static bool claims(const Form *form) { return has(form, W_cas) || has(form, W_exch) || has(form, W_or); }

bool gives_hint(const Form *form) { return form->opcode == I_LD || has(form, W_min) || has(form, W_max); }

/* A loop that claims another word in each round waits for nobody. */
static bool tries_other_slots(const Step *step) {
    const Stretch *loop = stretch_of_loop(step->machine->program, step->pc);
    const Arg *base = item(step->insn, 1, 0);
    return claims(step->form) && loop && base->kind == ARG_REGISTER && lists_register(&loop->written, base->reg);
}

bool may_draw(const Step *step) {
    Program *program = step->machine->program;
    const Form *form = step->form;
    if (!step->machine->extractor->draws.is_on || step->insn->keeps_exact_order || !step->insn->needs_data)
        return false;
    if (!is_word(form) || form->order != ORDER_RELAXED || operand(step->insn, 0)->count != 1) return false;
    unsigned purpose = purpose_of(program, step->pc);
    /* With a fence about, a result that only steers is likely there to acquire. */
    bool may_acquire = orders_by_flags(program);
    if (purpose & (PURPOSE_SPINS | PURPOSE_STARTS_SPIN)) return !may_acquire && tries_other_slots(step);
    if (gives_hint(form)) return !may_acquire && !(purpose & PURPOSE_INDEXES);
    return (counts(form) || claims(form)) && (!may_acquire || purpose & PURPOSE_INDEXES);
}

/* A run that is to be repeated may lack values, and so decides nothing. */
void keep_exact_order(Machine *machine, uint32_t pc) {
    if (machine->progress.must_repeat) return restart_run(machine);
    machine->program->insns.at[pc].keeps_exact_order = true;
    machine->extractor->draws.has_changed = true;
    restart_run(machine);
}

static void stop_drawing(Machine *machine) {
    if (machine->progress.must_repeat) return restart_run(machine);
    machine->extractor->draws.is_on = false;
    machine->extractor->draws.has_changed = true;
    restart_run(machine);
}

/* A swap leaves its word arbitrary, and a store at a drawn address its array. In an exact order they may be known. */
static bool may_read_hidden_value(const Machine *machine, Value value) {
    return taints(machine->terms, value) & TAINT_ARBITRARY;
}

bool stops_drawing_for(Machine *machine, Value value) {
    const DrawLog *log = machine->extraction->draws;
    if (!log->has_results || !(taints(machine->terms, value) & (TAINT_OPAQUE | TAINT_ARBITRARY))) return false;
    Indexes leaves = {0};
    term_leaves(machine->terms, machine->arena, value, &leaves);
    VEC_EACH (leaf, leaves) {
        const Draw *draw = draw_of_leaf(log, *leaf);
        if (!draw) continue;
        keep_exact_order(machine, draw->pc);
        return true;
    }
    if (!may_read_hidden_value(machine, value)) return false;
    stop_drawing(machine);
    return true;
}

bool is_loosened_by_draws(const Machine *machine, Value value, bool trusts_inputs) {
    const DrawLog *log = machine->extraction->draws;
    if (!log->has_results || !(taints(machine->terms, value) & (TAINT_OPAQUE | TAINT_ARBITRARY))) return false;
    Indexes leaves = {0};
    term_leaves(machine->terms, machine->arena, value, &leaves);
    bool has_ticket = false;
    bool has_input = false;
    VEC_EACH (leaf, leaves) {
        const Draw *draw = draw_of_leaf(log, *leaf);
        if (draw && !is_ticket_kind(kind_of_draw(log, draw))) return true;
        has_ticket |= draw != NULL;
        const Term *term = &machine->terms->all.at[*leaf];
        has_input |= term->op == T_INPUT || KIND_OF_KEY(term->key) == CONTENTS_KEY;
    }
    return may_read_hidden_value(machine, value) || (has_ticket && !(trusts_inputs && has_input));
}

/* Logs a draw that has an unknown, and gives it that. */
static Value new_leaf(Step *step, unsigned lane, unsigned size, Draw *draw) {
    Machine *machine = step->machine;
    Extractor *extractor = machine->extractor;
    DrawLog *log = machine->extraction->draws;
    uint64_t thread = ((uint64_t)step->warp->cta->index * WARP_SIZE + step->warp->index) * WARP_SIZE + lane;
    uint32_t visit = (*map_slot(machine->arena, &log->counts, KEY(thread, step->pc, size)))++;
    uint32_t *number = map_slot(extractor->arena, &extractor->draws.leaves, KEY(thread, step->pc, visit));
    if (!*number) *number = (uint32_t)extractor->draws.leaves.count;
    Value leaf = term_leaf(step->terms, T_OPAQUE, DRAW_KEY | *number, size, TAINT_OPAQUE);
    draw->leaf = leaf.term;
    *map_slot(machine->arena, &log->draw_by_leaf, KEY(leaf.term)) = (uint32_t)(draw - log->draws.at) + 1;
    return leaf;
}

static Draw *log_draw(Machine *machine, Draw draw) {
    DrawLog *log = machine->extraction->draws;
    if (draw.dispenser != NO_DISPENSER)
        VEC_PUSH(machine->arena, log->dispensers.at[draw.dispenser].draws, (uint32_t)log->draws.count);
    log->has_one_word = !log->draws.count || (log->has_one_word && same_value(log->draws.at[0].address, draw.address));
    VEC_PUSH(machine->arena, log->draws, draw);
    return &VEC_LAST(log->draws);
}

Value draw_hint(Step *step, const Spread *spread, unsigned lane, Value now) {
    if (gives_up_on_unknown(step->machine)) return now;
    step->machine->extraction->draws->has_results = true;
    step->machine->extractor->draws.needs_all_clusters = true;
    Draw *hint = log_draw(
        step->machine,
        (Draw){.pc = step->pc, .dispenser = NO_DISPENSER, .address = lane_address(spread, lane), .start = now});
    return new_leaf(step, lane, spread->size, hint);
}

Value draw_in_place_of(Step *step, unsigned lane, Value exact) {
    step->machine->extraction->draws->has_results = true;
    Draw *hint = log_draw(step->machine, (Draw){.pc = step->pc, .dispenser = NO_DISPENSER, .start = exact});
    return new_leaf(step, lane, sizeof(uint32_t), hint);
}

/* Any multiple of the unit with which the ticket still fits into the supply. The term itself says so, and so needs no
 * premise. */
static Value ticket_share(Step *step, unsigned lane, Supply supply, Draw *ticket) {
    Terms *t = step->terms;
    uint64_t least = lowest(t, ticket->operand);
    if (!supply.unit || supply.total < least + supply.unit) return known(0);
    uint64_t last = (supply.total - least) / supply.unit;
    Value leaf = new_leaf(step, lane, sizeof(uint32_t), ticket);
    map_add(step->machine->extractor->arena, &step->machine->extractor->ranged, KEY(leaf.term));
    Value fits = apply_to(t, T_ULT, leaf, last + 1);
    Value taken = apply(t, T_ADD, ticket->rank, ticket->operand);
    if (taken.term) {
        Value end = apply(t, T_ADD, apply_to(t, T_MUL, leaf, supply.unit), taken);
        fits = apply(t, T_AND, fits, apply_to(t, T_ULT, end, supply.total + 1));
    }
    Value units = choose(t, fits, leaf, known(0));
    term_bound(t, units, 0, last);
    return apply_to(t, T_MUL, units, supply.unit);
}

/* Once a claim is won, no other operation of its dispenser can bring back what it found. */
static Value bits_won(Terms *t, DrawOperation operation, Value old, Value operand) {
    if (operation.kind == DRAW_OR) return apply(t, T_AND, operand, apply_to(t, T_XOR, old, UINT64_MAX));
    Value finds_parameter = apply_to(t, T_EQ, old, operation.parameter);
    if (operation.kind == DRAW_EXCHANGE) return negation(t, finds_parameter);
    return apply(t, T_AND, finds_parameter, negation(t, apply_to(t, T_EQ, operand, operation.parameter)));
}

static Value result_of(Step *step, unsigned lane, Draw *draw) {
    Terms *t = step->terms;
    const Dispenser *dispenser = &step->machine->extraction->draws->dispensers.at[draw->dispenser];
    DrawOperation operation = dispenser->operation;
    if (!is_ticket_kind(operation.kind)) {
        Value old = new_leaf(step, lane, operation.size, draw);
        draw->share = bits_won(t, operation, old, draw->operand);
        return old;
    }
    /* A run that outgrows its supply is repeated. Until it ends, tickets must go on rising, as a loop may wait for
     * that. */
    uint64_t taken_before = dispenser->asked.total - highest(t, draw->operand);
    bool is_outgrown = dispenser->asked.total > dispenser->given.total;
    Value before = is_outgrown ? known(taken_before) : ticket_share(step, lane, dispenser->given, draw);
    draw->share = apply(t, T_ADD, before, draw->rank);
    /* Its term does not say that such a ticket ends within the supply. */
    draw->has_limit = draw->rank.term && !is_outgrown;
    draw->limit = known(dispenser->given.total);
    Value old = apply(t, operation.kind == DRAW_SUBTRACT ? T_SUB : T_ADD, draw->start, before);
    return truncated(t, old, 8 * operation.size);
}

/* What one lane's atomic does, and its `operand` as a draw has it. */
static DrawOperation operation_of(const Step *step, unsigned lane, unsigned size, bool draws, Value *operand) {
    Terms *t = step->terms;
    const Form *form = step->form;
    DrawOperation other = {.size = size};
    if (!is_word(form) || 8 * size != form->types[0].bits || !(draws || counts(form))) return other;
    Value given = *operand = truncated(t, read_operand(step, form->has_result + 1, lane), 8 * size);
    if (has(form, W_or)) return (DrawOperation){DRAW_OR, size, 0};
    if (has(form, W_add)) {
        if (highest(t, given) <= MOST_TICKETS) return (DrawOperation){DRAW_ADD, size, 0};
        *operand = known(-given.bits & low_bits(8 * size));
        return given.term || operand->bits > MOST_TICKETS ? other : (DrawOperation){DRAW_SUBTRACT, size, 0};
    }
    if (given.term) return other;
    if (has(form, W_exch)) return (DrawOperation){DRAW_EXCHANGE, size, given.bits};
    *operand = has(form, W_inc) ? known(1) : truncated(t, read_operand(step, 3, lane), 8 * size);
    return (DrawOperation){has(form, W_inc) ? DRAW_INCREMENT : DRAW_SWAP, size, given.bits};
}

/* Whether data picks one of the lanes to draw for the warp. One draw then stands for all. */
static bool has_one_drawer(Step *step, const Spread *spread, Lanes lanes, Value *guard) {
    Terms *t = step->terms;
    unsigned first = first_lane(lanes);
    Value amount = read_operand(step, step->form->has_result + 1, first);
    if (!has(step->form, W_add) || !amount.term || lane_count(lanes) == 1) return false;
    Value any = known(0);
    Value two = known(0);
    EACH_LANE (lane, lanes) {
        Value own = lane_value(&step->warp->guard, lane);
        if (!own.term || !same_value(lane_address(spread, lane), lane_address(spread, first))) return false;
        if (!same_value(read_operand(step, step->form->has_result + 1, lane), amount)) return false;
        two = apply(t, T_OR, two, apply(t, T_AND, any, own));
        any = apply(t, T_OR, any, own);
    }
    if (!draws_rule_out(step->machine->extractor, step->machine->extraction->draws, two)) return false;
    *guard = any;
    return true;
}

/* Probes of a table at odd and at even slots must find one dispenser, though each misses a slot at one end. */
static uint32_t dispenser_of_lane(Machine *machine, const Spread *spread, unsigned lane, DrawOperation operation) {
    Place place = spread->places[lane];
    uint64_t span = spread->spans[lane];
    bool is_nearly_whole = spread->unsure >> lane & 1 && place.end - place.start < span + spread->strides[lane];
    if (is_nearly_whole && (place.address - place.start) % spread->size == 0) {
        move_place(&place, place.start - place.address);
        span = place.end - place.start;
    }
    return find_dispenser(machine, &place, span, operation);
}

static uint32_t twins_of(const Step *step) {
    const Extractor *extractor = step->machine->extractor;
    const Omissions *omissions = &extractor->omissions;
    if (!extractor->chosen || extractor->chosen != omissions->pairs) return 0;
    return omissions->left_out[step->warp->cta->index / step->machine->skeleton->cluster_size];
}

/* `result` is NULL unless the lane draws. */
static void note_draw(Step *step, const Spread *spread, unsigned lane, DrawOperation operation, Draw draw,
                      Value *result) {
    Machine *machine = step->machine;
    draw.pc = step->pc;
    draw.address = lane_address(spread, lane);
    draw.dispenser = dispenser_of_lane(machine, spread, lane, operation);
    if (draw.dispenser == NO_DISPENSER) return stop_drawing(machine);
    if (!operation.kind) return;
    Dispenser *dispenser = &machine->extraction->draws->dispensers.at[draw.dispenser];
    if (spread->places[lane].space == SPACE_GLOBAL) draw.twins = twins_of(step);
    if (is_ticket_kind(operation.kind)) ask_supply(dispenser, step->terms, draw.operand, 1 + draw.twins);
    draw.start = start_at(machine, dispenser, draw.address);
    Draw *logged = log_draw(machine, draw);
    if (result) *result = result_of(step, lane, logged);
}

static void note_lane(Step *step, const Spread *spread, unsigned lane, Value guard, Value *result) {
    Draw draw = {.guard = guard};
    DrawOperation operation = operation_of(step, lane, spread->size, result != NULL, &draw.operand);
    if (result && !operation.kind) return keep_exact_order(step->machine, step->pc);
    note_draw(step, spread, lane, operation, draw, result);
}

/* What a leader draws for its group is as if each peer drew one ticket, in lane order with none between. So each gets
 * a ticket of its own, and for a result that ticket less its rank. */
static void note_peers_tickets(Step *step, const Spread *spread, Value *results) {
    Machine *machine = step->machine;
    Peers *peers = step->warp->peers;
    for (Lanes left = peers->lanes; left && !has_ended(step); left &= left - 1) {
        unsigned lane = first_lane(left);
        Draw draw = {
            .operand = known(1), .guard = peers->guards[lane], .rank = rank_among_peers(step->terms, peers, lane)};
        if (highest(step->terms, draw.rank) > 1)
            map_add(machine->arena, &machine->extraction->draws->sums, KEY(draw.rank.term));
        note_draw(step, spread, lane, (DrawOperation){DRAW_ADD, spread->size, 0}, draw, &results[lane]);
        peers->first_tickets[lane] = results[lane];
    }
}

/* Every atomic on an object that is drawn from must be logged, from the start of the run. */
static Lanes lanes_at_drawn_objects(Step *step, const Spread *spread, Lanes lanes, bool draws) {
    Extractor *extractor = step->machine->extractor;
    Lanes found = 0;
    EACH_LANE (lane, lanes) {
        const Place *place = &spread->places[lane];
        uint64_t object = common_key(object_key(place));
        if (draws && map_add(extractor->arena, &extractor->draws.objects, KEY(object))) repeat_run(step->machine);
        if (draws && place->space == SPACE_GLOBAL) extractor->draws.has_global = true;
        if (map_get(&extractor->draws.objects, KEY(object))) found |= LANE_BIT(lane);
    }
    return found;
}

bool note_atomic(Step *step, const Spread *spread, Lanes lanes, Value *results) {
    Machine *machine = step->machine;
    if (!machine->extractor->draws.is_on || (!results && !machine->extractor->draws.objects.count)) return false;
    if (results && gives_up_on_unknown(machine)) return false;
    lanes = lanes_at_drawn_objects(step, spread, lanes, results != NULL);
    /* An outline has no results to bound. */
    if (!lanes || machine->hooks->give_up) return false;
    if (counts(step->form) && is_word(step->form) && !step->insn->needs_data) {
        program_demand(machine->program, step->pc);
        repeat_run(machine);
        return false;
    }
    Value guard;
    if (results && adds_for_peers(step, spread, lanes)) {
        note_peers_tickets(step, spread, results);
    } else if (results && has_one_drawer(step, spread, lanes, &guard)) {
        note_lane(step, spread, first_lane(lanes), guard, &results[first_lane(lanes)]);
        EACH_LANE (lane, lanes) results[lane] = results[first_lane(lanes)];
    } else {
        for (Lanes left = lanes; left && !has_ended(step); left &= left - 1) {
            unsigned lane = first_lane(left);
            note_lane(step, spread, lane, lane_value(&step->warp->guard, lane), results ? &results[lane] : NULL);
        }
    }
    if (!results) return false;
    machine->extraction->draws->has_results = true;
    return has(step->form, W_cas);
}

/* Such a read is blamed if its lanes have heard of a write through another word. A draw would tell them nothing. */
static bool may_hide_payload(const Machine *machine) {
    const DrawLog *log = machine->extraction->draws;
    EACH_OP (op, cta, machine->skeleton) {
        if (op->kind != OP_ACCESS || !(op->flags & IS_PAYLOAD)) continue;
        /* A status comes from another cluster. */
        if (op->space == SPACE_GLOBAL && log->statuses.reads.count) return true;
        if (!log->draws.count) continue;
        const Shape *shape = &machine->skeleton->shapes.at[op->access.shape];
        bool is_one_word = op->space == SPACE_GLOBAL && shape->count == 1 && !shape->runs[0].offset;
        if (!is_one_word || !log->has_one_word || !same_value(log->draws.at[0].address, known(op->address)))
            return true;
    }
    return false;
}

bool settle_draws(Machine *machine) {
    if (!machine->extraction->draws->has_results) return false;
    uint32_t spin = find_unsettled_status(machine);
    if (spin != NO_PC) {
        keep_exact_order(machine, spin);
        return true;
    }
    SupplyOutcome outcome = learn_supplies(machine);
    if (outcome != SUPPLY_UNBOUNDED && !may_hide_payload(machine)) return outcome == SUPPLY_GREW;
    stop_drawing(machine);
    return true;
}
