/* Loads, stores and atomics, where each lane has its own address. */
#include "extract/machine/flags.h"
#include "extract/program/purpose.h"

#include <xxhash.h>

/* The usual case: every address is known, aligned and within one object that is not a frame. */
static bool spread_in_one_object(Step *step, Lanes lanes, unsigned index, StateSpace state, Spread *spread) {
    Opcode opcode = step->form->opcode;
    bool is_idle_read = step->machine->outline && !step->insn->needs_data && (opcode == I_LD || opcode == I_CP_ASYNC);
    uint64_t addresses[WARP_SIZE], size = spread->size, offset = (uint64_t)operand(step->insn, index)->offset;
    Place first;
    if (!(lanes & (lanes - 1)) || size & (size - 1) || !read_known(step, item(step->insn, index, 0), addresses))
        return false;
    uint64_t base = addresses[first_lane(lanes)];
    if (!find_place(step, state, base + offset, first_lane(lanes), &first) || first.key >= LOCAL_KEY(0) ||
        first.end - first.start < size || (base + offset) & (size - 1))
        return false;
    uint64_t room = first.end - first.start - size, shift = first.address - first.start - base;
    if (lanes != ALL_LANES)
        EACH_LANE (lane, ~lanes) addresses[lane] = base;
    uint64_t misfits = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        misfits |= (addresses[lane] + shift > room) | ((addresses[lane] - base) & (size - 1));
    if (misfits) return false;
    if (is_idle_read && first.space == SPACE_GLOBAL && outline_skips_read(step->machine, first.address)) return true;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        Place *place = &spread->places[lane];
        *place = first;
        place->address += addresses[lane] - base, place->key += addresses[lane] - base;
        spread->addresses[lane] = known(addresses[lane] + offset);
        spread->spans[lane] = size;
    }
    spread->valid = lanes;
    return true;
}

void spread_places(Step *step, Lanes lanes, unsigned index, StateSpace state, unsigned size, Spread *spread) {
    spread->valid = spread->unsure = 0;
    spread->size = size;
    spread->unbounded = false;
    if (spread_in_one_object(step, lanes, index, state, spread)) return;
    const Place *last = NULL;
    uint64_t last_address = 0;
    EACH_LANE (lane, lanes) {
        Value address = address_of(step, index, lane);
        if (address.term) address = settle_object(step, state, lane, address);
        spread->addresses[lane] = address;
        Place *place = &spread->places[lane];
        uint64_t distance = address.bits - last_address;
        spread->spans[lane] = size;
        if (address.term) {
            if (!bound_address(step, state, lane, spread)) continue;
        } else if (last && last->key < LOCAL_KEY(0) &&
                   last->address + distance - last->start <= last->end - last->start - size &&
                   address.bits % size == 0) {
            *place = *last;
            place->address += distance, place->key += distance;
        } else if (check_place(step, state, address.bits, lane, size, size, place)) {
            last = place, last_address = address.bits;
        } else {
            continue;
        }
        spread->valid |= LANE_BIT(lane);
    }
    if (spread->unsure) check_unknown_addresses(step, spread);
}

void record_spread(Step *step, Op access, const Spread *spread, bool keeps_values) {
    Machine *machine = step->machine;
    for (Lanes left = spread->valid; left && !has_ended(step); left &= ~access.lanes) {
        const Place *base = &spread->places[first_lane(left)];
        Run runs[WARP_SIZE];
        size_t count = 0;
        access.lanes = 0;
        EACH_LANE (lane, left) {
            const Place *place = &spread->places[lane];
            if (place->key - place->address != base->key - base->address || place->start != base->start) continue;
            access.lanes |= LANE_BIT(lane);
            runs[count++] = (Run){(int64_t)(place->address - base->address), (uint32_t)spread->spans[lane],
                                  access.flags & IS_COLLECTIVE ? ALL_LANES : LANE_BIT(lane)};
        }
        /* A frame's words leave no op, yet which one a store changes may tell clusters apart. */
        bool is_witness = base->space == SPACE_ANY && machine->outline && access.mode != MODE_READ;
        bool leaves_no_trace = base->space == SPACE_ANY && (keeps_values || access.mode == MODE_READ);
        if (leaves_no_trace && !is_witness) continue;
        Op part = access;
        uint32_t *shape = map_slot(machine->arena, &machine->lane_shapes, runs, count * sizeof *runs);
        if (!*shape) *shape = 1 + shape_of(machine, runs, count);
        part.access.shape = *shape - 1;
        part.address = base->address;
        if (is_witness) outline_op(step, part);
        if (leaves_no_trace) continue;
        if (part.flags & IS_COLLECTIVE) part.lanes = step->lanes;
        if (spread->unsure & access.lanes) part.flags |= IS_UNCERTAIN;
        bool hits_anywhere = part.flags & IS_UNCERTAIN && spread->unbounded && base->space == SPACE_GLOBAL;
        if (hits_anywhere && part.mode != MODE_READ) memory_clobber(machine, base->key, UINT64_MAX);
        record_access(step, part, base, keeps_values || hits_anywhere);
        if (base->space == SPACE_ANY) continue;
        if (part.mode != MODE_READ) keep_written(step, spread, &part);
        if (!(part.flags & IS_UNCERTAIN)) continue;
        Doubt *doubt = &VEC_LAST(machine->doubts->all);
        doubt->size = spread->size, doubt->unbounded = spread->unbounded;
        EACH_LANE (lane, access.lanes)
            doubt->address[lane] =
                spread->unsure >> lane & 1 ? spread->addresses[lane] : known(spread->places[lane].address);
    }
}

/* Some value, but the same for all plain loads of one address between two writes to its object. */
static Value load_from_many(Step *step, const Spread *spread, unsigned lane, unsigned offset, unsigned size) {
    const Place *place = &spread->places[lane];
    if (step->form->scope || place->key >= LOCAL_KEY(0))
        return opaque_value(step, size, TAINT_OPAQUE | TAINT_ARBITRARY);
    uint32_t writes = map_get(&step->machine->writes, KEY(object_key(place)));
    uint64_t version = XXH3_64bits(KEY(object_key(place), writes));
    /* Any function will do for an input of which nothing is known. */
    const Area *area = place->space == SPACE_SHARED ? NULL : area_at(step->machine->extractor, place->address);
    bool is_free = area && !writes && !area->contents.extents.count && !area->contents.bounds.count;
    Value contents = term_leaf(step->terms, T_OPAQUE, CONTENTS_KEY | version >> 4, 8, TAINT_OPAQUE);
    return term_call(step->terms, CONTENTS_KEY, size, is_free ? 0 : TAINT_ARBITRARY, contents,
                     apply_to(step->terms, T_ADD, spread->addresses[lane], offset));
}

static Value load_value(Step *step, const Spread *spread, unsigned lane, unsigned offset, unsigned size) {
    const Place *place = &spread->places[lane];
    if (!(spread->valid >> lane & 1)) return opaque_value(step, size, TAINT_OPAQUE);
    if (!(spread->unsure >> lane & 1)) return memory_load(step->machine, place->key + offset, size);
    if (spread->spans[lane] / spread->size > MOST_CANDIDATES) return load_from_many(step, spread, lane, offset, size);
    Value value = known(0);
    for (uint64_t at = 0; at + spread->size <= spread->spans[lane]; at += spread->size)
        value = choose(step->terms,
                       at ? apply_to(step->terms, T_EQ, spread->addresses[lane], place->address + at) : known(1),
                       memory_load(step->machine, place->key + at + offset, size), value);
    return value;
}

static void store_value(Step *step, const Spread *spread, unsigned lane, unsigned offset, unsigned size, Value value) {
    Machine *machine = step->machine;
    uint64_t key = spread->places[lane].key + offset;
    Value guard = lane_value(&step->warp->guard, lane);
    value = truncated(step->terms, value, 8 * size);
    if (guard.term) value = choose(step->terms, guard, value, memory_load(machine, key, size));
    bool at_flag = is_flag(machine, key, size);
    bool is_same = at_flag && same_value(memory_load(machine, key, size), value);
    if (!memory_store(machine, key, size, value) || is_same) return;
    step->warp->acted |= LANE_BIT(lane);
    if (at_flag) note_change(machine, key, size);
}

static Op access_of(const Step *step, Mode mode) {
    const Form *form = step->form;
    unsigned volatile_flags = IS_VOLATILE | (step->warp->scattered.is_split ? IS_SCATTERED : 0);
    unsigned flags =
        (has(form, W_cg) || has(form, W_cv) ? IS_PAST_L1 : 0) | (has(form, W_volatile) ? volatile_flags : 0) |
        (has(form, W_nc) || form_says(form, "ldu") ? IS_NONCOHERENT : 0) | (step->insn->is_compared ? IS_COMPARED : 0);
    return (Op){.mode = mode, .scope = form->scope, .flags = flags};
}

static unsigned access_size(const Step *step, const Operand *values, unsigned *piece) {
    *piece = MAX(MIN(step->form->types[0].bits, 64) / 8, 1);
    return *piece * MAX(values->count, 1);
}

void run_load(Step *step) {
    const Operand *results = operand(step->insn, 0);
    unsigned piece, size = access_size(step, results, &piece);
    StateSpace state = step->form->spaces[0];
    /* Parameters and constants are the same for all lanes, so one stands for the rest. */
    bool is_common = is_uniform(step, item(step->insn, 1, 0)) &&
                     address_of(step, 1, 0).bits - PARAM_WINDOW < 2 * WINDOW_SIZE && state != STATE_SHARED &&
                     state != STATE_CLUSTER;
    Spread spread;
    spread_places(step, is_common ? LANE_BIT(first_lane(step->lanes)) : step->lanes, 1, state, size, &spread);
    Op access = access_of(step, MODE_READ);
    FlagAccess flagged = admit(step, &spread, &access);
    /* The rounds of a spin that fail read before anything is acquired. */
    bool reads_first = flagged.flags & IS_SPINNING && access.flags & IS_POLL;
    if (reads_first) record_spread(step, access, &spread, true);
    emit_flags(step, &spread, &access, flagged);
    if (!reads_first) record_spread(step, access, &spread, true);
    rewind_flags(step, &spread, &access, flagged);
    for (unsigned index = 0; step->insn->needs_data && index < results->count && !has_ended(step); index++) {
        const Arg *result = &results->items[index];
        if (result->kind != ARG_REGISTER || !step->machine->program->needed[result->reg]) continue;
        Type type = {step->form->types[0].class, (uint8_t)(8 * piece)};
        EACH_LANE (lane, is_common ? LANE_BIT(first_lane(step->lanes)) : step->lanes & ~step->blocked)
            write_arg(step, result, is_common ? step->lanes : LANE_BIT(lane),
                      as_type(step->terms, load_value(step, &spread, lane, index * piece, piece), type));
    }
    restore_flags(step, &spread, &access, flagged);
    settle_results(step);
}

void run_store(Step *step) {
    const Operand *values = operand(step->insn, 1);
    unsigned piece, size = access_size(step, values, &piece);
    bool has_values = step->insn->needs_data;
    Spread spread;
    spread_places(step, step->lanes, 0, step->form->spaces[0], size, &spread);
    Op access = access_of(step, MODE_WRITE);
    FlagAccess flagged = admit(step, &spread, &access);
    compare_values(step, &spread, values, &access);
    has_values &= !spread.unsure;
    record_spread(step, access, &spread, has_values);
    emit_flags(step, &spread, &access, flagged);
    if (!has_values) step->warp->acted |= spread.valid;
    rewind_flags(step, &spread, &access, flagged);
    EACH_LANE (lane, has_values ? spread.valid : 0)
        for (unsigned index = 0; index < values->count; index++)
            store_value(step, &spread, lane, index * piece, piece, read_arg(step, &values->items[index], lane));
    restore_flags(step, &spread, &access, flagged);
}

/* Adding 0 is how CUDA C spells an atomic load. */
static bool only_reads(const Step *step) {
    const Form *form = step->form;
    const Arg *given = item(step->insn, 2, 0);
    bool keeps_value = has(form, W_add) || has(form, W_or) || has(form, W_xor);
    return form->has_result && keeps_value && given->kind == ARG_IMMEDIATE && !given->value &&
           !(form->order & ORDER_RELEASE);
}

/* The lanes of one instruction take their turns in lane order. */
void run_atomic(Step *step) {
    const Insn *insn = step->insn;
    if (only_reads(step)) return run_load(step);
    unsigned at = step->form->has_result, piece, size = access_size(step, operand(insn, at + 1), &piece);
    bool has_values = insn->needs_data;
    Spread spread;
    spread_places(step, step->lanes, at, step->form->spaces[0], size, &spread);
    Op access = access_of(step, MODE_UPDATE);
    FlagAccess flagged = admit(step, &spread, &access);
    /* An exchange whose result nobody looks at is a store. */
    bool only_stores = has(step->form, W_exch) && !(purpose_of(step->machine->program, step->pc) & PURPOSE_USED);
    access.access.likeness = only_stores ? value_tag(step, &spread, operand(insn, at + 1)) : operation_tag(step);
    has_values &= !spread.unsure && size == piece;
    record_spread(step, access, &spread, has_values);
    emit_flags(step, &spread, &access, flagged);
    if (!has_values) step->warp->acted |= spread.valid;
    if (!has_values && at && insn->needs_data) run_opaque(step);
    rewind_flags(step, &spread, &access, flagged);
    EACH_LANE (lane, has_values ? spread.valid : 0) {
        Terms *t = step->terms;
        Value old = load_value(step, &spread, lane, 0, size), given = read_operand(step, at + 1, lane);
        store_value(step, &spread, lane, 0, size,
                    has(step->form, W_cas) ? choose(t, apply(t, T_EQ, old, truncated(t, given, 8 * size)),
                                                    read_operand(step, at + 2, lane), old)
                                           : combine(step, step->form->types[0], old, given));
        if (at) write_arg(step, item(insn, 0, 0), LANE_BIT(lane), old);
    }
    restore_flags(step, &spread, &access, flagged);
    settle_results(step);
}

void run_store_zeros(Step *step) {
    EACH_LANE (lane, step->lanes) {
        uint64_t size;
        Place place;
        if (concrete_operand(step, 1, lane, "a size", &size) &&
            operand_place(step, 0, lane, step->form->spaces[0], size, 8, &place))
            record_access(
                step,
                (Op){.lanes = LANE_BIT(lane), .mode = MODE_WRITE, .access.shape = solid_shape(step->machine, size)},
                &place, false);
    }
}

/* The first lanes each name a row of 16 bytes, which the warp moves together. */
void run_matrix_access(Step *step) {
    if (!gather_whole_warp(step)) return;
    bool loads = step->form->has_result;
    unsigned rows = step->form->repeat * (form_says(step->form, "m16n16") ? 16 : 8);
    Spread spread;
    spread_places(step, step->lanes & (Lanes)low_bits(rows), loads, step->form->spaces[0], 16, &spread);
    record_spread(step, (Op){.mode = loads ? MODE_READ : MODE_WRITE, .flags = IS_COLLECTIVE}, &spread, false);
    if (loads && step->insn->needs_data) run_opaque(step);
}

/* wmma.load and wmma.store: a whole matrix, with a stride between its rows or columns. */
void run_fragment_access(Step *step) {
    if (!gather_whole_warp(step)) return;
    const Form *form = step->form;
    unsigned m = 0, n = 0, k = 0, lane = first_lane(step->lanes), bits = form->types[0].bits;
    VEC_EACH (part, form->parts) {
        char *rest = NULL;
        if ((*part)[0] != 'm' || !g_ascii_isdigit((*part)[1])) continue;
        m = (unsigned)strtoul(*part + 1, &rest, 10);
        n = *rest ? (unsigned)strtoul(rest + 1, &rest, 10) : 0;
        k = *rest ? (unsigned)strtoul(rest + 1, &rest, 10) : 0;
    }
    unsigned rows = form_says(form, "b") ? k : m, columns = form_says(form, "a") ? k : n;
    unsigned lines = form_says(form, "row") ? rows : columns, length = form_says(form, "row") ? columns : rows;
    uint64_t stride = length;
    Run runs[WARP_SIZE];
    Place place;
    if (!lines || lines > LENGTH(runs) || !bits) return run_unknown(step);
    if (step->insn->operand_count > 2 && !concrete_operand(step, 2, lane, "a matrix's stride", &stride)) return;
    for (unsigned line = 0; line < lines; line++)
        runs[line] = (Run){(int64_t)(line * stride * bits / 8), length * bits / 8, ALL_LANES};
    if (operand_place(step, form->has_result, lane, form->spaces[0], (uint64_t)runs[lines - 1].offset + runs[0].length,
                      16, &place))
        record_access(step,
                      (Op){.mode = form->has_result ? MODE_READ : MODE_WRITE,
                           .flags = IS_COLLECTIVE,
                           .access.shape = shape_of(step->machine, runs, lines)},
                      &place, false);
    if (form->has_result && step->insn->needs_data) run_opaque(step);
}
